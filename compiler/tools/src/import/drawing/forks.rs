//! Forks and joins. A fork becomes a parallel state, with a region for what each branch alone can reach, and its join
//! becomes that state's `done`.

use std::collections::{HashMap, HashSet};

use super::sketch::{Arrow, Sketch};
use crate::diagnostic::{Code, Diagnostic};
use crate::import::draft::{Draft, NodeId};
use crate::import::fault::{Fatal, quoted};
use crate::model::StateKind;

/// Each takes a pass over the drawing.
const MOST_BARS: usize = 128;

pub fn resolve(draft: &mut Draft, sketch: &mut Sketch) -> Result<(), Fatal> {
    if let Some(&bar) = sketch.bars.iter().nth(MOST_BARS) {
        let message = format!("the diagram has more forks and joins than the limit of {MOST_BARS}");
        return Err(Diagnostic::error(Code::Limit, message).at(draft.nodes[bar].span).into());
    }
    let exits = |bar: NodeId| sketch.arrows.iter().filter(|arrow| arrow.from == Some(bar)).count();
    let (mut forks, joins): (Vec<_>, Vec<_>) = sketch.bars.iter().partition(|&&bar| exits(bar) > 1);
    let mut joins: HashSet<NodeId> = joins.into_iter().collect();
    // An inner fork has fewer states to itself than the one around it, and goes first.
    forks.sort_by_cached_key(|&fork| {
        let level = Level::around(fork, draft, sketch);
        level.reach([fork], |node| node != fork && level.before.contains(&node)).len()
    });
    for fork in forks {
        match Plan::of(fork, draft, sketch, &joins) {
            Some(plan) => plan.carry_out(fork, draft, sketch, &mut joins)?,
            None => pass_through(fork, "a fork whose branches do not run apart", "it is a choice", draft, sketch),
        }
    }
    for join in sketch.bars.clone().into_iter().filter(|bar| joins.contains(bar)) {
        if sketch.arrows.iter().filter(|arrow| arrow.to == Some(join)).count() > 1 {
            pass_through(join, "a join that ends no fork", "the first arrow to reach it goes on", draft, sketch);
        } else if sketch.arrows.iter().all(|arrow| arrow.from != Some(join) || arrow.label.is_empty()) {
            sketch.choices.insert(join, draft.nodes[join].hint.clone());
        }
    }
    Ok(())
}

fn pass_through(bar: NodeId, what: &str, outcome: &str, draft: &mut Draft, sketch: &mut Sketch) {
    draft.untranslated(draft.nodes[bar].span, what, outcome);
    draft.note_on(Some(bar));
    sketch.choices.insert(bar, draft.nodes[bar].hint.clone());
}

/// A fork and its siblings, where an arrow to or from an inner state counts for the sibling that holds it.
struct Level {
    next: HashMap<NodeId, Vec<NodeId>>,
    /// What can be reached without passing the fork.
    before: HashSet<NodeId>,
}

fn sibling_of(fork: NodeId, node: NodeId, draft: &Draft) -> Option<NodeId> {
    draft.lineage(node).find(|&it| draft.nodes[it].parent == draft.nodes[fork].parent)
}

impl Level {
    fn around(fork: NodeId, draft: &Draft, sketch: &Sketch) -> Self {
        let mut level = Self { next: HashMap::new(), before: HashSet::new() };
        let mut starts = Vec::new();
        let mut entered = HashSet::new();
        for arrow in &sketch.arrows {
            let Some(to) = arrow.to.and_then(|to| sibling_of(fork, to, draft)) else { continue };
            match arrow.from.and_then(|from| sibling_of(fork, from, draft)) {
                Some(from) if from == to => {}
                Some(from) => {
                    level.next.entry(from).or_default().push(to);
                    entered.insert(to);
                }
                None if arrow.from.is_some() || arrow.scope == draft.nodes[fork].parent => starts.push(to),
                None => {}
            }
        }
        starts.extend(level.next.keys().filter(|node| !entered.contains(node)));
        level.before = level.reach(starts, |node| node == fork).into_iter().collect();
        level.before.insert(fork);
        level
    }

    /// Nearest first, with the nodes at which it stops.
    fn reach(&self, from: impl IntoIterator<Item = NodeId>, stops: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = from.into_iter().filter(|&node| seen.insert(node)).collect();
        let mut index = 0;
        while let Some(&node) = found.get(index) {
            let next = self.next.get(&node).filter(|_| !stops(node));
            found.extend(next.into_iter().flatten().filter(|&&next| seen.insert(next)));
            index += 1;
        }
        found
    }
}

struct Plan {
    /// Each region's initial state, and its states.
    regions: Vec<(NodeId, Vec<NodeId>)>,
    join: Option<NodeId>,
}

