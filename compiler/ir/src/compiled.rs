//! A machine with all that the passes found out about it, which is what every back end reads.

use fromset_core::{Order, Reason};

use crate::chart::Chart;
use crate::matrix::{Decision, Matrix, PositionId};
use crate::model::{Machine, Merge, Rule};
use crate::program::{State, Unrolled};

/// A machine whose names and types are sound, so that every back end can read it. Its checks may still have failed.
#[derive(Debug)]
pub struct Compiled {
    pub machine: Machine,
    /// Only an ordered statechart with too many configurations has none.
    pub matrix: Option<Matrix>,
    /// Only a statechart has one.
    pub chart: Option<Chart>,
    /// Only a machine whose steps may move and change the author's values in place has them.
    pub unrolled: Option<Unrolled>,
    /// An ordered machine needs none.
    pub proof: Option<Proof>,
    /// Only a machine whose proof found no error has one.
    pub assurance: Option<Assurance>,
}

impl Compiled {
    /// Whether several leaves can be active at once.
    pub fn has_regions(&self) -> bool {
        self.chart.as_ref().is_some_and(Chart::has_regions)
    }

    /// The proof's word for the effects.
    pub fn effects(&self) -> Option<&Proof> {
        self.assurance.as_ref().map(|it| &it.effects).or(self.proof.as_ref())
    }

    /// Whether the sender's record may be needed: as the proof found, or else as far as the rules show.
    pub fn needs_lookups(&self) -> bool {
        self.assurance.as_ref().map_or_else(|| self.can_look_up() || self.machine.replay().is_some(), |it| it.lookups)
    }

    /// Whether some event or timer can get the verdict `lookup`.
    pub fn can_look_up(&self) -> bool {
        let machine = &self.machine;
        let is_said = machine.rules.iter().any(Rule::looks_up);
        let mut can_tie = false;
        if let (Some(matrix), Order::Unordered | Order::ByTime) = (&self.matrix, machine.order) {
            for cell in machine.events.iter().flat_map(|event| &matrix.row(event.id).cells) {
                cell.decision.walk(&mut |decision| can_tie |= *decision == Decision::Refuse(Reason::Tie));
            }
        }
        let contested = machine.fields.iter().any(|field| matches!(field.merge, Some(Merge::Latest | Merge::Earliest)));
        is_said || can_tie || (contested && machine.order != Order::Ordered)
    }
}

/// What the proof says beyond the state and the fields, and what it rests on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assurance {
    /// It is never better than the word for the row.
    pub effects: Proof,
    /// The effects that some order is known to get wrong, allowed or not.
    pub wrong_effects: Vec<String>,
    /// Whether some delivery may get `lookup`, with no wait having expired.
    pub lookups: bool,
    /// Whether an effect or a `sum` is right only if duplicates are dropped by id.
    pub needs_ids: bool,
    /// Whether effects keep their order only while no wait expires.
    pub needs_short_waits: bool,
    /// What else this machine's words rest on, each as a clause that can follow "if".
    pub provisos: Vec<String>,
}

/// One of the proof's words. For the row it speaks of `diverges`, `stuck` and `rejected`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    /// All histories, of any length.
    Proved,
    /// All histories of up to this many events.
    Bounded(usize),
    /// This guard reads the row or the host, or is otherwise beyond the proof.
    Unproven(String),
    Failed,
}

impl Proof {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Bounded(_) => "bounded",
            Self::Unproven(_) => "unproven",
            Self::Failed => "failed",
        }
    }
}

impl State {
    /// Its column of the matrix.
    pub fn position(&self, compiled: &Compiled) -> Option<PositionId> {
        let positions = &compiled.matrix.as_ref()?.written.positions;
        match (&compiled.chart, self.leaves()) {
            (None, &[only]) => Some(only.into()),
            (_, leaves) => positions.binary_search_by(|it| it.leaves.as_slice().cmp(leaves)).ok().map(PositionId::new),
        }
    }
}
