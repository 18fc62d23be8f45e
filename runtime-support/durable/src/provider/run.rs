//! What a provider sees of its run, and how it speaks to the row.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fromset::json::{Object, StoredEffect};
use fromset::{Pid, Stamp};
use serde_json::Value;
use tokio::sync::watch;

use super::{Ending, Progress, ProviderError};
use crate::db::json;
use crate::digest::short_digest;
use crate::limits::check_depth;
use crate::outbox::Entry;
use crate::step::resync::LOOKUP;
use crate::tx::{Tx, Wants};
use crate::{Command, Error, Happened, Origin, Record, Result, Route, RunStatus, Store};

/// How many events may wait for the start to commit.
const STAGING: usize = 256;

/// One attempt at an effect or a lookup. Clones share it.
#[derive(Clone)]
pub struct Run(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub store: Store,
    pub entry: Entry,
    pub effect: StoredEffect,
    pub attempt: u64,
    route: Route,
    /// Set once the attempt must stop, to why.
    pub stop: watch::Sender<Option<Ending>>,
    said: Mutex<Said>,
    /// Held while something that the provider said commits, which keeps it all in order.
    turn: tokio::sync::Mutex<()>,
}

/// What the provider has said so far.
#[derive(Default)]
pub(super) struct Said {
    pub started: bool,
    pub staged: Vec<Command>,
    pub handle: Value,
    pub record: Option<Record>,
    emitted: usize,
    /// The events that found no room in `staged`.
    dropped: usize,
    over: bool,
}

impl Said {
    pub fn check_overflow(&self) -> Result<(), ProviderError> {
        if self.dropped == 0 {
            return Ok(());
        }
        let count = STAGING + self.dropped;
        let message = format!("{count} events were emitted before the start, and only {STAGING} can be staged");
        Err(ProviderError::new(RunStatus::StagingOverflow, message))
    }
}

impl Run {
    pub(super) fn new(store: Store, entry: Entry, progress: &Progress, stop: watch::Sender<Option<Ending>>) -> Self {
        let attempt = entry.attempt.saturating_sub(progress.attempts_before);
        let said = Mutex::new(Said { handle: progress.handle.clone(), ..Said::default() });
        Self(Arc::new(Inner {
            store,
            entry,
            effect: progress.effect.clone(),
            route: progress.route.clone(),
            attempt,
            stop,
            said,
            turn: Default::default(),
        }))
    }

    /// The idempotency key: 32 hex digits that are the same in every attempt. Pass it on to the service that you call.
    #[must_use]
    pub fn key(&self) -> &str {
        &self.0.entry.id
    }

    /// The row that emitted the effect.
    #[must_use]
    pub fn pid(&self) -> &Pid {
        &self.0.entry.pid
    }

