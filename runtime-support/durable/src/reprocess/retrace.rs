//! Goes through a row's log under today's source, to see what each step would have written to the new fields.
//!
//! Each step starts from the row that the log shows before it, so a changed rule cannot lead the rest astray. A log has
//! none of the events that a row keeps under `replay`, so there the row is carried from step to step.

use std::sync::Arc;

use fromset::json::{Decoded, Object, Shape, StoredRow};
use fromset::{Pid, Verdict};

use super::past::Past;
use crate::machine::{Event, Hosted, Input, Scene};
use crate::record::hook::Hook;
use crate::states::leaves;
use crate::step::decide::needed_by;
use crate::tx::Tx;
use crate::{Happened, LogEntry, Record, Result};

pub(super) struct Retraced {
    pub fields: Vec<String>,
    /// It has their values.
    pub row: StoredRow,
    pub is_complete: bool,
}

struct Tracer<'a> {
    machine: &'a Hosted,
    /// As recorded, with every former name.
    shape: &'a Shape,
    pid: &'a Pid,
    fields: Vec<String>,
    defaults: &'a Object,
    /// The row of the last entry, and what today's source would have made it.
    logged: Option<StoredRow>,
    traced: Option<StoredRow>,
    is_complete: bool,
}

/// `lacked` picks the fields from the row of the first entry.
pub(super) async fn retrace(
    tx: &mut Tx<'_>,
    past: &mut Past,
    pid: &Pid,
    lacked: fn(&Shape, &StoredRow) -> Vec<String>,
) -> Result<Option<Retraced>> {
    let (machine, deployments, version) =
        (tx.shared.machine(pid.machine())?, tx.deployments.clone(), tx.instance(pid)?.version);
    let mut entries = past.entries(tx, pid, 0).await?;
    let (Some(first), Some(record)) = (entries.first(), deployments.record(pid.machine())) else { return Ok(None) };
    let (shape, defaults) = (&record.shape, &record.defaults);
    let mut tracer = Tracer {
        machine,
        shape,
        pid,
        fields: lacked(shape, &first.row),
        defaults,
        logged: None,
        traced: None,
        is_complete: first.seq == 1,
    };
    while let Some(last) = entries.last().map(|entry| entry.seq).filter(|_| !tracer.fields.is_empty()) {
        for entry in entries {
            let hook = match &entry.happened {
                Happened::Event { hook: Some(id), .. } => past.hook(tx, machine, id).await?,
                _ => None,
            };
            tracer.follow(tx, entry, hook.as_ref()).await?;
        }
        entries = if last < version { past.entries(tx, pid, last).await? } else { Vec::new() };
    }
    Ok(tracer.traced.map(|row| Retraced { fields: tracer.fields, row, is_complete: tracer.is_complete }))
}