impl Plan {
    fn of(fork: NodeId, draft: &Draft, sketch: &Sketch, joins: &HashSet<NodeId>) -> Option<Self> {
        let level = Level::around(fork, draft, sketch);
        let branches: Vec<_> = sketch.arrows.iter().filter(|arrow| arrow.from == Some(fork)).collect();
        (branches.len() <= MOST_BARS && draft.nodes[fork].children.is_empty()).then_some(())?;
        let mut regions = Vec::new();
        let mut visits = HashMap::<NodeId, usize>::new();
        for branch in &branches {
            let first = sibling_of(fork, branch.to?, draft)?;
            let reach = level.reach([first], |node| level.before.contains(&node) || joins.contains(&node));
            reach.iter().for_each(|&node| *visits.entry(node).or_default() += 1);
            regions.push((branch.to?, reach));
        }
        let reached = regions.iter().flat_map(|(_, reach)| reach).copied();
        let mut bars = reached.filter(|node| *node != fork && sketch.bars.contains(node));
        let join = bars.clone().find(|bar| visits[bar] > 1).or_else(|| bars.find(|bar| joins.contains(bar)));
        // Branches with conditions that never meet again are alternatives.
        (join.is_some() || branches.iter().all(|branch| branch.label.is_empty())).then_some(())?;
        let after: HashSet<_> = level.reach(join, |node| node == fork).into_iter().collect();
        regions.retain(|(initial, _)| Some(*initial) != join);
        for (_, states) in &mut regions {
            let first = states[0];
            states.retain(|node| visits[node] == 1 && !level.before.contains(node) && !after.contains(node));
            (states.first() == Some(&first)).then_some(())?;
        }
        (regions.len() > 1).then_some(Self { regions, join })
    }

    fn carry_out(
        self,
        fork: NodeId,
        draft: &mut Draft,
        sketch: &mut Sketch,
        joins: &mut HashSet<NodeId>,
    ) -> Result<(), Fatal> {
        let (scope, span) = (draft.nodes[fork].parent, draft.nodes[fork].span);
        for branch in sketch.arrows.iter().filter(|arrow| arrow.from == Some(fork) && !arrow.label.is_empty()) {
            let message =
                format!("{} is read as a description, since a fork takes every branch", quoted(&branch.label));
            draft.guess(branch.span, message);
        }
        sketch.arrows.retain(|arrow| arrow.from != Some(fork));
        draft.release(scope, &self.regions.iter().flat_map(|(_, states)| states).copied().collect());
        draft.nodes[fork].kind = StateKind::Parallel;
        for (initial, states) in &self.regions {
            let hint = draft.nodes[states[0]].hint.clone();
            let region = draft.add_inside(Some(fork), &format!("{hint} region"), span)?;
            states.iter().try_for_each(|&state| draft.adopt(region, state))?;
            draft.nodes[region].initial.targets.push(*initial);
            let mut end = None;
            for arrow in &mut sketch.arrows {
                if arrow.to != self.join || !arrow.from.is_some_and(|from| draft.holds(region, from)) {
                    continue;
                } else if self.join.is_none() {
                    arrow.scope = if arrow.scope == scope { Some(region) } else { arrow.scope };
                    continue;
                } else if end.is_none() {
                    let done = draft.add_inside(Some(region), &format!("{hint} done"), arrow.span)?;
                    draft.nodes[done].kind = StateKind::Final;
                    end = Some(done);
                }
                arrow.to = end;
            }
            if self.join.is_some() && end.is_none() {
                draft.guess(span, format!("the join waits for {}, which never reaches it", quoted(&hint)));
            }
        }
        draft.note_on(Some(fork));
        if let Some(join) = self.join {
            Self::finish_at(join, fork, draft, sketch, joins);
        }
        Ok(())
    }

    /// The join stays as a state only if others lead to it too, or it waits for an event.
    fn finish_at(join: NodeId, fork: NodeId, draft: &mut Draft, sketch: &mut Sketch, joins: &mut HashSet<NodeId>) {
        let (scope, span) = (draft.nodes[fork].parent, draft.nodes[join].span);
        let is_ours = sketch.arrows.iter().all(|arrow| arrow.to != Some(join)) && joins.remove(&join);
        let mut exits: Vec<_> = sketch.arrows.iter_mut().filter(|arrow| arrow.from == Some(join)).collect();
        match &mut exits[..] {
            [exit] if is_ours && exit.label.is_empty() && draft.nodes[join].children.is_empty() => {
                exit.from = Some(fork);
                draft.remove(join);
            }
            _ => sketch.arrows.push(Arrow { from: Some(fork), to: Some(join), label: "".into(), span, scope }),
        }
        if is_ours {
            sketch.bars.remove(&join);
        }
    }
}