    /// The effect's declared name, or `lookup`.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.0.effect.name
    }

    /// The effect's arguments.
    #[must_use]
    pub fn args(&self) -> &Object {
        &self.0.effect.args
    }

    /// The number of this attempt, from 1.
    #[must_use]
    pub fn attempt(&self) -> u64 {
        self.0.attempt
    }

    /// What was given to [`Run::started`], even by a process that has died since, or else null.
    #[must_use]
    pub fn handle(&self) -> Value {
        self.said().handle.clone()
    }

    /// Where the row's answers should go, if any of its events said so.
    #[must_use]
    pub fn route(&self) -> &Route {
        &self.0.route
    }

    /// A destination has no row, so nothing that it says is read.
    pub(super) fn is_destination(&self) -> bool {
        crate::outbox::topic::as_destination(&self.0.entry.topic).is_some()
    }

    pub(super) fn is_lookup(&self) -> bool {
        self.name() == LOOKUP && self.0.entry.topic.starts_with(LOOKUP)
    }

    fn said(&self) -> MutexGuard<'_, Said> {
        self.0.said.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes what is not committed yet, and refuses whatever the provider says from now on.
    pub(super) fn silence(&self) -> Said {
        let mut said = self.said();
        let silent = Said { handle: said.handle.clone(), over: true, ..Said::default() };
        std::mem::replace(&mut said, silent)
    }

    /// Commits the start, and with it the events that were staged. `handle` names what the clean-up must find.
    ///
    /// Short work need not call it: its start then commits with its success.
    ///
    /// # Errors
    /// If too many events were staged, or the run is fenced off. Return the error.
    pub async fn started(&self, handle: Value) -> Result<(), ProviderError> {
        check_depth([&handle]).map_err(|error| self.violated(error))?;
        let _turn = self.0.turn.lock().await;
        self.said().handle = handle.clone();
        let mut start = Some(handle);
        // More may be staged while one lot commits.
        loop {
            let events = {
                let mut said = self.said();
                said.check_overflow().map_err(|error| self.halt(error))?;
                if start.is_none() && said.staged.is_empty() {
                    said.started = true;
                    return Ok(());
                }
                std::mem::take(&mut said.staged)
            };
            self.commit(start.take(), events).await?;
        }
    }

    pub(super) async fn ensure_started(&self) -> Result<(), ProviderError> {
        if self.said().started { Ok(()) } else { self.started(self.handle()).await }
    }

    /// Sends an event to the row. Before the start has committed it is staged, and is lost if the start fails.
    /// An event that a later attempt repeats, in the same place, counts once.
    ///
    /// # Errors
    /// If the event does not fit the machine, which ends the run, or the run is fenced off. Return the error.
    pub async fn emit(&self, event: &str, data: Object) -> Result<(), ProviderError> {
        self.emit_stamped(event, data, Stamp::NONE).await
    }

    /// Like [`Run::emit`], with the event's time or version.
    ///
    /// # Errors
    /// As for [`Run::emit`].
    pub async fn emit_stamped(&self, event: &str, data: Object, stamp: impl Into<Stamp>) -> Result<(), ProviderError> {
        check_depth(data.values()).map_err(|error| self.violated(error))?;
        let event = self.0.store.shared.machine(self.pid().machine())?.event(event, &data);
        let event = event.map_err(|error| self.violated(error))?;
        let command = {
            let mut said = self.said();
            said.emitted += 1;
            let id = short_digest(&(self.key(), said.emitted, &event.name, &event.data), 32);
            let command = Command::new(self.pid().clone(), event.name).data(event.data).id(id).stamp(stamp);
            let command = command.origin(Origin::Provider(self.key().to_owned()));
            if !said.started && !said.over {
                match said.staged.len() < STAGING {
                    true => said.staged.push(command),
                    false => said.dropped += 1,
                }
                return Ok(());
            }
            command
        };
        let _turn = self.0.turn.lock().await;
        self.commit(None, vec![command]).await
    }

    /// Answers a lookup with the sender's record. It is taken when the run succeeds.
    pub fn resync(&self, record: Record) {
        self.said().record = Some(record);
    }

    async fn commit(&self, start: Option<Value>, events: Vec<Command>) -> Result<(), ProviderError> {
        if self.said().over {
            return Err(ProviderError::fatal(Error::Fenced));
        }
        let wants = Wants::default().entry(&self.0.entry);
        let wants = events.iter().fold(wants, |wants, event| wants.receipt(&event.pid, event.id.as_deref()));
        let input = (self.0.entry.clone(), start, events);
        let written = self.0.store.write_until_done(wants, input, |tx, input| {
            let (claimed, start, events) = &**input;
            Box::pin(tx.hear(claimed, start.as_ref(), events))
        });
        Ok(written.await?)
    }

    pub(super) fn violated(&self, cause: impl std::fmt::Display) -> ProviderError {
        self.halt(ProviderError::violation(cause))
    }

    /// Ends the attempt, even if the provider swallows the error.
    fn halt(&self, error: ProviderError) -> ProviderError {
        self.0.stop.send_modify(|stop| _ = stop.get_or_insert_with(|| error.0.clone()));
        error
    }
}

impl std::fmt::Debug for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Run").field("key", &self.key()).field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Tx<'_> {
    /// The run's entry and progress, if its provider may still speak.
    pub(super) async fn unfenced(&mut self, claimed: &Entry) -> Result<(Entry, Progress)> {
        let entry = self.held(claimed).await?;
        let progress: Progress = entry.body()?;
        if progress.interrupted { Err(Error::Fenced) } else { Ok((entry, progress)) }
    }

    /// Takes a run's start, if given its handle, and then its events.
    pub(super) async fn hear(&mut self, claimed: &Entry, start: Option<&Value>, events: &[Command]) -> Result<()> {
        let (entry, progress) = self.unfenced(claimed).await?;
        if let Some(handle) = start {
            self.log_run(&entry, &progress, RunStatus::Started.into())?;
            self.put_entry(Entry { body: json(&Progress { handle: handle.clone(), ..progress }), ..entry });
        }
        for event in events {
            self.deliver_or_bury(event).await?;
        }
        Ok(())
    }

    pub(super) fn log_run(
        &mut self,
        entry: &Entry,
        progress: &Progress,
        Ending { status, detail }: Ending,
    ) -> Result<()> {
        // Retention may have taken the row of a run that was dead.
        if self.instance(&entry.pid).is_ok() {
            let (run, name) = (entry.id.clone(), progress.effect.name.clone());
            self.log(&entry.pid, Happened::Run { run, name, status, detail }, Vec::new())?;
        }
        Ok(())
    }
}
