//! Lookups: the sender's own record settles what its events cannot.

use fromset::json::{Object, StoredEffect};
use fromset::{Pid, ResyncError};
use serde::{Deserialize, Serialize};

use crate::clock::millis;
use crate::digest::short_digest;
use crate::limits::check_depth;
use crate::log::Happened;
use crate::machine::Input;
use crate::outbox::{Entry, topic};
use crate::provider::Progress;
use crate::tx::{Instance, Tx};
use crate::{Record, Result};

/// The name under which a provider sees a lookup.
pub(crate) const LOOKUP: &str = "lookup";

/// A row's lookups share one id. To keep the fence, each numbers its attempts from a multiple of this, above the last's.
const ATTEMPT_SPACING: u64 = 1 << 16;

/// A row as it stood before its sender's record was read. Get one from
/// [`Store::begin_resync`](crate::Store::begin_resync).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub(crate) pid: Pid,
    version: u64,
    landed: u64,
}

impl Ticket {
    pub(crate) fn new(pid: &Pid, instance: Option<&Instance>) -> Self {
        let (version, landed) = instance.map_or((0, 0), |it| (it.version, it.landed));
        Self { pid: pid.clone(), version, landed }
    }
}

/// A row has at most one lookup under way.
fn lookup_id(pid: &Pid) -> String {
    short_digest(&(LOOKUP, pid), 32)
}

impl Tx<'_> {
    pub(super) async fn request_lookup(&mut self, pid: &Pid) -> Result<()> {
        let id = lookup_id(pid);
        if self.entry(&id).await?.is_none() {
            let attempt = self.instance(pid)?.version * ATTEMPT_SPACING;
            let progress = Progress::new(StoredEffect::new(LOOKUP.to_owned(), Object::new())).counting_from(attempt);
            self.put_entry(Entry {
                attempt,
                ..Entry::new(id, topic::lookup(pid.machine()), pid, millis(self.now), &progress)
            });
        }
        Ok(())
    }

    /// Takes the sender's record, unless the row has moved on since the ticket.
    pub async fn resync(&mut self, ticket: &Ticket, record: &Record) -> Result<()> {
        let pid = &ticket.pid;
        check_depth(record.data.values())?;
        self.open(pid).await?;
        let taken = self.take_record(ticket, record).await;
        self.rest(pid).await?;
        taken
    }

    async fn take_record(&mut self, ticket: &Ticket, record: &Record) -> Result<()> {
        let pid = &ticket.pid;
        let instance = self.instance(pid)?;
        if instance.landed != ticket.landed {
            return Err(ResyncError::Overtaken.into());
        }
        let mut answered = self.parked_in_order(pid)?;
        answered.retain(|parked| parked.wants_lookup() && parked.seq() <= ticket.version);
        let order = self.shared.machine(pid.machine())?.order();
        let stamps = answered.iter().map(|parked| parked.command.stamp).chain([instance.row.as_of]);
        let newest = stamps.max_by(|a, b| order.compare(*a, *b)).unwrap_or_default();
        let stamp = if record.stamp.is_none() { newest } else { record.stamp };

        let decision = self.decide(pid, Input::Resync(record, stamp)).await?;
        let happened = Happened::Resync { from: decision.from.clone(), to: decision.row.state.clone() };
        self.instance_mut(pid)?.landed += 1;
        self.take(pid, decision, Some(happened)).await?;
        for mut parked in answered {
            self.redeliver(&mut parked, true).await?;
        }
        self.replay(pid).await?;
        self.withdraw_lookup(pid).await
    }

    /// Takes back a lookup that no worker has begun. `rest` asks again if a parked event still waits for one.
    pub(super) async fn withdraw_lookup(&mut self, pid: &Pid) -> Result<()> {
        if self.entry(&lookup_id(pid)).await?.is_some_and(|entry| entry.attempt % ATTEMPT_SPACING == 0) {
            self.remove_entry(&lookup_id(pid));
        }
        Ok(())
    }
}
