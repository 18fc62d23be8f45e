//! The matrix, and what can be asked of it.

use std::cmp::Ordering;

use fromset_core::{Reason, Verdict};

use super::{Alternative, Debt, Decision, Graph, Position, PositionId, PositionSet, Written};
use crate::model::{EventId, RuleId};

/// What one or more pairs do, and why.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    pub decision: Decision,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// A rule covers the pair.
    Written,
    /// The graph decides it.
    Derived,
    /// No rule covers it, in an ordered machine or for a command.
    Default,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Written => "written",
            Self::Derived => "derived",
            Self::Default => "default",
        }
    }
}

/// One event's row of the matrix, and its place in the graph.
#[derive(Debug)]
pub struct EventRow {
    /// The distinct cells of this row.
    pub cells: Vec<Cell>,
    /// For each position, an index into `cells`.
    pub cell_of: Vec<u32>,
    /// The FROM set, sorted.
    pub from: Vec<PositionId>,
    /// Its rules' targets, and for `stay` their sources, sorted.
    pub results: Vec<PositionId>,
    /// The positions that reach its FROM set. It is empty in an ordered machine, like `behind`.
    pub ahead: PositionSet,
    /// The positions that one of its results reaches.
    pub behind: PositionSet,
    /// Where it is both ahead and behind, and nothing can tell which. Those cells hold `lookup`.
    pub ambiguous: Vec<PositionId>,
    pub(super) late_rules: Vec<RuleId>,
    /// Whether `replay` keeps the event where the rules reject it.
    pub(super) is_kept: bool,
}

impl EventRow {
    /// What the sender is told, where the rules give this reason.
    pub fn told(&self, reason: Reason) -> Reason {
        if self.is_kept && reason.verdict() == Verdict::Reject { Reason::Kept } else { reason }
    }
}

#[derive(Debug)]
pub struct Matrix {
    pub written: Written,
    pub graph: Graph,
    /// Sorted by event.
    pub debts: Vec<Debt>,
    pub(super) rows: Vec<EventRow>,
}

impl Matrix {
    pub fn positions(&self) -> impl ExactSizeIterator<Item = PositionId> + Clone + use<> {
        (0..self.written.positions.len()).map(PositionId::new)
    }

    pub fn initial(&self) -> PositionId {
        self.written.initial
    }

    /// The position of this declared name, or else of this stored name.
    pub fn position_named(&self, name: &str) -> Option<PositionId> {
        let find = |spelling: fn(&Position) -> &str| self.positions().find(|&id| spelling(&self[id]) == name);
        find(|position| &position.name).or_else(|| find(|position| &position.stored))
    }

    /// Every pair, event by event.
    pub fn pairs(&self) -> impl Iterator<Item = (EventId, PositionId)> + use<> {
        let positions = self.positions();
        (0..self.rows.len()).flat_map(move |event| positions.clone().map(move |at| (EventId::new(event), at)))
    }

    pub fn row(&self, event: EventId) -> &EventRow {
        &self.rows[event.index()]
    }

    pub fn cell(&self, event: EventId, at: PositionId) -> &Cell {
        let row = self.row(event);
        &row.cells[row.cell_of[at.index()] as usize]
    }

    /// What the author wrote for a pair, in the order in which it is tried.
    pub fn alternatives(&self, event: EventId, at: PositionId) -> &[Alternative] {
        let all = &self.written.alternatives[event.index()];
        &all[all.partition_point(|other| other.from < at)..all.partition_point(|other| other.from <= at)]
    }

    /// What an event does when its reason is `Reason::Late`. Take the first of these rules whose guard holds, where a
    /// guard that reads beyond the event counts as holding, and run its assignments and its `always emit`s.
    /// It is empty if none of them has any.
    pub fn late_rules(&self, event: EventId) -> &[RuleId] {
        &self.row(event).late_rules
    }

    pub fn debts_of(&self, event: EventId) -> &[Debt] {
        let all = &self.debts;
        &all[all.partition_point(|it| it.event < event)..all.partition_point(|it| it.event <= event)]
    }

    /// Whether some history holds `later` after `earlier`.
    pub fn can_follow(&self, later: EventId, earlier: EventId) -> bool {
        let behind = &self.row(earlier).behind;
        self.row(later).from.iter().any(|&from| behind.contains(from))
    }

    /// `Greater` if `a` can only follow `b`, `Less` if `b` can only follow `a`, and otherwise `Equal`.
    pub fn sequence(&self, a: EventId, b: EventId) -> Ordering {
        self.can_follow(a, b).cmp(&self.can_follow(b, a))
    }
}

impl std::ops::Index<PositionId> for Matrix {
    type Output = Position;

    fn index(&self, id: PositionId) -> &Position {
        &self.written.positions[id.index()]
    }
}
