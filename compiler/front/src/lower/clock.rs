//! `clock u32 ms;`, under which a time is a count of ticks that wraps.

use std::time::Duration;

use fromset_core::Order;

use super::expr::{Checker, Typed};
use super::scope::Reporter;
use crate::model::{BinaryOp, Clock, Expr, ExprKind, IntType, Machine, Method, Type, Usage, Value};
use crate::source::Span;
use crate::syntax::tree::Word;

const TIME: Type = Type::CLOCK;
const TICKS: Type = Type::Int(IntType::U32);

const UNITS: &[(&str, Duration)] = &[
    ("ns", Duration::from_nanos(1)),
    ("us", Duration::from_micros(1)),
    ("ms", Duration::from_millis(1)),
    ("s", Duration::from_secs(1)),
];

pub(super) fn lower(span: Span, ty: Word<'_>, unit: Word<'_>, reporter: &mut Reporter<'_>) -> Option<Clock> {
    reporter.one_of("clock type", ty, &[("u32", ())]);
    Some(Clock { span, tick: reporter.one_of("clock unit", unit, UNITS)? })
}

pub(super) fn check_order(machine: &Machine, reporter: &mut Reporter<'_>) {
    if let Some(clock) = machine.clock.filter(|_| !matches!(machine.delivery(), Order::Ordered | Order::BySequence)) {
        reporter.misplaced(
            clock.span,
            "a clock that wraps cannot order events",
            "remove `clock`, or `delivery unordered`",
        );
    }
}

impl Checker<'_, '_, '_> {
    /// `found` as the time, the ticks or the `Duration` that is expected. `Err` if it is no such conversion.
    pub fn in_ticks(&mut self, found: Expr, expected: &Type) -> Result<Option<Expr>, Expr> {
        let Some(clock) = self.declared.machine.clock else { return Err(found) };
        let is_count = |ty: &Type| *ty == TIME || *ty == TICKS;
        let nanos = clock.tick.as_nanos();
        let (kind, ty) = match (&found.ty, expected) {
            (from, to) if is_count(from) && is_count(to) => return Ok(Some(Expr { ty: to.clone(), ..found })),
            (Type::Duration, to) if is_count(to) => match found.constant(&self.declared.machine) {
                Some(Ok(Value::Duration(length))) => {
                    let Some(ticks) = self.ticks(length, found.span) else { return Ok(None) };
                    (ExprKind::Value(Value::UInt(ticks.into())), to.clone())
                }
                _ => (
                    self.around(&found, "::fromset::__private::clock::ticks(", &format!(", {nanos})"), Usage::Passed),
                    to.clone(),
                ),
            },
            (from, Type::Duration) if *from == TICKS => match found.kind {
                ExprKind::Value(Value::UInt(ticks)) => {
                    (ExprKind::Value(Value::Duration(clock.tick * ticks as u32)), Type::Duration)
                }
                _ => (
                    self.around(
                        &found,
                        "::fromset::__private::clock::duration(",
                        &format!(", {nanos})"),
                        Usage::Passed,
                    ),
                    Type::Duration,
                ),
            },
            _ => return Err(found),
        };
        Ok(Some(found.with(kind, ty)))
    }

    pub fn ticks(&mut self, length: Duration, span: Span) -> Option<u32> {
        let clock = self.declared.machine.clock?;
        clock.ticks(length).or_else(|| {
            self.mismatch(
                span,
                format!("the clock counts in steps of {:?}, and at most {} at once", clock.tick, i32::MAX),
            )
        })
    }

    /// An operator with a time on its left. A time is before another if that is less than half a turn ahead.
    pub fn wrapping(&mut self, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Typed {
        let is_length = right.ty == Type::Duration || matches!(right.kind, ExprKind::Value(_)) && right.ty != TIME;
        let right = self.require(right, &TIME)?;
        let method = |method, ty: Type| left.with(ExprKind::Method(method, vec![left.clone(), right.clone()]), ty);
        let result = match op {
            BinaryOp::Add => method(Method::WrappingAdd, TIME),
            BinaryOp::Sub => method(Method::WrappingSub, if is_length { TIME } else { TICKS }),
            BinaryOp::Eq | BinaryOp::Ne => {
                left.with(ExprKind::Binary(op, left.clone().into(), right.into()), Type::Bool)
            }
            _ if op.is_comparison() => {
                let signed = Type::Int(IntType::I32);
                let ahead = left.with(ExprKind::Cast(method(Method::WrappingSub, TICKS).into()), signed.clone());
                let zero = left.with(ExprKind::Value(Value::Int(0)), signed);
                left.with(ExprKind::Binary(op, ahead.into(), zero.into()), Type::Bool)
            }
            _ => return self.mismatch(span, format!("`Time` has no operator `{}`", op.spelling())),
        };
        Some((result.kind, result.ty))
    }
}
