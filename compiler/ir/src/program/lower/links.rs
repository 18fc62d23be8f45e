//! Orders the snapshots of one time by the statuses that they came from.
//!
//! The row remembers which statuses the events of its newest time have left. It moves on only from the status that an
//! event came from, and never into one that was left. So once all have arrived and none is a tie, it is in a status that
//! was entered at that time and not left, which is the last.
//!
//! A `latest` field follows: a snapshot whose status was left loses the tie, and any other beats those of other statuses.

use fromset_core::Reason;

use super::block::Lowering;
use crate::matrix::{Matrix, PositionId};
use crate::model::{BinaryOp, EventId, Expr, ExprKind, FieldId, IntType, Links, Machine, Method, StateId, Type, Value};
use crate::program::forms::{Program, Test};

impl Lowering<'_> {
    pub(super) fn is_linked(self, event: EventId) -> bool {
        self.0.machine.links.is_some() && self.0.machine[event].snapshot.as_ref().is_some_and(|it| it.from.is_some())
    }

    /// How a snapshot's write stands among those of its time. The row knows only the statuses of the newest, so every
    /// such snapshot has to write the field.
    pub(super) fn link(self, event: EventId, field: FieldId) -> Option<Box<[Expr; 3]>> {
        let machine = &self.0.machine;
        let (links, snapshot) = machine.links.as_ref().zip(machine[event].snapshot.as_ref())?;
        let mut rules =
            machine.rules.iter().filter(|it| it.applies() && it.event().is_some_and(|it| self.is_linked(it)));
        if !self.is_linked(event) || !rules.all(|rule| rule.block.iter().any(|it| it.field() == Some(field))) {
            return None;
        }
        let terms = Terms { machine, links, event };
        let now_has = |bit| terms.binary(BinaryOp::And, terms.is_remembered(), terms.has(bit));
        let is_change = terms.expr(ExprKind::Method(Method::IsSome, vec![terms.previous()]), Type::Bool);
        Some(Box::new([now_has(terms.bit(snapshot.target)?), is_change, now_has(Links::UNCHANGED)]))
    }

    /// What an event does whose time is the row's, given what it does if it is newer, older, or cannot be placed.
    pub(super) fn linked(
        self,
        matrix: &Matrix,
        event: EventId,
        at: PositionId,
        [newer, older, same]: [Program; 3],
    ) -> Program {
        let machine = &self.0.machine;
        let (Some(links), Some(snapshot), &[leaf]) = (&machine.links, &machine[event].snapshot, &matrix[at].leaves[..])
        else {
            return same;
        };
        let terms = Terms { machine, links, event };
        let here = machine.lineage(leaf).find(|&it| terms.bit(it).is_some()).filter(|&it| it != snapshot.target);
        let (Some(here), Some(target)) = (here, terms.bit(snapshot.target)) else { return same };
        let holds = |text: String, condition: Expr| Test::Holds(Expr { text, ..condition });

        let name = Value::Some(Value::String(machine[here].stored.as_str().into()).into());
        let name = terms.expr(ExprKind::Value(name), Type::option(Type::String));
        let comes_from_here = terms.binary(BinaryOp::Eq, terms.previous(), name);
        let comes_from_here = holds(format!("it came from `{}`", machine[here].name), comes_from_here);
        let was_left = holds(format!("`{}` was left at that time", machine[snapshot.target].name), terms.has(target));
        let movers = machine.events.iter().map(|it| it.id).filter(|&it| self.is_linked(it)).collect();
        let is_remembered = holds("no snapshot is newer".to_owned(), terms.is_remembered());
        let is_known = Test::All(vec![Test::MovedBy(movers), is_remembered]);

        let next = Program::branch(was_left.clone(), same.clone(), newer);
        let elsewhere = Program::branch(was_left, older, Program::verdict(Reason::Early));
        Program::branch(is_known, Program::branch(comes_from_here, next, elsewhere), same)
    }
}

/// The expressions that one event's tests are made of.
struct Terms<'a> {
    machine: &'a Machine,
    links: &'a Links,
    event: EventId,
}

impl Terms<'_> {
    fn expr(&self, kind: ExprKind, ty: Type) -> Expr {
        Expr { kind, ty, span: self.machine[self.event].span, text: String::new() }
    }

    fn binary(&self, op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let ty = if op == BinaryOp::BitAnd { left.ty.clone() } else { Type::Bool };
        self.expr(ExprKind::Binary(op, left.into(), right.into()), ty)
    }

    fn field(&self, field: FieldId) -> Expr {
        self.expr(ExprKind::Field(field), self.machine[field].ty.clone())
    }

    fn bit(&self, state: StateId) -> Option<i64> {
        self.links.bits.iter().find(|it| it.0 == state).map(|it| it.1)
    }

    fn previous(&self) -> Expr {
        self.expr(ExprKind::Payload(self.machine[self.event].payload.len() - 1), Type::option(Type::String))
    }

    fn has(&self, bit: i64) -> Expr {
        let number = |value: i64| self.expr(ExprKind::Value(Value::Int(value.into())), Type::Int(IntType::I64));
        self.binary(BinaryOp::Ne, self.binary(BinaryOp::BitAnd, self.field(self.links.left), number(bit)), number(0))
    }

    fn is_remembered(&self) -> Expr {
        self.binary(BinaryOp::Eq, self.field(self.links.left_at), self.expr(ExprKind::At, Type::Time))
    }
}
