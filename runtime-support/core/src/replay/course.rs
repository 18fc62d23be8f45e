//! The orders in which kept events may have happened.
//!
//! Events of one time are tried in every order, and those orders count in which most of them apply. Orders that have
//! taken the same events to the same row are one from there on, and equal events are never swapped, so a search is
//! long only for many different events that all fit in any order. It then gives up.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::rules::Rules;
use super::runner::{EntryOf, Runner};
use crate::{Machine, Order};

/// The sender's events in one tie.
const TIED: usize = 64;
/// The steps that are tried for one tie, beyond a few for each command in it.
const TRIES: usize = 4096;
/// The different rows that are followed past a tie.
const COURSES: usize = 16;

#[derive(Clone)]
pub(super) struct Course<R> {
    pub row: R,
    /// The entries so far, by their places.
    pub order: Vec<usize>,
}

pub(super) struct Courses<R> {
    /// Never empty. Of equally good ones, that nearest to the order of arrival is first.
    pub all: Vec<Course<R>>,
    /// Whether there may be others.
    pub has_given_up: bool,
}

/// Part of a way through a tie.
#[derive(Clone)]
struct Node<R> {
    row: R,
    /// The course that it goes on from.
    origin: usize,
    order: Vec<usize>,
    /// A bit for each of the sender's events that it has taken.
    taken: u64,
    locals: usize,
    applied: usize,
}

/// The entries that tie with the one at `start`.
pub(super) fn tie_at<M: Rules>(entries: &[EntryOf<M>], start: usize, order: Order) -> Range<usize> {
    let head = &entries[start];
    start..start + 1 + entries[start + 1..].iter().take_while(|entry| entry.ties_with(head, order)).count()
}

impl<R: Clone + PartialEq> Courses<R> {
    pub fn new(row: R) -> Self {
        Self { all: vec![Course { row, order: Vec::new() }], has_given_up: false }
    }

    pub fn is_one(&self) -> bool {
        self.all.len() == 1 && !self.has_given_up
    }

    /// Goes on through the entries of one time.
    pub fn pass<M: Rules<Row = R>>(
        &mut self,
        runner: &mut Runner<'_, M>,
        entries: &mut [EntryOf<M>],
        tie: Range<usize>,
    ) -> Result<(), M::Error> {
        let (locals, sent): (Vec<_>, Vec<_>) = tie.clone().partition(|&index| entries[index].is_local);
        let mut ends = None;
        if tie.len() > 1 && !sent.is_empty() && !self.has_given_up {
            let mut search = Search { runner, entries, sent: &sent, locals: &locals, follows_statuses: true };
            ends = search.ends(&self.all)?;
            // A status may name one whose snapshot is yet to come.
            if ends.as_ref().is_some_and(|ends| ends[0].applied < tie.len()) && search.has_statuses() {
                ends = Search { follows_statuses: false, ..search }.ends(&self.all)?;
            }
            self.has_given_up = ends.is_none();
        }
        let mut scored = Vec::new();
        for Node { row, origin, order, applied, .. } in ends.unwrap_or_default() {
            scored.push((applied, Course { row, order: [&self.all[origin].order[..], &order].concat() }));
        }
        if scored.is_empty() {
            for mut course in core::mem::take(&mut self.all) {
                let mut applied = 0;
                for index in tie.clone() {
                    applied += usize::from(runner.try_out(&mut course.row, &mut entries[index])?);
                    course.order.push(index);
                }
                scored.push((applied, course));
            }
        }
        self.keep_best(scored);
        Ok(())
    }

    fn keep_best(&mut self, scored: Vec<(usize, Course<R>)>) {
        let best = scored.iter().map(|(applied, _)| *applied).max();
        self.all.clear();
        for (applied, course) in scored {
            if Some(applied) == best && self.all.iter().all(|other| other.row != course.row) {
                self.has_given_up |= self.all.len() == COURSES;
                self.all.extend((self.all.len() < COURSES).then_some(course));
            }
        }
    }
}

type Ends<M> = Vec<Node<<M as Machine>::Row>>;

struct Search<'s, 'a, M: Rules> {
    runner: &'s mut Runner<'a, M>,
    entries: &'s mut [EntryOf<M>],
    sent: &'s [usize],
    /// Commands and timers keep their order.
    locals: &'s [usize],
    /// Whether a snapshot fits only in the status that it came from.
    follows_statuses: bool,
}

