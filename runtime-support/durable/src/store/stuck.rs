//! What waits in a row, and a lookup on demand.

use std::collections::BTreeMap;

use fromset::json::{Object, Standing, StoredRow};
use fromset::{Pid, Reason, Stamp, Time, Verdict};
use serde::Serialize;

use super::handle::Store;
use crate::machine::{Input, Scene};
use crate::record::instance::Parked;
use crate::record::outbox::topic;
use crate::record::progress::LOOKUP;
use crate::step::lookup::look_up_now;
use crate::tx::{Tx, Wants};
use crate::{Error, Happened, Result};

/// The states that a waiting event is tried in.
const MOST_STATES: usize = 256;

/// An event that has not landed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// Its declared name.
    pub event: String,
    /// The sender's id.
    pub id: Option<String>,
    /// Its payload.
    pub data: Object,
    /// Its time and version.
    pub stamp: Stamp,
    /// `retry` or `lookup`.
    pub verdict: Verdict,
    /// What it waits for, in words.
    pub reason: String,
    /// The states in which it would apply, if it is early.
    pub fits_in: Vec<String>,
    /// Why the row's last lookup since then failed, if one has.
    pub lookup_failure: Option<String>,
    /// The other rows that it needs.
    pub needs: Vec<Pid>,
    /// When it was parked, if the log still tells.
    pub since: Option<Time>,
    /// When it is given up. One that `replay` keeps after its acknowledgement never is.
    pub expires: Option<Time>,
    /// The headers of its webhook, without credentials.
    pub headers: BTreeMap<String, String>,
    /// The body of its webhook.
    pub body: Option<String>,
}

async fn describe(tx: &mut Tx<'_>, parked: Parked) -> Result<Waiting> {
    let Parked { command, receipt, expires, .. } = parked;
    let hook = tx.hook(command.hook.as_ref()).await?;
    let read = tx.shared.event(command.pid.machine(), &command.event, &command.data);
    let (machine, mut fits_in) = (tx.shared.machine(command.pid.machine())?, Vec::new());
    for (state, _) in machine.shape.moves.iter().take(MOST_STATES).filter(|_| receipt.verdict == Verdict::Retry) {
        let Ok(event) = &read else { break };
        let row = StoredRow::new(state.clone(), tx.instance(&command.pid)?.row.data.clone());
        let scene = Scene { pid: &command.pid, row: Some(&row), cause: 0, now: tx.now, event_id: None, needed: &[] };
        let reason = machine.rules.decide(&scene, Input::Step(event, command.stamp)).ok().and_then(|it| it.reason);
        fits_in.extend((reason == Some(Reason::Applied)).then(|| state.clone()));
    }
    Ok(Waiting {
        fits_in,
        lookup_failure: None,
        needs: read.map(|event| event.needs).unwrap_or_default(),
        event: command.event,
        id: command.id,
        data: command.data,
        stamp: command.stamp,
        verdict: receipt.verdict,
        reason: receipt.reason,
        since: None,
        expires: Some(expires),
        headers: hook.as_ref().map(|hook| hook.headers.clone()).unwrap_or_default(),
        body: hook.map(|hook| String::from_utf8_lossy(&hook.bytes()).into_owned()),
    })
}

/// Each with the log entry that parked it.
async fn waiting(tx: &mut Tx<'_>, pid: &Pid) -> Result<Vec<(Option<u64>, Waiting)>> {
    let recent = tx.lock(pid).await?.ok_or_else(|| Error::not_found("row", pid))?.row.recent.clone();
    let mut all = Vec::new();
    for parked in tx.parked(pid).to_vec() {
        all.push((Some(parked.seq()), describe(tx, parked).await?));
    }
    let kept = recent.into_iter().flat_map(|recent| recent.events);
    for kept in
        kept.filter(|it| !it.unsettled && !it.twin && matches!(it.standing, Standing::Waits | Standing::LooksUp))
    {
        let waiting = Waiting {
            event: kept.event.unwrap_or_default(),
            id: None,
            data: kept.data,
            stamp: kept.stamp,
            verdict: Verdict::Retry,
            reason: Reason::Kept.to_string(),
            fits_in: Vec::new(),
            lookup_failure: None,
            needs: Vec::new(),
            since: None,
            expires: None,
            headers: BTreeMap::new(),
            body: None,
        };
        all.push((None, waiting));
    }
    Ok(all)
}

impl Store {
    /// The events that wait in a row, oldest first.
    ///
    /// # Errors
    /// If there is no such row, or the database fails.
    pub async fn waiting(&self, pid: &Pid) -> Result<Vec<Waiting>> {
        let found =
            self.engine.write(Wants::default().row(pid), pid.clone(), |tx, pid| Box::pin(waiting(tx, pid))).await?;
        let mut all = Vec::new();
        for (seq, mut waiting) in found {
            if let Some(seq) = seq {
                let entries = self.log(pid, seq - 1, 1000).await?;
                waiting.since = entries.first().filter(|it| it.seq == seq).map(|it| it.at);
                let lookups = entries.into_iter().filter_map(|entry| match entry.happened {
                    Happened::Run { name, detail, .. } if name == LOOKUP => Some(detail),
                    _ => None,
                });
                waiting.lookup_failure = lookups.into_iter().next_back().flatten();
            }
            all.push(waiting);
        }
        Ok(all)
    }

    /// Whether this store has a provider for the machine's lookups.
    #[must_use]
    pub fn can_look_up(&self, machine: &str) -> bool {
        self.shared.serves(&topic::lookup(machine))
    }

    /// Has a worker read the sender's record for a row now, whether or not an event has asked for it.
    ///
    /// # Errors
    /// If there is no such row, or the database fails.
    pub async fn look_up(&self, pid: &Pid) -> Result<()> {
        self.engine.write(Wants::default().row(pid), pid.clone(), |tx, pid| Box::pin(look_up_now(tx, pid))).await
    }
}
