//! Runs a crontab's command, at most once for each firing, and keeps how it ended.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};

use super::record::{self, Action, Firing, Schedule, Status};
use crate::clock::millis;
use crate::outbox::Entry;
use crate::provider::{Group, tail};
use crate::tx::{Tx, Wants};
use crate::worker::{Handler, Notice};
use crate::{Result, Store};

pub(super) const TOPIC: &str = "crontab";

/// The body of a command's entry.
#[derive(Serialize, Deserialize)]
struct Job {
    account: String,
    schedule: String,
    action: Action,
    firing: Firing,
}

pub(super) fn entry(key: String, schedule: &Schedule, firing: &Firing) -> Entry {
    let Schedule { account, id, action, .. } = schedule.clone();
    let job = Job { account, schedule: id, action, firing: firing.clone() };
    Entry::new(key, TOPIC.to_owned(), &schedule.pid(), millis(firing.at), &job)
}

/// Where commands run, and the variables that they get.
#[derive(Clone)]
pub(crate) struct Shell {
    pub folder: PathBuf,
    pub environment: Vec<(String, OsString)>,
}

impl Handler for Shell {
    fn handle(&self, store: Store, entry: Entry, _: Notice) -> BoxFuture<'static, Result<()>> {
        let shell = self.clone();
        Box::pin(async move {
            let mut job: Job = entry.body()?;
            if entry.was_abandoned() {
                job.firing.status = Status::Unknown;
            } else if let Err(error) = job.run(&store, &shell).await {
                (job.firing.status, job.firing.detail) =
                    (Status::Failed, Some(format!("the shell could not be run: {error}")));
            }
            let wants = Wants::default().entry(&entry);
            store.write_until_done(wants, (entry, job), |tx, ended| Box::pin(tx.keep_ending(&ended.0, &ended.1))).await
        })
    }
}

impl Job {
    async fn run(&mut self, store: &Store, shell: &Shell) -> std::io::Result<()> {
        let Action::Command { command: line, variables, timeout } = &self.action else { return Ok(()) };
        let mut command = tokio::process::Command::new(variables.get("SHELL").map_or("/bin/sh", String::as_str));
        // One pipe for both streams keeps their lines in order.
        command
            .arg("-c")
            .arg(format!("exec 2>&1; {line}"))
            .current_dir(&shell.folder)
            .envs(shell.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // No process is the caller here, and the server's secrets are not the command's.
        for name in ["FROMSET_PID", "FROMSET_RUN", "FROMSET_HOOK_SECRET", "FROMSET_TOKEN"] {
            command.env_remove(name);
        }
        command.envs(variables.iter().filter(|(name, _)| *name != "FROMSET_PID")).env("FROMSET_ACCOUNT", &self.account);

        let expiry = store.shared.clock.sleep(*timeout);
        let mut group = Group::spawn(&mut command)?;
        let (stdout, stderr) = (tokio::spawn(tail(group.child.stdout.take())), tail(group.child.stderr.take()));
        let mut stdout = std::pin::pin!(futures_util::future::maybe_done(stdout));
        // The shell's own stderr has only what it says before `exec`, such as a syntax error.
        let ended = tokio::select! {
            (complaint, status) = async { ((&mut stdout).await, (stderr.await, group.wait().await)).1 } => Some((complaint, status?)),
            () = expiry => None,
        };
        drop(group);
        // Something that left the group may hold the pipe open for ever.
        let _ = tokio::time::timeout(std::time::Duration::from_secs(1), &mut stdout).await;
        let output = stdout.take_output().and_then(Result::ok).unwrap_or_default();

        let firing = &mut self.firing;
        (firing.status, firing.detail) = match &ended {
            Some((_, status)) if status.success() => (Status::Ok, None),
            Some((_, status)) => (Status::Failed, Some(format!("it ended with {status}"))),
            None => (Status::TimedOut, Some(format!("it was killed after {timeout:?}"))),
        };
        firing.exit_status = ended.as_ref().and_then(|(_, status)| status.code());
        firing.output = Some(ended.map(|(complaint, _)| complaint).unwrap_or_default() + &output);
        Ok(())
    }
}

impl Tx<'_> {
    async fn keep_ending(&mut self, claimed: &Entry, job: &Job) -> Result<()> {
        self.held(claimed).await?;
        self.remove_entry(&claimed.id);
        // Its line may have left the crontab while it ran.
        if let Some(mut schedule) = self.schedule(&record::entry_id(&job.account, &job.schedule)).await? {
            schedule
                .firings
                .iter_mut()
                .filter(|it| it.number == job.firing.number)
                .for_each(|it| it.clone_from(&job.firing));
            self.put_entry(schedule.entry());
        }
        Ok(())
    }
}