impl<M: Rules> Search<'_, '_, M> {
    fn has_statuses(&self) -> bool {
        let mut events = self.sent.iter().filter_map(|&index| self.entries[index].event.as_ref());
        events.any(|event| self.runner.rules.came_from(event).is_some())
    }

    /// The ways in which most events apply, or `None` if there are too many to try.
    fn ends(&mut self, courses: &[Course<M::Row>]) -> Result<Option<Ends<M>>, M::Error> {
        if self.sent.len() > TIED {
            return Ok(None);
        }
        let start = |(origin, course): (usize, &Course<M::Row>)| Node {
            row: course.row.clone(),
            origin,
            order: Vec::new(),
            taken: 0,
            locals: 0,
            applied: 0,
        };
        let mut layer: Vec<_> = courses.iter().enumerate().map(start).collect();
        let mut tries = 0..TRIES + 4 * self.locals.len();
        let mut ends: Vec<Node<M::Row>> = Vec::new();
        while !layer.is_empty() {
            let mut next: Vec<Node<M::Row>> = Vec::new();
            let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
            for node in layer {
                for choice in self.choices(&node) {
                    if tries.next().is_none() {
                        return Ok(None);
                    }
                    let Some(longer) = self.extend(&node, choice)? else { continue };
                    let known = alike.entry((longer.taken, longer.locals, longer.applied)).or_default();
                    if known.iter().all(|&other| next[other].row != longer.row) {
                        known.push(next.len());
                        next.push(longer);
                    }
                }
                if node.locals == self.locals.len() && ends.first().is_none_or(|best| node.applied >= best.applied) {
                    ends.retain(|other| other.applied == node.applied);
                    ends.push(node);
                }
            }
            layer = next;
        }
        for node in &mut ends {
            for (_, &index) in self.sent.iter().enumerate().filter(|(bit, _)| node.taken >> bit & 1 == 0) {
                self.runner.try_out(&mut node.row, &mut self.entries[index])?;
                node.order.push(index);
            }
        }
        Ok(Some(ends))
    }

    /// The bits of the sender's events that may come next, and `None` for the next command or timer.
    fn choices(&self, node: &Node<M::Row>) -> Vec<Option<usize>> {
        let entry = |bit: usize| &self.entries[self.sent[bit]];
        // What had fitted when a command was given came before it.
        let last_local = node.locals.checked_sub(1).map(|last| self.entries[self.locals[last]].arrival);
        let is_open = |bit: &usize| node.taken >> bit & 1 == 0 && last_local.is_none_or(|it| entry(*bit).arrival > it);
        let is_first_of_equals =
            |bit: &usize| !(0..*bit).filter(is_open).any(|it| entry(it).event == entry(*bit).event);
        let sent = (0..self.sent.len()).filter(is_open).filter(is_first_of_equals).map(Some);
        sent.chain((node.locals < self.locals.len()).then_some(None)).collect()
    }

    fn extend(&mut self, node: &Node<M::Row>, choice: Option<usize>) -> Result<Option<Node<M::Row>>, M::Error> {
        let rules = self.runner.rules;
        let index = choice.map_or_else(|| self.locals[node.locals], |bit| self.sent[bit]);
        let mut row = node.row.clone();
        let applies = self.runner.try_out(&mut row, &mut self.entries[index])?;
        let status = self.entries[index].event.as_ref().filter(|_| self.follows_statuses);
        let follows = match status.and_then(|event| rules.came_from(event)) {
            None => true,
            Some(Some(status)) => rules.state_name(&rules.state(&node.row)).split('+').any(|leaf| leaf == status),
            // The snapshot of a new object names no status before it either.
            Some(None) => node.taken == 0 || rules.state(&row) == rules.state(&node.row),
        };
        Ok((choice.is_none() || applies && follows).then(|| Node {
            row,
            origin: node.origin,
            order: [&node.order[..], &[index]].concat(),
            taken: node.taken | choice.map_or(0, |bit| 1 << bit),
            locals: node.locals + usize::from(choice.is_none()),
            applied: node.applied + usize::from(applies),
        }))
    }
}
