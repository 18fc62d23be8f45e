//! Writes an object to its row, with no effect.

use fromset::Order;
use fromset::json::shape::MergeRule;

use super::collect::Dating;
use super::compare::{Compared, is_answered, second_of, stamp_of};
use crate::clock::millis;
use crate::machine::Input;
use crate::record::instance::{Instance, Loaded, Overtaken};
use crate::step::advance::rest;
use crate::step::decide::decide;
use crate::step::loaded::hush;
use crate::step::parked::held;
use crate::step::resync::settle;
use crate::step::take::take;
use crate::tx::Tx;
use crate::{Happened, Result};

fn memory(compared: &Compared<'_>, state: Option<String>) -> Loaded {
    let (Dating::At(read_at) | Dating::By(read_at)) = compared.dating;
    Loaded { state, stamp: stamp_of(compared.object, compared.dating), before: second_of(read_at), overtaken: None }
}

/// Sets the row to the object. The events that wait there are this store's own, so they keep their rules' effects.
pub(super) async fn load(tx: &mut Tx<'_>, compared: Compared<'_>) -> Result<()> {
    let mut loaded = memory(&compared, Some(compared.decision.row.state.clone()));
    let Compared { pid, mut decision, dating, row, .. } = compared;
    let earlier = tx.instance(&pid).ok().and_then(|instance| instance.loaded.clone());
    let since = earlier.as_ref().filter(|it| it.state.is_some()).map(|it| it.before);
    let overtaken = row.map(|row| Box::new(Overtaken { row: row.only(|_| true), since }));
    loaded.overtaken = earlier.and_then(|it| it.overtaken).or(overtaken);
    let pid = &pid;
    let old = tx.instance(pid).ok().map(|instance| &instance.row);
    let owed = old.map(|old| old.owed.clone()).unwrap_or_default();
    hush(&mut decision, old, tx.now);
    if old.is_none() {
        tx.put_instance(pid, Instance { born: millis(tx.now), ..Instance::default() });
    }
    let mut waiting = held(tx, pid).await?;
    let is_awaited = |debt: &str| waiting.iter().any(|it| debt.split([':', '#']).next() == Some(&it.command.event));
    decision.row.owed.retain(|debt| owed.contains(debt) || is_awaited(debt));
    let happened = Happened::Backfill { from: decision.from.clone(), to: decision.row.state.clone() };
    let instance = tx.instance_mut(pid)?;
    (instance.landed, instance.loaded) = (instance.landed + 1, None);
    take(tx, pid, decision, Some(happened)).await?;
    if !waiting.is_empty() {
        waiting.retain(|parked| is_answered(tx, parked, dating));
        settle(tx, pid, waiting).await?;
        let mut row = tx.instance(pid)?.row.clone();
        row.owed.retain(|debt| owed.contains(debt));
        tx.set_row(pid, row)?;
    }
    tx.instance_mut(pid)?.loaded = Some(loaded);
    rest(tx, pid).await
}

/// Gives a row that stays as it is the fields that nothing has written yet. It returns their names.
pub(super) async fn fill(tx: &mut Tx<'_>, compared: &Compared<'_>) -> Result<Vec<String>> {
    let Compared { machine, pid, object, .. } = compared;
    let shape = &machine.shape;
    // In any other machine, a field may have been set back to its default.
    let merges = !shape.replay && matches!(shape.delivery, Order::Unordered | Order::ByTime | Order::ByVersion);
    let (Some(row), Some(record), true) = (&compared.row, tx.deployments.record(machine.name()), merges) else {
        return Ok(Vec::new());
    };
    let is_unwritten = |name: &String| {
        !row.written.contains_key(name) && row.data.get(name).is_some_and(|it| Some(it) == record.defaults.get(name))
    };
    let names: Vec<_> = compared.differences.iter().map(|it| it.field.clone()).filter(is_unwritten).collect();
    if names.is_empty() {
        return Ok(names);
    }
    let loaded = memory(compared, None);
    let mut decision = decide(tx, pid, Input::Open, None).await?;
    for field in shape.fields.iter().filter(|field| names.contains(&field.name)) {
        let (name, taken) = (&field.name, &compared.decision.row);
        decision.row.data.extend(taken.data.get(name).map(|value| (name.clone(), value.clone())));
        if let Some(mut written) = taken.written.get(name).cloned() {
            if field.merge == Some(MergeRule::Latest) {
                written.stamp =
                    shape.delivery.keep(fromset::Stamp { at: loaded.stamp.at.or(object.since), ..loaded.stamp });
            }
            decision.row.written.insert(name.clone(), written);
        }
    }
    let happened = Happened::Backfill { from: decision.from.clone(), to: decision.from.clone() };
    take(tx, pid, decision, Some(happened)).await?;
    settle(tx, pid, Vec::new()).await?;
    tx.instance_mut(pid)?.loaded.get_or_insert(loaded);
    rest(tx, pid).await.map(|()| names)
}
