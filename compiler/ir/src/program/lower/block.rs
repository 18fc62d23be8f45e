//! Statements to operations, each write with its merge rule worked out.

use std::cmp::Ordering;

use fromset_core::{Order, Reason};

use crate::compiled::Compiled;

use crate::model::{EventId, Expr, ExprKind, FieldId, Merge, Rule, StateId, Statement, Type, branches};
use crate::program::forms::{Merging, Op, Rivalry, Taking, Target};

/// Makes a machine's programs. Nothing is kept, so a caller that runs them often uses `Programs`.
#[derive(Clone, Copy)]
pub struct Lowering<'a>(pub &'a Compiled);

/// The answer while a rule's `needs` may yet hold.
pub fn pending_reason(rule: &Rule) -> Reason {
    rule.else_reason().unwrap_or(Reason::NeedPending)
}

impl Lowering<'_> {
    pub(super) fn block(self, mut block: &[Statement], event: Option<EventId>) -> Vec<Op> {
        let mut ops = Vec::new();
        while let Some((first, rest)) = block.split_first() {
            block = rest;
            ops.push(match first {
                Statement::If { condition, .. } => {
                    let [then, otherwise, after] = branches(rest);
                    block = after;
                    Op::If(condition.clone(), self.block(then, event), self.block(otherwise, event))
                }
                _ => self.op(first, event, false),
            });
        }
        ops
    }

    pub(super) fn leaving(self, state: StateId, event: Option<EventId>) -> Vec<Op> {
        // The data is out before `exit` runs, so that it can move them as a rule does.
        let mut ops = Vec::from_iter(self.0.machine.keeps_data(state).then_some(Op::Leave(state)));
        ops.append(&mut self.block(&self.0.machine[state].exit, event));
        ops
    }

    pub(super) fn entering(self, state: StateId, event: Option<EventId>) -> Vec<Op> {
        let mut ops = Vec::from_iter(self.0.machine.keeps_data(state).then_some(Op::Hold(state)));
        ops.append(&mut self.block(&self.0.machine[state].enter, event));
        ops
    }

    /// What follows every motion but `stay`. A timer has no event.
    pub(super) fn note_move(self, event: Option<EventId>) -> Vec<Op> {
        let is_sent = event.is_some_and(|event| !self.0.machine[event].is_command);
        self.note(is_sent, event)
    }

    pub(super) fn note(self, raises_stamp: bool, mover: Option<EventId>) -> Vec<Op> {
        let order = self.0.machine.order;
        let mut ops = Vec::new();
        ops.extend((raises_stamp && order.has_stamps()).then_some(Op::RaiseStamp));
        ops.extend((order == Order::ByTime).then_some(Op::SetMover(mover)));
        ops
    }

    pub(super) fn record_fields(self) -> Vec<Op> {
        let mut ops = Vec::new();
        for field in &self.0.machine.fields {
            let taking = match field.merge {
                Some(Merge::Sum) => continue,
                Some(Merge::Latest) => Taking::Restamped,
                Some(Merge::Earliest) => Taking::Frozen,
                Some(Merge::Max | Merge::Min) => Taking::Marked,
                None => Taking::Plain,
            };
            ops.push(Op::Take(field.id, taking));
        }
        ops
    }

    pub(super) fn op(self, statement: &Statement, event: Option<EventId>, loses_ties: bool) -> Op {
        let target = |field| Target { field, merging: self.merging(field, event, loses_ties) };
        match statement {
            Statement::Assign { field, op: None, value, .. } => Op::Write(target(*field), value.clone()),
            Statement::Assign { field, op: Some(op), value, span } => {
                let ty = &self.0.machine[*field].ty;
                let expr = |kind| Expr { kind, ty: ty.clone(), span: *span, text: String::new() };
                let old = Box::new(expr(ExprKind::Field(*field)));
                Op::Write(target(*field), expr(ExprKind::Binary(*op, old, Box::new(value.clone()))))
            }
            Statement::Emit { effect, args, .. } => Op::Emit(*effect, args.clone()),
            Statement::Start { effect, args, into, .. } => Op::Start(*effect, args.clone(), into.map(target)),
            Statement::Raise { event, args, .. } => Op::Raise(*event, args.clone()),
            Statement::Let { name, value, .. } => Op::Let(name.clone(), value.clone()),
            Statement::Set { variable, value, .. } => Op::Set(variable.clone(), value.clone()),
            Statement::Run { value, .. } => Op::Run(value.clone()),
            Statement::Give { state, args, .. } => Op::Give(*state, args.clone()),
            Statement::If { .. } | Statement::Else { .. } | Statement::EndIf { .. } => {
                unreachable!("`block` reads the marks, and the rule of an event that can be late has none")
            }
        }
    }

    fn merging(self, field: FieldId, event: Option<EventId>, loses_ties: bool) -> Merging {
        let machine = &self.0.machine;
        let latest = match machine[field].merge {
            None | Some(Merge::Sum) => return Merging::Always,
            Some(Merge::Max) => return Merging::ByValue(Ordering::Greater),
            Some(Merge::Min) => return Merging::ByValue(Ordering::Less),
            Some(merge) => merge == Merge::Latest,
        };
        let can_be_late = |&event: &EventId| !machine[event].is_command && machine.order != Order::Ordered;
        let (Some(matrix), Some(sent)) = (&self.0.matrix, event.filter(can_be_late)) else {
            return Merging::Local { latest, event };
        };
        let mut writes = vec![false; machine.events.len()];
        for rule in &machine.rules {
            if let Some(writer) = rule.event() {
                writes[writer.index()] |= rule.block.iter().any(|statement| statement.field() == Some(field));
            }
        }
        let link = self.link(sent, field).filter(|_| latest);
        let [mut loses_to, mut level_with, mut beats] = [const { Vec::new() }; 3];
        for writer in machine.events.iter().filter(|writer| writes[writer.id.index()]) {
            match (matrix.sequence(sent, writer.id), latest) {
                (Ordering::Equal, _) if link.is_some() && self.is_linked(writer.id) => {
                    beats.extend((writer.id != sent).then_some(writer.id));
                }
                (Ordering::Equal, _) => level_with.push(writer.id),
                (Ordering::Greater, true) | (Ordering::Less, false) => beats.push(writer.id),
                _ => loses_to.push(writer.id),
            }
        }
        let null_wins_ties = loses_ties && !latest && matches!(machine[field].ty, Type::Option(_));
        Merging::Sent(Rivalry { latest, event: sent, loses_to, level_with, beats, loses_ties, null_wins_ties, link })
    }
}