impl Tracer<'_> {
    async fn follow(&mut self, tx: &mut Tx<'_>, entry: LogEntry, hook: Option<&Arc<Hook>>) -> Result<()> {
        let logged = self.under_todays_names(entry.row);
        let is_replayed = self.shape.replay;
        let has_start = self.logged.is_some() || entry.seq == 1;
        let before = self.traced.take();
        let scene = Scene { pid: self.pid, row: before.as_ref(), cause: 0, now: entry.at, event_id: None, needed: &[] };
        let decide = |scene: &Scene<'_>, input: Input<'_>| self.machine.rules.decide(scene, input).ok();
        let mut is_lost = false;
        let decided = match &entry.happened {
            Happened::Event { event: name, id, data, stamp, verdict, .. }
                if has_start && (is_replayed || matches!(verdict, Verdict::Apply | Verdict::Ignore)) =>
            {
                let mut decided = None;
                if let Some(event) = self.event(name, data, hook) {
                    let needed = needed_by(tx, &event).await?;
                    let scene = Scene { event_id: id.as_deref(), needed: &needed, ..scene };
                    decided = decide(&scene, Input::Step(&event, *stamp));
                    let has_waited =
                        decided.as_ref().and_then(|it| it.reason).is_some_and(|it| !it.verdict().is_final());
                    if *verdict == Verdict::Ignore
                        && (has_waited || decided.as_ref().is_some_and(|it| it.row.state != logged.state))
                    {
                        decided = decide(&scene, Input::Settle(&event, *stamp));
                    }
                }
                decided = decided.filter(|it| is_replayed || it.row.state == logged.state);
                is_lost = decided.is_none() && self.writes(name);
                decided
            }
            Happened::Timer { .. } if has_start => decide(&scene, Input::Tick),
            Happened::Started => decide(&scene, Input::Open),
            Happened::Resync { .. } | Happened::Backfill { .. } if is_replayed => {
                let is_given = |name: &String| {
                    self.shape.fields.iter().any(|it| it.name == *name)
                        && (!self.fields.contains(name) || self.was_set(name, &logged))
                };
                let data = logged
                    .data
                    .iter()
                    .filter(|(name, _)| is_given(name))
                    .map(|(name, value)| (name.clone(), value.clone()));
                decide(&scene, Input::Resync(&Record::new(&logged.state, data.collect()), logged.as_of))
            }
            _ => None,
        };
        self.is_complete &= !is_lost;
        let traced = decided.map(|decision| decision.row).or(before);
        self.traced = Some(match traced {
            Some(traced) if is_replayed => traced,
            traced => self.overlay(&logged, traced.as_ref(), &entry.happened),
        });
        self.logged = Some(logged);
        Ok(())
    }

    /// The logged row, with the new fields as they were traced, unless the entry says better.
    fn overlay(&self, logged: &StoredRow, traced: Option<&StoredRow>, happened: &Happened) -> StoredRow {
        let mut row = logged.clone();
        for name in &self.fields {
            let stands = match happened {
                Happened::Resync { .. } | Happened::Backfill { .. } => self.was_set(name, logged),
                // It was filled while more of its webhooks were kept.
                Happened::Reprocessed { fields } => !self.is_complete && fields.contains(name),
                _ => false,
            };
            if !stands {
                row.written.remove(name);
                row.written.extend(traced.and_then(|it| it.written.get(name)).map(|it| (name.clone(), it.clone())));
                let value = traced.and_then(|it| it.data.get(name)).or(self.defaults.get(name));
                row.data.insert(name.clone(), value.cloned().unwrap_or_default());
            }
        }
        row
    }

    /// Whether a record has written the field.
    fn was_set(&self, name: &String, logged: &StoredRow) -> bool {
        let before = self.logged.as_ref();
        let old = before.and_then(|row| row.data.get(name)).or(self.defaults.get(name));
        logged.data.get(name).is_some_and(|new| Some(new) != old)
            || logged.written.get(name) != before.and_then(|row| row.written.get(name))
    }

    fn todays_name<'n>(&'n self, event: &'n str) -> &'n str {
        crate::states::find(&self.shape.events, event, |it| (&it.name, &it.was)).map_or(event, |it| &it.name)
    }

    fn writes(&self, event: &str) -> bool {
        let mut new = self.shape.fields.iter().filter(|field| self.fields.contains(&field.name));
        new.any(|field| field.writers.iter().any(|writer| writer == self.todays_name(event)))
    }

    /// From its webhook, or else from the log if that has all of today's payload.
    fn event(&self, name: &str, data: &Object, hook: Option<&Arc<Hook>>) -> Option<Event> {
        let (rules, today) = (&self.machine.rules, self.todays_name(name));
        match hook.map(|hook| rules.decode(&hook.header_list(), &hook.bytes())) {
            Some(Ok(Decoded::Event(delivery))) if delivery.event.name == today => Some(delivery.event),
            _ => rules
                .event(today, data)
                .ok()
                .filter(|event| !self.writes(name) || event.data.keys().all(|it| data.contains_key(it))),
        }
    }

    fn under_todays_names(&self, mut row: StoredRow) -> StoredRow {
        for field in &self.shape.fields {
            if let Some(former) =
                field.was.iter().find(|it| !row.data.contains_key(&field.name) && row.data.contains_key(*it))
            {
                row.rename_field(former, &field.name);
            }
        }
        let leaves: Vec<_> = leaves(self.shape, &row.state).iter().map(|leaf| leaf.name.as_str()).collect();
        if !leaves.is_empty() {
            row.state = leaves.join("+");
        }
        row
    }
}
