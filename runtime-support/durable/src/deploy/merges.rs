//! A field gets another merge rule. Its stored value counts as written, or the next write would win whatever it is.

use fromset::json::shape::{Change, FieldShape, MergeRule, Part};
use fromset::json::{StoredRow, Written};
use fromset::{Pid, Stamp, Verdict};

use super::plan::Plan;
use crate::tx::{Tx, history};
use crate::{Happened, Result};

pub(super) async fn note_writes(tx: &mut Tx<'_>, pid: &Pid, row: &mut StoredRow, plan: &Plan<'_>) -> Result<()> {
    for field in &plan.machine.shape.fields {
        let is_changed = |change: &Change| match change {
            Change::MergeRule { field: name, .. } => *name == field.name,
            other => *other == Change::Replay { is_on: false },
        };
        let old = plan.before.as_ref().and_then(|before| {
            let old = before.shape.fields.iter().find(|old| plan.renamed(Part::Field, &old.name) == field.name)?;
            Some((old, before.defaults.get(&old.name)))
        });
        let Some(value) =
            row.data.get(&field.name).filter(|_| plan.before.is_none() || plan.changes.iter().any(is_changed))
        else {
            continue;
        };
        if matches!(field.merge, None | Some(MergeRule::Sum)) {
            row.written.remove(&field.name);
            continue;
        }
        let is_default = old.map_or(plan.after.defaults.get(&field.name), |(_, default)| default) == Some(value);
        let old_rule = old.map_or(field.merge, |(old, _)| old.merge);
        let noted = row.written.get(&field.name);
        let has_stamp = matches!(old_rule, Some(MergeRule::Latest | MergeRule::Earliest))
            && noted.is_some_and(|it| !it.stamp.is_none());
        let needs_stamp = matches!(field.merge, Some(MergeRule::Latest | MergeRule::Earliest));
        let would_be_noted = !matches!(old_rule, None | Some(MergeRule::Sum));
        let written = match noted {
            Some(_) if !needs_stamp => Some(Written::default()),
            Some(noted) if has_stamp => {
                Some(note(noted.stamp, noted.tied.clone(), noted.frozen && old_rule == field.merge))
            }
            None if is_default && would_be_noted => None,
            _ => match last_write(tx, pid, field, old.map_or(field, |(old, _)| old), plan).await? {
                None if is_default && noted.is_none() => None,
                _ if !needs_stamp => Some(Written::default()),
                Some((stamp, event)) => Some(note(stamp, event.into_iter().collect(), false)),
                None => Some(note(row.as_of, Vec::new(), false)),
            },
        };
        row.written.extend(written.map(|written| (field.name.clone(), written)));
    }
    Ok(())
}

fn note(stamp: Stamp, tied: Vec<String>, frozen: bool) -> Written {
    let mut written = Written::default();
    (written.stamp, written.tied, written.frozen) = (stamp, tied, frozen);
    written
}

/// Of the writes to the field that the row's log shows, the one that wins under the new rule. It has no event if it
/// came with a record, or before the log begins.
async fn last_write(
    tx: &mut Tx<'_>,
    pid: &Pid,
    field: &FieldShape,
    old: &FieldShape,
    plan: &Plan<'_>,
) -> Result<Option<(Stamp, Option<String>)>> {
    let order = plan.machine.shape.delivery;
    let today = |event: &str| plan.after.event(event).map_or(event.to_owned(), |it| it.name.clone());
    let writers: Vec<_> = old.writers.iter().map(|event| today(event)).collect();
    let wins = |stamp, best| match field.merge {
        Some(MergeRule::Earliest) => order.compare(stamp, best).is_lt(),
        _ => order.compare(stamp, best).is_ge(),
    };
    let mut winner: Option<(Stamp, Option<String>)> = None;
    let mut value = None;
    let mut is_trimmed = None;
    history::each(&mut tx.sql().await?, pid, |entry| {
        let before = std::mem::replace(&mut value, entry.row.data.get(&old.name).cloned());
        let is_trimmed = *is_trimmed.get_or_insert(entry.seq > 1);
        let write = match entry.happened {
            // Under a merge rule, a late event writes too.
            Happened::Event { event, stamp, verdict, .. }
                if writers.contains(&today(&event))
                    && (verdict == Verdict::Apply || verdict == Verdict::Ignore && old.merge.is_some()) =>
            {
                Some((stamp, Some(today(&event))))
            }
            Happened::Event { stamp, .. } if is_trimmed && winner.is_none() => Some((stamp, None)),
            Happened::Resync { .. } | Happened::Backfill { .. } | Happened::Reprocessed { .. } if before != value => {
                Some((entry.row.as_of, None))
            }
            _ => None,
        };
        if let Some((stamp, event)) =
            write.filter(|(stamp, _)| winner.as_ref().is_none_or(|(best, _)| wins(*stamp, *best)))
        {
            winner = Some((order.keep(stamp), event));
        }
    })
    .await?;
    Ok(winner)
}
