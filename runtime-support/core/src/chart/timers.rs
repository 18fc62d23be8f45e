//! Deadlines. A run starts and cancels timers, and these functions give them their times.

use core::time::Duration;

use super::{NodeId, Plan, Timer, bits};
use crate::{Reason, Time};

/// When a timer is due, or `None` while it waits for a time to count from.
pub type Deadline = Option<Time>;

/// The deadline of a timer that has fired, and of a slot that no timer uses.
pub const NEVER: Deadline = Some(Time::MAX);

/// When `tick` is next worth calling. A timer that waits for a time wants it at once.
#[inline]
#[must_use]
pub fn next_deadline(deadlines: &[Deadline]) -> Option<Time> {
    deadlines.iter().filter(|&&deadline| deadline != NEVER).map(|deadline| deadline.unwrap_or(Time::EPOCH)).min()
}

impl Plan<'_> {
    /// The timers of the active states, each with its state and its place among that state's timers.
    pub fn running(&self, active: &[u64]) -> impl Iterator<Item = (NodeId, usize, &Timer)> {
        bits::members(active, 0, self.end()).flat_map(move |node| {
            self.node(node).timers.of(self.timers).iter().enumerate().map(move |(index, timer)| (node, index, timer))
        })
    }

    /// Starts the timers of a configuration that no run has entered.
    pub fn restart(&self, active: &[u64], deadlines: &mut [Deadline]) {
        deadlines.fill(NEVER);
        self.running(active).for_each(|(_, _, timer)| deadlines[timer.slot as usize] = None);
    }

    /// Lets every waiting timer count from `from`. `delay` evaluates a rule's delay.
    ///
    /// In a tick, `now` is the tick's time. A timer without a delay is then left to the next tick, so that each ends.
    ///
    /// # Errors
    /// If a delay cannot be computed. That timer never fires.
    pub fn arm(
        &self,
        active: &[u64],
        deadlines: &mut [Deadline],
        from: Time,
        now: Option<Time>,
        mut delay: impl FnMut(u32) -> Result<Duration, Reason>,
    ) -> Result<(), Reason> {
        let mut result = Ok(());
        if !deadlines.contains(&None) {
            return result;
        }
        for (_, _, timer) in self.running(active) {
            let deadline = &mut deadlines[timer.slot as usize];
            if deadline.is_none() {
                let due = match (delay(timer.rule), now) {
                    (Ok(Duration::ZERO), Some(now)) => now.checked_add(Duration::from_nanos(1)),
                    (Ok(delay), _) => from.checked_add(delay),
                    (Err(reason), _) => {
                        result = Err(reason);
                        None
                    }
                };
                *deadline = due.or(NEVER);
            }
        }
        result
    }

    /// Takes the earliest timer that is due at `now`, and gives its trigger and its deadline. Of several with one
    /// deadline, a child's comes before its parent's, and otherwise the first in the source.
    ///
    /// An `every` is due again one period after that deadline, so it does not drift.
    pub fn take_due(
        &self,
        active: &[u64],
        deadlines: &mut [Deadline],
        now: Time,
        mut delay: impl FnMut(u32) -> Result<Duration, Reason>,
    ) -> Option<(u32, Time)> {
        // There is no event to reject if a delay fails here.
        let _ = self.arm(active, deadlines, now, None, &mut delay);
        let (due, _, _, timer) = self
            .running(active)
            .filter_map(|(node, index, timer)| Some((deadlines[timer.slot as usize]?, node, index, timer)))
            .filter(|&(due, ..)| due <= now && Some(due) != NEVER)
            .min_by_key(|&(due, node, index, _)| (due, self.node(node).end, core::cmp::Reverse(node), index))?;
        deadlines[timer.slot as usize] = if timer.repeats { None } else { NEVER };
        let _ = self.arm(active, deadlines, due, Some(now), delay);
        Some((timer.trigger, due))
    }
}
