//! The verdict table: from what the author wrote to a decision for every pair.

use std::collections::HashMap;

use fromset_core::{Order, Reason, Verdict};

use super::debts::debts;
use super::{
    Alternative, Apply, ByStamp, Cell, Decision, EventRow, Graph, Matrix, Motion, Origin, PositionId, PositionSet,
    Test, Written,
};
use crate::model::{Event, EventId, Machine, Rule, RuleId, Statement};
use crate::sorting::Arrange;

impl Matrix {
    pub fn new(machine: &Machine, written: Written) -> Self {
        let graph = Graph::new(machine, &written);
        let rows = written.alternatives.iter().map(|alternatives| outline(machine, &graph, alternatives)).collect();
        let debts = debts(machine, &written, &graph);
        let mut matrix = Self { written, graph, debts, rows };
        let movers = movers(machine, &matrix.written);
        for event in &machine.events {
            let decided = Deriver::new(machine, &matrix, event, &movers).decide_all();
            let row = &mut matrix.rows[event.id.index()];
            row.is_kept = machine.replay().is_some() && !event.is_command;
            (row.cells, row.cell_of, row.ambiguous) = (decided.cells, decided.cell_of, decided.ambiguous);
        }
        matrix
    }
}

/// An event's place in the graph, before any of its pairs is decided.
fn outline(machine: &Machine, graph: &Graph, alternatives: &[Alternative]) -> EventRow {
    let motions = || alternatives.iter().filter_map(|alternative| Some((alternative.from, alternative.answer.ok()?)));
    let from = distinct(motions().map(|(from, _)| from));
    let results = distinct(motions().map(|(from, motion)| motion.target(from)));
    let (ahead, behind, late_rules) = match machine.order {
        Order::Ordered => Default::default(),
        _ => (graph.reaching(&from), graph.reachable_from(&results), late_rules(machine, alternatives)),
    };
    EventRow {
        cells: Vec::new(),
        cell_of: Vec::new(),
        ambiguous: Vec::new(),
        from,
        results,
        ahead,
        behind,
        late_rules,
        is_kept: false,
    }
}

fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.arrange();
    items.dedup();
    items
}

/// The rules that move or stay on some pair, in the order in which they are tried, with the unguarded ones last.
fn applying_rules<'a>(machine: &'a Machine, alternatives: &[Alternative]) -> Vec<&'a Rule> {
    let ids = distinct(alternatives.iter().filter(|alternative| alternative.answer.is_ok()).map(|it| it.rule));
    let mut rules: Vec<&Rule> = ids.into_iter().map(|id| &machine[id]).collect();
    rules.arrange_by_key(|rule| (rule.guard.is_none(), rule.rank));
    rules
}

fn late_rules(machine: &Machine, alternatives: &[Alternative]) -> Vec<RuleId> {
    let splits = |rule: &Rule| rule.guard.as_ref().is_some_and(|guard| guard.reads_beyond_event(machine).is_none());
    let records = |rule: &&Rule| rule.block.iter().any(Statement::runs_when_late);
    let (mut rules, always): (Vec<&Rule>, Vec<&Rule>) =
        applying_rules(machine, alternatives).into_iter().partition(|rule| splits(rule));
    rules.extend(always.iter().copied().find(records));
    while rules.last().is_some_and(|rule| !records(rule)) {
        rules.pop();
    }
    rules.into_iter().map(|rule| rule.id).collect()
}

/// For each position, the events that can be the last to have moved a row there. Only ties in time ask.
fn movers(machine: &Machine, written: &Written) -> Vec<Vec<EventId>> {
    let mut movers = vec![Vec::new(); written.positions.len()];
    if machine.order != Order::ByTime {
        return movers;
    }
    for (event, alternatives) in machine.events.iter().zip(&written.alternatives) {
        for alternative in alternatives {
            let Some(motion) = alternative.answer.ok().filter(|&motion| motion != Motion::Stay) else { continue };
            let arriving = &mut movers[motion.target(alternative.from).index()];
            if arriving.last() != Some(&event.id) {
                arriving.push(event.id);
            }
        }
    }
    movers
}

/// Decides the pairs of one event.
struct Deriver<'a> {
    machine: &'a Machine,
    matrix: &'a Matrix,
    event: &'a Event,
    movers: &'a [Vec<EventId>],
    /// Under `early skip`: where the event can jump from, and what it then does.
    jump: Option<(PositionSet, Decision)>,
    /// Whether each event can follow this one, as far as that was asked.
    followers: HashMap<EventId, bool>,
}

