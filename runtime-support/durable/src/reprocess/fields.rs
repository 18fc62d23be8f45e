//! Fills the fields that a row began without.

use fromset::Pid;
use fromset::json::{Object, Shape, StoredRow};

use super::job::Job;
use super::outcome::Redone;
use super::past::{Past, ROWS};
use super::retrace::{Retraced, retrace};
use crate::db::args;
use crate::db::statements::log;
use crate::machine::{Hosted, Input};
use crate::step::advance::rest;
use crate::step::decide::decide;
use crate::step::take::take;
use crate::tx::{Tx, Wants};
use crate::{Happened, LogEntry, Result};

pub(super) async fn fill(job: &Job<'_>, machine: &Hosted, note: &mut impl FnMut(usize, Vec<Redone>)) -> Result<()> {
    let shape = job.deployments.record(machine.name()).map_or(&machine.shape, |record| &record.shape);
    let mut after = format!("{}.", machine.name());
    loop {
        let firsts = job.engine.shared.database.scan(log::FIRSTS, args![machine.name(), &after]).await?;
        let Some(last) = firsts.last() else { return Ok(()) };
        last.text(0)?.clone_into(&mut after);
        let mut pids = Vec::new();
        for first in &firsts {
            if first.json::<Option<LogEntry>>(1)?.is_none_or(|first| !lacked(shape, &first.row).is_empty()) {
                pids.push(first.pid(0)?);
            }
        }
        let mut found = Vec::new();
        if !pids.is_empty() {
            found = job
                .write(pids.iter().fold(Wants::default(), Wants::row), pids, |tx, pids| Box::pin(fill_all(tx, pids)))
                .await?;
        }
        note(firsts.len(), found);
    }
}

fn lacked(shape: &Shape, row: &StoredRow) -> Vec<String> {
    let fields = shape.fields.iter().filter(|field| !field.name.starts_with(fromset::__private::OWN_FIELD));
    let lacked = fields.filter(|field| !field.was.iter().chain([&field.name]).any(|name| row.data.contains_key(name)));
    lacked.map(|field| field.name.clone()).collect()
}

async fn fill_all(tx: &mut Tx<'_>, pids: &[Pid]) -> Result<Vec<Redone>> {
    let mut found = Vec::new();
    for pids in pids.chunks(ROWS) {
        let mut past = Past::of(tx, pids).await?;
        for pid in pids {
            if tx.lock(pid).await?.is_some_and(|instance| !instance.process.killed) {
                found.extend(fill_one(tx, &mut past, pid).await?);
            }
            if tx.is_heavy() {
                tx.release().await?;
            }
        }
    }
    Ok(found)
}

async fn fill_one(tx: &mut Tx<'_>, past: &mut Past, pid: &Pid) -> Result<Option<Redone>> {
    let Some(Retraced { fields, row, is_complete }) = retrace(tx, past, pid, lacked).await? else { return Ok(None) };
    let mut decision = decide(tx, pid, Input::Open, None).await?;
    let is_new = |(name, value): &(&String, &_)| fields.contains(name) && decision.row.data.get(*name) != Some(*value);
    let mut data: Object = row.data.iter().filter(is_new).map(|(name, value)| (name.clone(), value.clone())).collect();
    // Under `replay` the fields follow from the events that the row keeps, so those are taken too, or nothing is.
    let differs = |(name, value): (&String, &_)| !fields.contains(name) && decision.row.data.get(name) != Some(value);
    let has_strayed =
        decision.row.recent.is_some() && (row.state != decision.row.state || row.data.iter().any(differs));
    if has_strayed {
        data.clear();
    }
    if !data.is_empty() {
        for (name, value) in &data {
            decision.row.data.insert(name.clone(), value.clone());
            decision.row.written.remove(name);
            decision.row.written.extend(row.written.get(name).map(|written| (name.clone(), written.clone())));
        }
        decision.row.recent = decision.row.recent.and(row.recent);
        take(tx, pid, decision, Some(Happened::Reprocessed { fields: data.keys().cloned().collect() })).await?;
        rest(tx, pid).await?;
    }
    let (machine, key, is_complete) = (pid.machine().to_owned(), pid.key().to_owned(), is_complete && !has_strayed);
    Ok((!data.is_empty() || !is_complete).then_some(Redone::Fields { machine, key, data, is_complete }))
}
