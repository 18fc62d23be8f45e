//! The forms that a program is made of.

use std::cmp::Ordering;
use std::sync::Arc;

use fromset_core::Reason;
use fromset_core::chart::Action;

use super::row::State;
use crate::chart::node;
use crate::matrix::DebtId;
use crate::model::{EffectId, EventId, Expr, FieldId, RuleId, StateId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    /// Operations, and then the verdict with its reason.
    End(Vec<Op>, Reason),
    If(Test, Box<Program>, Box<Program>),
    /// The rule's `needs`. While the other row may still get there the answer is `pending`; once it cannot, it is
    /// `Reason::NeedImpossible`.
    Needs {
        rule: RuleId,
        met: Box<Program>,
        pending: Reason,
    },
    Plan(Box<Plan>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// The guard of this rule.
    Guard(RuleId),
    /// A guard in an unrolled program, with `in` worked out; or a test of what a snapshot came from.
    Holds(Expr),
    /// The history states remember these words, from this one on. Only an unrolled program has it.
    Remembers(usize, Vec<u64>),
    /// The step's stamp compares so with the row's `as_of`. A row without one is older than any stamp.
    Stamp(Ordering),
    /// One of these events was the last to move the row.
    MovedBy(Vec<EventId>),
    /// The row owes this rule's effects.
    Owes(DebtId),
    Not(Box<Test>),
    Any(Vec<Test>),
    /// It holds if it is empty.
    All(Vec<Test>),
    /// What only a statechart's engine can tell, in words. Only an outline has it.
    Words(Box<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Write(Target, Expr),
    Emit(EffectId, Vec<Expr>),
    /// Takes a new pid, emits the effect with it before the arguments, and writes it to the target.
    Start(EffectId, Vec<Expr>, Option<Target>),
    /// Queues an event for the statechart's engine.
    Raise(EventId, Vec<Expr>),
    Let(Arc<str>, Expr),
    /// Assigns to a local or to a state's datum.
    Set(Expr, Expr),
    /// Rust, for what it does.
    Run(Expr),
    If(Expr, Vec<Op>, Vec<Op>),
    /// Keeps values for a state that is about to be entered.
    Give(StateId, Vec<Expr>),
    /// The state now holds the values that it was given, or else its defaults.
    Hold(StateId),
    /// The state gives up its data, which the rest of the step may still read.
    Leave(StateId),
    SetState(State),
    /// In one word of the active states, clears the first bits and sets the second.
    Shift(usize, u64, u64),
    /// Stops a timer, by its place in the chart's plan. It waits for a time again if its state is active.
    Reset(usize),
    /// Lets every waiting timer count from the step's time.
    Arm,
    /// Sets one word of what the history states remember.
    Remember(usize, u64),
    /// Makes the step's stamp the row's `as_of`, if it is higher.
    RaiseStamp,
    SetMover(Option<EventId>),
    /// Copies a field from the sender's record, if the record sets it.
    Take(FieldId, Taking),
    /// If the record is in another state than the row, runs the block on this side of that move.
    Cross(Side),
    /// Sets the record's state.
    TakeState,
    /// Adds to what the row owes every debt that has the state before the step in `before`, and the record's in `after`.
    Owe,
    Discharge(DebtId),
    /// Runs the operations of the first test that holds, if any does. They only discharge and emit.
    First(Vec<(Test, Vec<Op>)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub field: FieldId,
    pub merging: Merging,
}

/// When a write wins. The first write to a field always does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Merging {
    Always,
    /// `max` and `min`: when it compares so with the field.
    ByValue(Ordering),
    /// `latest` and `earliest`, written here: it happens now, which is after every stamp that the row has seen.
    Local {
        latest: bool,
        event: Option<EventId>,
    },
    /// `latest` and `earliest`, written by the sender: as `fromset_core::merge::Claim` decides.
    Sent(Rivalry),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rivalry {
    pub latest: bool,
    pub event: EventId,
    /// The field's writers that win against this one on an equal stamp.
    pub loses_to: Vec<EventId>,
    /// Those that the graph cannot order against it, such as itself.
    pub level_with: Vec<EventId>,
    pub beats: Vec<EventId>,
    /// Whether a resync has answered for the event, so that it loses on every equal stamp.
    pub loses_ties: bool,
    /// Whether `None` wins such a tie after all: the record left an `earliest` field unfrozen, so it was null there.
    pub null_wins_ties: bool,
    /// For a snapshot that names the status before it: the members of `fromset_core::merge::Link`, in order.
    pub link: Option<Box<[Expr; 3]>>,
}

/// What a field remembers of a value that came from the sender's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Taking {
    Plain,
    /// That it has been written. A null is no write.
    Marked,
    /// The record's stamp, or its own if that is higher: what a `stay` beat must stay beaten.
    Restamped,
    /// That no write can replace it. A null is no write.
    Frozen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The `exit` of the row's state.
    Exit,
    /// The `enter` of the record's.
    Enter,
}

/// One run of a statechart's engine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    pub opening: Opening,
    /// What follows a run in which not every rule was a `stay`.
    pub if_moved: Vec<Op>,
    pub reason: Reason,
    /// What runs if the engine gives way, as `fromset_core::chart::Opening::gives_way` says.
    pub otherwise: Option<Program>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opening {
    Start,
    Event(EventId),
    /// The event may stay, or get a verdict that a rule spells out, but not move the row.
    Staying(EventId),
    /// Straight to these active states, through this rule's block.
    Jump(Vec<u64>, RuleId),
    /// Straight to the record's states, through its fields.
    Record,
    /// The timer that is due.
    Timer,
}

impl Program {
    pub fn verdict(reason: Reason) -> Self {
        Self::End(Vec::new(), reason)
    }

    pub fn branch(test: Test, then: Self, otherwise: Self) -> Self {
        Self::If(test, Box::new(then), Box::new(otherwise))
    }

    /// Calls `visit` on this program and on every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        match self {
            Self::End(..) => {}
            Self::If(_, then, otherwise) => {
                then.walk(visit);
                otherwise.walk(visit);
            }
            Self::Needs { met, .. } => met.walk(visit),
            Self::Plan(plan) => plan.otherwise.iter().for_each(|otherwise| otherwise.walk(visit)),
        }
    }

    /// The reason, if a table can stand for the program: it asks nothing, and changes at most the state.
    pub fn plain(&self) -> Option<Reason> {
        let Self::End(ops, reason) = self else { return None };
        (matches!(ops[..], [] | [Op::SetState(_)]) && !matches!(reason, Reason::Named(_))).then_some(*reason)
    }
}

