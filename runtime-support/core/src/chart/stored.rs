//! A standing in a [`StoredRow`], where states go by name so that the chart may change under it.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use super::{Deadline, Kind, NodeId, Plan, Standing, bits};
use crate::json::{DecodeError, StoredRow};

/// Finds a state by its stored, declared or former name.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<NodeId>;

/// Fills the empty set `active` from names joined with `+`.
///
/// # Errors
/// If a state is unknown, or they cannot be active together.
pub fn read_state(plan: &Plan<'_>, text: &str, lookup: Lookup<'_>, active: &mut [u64]) -> Result<(), DecodeError> {
    if plan.parse(text, lookup, active) { Ok(()) } else { Err(DecodeError::UnknownState(text.to_string())) }
}

/// Fills an empty standing. A memory that no longer fits the chart is forgotten, and a timer that the row lacks starts.
///
/// # Errors
/// As for [`read_state`].
pub fn read(plan: &Plan<'_>, row: &StoredRow, lookup: Lookup<'_>, standing: Standing<'_>) -> Result<(), DecodeError> {
    let Standing { active, memory, deadlines } = standing;
    read_state(plan, &row.state, lookup, active)?;
    for (name, states) in &row.history {
        let history = lookup(name).filter(|&node| matches!(plan.node(node).kind, Kind::History { .. }));
        let states: Option<Vec<NodeId>> = states.iter().map(|name| lookup(name)).collect();
        let (Some(history), Some(states)) = (history, states) else { continue };
        let mut then = vec![0; plan.words()];
        let fits = states.iter().all(|&state| plan.is_inside(state, plan.node(history).parent));
        if fits && plan.configure(&mut then, states) {
            plan.record(history, &then, memory);
        }
    }
    plan.restart(active, deadlines);
    for (key, &deadline) in &row.timers {
        let timer = key.rsplit_once('#').and_then(|(name, number)| {
            let node = lookup(name).filter(|&node| bits::contains(active, node))?;
            plan.node(node).timers.of(plan.timers).get(number.parse::<usize>().ok()?.checked_sub(1)?)
        });
        if let Some(timer) = timer {
            deadlines[timer.slot as usize] = deadline;
        }
    }
    Ok(())
}

/// Sets a row's `state`, `history` and `timers`. A state's first timer has the key `State#1`.
pub fn write<'n>(
    plan: &Plan<'_>,
    (active, memory, deadlines): (&[u64], &[u64], &[Deadline]),
    name: &dyn Fn(NodeId) -> &'n str,
    row: &mut StoredRow,
) {
    row.state = plan.leaves(active).map(name).collect::<Vec<_>>().join("+");
    if memory.iter().any(|&word| word != 0) {
        for history in (0..plan.end()).filter(|&node| matches!(plan.node(node).kind, Kind::History { .. })) {
            let states: Vec<String> = plan.remembered(history, memory).map(|node| name(node).to_string()).collect();
            if !states.is_empty() {
                row.history.insert(name(history).to_string(), states);
            }
        }
    }
    for (node, index, timer) in plan.running(active) {
        row.timers.insert(format!("{}#{}", name(node), index + 1), deadlines[timer.slot as usize]);
    }
}
