//! Holds one object against its row. Nothing changes.

use std::cmp::Ordering;

use fromset::__private::wire::SenderObject;
use fromset::json::shape::MergeRule;
use fromset::json::{DecodeError, StoredRow, Value};
use fromset::{Order, Pid, Stamp, Time};

use super::collect::Dating;
use super::finding::{Difference, Finding};
use crate::clock::after;
use crate::machine::{Decision, Hosted, Input};
use crate::record::instance::Parked;
use crate::step::decide::decide;
use crate::tx::{Tx, Wants};
use crate::{Error, Record, Result};

pub(super) struct Compared<'a> {
    pub machine: &'a Hosted,
    pub object: &'a SenderObject,
    pub dating: Dating,
    pub pid: Pid,
    /// As today's source reads it. `None` if there is none, or nothing has landed on it.
    pub row: Option<StoredRow>,
    /// The object, with a stamp that the row takes.
    pub record: Record,
    /// What taking it would make of the row.
    pub decision: Decision,
    pub differences: Vec<Difference>,
}

pub(super) fn wants(machine: &str, objects: &[(usize, SenderObject)]) -> Wants {
    objects.iter().fold(Wants::default(), |wants, (_, object)| wants.row(&Pid::new(machine, &object.key)))
}

/// The inner error is the object's fault, or its row's.
pub(super) async fn compare<'a>(
    tx: &mut Tx<'_>,
    machine: &'a Hosted,
    (line, object): &'a (usize, SenderObject),
    dating: Dating,
) -> Result<Result<Compared<'a>, Finding>> {
    match Compared::new(tx, machine, object, dating).await {
        Err(error) if error.blames_event() || matches!(error, Error::Resync(_) | Error::Unreadable { .. }) => {
            Ok(Err(Finding::Broken { line: *line, key: Some(object.key.clone()), reason: error.to_string() }))
        }
        compared => compared.map(Ok),
    }
}

/// Senders round their times down, so an event of this very second is newer.
pub(super) fn second_of(time: Time) -> Time {
    Time::from_unix(time.unix())
}

/// The object's stamp, as far as it is known.
pub(super) fn stamp_of(object: &SenderObject, dating: Dating) -> Stamp {
    let read_at = if let Dating::At(time) = dating { Some(Time::from_unix(time.unix() - 1)) } else { None };
    Stamp { at: object.stamp.at.max(read_at), ..object.stamp }
}

/// Whether the event was waiting for a record before the object was read.
pub(super) fn is_answered(tx: &Tx<'_>, parked: &Parked, dating: Dating) -> bool {
    parked.wants_lookup()
        && matches!(dating, Dating::At(time) if parked.expires <= after(time, tx.shared.limits.max_wait))
}

fn is_blank(value: &Value) -> bool {
    *value == "" || *value == 0
}

impl<'a> Compared<'a> {
    async fn new(tx: &mut Tx<'_>, machine: &'a Hosted, object: &'a SenderObject, dating: Dating) -> Result<Self> {
        let (shape, pid) = (&machine.shape, Pid::new(machine.name(), &object.key));
        if shape.delivery == Order::BySequence && object.stamp.version.is_none() {
            return Err(DecodeError::Missing { path: "version".to_owned() }.into());
        }
        let row = match tx.lock(&pid).await? {
            Some(instance) if instance.process.killed => return Err(Error::Killed(pid)),
            Some(instance) if instance.landed > 0 => Some(decide(tx, &pid, Input::Open, None).await?.row),
            _ => None,
        };
        let own = stamp_of(object, dating);
        let answered = tx.parked(&pid).iter().filter(|it| is_answered(tx, it, dating)).map(|it| it.command.stamp);
        let stamps = answered
            .chain(tx.instance(&pid).map(|it| it.row.as_of))
            .chain([Stamp { at: own.at.or(object.since), ..own }]);
        let stamp = shape.delivery.keep(stamps.max_by(|a, b| shape.delivery.compare(*a, *b)).unwrap_or_default());
        let state = machine.state_for(object, row.as_ref().map(|row| row.state.as_str()));
        let record = Record::new(state, object.data.clone()).stamp(stamp);
        let decision = decide(tx, &pid, Input::Resync(&record, stamp), None).await?;
        let mut compared = Self { machine, object, dating, pid, row, record, decision, differences: Vec::new() };
        match &compared.row {
            Some(row) => compared.differences = compared.differences_from(row),
            None => compared.take_sums()?,
        }
        Ok(compared)
    }

