//! The transaction of a start.

use fromset::json::shape::Change;

use super::findings::Findings;
use super::names::stored_name;
use super::plan::Plan;
use super::rows::{carry_rows, holds_pids};
use super::unrecorded::date_runs;
use super::waiting::{carry_outbox, carry_parked};
use crate::Result;
use crate::db::statements::{receipts, shapes};
use crate::db::{args, json};
use crate::deployments::Deployments;
use crate::machine::Hosted;
use crate::shared::Shared;
use crate::tx::Tx;

/// How a program starts.
#[derive(Default)]
pub(crate) struct Terms {
    /// The names of the obstacles that do not stop it.
    pub accepted: Vec<String>,
    /// Whether it leaves in charge whichever source is recorded.
    pub is_guest: bool,
    /// Whether it does so only if its own source has been in charge before.
    pub never_goes_back: bool,
}

impl Terms {
    fn must_deploy(&self, machine: &Hosted, deployments: &Deployments) -> bool {
        match self.is_guest {
            true => {
                [&machine.shape.name].into_iter().chain(&machine.shape.was).all(|it| deployments.record(it).is_none())
            }
            false => deployments.records.get(machine.name()).is_none_or(|record| {
                record.source != machine.source && !(self.never_goes_back && record.sources.contains(&machine.source))
            }),
        }
    }
}

/// While no source has changed, this is two small reads.
pub(crate) async fn deploy(shared: &Shared, terms: &Terms) -> Result<()> {
    let recorded = shared.read_deployments().await?;
    if !shared.machines.values().any(|machine| terms.must_deploy(machine, &recorded)) {
        return Ok(());
    }
    let mut transaction = shared.database.begin().await?;
    let mut tx = Tx::alone(transaction.conn(), shared).await?;
    tx.read_deployments().await?;
    let recorded = tx.deployments.clone();
    let mut findings = Findings::new(&terms.accepted);
    let mut plans = Vec::new();
    for machine in shared.machines.values().filter(|machine| terms.must_deploy(machine, &recorded)) {
        let stored_as = stored_name(&mut tx, machine, &mut findings).await?;
        let before = recorded.records.get(&stored_as).cloned();
        plans.push(Plan::new(machine, stored_as, before));
    }
    let generation = recorded.generation + 1;
    for plan in &plans {
        record(&mut tx, plan, generation).await?;
    }
    tx.read_deployments().await?;

    let is_any_renamed = plans.iter().any(|plan| plan.stored_as != plan.name());
    for plan in plans.iter().filter(|plan| plan.stored_as != plan.name()) {
        for sql in shapes::RENAME {
            tx.sql().await?.execute(sql, args![&plan.stored_as, plan.name()]).await?;
        }
    }
    if is_any_renamed {
        let unchanged = shared.machines.values().filter(|machine| !terms.must_deploy(machine, &recorded));
        let unchanged = unchanged.filter_map(|machine| Some((machine, recorded.records.get(machine.name())?)));
        let unchanged = unchanged.filter(|(machine, record)| record.source == machine.source);
        plans.extend(
            unchanged.map(|(machine, record)| Plan::new(machine, machine.name().to_owned(), Some(record.clone()))),
        );
    }
    for plan in &mut plans {
        carry_outbox(&mut tx, plan, &mut findings).await?;
        if plan.before.is_none() {
            date_runs(&mut tx, plan).await?;
        }
        if plan.concerns_rows() || is_any_renamed && holds_pids(plan) {
            carry_rows(&mut tx, plan, &mut findings).await?;
            record(&mut tx, plan, generation).await?;
        }
        carry_parked(&mut tx, plan, &mut findings).await?;
        keep_counted_ids(&mut tx, plan).await?;
    }
    findings.verdict()?;
    for plan in &plans {
        tx.sql().await?.define_view(&plan.after.shape, &plan.after.defaults, &plan.stored_as).await?;
        let before = plan.before.as_ref().map(|before| (&before.shape, &before.defaults));
        tx.sql().await?.define_indexes((&plan.after.shape, &plan.after.defaults), before).await?;
    }
    let news = tx.finish().await?;
    transaction.commit().await?;
    news.log_deaths();
    for plan in &plans {
        plan.changes
            .iter()
            .for_each(|change| tracing::info!(machine = plan.name(), %change, "a change was carried over"));
    }
    Ok(())
}

/// What would be recorded after a start with this program's sources.
pub(crate) fn preview(shared: &Shared, recorded: &Deployments) -> Deployments {
    let mut records = recorded.records.clone();
    for (name, machine) in &shared.machines {
        records.insert(name.clone(), Plan::new(machine, name.clone(), recorded.record(name).cloned()).after);
    }
    Deployments::of(records)
}

async fn record(tx: &mut Tx<'_>, plan: &Plan<'_>, generation: i64) -> Result<()> {
    let mut conn = tx.sql().await?;
    conn.execute(shapes::REMOVE, args![&plan.stored_as]).await?;
    conn.execute(shapes::PUT, args![plan.name(), generation, &json(&plan.after)]).await.map(drop)
}

/// The ids that a `sum` or an `always emit` now rests on no longer expire.
async fn keep_counted_ids(tx: &mut Tx<'_>, plan: &Plan<'_>) -> Result<()> {
    for event in plan.after.shape.events.iter().filter(|event| event.counted) {
        if plan.before.is_none() || plan.changes.contains(&Change::Counted { event: event.name.clone() }) {
            for name in event.was.iter().chain([&event.name]) {
                tx.sql().await?.execute(receipts::KEEP, args![plan.name(), name]).await?;
            }
        }
    }
    Ok(())
}