#[derive(Default)]
struct Decided {
    cells: Vec<Cell>,
    cell_of: Vec<u32>,
    ambiguous: Vec<PositionId>,
}

/// Everything that a pair's decision depends on, apart from its rules.
#[derive(Clone, PartialEq)]
struct Standing {
    ahead: bool,
    behind: bool,
    can_jump: bool,
    is_only_target: bool,
    same_after: Vec<EventId>,
}

impl<'a> Deriver<'a> {
    fn new(machine: &'a Machine, matrix: &'a Matrix, event: &'a Event, movers: &'a [Vec<EventId>]) -> Self {
        let mut deriver = Self { machine, matrix, event, movers, jump: None, followers: HashMap::new() };
        deriver.jump = deriver.jump();
        deriver
    }

    fn is_derived(&self) -> bool {
        self.machine.order != Order::Ordered && !self.event.is_command
    }

    fn jump(&self) -> Option<(PositionSet, Decision)> {
        let row = self.matrix.row(self.event.id);
        let (true, &[target]) = (self.event.skips, row.results.as_slice()) else { return None };
        let mut rules = applying_rules(self.machine, &self.matrix.written.alternatives[self.event.id.index()]);
        let first = *rules.first()?;
        if !rules.iter().all(|rule| !rule.targets().is_empty() && rule.does_the_same_as(first)) {
            return None;
        }
        if let Some(unguarded) = rules.iter().find(|rule| rule.guard.is_none()) {
            rules = vec![unguarded];
        }
        rules.dedup_by(|a, b| a.guard == b.guard);
        // Where no guard holds, the event waits to be decided in its FROM set.
        let decision =
            rules.iter().take(crate::limits::RULES_PER_PAIR).rfold(Decision::Refuse(Reason::Early), |rest, rule| {
                let jump = applied(rule, Motion::Jump(target));
                if rule.guard.is_some() { branch(Test::Guard(rule.id), jump, rest) } else { jump }
            });
        Some((self.matrix.graph.jumping_to(&row.from), decision))
    }

    fn decide_all(mut self) -> Decided {
        let mut decided = Decided::default();
        let mut known: HashMap<Cell, u32> = HashMap::new();
        let mut intern = |cell: Cell, cells: &mut Vec<Cell>| {
            *known.entry(cell).or_insert_with_key(|cell| {
                cells.push(cell.clone());
                cells.len() as u32 - 1
            })
        };
        let mut chains = self.matrix.written.alternatives[self.event.id.index()].chunk_by(|a, b| a.from == b.from);

        if !self.is_derived() {
            let unlisted = Cell { decision: Decision::Refuse(Reason::NoRule), origin: Origin::Default };
            let is_total = chains.clone().count() == self.matrix.positions().len();
            let filler = if is_total { 0 } else { intern(unlisted, &mut decided.cells) };
            decided.cell_of = vec![filler; self.matrix.positions().len()];
            for chain in chains {
                let decision = self.in_turn(chain, None, &Decision::Refuse(Reason::GuardFailed));
                decided.cell_of[chain[0].from.index()] =
                    intern(Cell { decision, origin: Origin::Written }, &mut decided.cells);
            }
            return decided;
        }

        let mut next = chains.next();
        // Runs of pairs without rules mostly stand alike, and so share a cell.
        let mut previous: Option<(Standing, u32)> = None;
        for at in self.matrix.positions() {
            let chain = next.take_if(|chain| chain[0].from == at).unwrap_or_default();
            next = next.or_else(|| chains.next());
            let standing = self.standing(at);
            if self.is_ambiguous(chain, &standing) {
                decided.ambiguous.push(at);
            }
            let cell = match &previous {
                Some((alike, cell)) if chain.is_empty() && *alike == standing => *cell,
                _ => {
                    let origin = if chain.is_empty() { Origin::Derived } else { Origin::Written };
                    intern(Cell { decision: self.decide(chain, &standing), origin }, &mut decided.cells)
                }
            };
            if chain.is_empty() {
                previous = Some((standing, cell));
            }
            decided.cell_of.push(cell);
        }
        decided
    }