    fn differences_from(&self, row: &StoredRow) -> Vec<Difference> {
        let new = &self.decision.row;
        let state = (row.state != new.state).then(|| ("state", row.state.as_str().into(), new.state.as_str().into()));
        let fields = self.object.data.keys().filter_map(|name| {
            let (old, new) = (row.data.get(name)?, new.data.get(name)?);
            // An event's time is only near the object's own, and senders write 0 for an amount that is yet to come.
            let is_near = || self.machine.shape.object.fields.iter().any(|it| it.from_stamp && it.name == *name);
            let is_same = old == new || if old.is_null() { is_blank(new) } else { !new.is_null() && is_near() };
            (!is_same).then(|| (name.as_str(), old.clone(), new.clone()))
        });
        state
            .into_iter()
            .chain(fields)
            .map(|(field, row, export)| Difference { field: field.to_owned(), row, export })
            .collect()
    }

    /// A record leaves a `sum` alone, since the row counts for itself. One that has counted nothing starts from the object's.
    fn take_sums(&mut self) -> Result<()> {
        let sums = self.machine.shape.fields.iter().filter(|field| field.merge == Some(MergeRule::Sum));
        let given: Vec<_> =
            sums.filter_map(|it| Some((it.name.clone(), self.object.data.get(&it.name)?.clone()))).collect();
        if !given.is_empty() {
            self.decision.row.data.extend(given);
            let read = self.machine.rules.reopen(&self.decision.row)?;
            self.decision.row.data.extend(read.data);
        }
        Ok(())
    }

    /// How the object's age compares with the row's, if anything tells: `Greater` means that it is the newer.
    pub async fn age(&self, tx: &mut Tx<'_>) -> Result<Option<Ordering>> {
        let Some(row) = &self.row else { return Ok(Some(Ordering::Greater)) };
        let (graph, state) = (&self.machine.graph, &self.decision.row.state);
        if graph.is_ahead(state, &row.state) {
            return Ok(Some(Ordering::Greater));
        } else if graph.is_ahead(&row.state, state) {
            return Ok(Some(Ordering::Less));
        } else if let Some((object, row)) = self.object.stamp.version.zip(row.as_of.version) {
            return Ok(Some(object.cmp(&row).then(Ordering::Greater)));
        }
        let (Dating::At(read_at) | Dating::By(read_at)) = self.dating;
        // A `stay` stamps the fields that it writes, and not the row.
        let moved_at = row.written.values().map(|written| written.stamp.at).chain([row.as_of.at]).max().flatten();
        let loaded = tx.instance(&self.pid)?.loaded.as_ref().filter(|it| it.before > read_at);
        let (is_loaded_later, may_be_later) = (loaded.is_some_and(|it| it.stamp.at > Some(read_at)), loaded.is_some());
        let is_past = match moved_at {
            Some(at) if at > read_at => true,
            Some(at) if at < second_of(read_at) => false,
            _ => tx.changed_at(&self.pid).await?.is_some_and(|at| at > read_at),
        };
        Ok(match (self.dating, self.object.stamp.at.zip(moved_at)) {
            _ if is_past || is_loaded_later => Some(Ordering::Less),
            (Dating::At(_), _) if !may_be_later => Some(Ordering::Greater),
            (_, Some((object, row))) => Some(object.cmp(&row)).filter(|order| order.is_ne()),
            _ => self.object.since.zip(moved_at).filter(|(since, row)| since > row).map(|_| Ordering::Greater),
        })
    }
}