impl Side {
    pub fn action(self, state: StateId) -> Action {
        if self == Self::Exit { Action::Exit(node(state)) } else { Action::Enter(node(state)) }
    }
}

impl Op {
    /// The expressions that it evaluates itself, in order.
    pub fn exprs(&self) -> &[Expr] {
        match self {
            Self::Write(_, value)
            | Self::Let(_, value)
            | Self::Set(_, value)
            | Self::Run(value)
            | Self::If(value, ..) => std::slice::from_ref(value),
            Self::Emit(_, args) | Self::Start(_, args, _) | Self::Raise(_, args) | Self::Give(_, args) => args,
            _ => &[],
        }
    }

    /// Calls `visit` on it, and on the operations of an `if`'s branches.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        if let Self::If(_, then, otherwise) = self {
            then.iter().chain(otherwise).for_each(|op| op.walk(visit));
        }
    }

    /// Whether `wanted` accepts it, or an operation of an `if`'s branches.
    pub fn has(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |op| found |= wanted(op));
        found
    }

    /// Rewrites each expression in it, as `Expr::rewrite` does.
    pub fn rewrite(&mut self, change: &mut dyn FnMut(&mut Expr) -> bool) {
        match self {
            Self::Write(_, value) | Self::Let(_, value) | Self::Run(value) => value.rewrite(change),
            Self::Set(variable, value) => {
                variable.rewrite(change);
                value.rewrite(change);
            }
            Self::If(condition, then, otherwise) => {
                condition.rewrite(change);
                then.iter_mut().chain(otherwise).for_each(|op| op.rewrite(change));
            }
            Self::Emit(_, args) | Self::Start(_, args, _) | Self::Raise(_, args) | Self::Give(_, args) => {
                args.iter_mut().for_each(|arg| arg.rewrite(change));
            }
            _ => {}
        }
    }

    pub fn emits(&self) -> bool {
        self.has(&|op| matches!(op, Self::Emit(..) | Self::Start(..) | Self::First(_)))
    }

    /// Whether it may overflow, divide by zero or meet a tie.
    pub fn can_halt(&self) -> bool {
        matches!(self, Self::Write(Target { merging: Merging::Sent(_), .. }, _))
            || matches!(self, Self::First(arms) if arms.iter().any(|(_, ops)| ops.iter().any(Self::can_halt)))
            || matches!(self, Self::If(_, then, otherwise) if then.iter().chain(otherwise).any(Self::can_halt))
            || self.exprs().iter().any(Expr::can_fail)
    }
}