    fn standing(&mut self, at: PositionId) -> Standing {
        let (matrix, event) = (self.matrix, self.event.id);
        let row = matrix.row(event);
        let (ahead, behind) = (row.ahead.contains(at), row.behind.contains(at));
        let mut never_follows =
            |&mover: &EventId| !*self.followers.entry(mover).or_insert_with(|| matrix.can_follow(mover, event));
        let movers = if ahead && behind { self.movers[at.index()].as_slice() } else { &[] };
        let same_after = movers.iter().copied().filter(&mut never_follows).collect();
        let can_jump = self.jump.as_ref().is_some_and(|(sources, _)| sources.contains(at));
        Standing { ahead, behind, can_jump, is_only_target: row.results == [at], same_after }
    }

    /// Line 6.
    fn is_ambiguous(&self, chain: &[Alternative], standing: &Standing) -> bool {
        let is_open = || chain.iter().all(|it| it.answer.is_err() && self.falls_through(it));
        standing.ahead && standing.behind && !self.machine.order.has_stamps() && is_open()
    }

    fn falls_through(&self, alternative: &Alternative) -> bool {
        alternative.test.is_some() && self.otherwise(alternative).is_none()
    }

    /// A statechart's own tests have taken every `else` into account already.
    fn otherwise(&self, alternative: &Alternative) -> Option<Verdict> {
        self.machine[alternative.rule].otherwise.filter(|_| matches!(alternative.test, Some(Test::Guard(_))))
    }

    fn decide(&self, chain: &[Alternative], standing: &Standing) -> Decision {
        let in_from_set = chain.iter().any(|alternative| alternative.answer.is_ok());
        // Lines 1 and 2 are in `in_turn`; these give it the answer for when they do not decide.
        let refuse = |reason| self.in_turn(chain, Some(reason), &Decision::Refuse(reason));
        let proceed = || match &self.jump {
            _ if in_from_set => self.in_turn(chain, None, &Decision::Refuse(Reason::GuardFailed)),
            Some((_, jump)) if standing.can_jump => self.in_turn(chain, None, jump),
            _ => refuse(Reason::Early),
        };
        let only_stays = in_from_set && chain.iter().all(|it| matches!(it.answer, Ok(Motion::Stay) | Err(_)));
        match (standing.ahead, standing.behind) {
            (true, false) => proceed(),
            (false, true) => refuse(Reason::Late),
            (false, false) => refuse(Reason::Impossible),
            (true, true) if only_stays => proceed(),
            (true, true) if !self.machine.order.has_stamps() => {
                if in_from_set {
                    proceed()
                } else {
                    refuse(Reason::Tie)
                }
            }
            (true, true) => {
                let is_repeat = self.machine.order == Order::ByVersion || standing.is_only_target;
                let (newer, older) = (proceed(), refuse(Reason::Late));
                let same = refuse(if is_repeat { Reason::Late } else { Reason::Tie });
                if newer == older && older == same {
                    return newer;
                }
                Decision::Stamp(Box::new(ByStamp { newer, older, same, same_after: standing.same_after.clone() }))
            }
        }
    }

    /// Tries a pair's rules in turn, and then `last`. With `instead_of_moving`, the stamp has ruled a move out.
    fn in_turn(&self, chain: &[Alternative], instead_of_moving: Option<Reason>, last: &Decision) -> Decision {
        chain.iter().rfold(last.clone(), |rest, alternative| {
            let rule = &self.machine[alternative.rule];
            let (then, otherwise) = match (alternative.answer, instead_of_moving) {
                (Err(verdict), _) => (Decision::Refuse(rule.ending_reason(verdict)), self.otherwise(alternative)),
                (Ok(motion), Some(reason)) if motion != Motion::Stay => (Decision::Refuse(reason), None),
                (Ok(motion), _) => (applied(rule, motion), self.otherwise(alternative)),
            };
            let otherwise = otherwise.and(rule.else_reason()).map_or(rest, Decision::Refuse);
            match &alternative.test {
                Some(test) => branch(test.clone(), then, otherwise),
                None => then,
            }
        })
    }
}

fn applied(rule: &Rule, motion: Motion) -> Decision {
    let apply = Decision::Apply(Apply { rule: rule.id, motion });
    if rule.needs.is_none() {
        return apply;
    }
    Decision::Needs { rule: rule.id, met: Box::new(apply), pending: rule.else_reason().unwrap_or(Reason::NeedPending) }
}

fn branch(test: Test, then: Decision, otherwise: Decision) -> Decision {
    if then == otherwise { then } else { Decision::If { test, then: Box::new(then), otherwise: Box::new(otherwise) } }
}
