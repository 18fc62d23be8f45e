//! A process's life, as its parent hears of it: its start, its checkpoints, and its end.

use fromset::{Pid, Time};

use super::Identity;
use super::message::{Message, Reply};
use crate::clock::after;
use crate::db::args;
use crate::outbox::topic;
use crate::tx::Tx;
use crate::{Happened, ReplyKind, Result};

fn checkpoint_id(child: &Pid) -> String {
    format!("checkpoint:{child}")
}

impl Tx<'_> {
    /// Makes a process. A row that another's message has made already takes on the identity.
    pub(super) async fn start(&mut self, pid: &Pid, process: Identity) -> Result<()> {
        if let Some(every) = process.owed.as_ref().and_then(|owed| owed.check_after) {
            self.set_checkpoint(pid, after(self.now, every));
        }
        match self.lock(pid).await?.map(|it| (it.ended, it.process.killed)) {
            None => self.create(pid, process).await?,
            Some((ended, killed)) => {
                self.instance_mut(pid)?.process = Identity { killed, ..process };
                if ended {
                    self.report(pid, killed.then(|| "it was killed".to_owned()))?;
                }
            }
        }
        self.rest(pid).await
    }

    fn set_checkpoint(&mut self, child: &Pid, at: Time) {
        self.post_at(checkpoint_id(child), child, at, &Message::Checkpoint { at });
    }

    /// Tells the parent how its child is doing. Checkpoints do not drift, and those that were missed come as one.
    pub(super) fn checkpoint(&mut self, child: &Pid, at: Time) -> Result<()> {
        let Ok(Identity { parent: Some(parent), owed: Some(owed), .. }) =
            self.instance(child).map(|it| it.process.clone())
        else {
            return Ok(());
        };
        let reply = self.news(child, ReplyKind::Check, owed.check, None)?;
        self.post(child, &parent, &Message::Reply(reply))?;
        if let Some(every) = owed.check_after.map(|every| every.as_nanos() as i128).filter(|every| *every > 0) {
            let missed = (self.now.unix_nanos() - at.unix_nanos()).max(0) / every;
            self.set_checkpoint(
                child,
                Time::from_unix_nanos(at.unix_nanos() + (missed + 1) * every).unwrap_or(Time::MAX),
            );
        }
        Ok(())
    }

    /// Gives a delegated child's parent its result, or why it failed, unless it has had either.
    pub(crate) fn report(&mut self, child: &Pid, failure: Option<String>) -> Result<()> {
        let Ok(instance) = self.instance(child) else { return Ok(()) };
        let (Some(parent), Some(owed)) = (instance.process.parent.clone(), instance.process.owed.clone()) else {
            return Ok(());
        };
        let (kind, event) = match &failure {
            None => (ReplyKind::Done, owed.done),
            Some(_) => (ReplyKind::Failed, owed.failed),
        };
        let reply = Reply { is_last: instance.ended, ..self.news(child, kind, event, failure)? };
        self.instance_mut(child)?.process.owed = None;
        if owed.check_after.is_some() {
            self.remove_entry(&checkpoint_id(child));
        }
        self.post(child, &parent, &Message::Reply(reply)).map(drop)
    }

    /// Runs once, in the transaction in which a row reaches a final state or, with the reason, is killed.
    pub(crate) async fn on_end(&mut self, pid: &Pid, killed: Option<&str>) -> Result<()> {
        self.report(pid, killed.map(str::to_owned))?;
        if self.instance(pid)?.scheduled {
            self.disable_schedules(pid, if killed.is_some() { "its process was killed" } else { "its process ended" })
                .await?;
        }
        Ok(())
    }

    /// Ends a process where it stands, and then its delegated children. Gives whether it was still live.
    pub(super) async fn kill(&mut self, pid: &Pid, reason: &str) -> Result<bool> {
        let Some(was_live) = self.lock(pid).await?.map(|instance| !instance.ended) else { return Ok(false) };
        let sql = "DELETE FROM fromset_child WHERE parent = $1 RETURNING child";
        for child in self.sql().await?.fetch(sql, args![pid.as_str()]).await? {
            self.post(pid, &child.pid(0)?, &Message::Kill { by: pid.clone() })?;
        }
        if !was_live {
            return Ok(false);
        }
        let sql = "SELECT id, topic FROM fromset_outbox WHERE lane = $1 ORDER BY place";
        for entry in self.sql().await?.fetch(sql, args![pid.as_str()]).await? {
            if topic::is_run(entry.text(1)?) {
                self.interrupt(pid, entry.text(0)?).await?;
            }
        }
        for parked in self.parked(pid).to_vec() {
            self.give_up(&parked, "killed", reason.to_owned()).await?;
        }
        let instance = self.instance_mut(pid)?;
        (instance.ended, instance.process.killed, instance.deadline) = (true, true, None);
        self.log(pid, Happened::Killed { reason: reason.to_owned() }, Vec::new())?;
        self.on_end(pid, Some(reason)).await?;
        self.rest(pid).await?;
        Ok(true)
    }
}
