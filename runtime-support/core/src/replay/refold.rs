//! Folds the last of a row's events again.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::course::{Courses, tie_at};
use super::effects::{Outbox, crossing, emitters, spend};
use super::rules::Rules;
use super::runner::{EntryOf, Runner};
use super::window::{Fit, Window};
use crate::Reason;

/// The row is kept before every so many entries. A late event costs that many steps more, and a row that much less.
pub(super) const STRIDE: usize = 4;

pub(super) struct Refold<M: Rules> {
    /// The place of the first entry in its window.
    pub from: usize,
    pub entries: Vec<EntryOf<M>>,
    start: M::Row,
    /// Without a tie there is no search.
    pub courses: Option<Courses<M::Row>>,
    /// For each entry, whether the row before it is certain.
    is_certain: Vec<bool>,
}

/// One way through all the entries.
pub(super) struct Folded<M: Rules> {
    pub row: M::Row,
    pub outbox: Outbox<M::Effect>,
    /// Of the entry that was asked about.
    pub reason: Reason,
}

impl<M: Rules> Refold<M> {
    /// Copies the entries from the last kept row at or before `place`.
    pub fn new(window: &Window<M::Row, M::Event>, place: usize) -> Self {
        let mut refold =
            Self { from: 0, entries: Vec::new(), start: window.now.clone(), courses: None, is_certain: Vec::new() };
        let Some(recent) = window.recent.as_deref().filter(|recent| !recent.entries.is_empty()) else { return refold };
        let kept = recent.entries.iter().enumerate().take(place + 1).rev();
        if let Some((from, row)) = kept.filter_map(|(index, entry)| Some((index, entry.before.as_deref()?))).next() {
            refold.from = from;
            refold.start.clone_from(row);
        }
        refold.entries.reserve_exact(recent.entries.len() - refold.from + 1);
        refold.entries.extend(recent.entries.range(refold.from..).map(|entry| entry.reopened()));
        refold
    }

    /// Finds the orders in which the entries may have happened.
    pub fn search(&mut self, runner: &mut Runner<'_, M>) -> Result<(), M::Error> {
        let order = runner.order;
        if !self.entries.windows(2).any(|pair| pair[1].ties_with(&pair[0], order)) {
            return Ok(());
        }
        let mut courses = Courses::new(self.start.clone());
        while self.is_certain.len() < self.entries.len() {
            let tie = tie_at::<M>(&self.entries, self.is_certain.len(), order);
            self.is_certain.push(courses.is_one());
            self.is_certain.resize(tie.end, false);
            courses.pass(runner, &mut self.entries, tie)?;
        }
        self.courses = Some(courses);
        Ok(())
    }

    pub fn is_forked(&self) -> bool {
        self.courses.as_ref().is_some_and(|courses| !courses.is_one())
    }

    /// Whether the entry is one of a tie.
    pub fn is_tied(&self, index: usize, runner: &Runner<'_, M>) -> bool {
        let (before, after) = self.entries.split_at(index);
        before.last().is_some_and(|last| after[0].ties_with(last, runner.order))
            || after.get(1).is_some_and(|next| next.ties_with(&after[0], runner.order))
    }

    /// Takes the entries in the order of one course, and notes in each how it fits. Unless the row is to follow that
    /// course, no effect counts as emitted. `seen` is the row as it stood.
    pub fn run(
        &mut self,
        runner: &mut Runner<'_, M>,
        course: usize,
        asked: usize,
        seen: Option<&M::Row>,
    ) -> Result<Folded<M>, M::Error> {
        let rules = runner.rules;
        let is_mixed = emitters(rules).any(|it| it.by_rule && (it.by_enter || it.by_exit));
        let seen_state = seen.map(|row| rules.state(row));
        // A timer may now fire at another place, so what timers have emitted is counted for all entries together.
        let mut timed = Vec::new();
        for notes in self.entries.iter_mut().filter_map(|entry| entry.notes.as_mut()).filter(|_| seen.is_some()) {
            timed.append(&mut notes.timed);
        }
        let mut folded = Folded::<M> { row: self.start.clone(), outbox: Outbox::new(), reason: Reason::Applied };
        for turn in 0..self.entries.len() {
            let Folded { row, outbox, reason } = &mut folded;
            // A fork must find a kept row just before it, or each later event would search from further back.
            let is_kept = self.is_certain.get(turn).copied().unwrap_or(turn.is_multiple_of(STRIDE));
            self.entries[turn].before = is_kept.then(|| Box::new(row.clone()));
            let index = self.courses.as_ref().map_or(turn, |courses| courses.all[course].order[turn]);
            let entry = &mut self.entries[index];
            for is_timer in [true, false] {
                let state = rules.state(row);
                let before = is_mixed.then(|| row.clone());
                let mut effects = Vec::new();
                if is_timer {
                    runner.catch_up(row, entry, &mut effects)?;
                } else {
                    let stepped = runner.step(row, entry, &mut effects)?;
                    entry.fit = Fit::of(stepped);
                    *reason = if index == asked { stepped } else { *reason };
                }
                let has_moved = rules.state(row) != state;
                if has_moved && Some(&state) == seen_state.as_ref() {
                    outbox.left_at.get_or_insert(outbox.fresh.len());
                }
                if seen.is_some() && !effects.is_empty() {
                    let crossed = before.map(|it| crossing(runner, &it, row, entry.stamp)).unwrap_or_default();
                    let notes = entry.notes();
                    let mut emitted = notes.emitted.clone();
                    for effect in outbox.sift(rules, effects, &crossed) {
                        let number = rules.effect_number(&effect);
                        let is_fresh = !spend(if is_timer { &mut timed } else { &mut emitted }, number);
                        notes.timed.extend(is_timer.then_some(number));
                        notes.emitted.extend((is_fresh && !is_timer).then_some(number));
                        outbox.fresh.extend(is_fresh.then_some(effect));
                    }
                }
                if has_moved {
                    outbox.entered_at = outbox.fresh.len();
                }
            }
        }
        if let Some(last) = self.entries.last_mut().filter(|_| !timed.is_empty()) {
            last.notes().timed.append(&mut timed);
        }
        Ok(folded)
    }
}
