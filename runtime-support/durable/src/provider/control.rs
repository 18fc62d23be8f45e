//! Steering a run from outside: interrupts, and answers to its questions.

use fromset::Pid;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Progress, ProviderError, Run};
use crate::clock::millis;
use crate::db::{args, json};
use crate::digest::short_digest;
use crate::limits::{check_depth, check_name};
use crate::outbox::Entry;
use crate::tx::{Tx, Wants};
use crate::{Error, Happened, Result, RunStatus, Store};

const QUESTION: &str = "SELECT body FROM fromset_question WHERE pid = $1 AND id = $2";
const PUT_QUESTION: &str = "
    INSERT INTO fromset_question (pid, id, body) VALUES ($1, $2, $3)
    ON CONFLICT (pid, id) DO UPDATE SET body = excluded.body";

#[derive(Serialize, Deserialize)]
struct Question {
    run: String,
    settled: Option<Answer>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Answer {
    by: String,
    value: Value,
}

impl Run {
    /// Puts a question in the row's log, and waits until [`Store::answer`] settles it. It starts the run, if nothing
    /// has. A later attempt that asks under the same `name` gets the same answer.
    ///
    /// # Errors
    /// If the run is fenced off. Return the error.
    pub async fn ask(&self, name: &str, prompt: Value) -> Result<Value, ProviderError> {
        check_depth([&prompt]).map_err(|error| self.violated(error))?;
        self.ensure_started().await?;
        let (store, id) = (&self.0.store, short_digest(&(self.key(), name), 16));
        let mut news = store.subscribe(self.pid(), 0);
        let (wants, input) = (Wants::default().entry(&self.0.entry), (self.0.entry.clone(), id.clone(), prompt));
        store.write_until_done(wants, input, |tx, input| Box::pin(tx.ask(&input.0, &input.1, &input.2))).await?;
        loop {
            match store.shared.database.read(QUESTION, args![self.pid().as_str(), &id]).await {
                Ok(rows) => {
                    match rows.first().map(|row| row.json::<Question>(0)).transpose()?.and_then(|it| it.settled) {
                        Some(answer) => return Ok(answer.value),
                        None => news.changed().await,
                    }
                }
                Err(_) => tokio::time::sleep(crate::worker::POLL).await,
            }
        }
    }
}

impl Store {
    /// Settles a question from a row's log. The first command wins, and repeating it is no error.
    ///
    /// # Errors
    /// [`Error::AlreadySettled`] names the command that won. It is also an error if the question is unknown, its run
    /// is over, or the database fails.
    pub async fn answer(&self, pid: &Pid, question: &str, command_id: &str, answer: Value) -> Result<()> {
        check_name("id", question).and(check_name("id", command_id)).and(check_depth([&answer]))?;
        let input = (pid.clone(), question.to_owned(), Answer { by: command_id.to_owned(), value: answer });
        self.write(Wants::default().row(pid), input, |tx, (pid, id, answer)| Box::pin(tx.answer(pid, id, answer))).await
    }

    /// Interrupts the run that has this key. Once it returns, nothing more that the provider says is taken. A worker
    /// then stops the provider and cleans up, and the log shows `interrupted`.
    ///
    /// # Errors
    /// If the row has no such run under way or waiting, or the database fails.
    pub async fn interrupt(&self, pid: &Pid, run: &str) -> Result<()> {
        check_name("id", run)?;
        let input = (pid.clone(), run.to_owned());
        self.write(Wants::default().row(pid), input, |tx, (pid, run)| Box::pin(tx.interrupt(pid, run))).await
    }
}

impl Tx<'_> {
    async fn question(&mut self, pid: &Pid, id: &str) -> Result<Option<Question>> {
        self.lock(pid).await?;
        self.sql().await?.fetch(QUESTION, args![pid.as_str(), id]).await?.first().map(|row| row.json(0)).transpose()
    }

    async fn put_question(&mut self, pid: &Pid, id: &str, question: Question, happened: Happened) -> Result<()> {
        self.sql().await?.execute(PUT_QUESTION, args![pid.as_str(), id, &json(&question)]).await?;
        self.log(pid, happened, Vec::new()).map(drop)
    }

    async fn ask(&mut self, claimed: &Entry, id: &str, prompt: &Value) -> Result<()> {
        self.unfenced(claimed).await?;
        if self.question(&claimed.pid, id).await?.is_some() {
            return Ok(());
        }
        let asked = Happened::Asked { run: claimed.id.clone(), question: id.to_owned(), prompt: prompt.clone() };
        self.put_question(&claimed.pid, id, Question { run: claimed.id.clone(), settled: None }, asked).await
    }

    async fn answer(&mut self, pid: &Pid, id: &str, answer: &Answer) -> Result<()> {
        let question = self.question(pid, id).await?.ok_or_else(|| Error::not_found("question", id))?;
        match question.settled {
            Some(first) if first == *answer => return Ok(()),
            Some(first) if first.by == answer.by => return Err(Error::CommandIdConflict(first.by)),
            Some(first) => return Err(Error::AlreadySettled { by: first.by }),
            None => {}
        }
        if self.entry(&question.run).await?.is_none_or(|entry| Progress::is_interrupted(&entry)) {
            return Err(Error::Fenced);
        }
        let Answer { by, value } = answer.clone();
        let answered = Happened::Answered { question: id.to_owned(), by, answer: value };
        self.put_question(pid, id, Question { settled: Some(answer.clone()), ..question }, answered).await
    }

    /// Puts up the fence. A run that needs no clean-up ends here.
    pub(crate) async fn interrupt(&mut self, pid: &Pid, run: &str) -> Result<()> {
        self.lock(pid).await?;
        let entry =
            self.entry(run).await?.filter(|entry| entry.pid == *pid && crate::outbox::topic::is_run(&entry.topic));
        let entry = entry.ok_or_else(|| Error::not_found("run", run))?;
        let progress: Progress = entry.body()?;
        if entry.leases == 0 && progress.ending.is_none() {
            self.remove_entry(run);
            self.log_run(&entry, &progress, RunStatus::Interrupted.into())?;
        } else if !progress.interrupted {
            self.log_run(&entry, &progress, RunStatus::Interrupting.into())?;
            let due = if entry.leases == 0 { millis(self.now) } else { entry.due };
            self.put_entry(Entry { body: json(&Progress { interrupted: true, ..progress }), due, ..entry });
        }
        Ok(())
    }
}
