//! The language's expressions, in SQL.
//!
//! No expression raises an error, whatever the row holds: PostgreSQL works out constants even in a `CASE` arm that is
//! not taken. Each gives some value, and lists apart the conditions under which the event is rejected instead.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::dialect::Dialect;
use super::emitted::Emitted;
use super::params::{Param, Params};
use super::row::Row;
use super::target::Target;
use super::text::{Sql, all, any, case, infix};
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::model::{BinaryOp, Event, Expr, ExprKind, Method, Type, UnaryOp, Value};
use crate::source::Span;

/// Each read of a field repeats what was assigned to it, so a block can double in length with every line.
const EXPRESSION_BYTES: usize = 256 << 10;

/// Writes the SQL of one event.
pub struct Writer<'a, 'r> {
    pub target: &'a Target<'a>,
    pub dialect: Dialect,
    pub event: &'a Event,
    pub params: Params<'a>,
    /// When what has been written so far overflows or divides by zero.
    pub failures: Vec<Sql>,
    pub locals: BTreeMap<Arc<str>, Sql>,
    /// Whether the step that is being written only records a late event's fields.
    pub is_late: bool,
    /// The effects of that step so far.
    pub emitted: Emitted,
    /// Whether it is only after the effects of blocks that no event runs.
    pub is_without_event: bool,
    pub report: &'r mut Report,
}

impl<'a, 'r> Writer<'a, 'r> {
    pub fn new(target: &'a Target<'a>, event: &'a Event, report: &'r mut Report) -> Self {
        Self {
            target,
            dialect: target.dialect,
            event,
            params: Params::new(event),
            failures: Vec::new(),
            locals: BTreeMap::new(),
            is_late: false,
            emitted: Emitted::default(),
            is_without_event: false,
            report,
        }
    }

    pub fn expr(&mut self, expr: &Expr, row: &Row) -> Sql {
        if let Some(objection) = self.dialect.objection_to_type(&expr.ty) {
            return self.cannot(expr.span, format!("work with `{}`: {objection}", expr.ty));
        }
        let machine = self.target.machine;
        let sql = match &expr.kind {
            ExprKind::Value(value) => self.literal(value, expr.span),
            ExprKind::Const(constant) => self.literal(&machine[*constant].value, expr.span),
            ExprKind::Field(field) => row[self.target.layout.fields[field.index()].value].value.clone(),
            ExprKind::Payload(index) => self.params.read(Param::Payload(*index)),
            ExprKind::Local(name) => self.locals.get(name).cloned().unwrap_or_else(Sql::null),
            ExprKind::Held(..) | ExprKind::Rust(..) => self.cannot(expr.span, "run this Rust".to_owned()),
            ExprKind::At => self.params.read(Param::At),
            ExprKind::Version => self.params.read(Param::Version),
            ExprKind::Some(inner) => self.expr(inner, row),
            ExprKind::Unary(op, inner) => {
                let value = self.expr(inner, row);
                self.unary(*op, &value, &inner.ty, expr.span)
            }
            ExprKind::Binary(op, left, right) => {
                let a = self.expr(left, row);
                let before = self.failures.len();
                let b = self.expr(right, row);
                if matches!(op, BinaryOp::And | BinaryOp::Or) {
                    let is_reached = if *op == BinaryOp::And { a.clone() } else { a.not() };
                    let of_right = any(self.failures.split_off(before));
                    self.failures.push(all([is_reached, of_right]));
                }
                self.binary(*op, (&a, &left.ty), (&b, &right.ty), expr.span)
            }
            ExprKind::Method(method, operands) => {
                let values: Vec<Sql> = operands.iter().map(|operand| self.expr(operand, row)).collect();
                self.method(*method, &values[0], &values[values.len() - 1], &operands[0].ty, expr.span)
            }
            ExprKind::Cast(inner) => {
                let value = self.expr(inner, row);
                self.cast(&value, &inner.ty, &expr.ty)
            }
            ExprKind::Guard(guard, _) => self.cannot(expr.span, format!("ask the host `{}`", machine[*guard].name)),
            // The matrix has settled it in a guard, and in a block it reads a configuration that is half left.
            ExprKind::In(state) => self.cannot(expr.span, format!("read `in({})` here", machine[*state].name)),
        };
        self.bounded(sql, expr.span)
    }

    pub fn bounded(&mut self, sql: Sql, span: Span) -> Sql {
        if sql.bare().len() <= EXPRESSION_BYTES {
            return sql;
        }
        let message = format!("in SQL this expression is past the limit of {} KiB", EXPRESSION_BYTES >> 10);
        let help = "each read of a field repeats what the block assigned to it; assign it fewer times";
        self.report.push(Diagnostic::error(Code::Limit, message).at(span).help(help));
        Sql::null()
    }

    /// Reports what the database cannot do, and gives a value to go on with.
    pub fn cannot(&mut self, span: Span, what: String) -> Sql {
        self.report
            .push(Diagnostic::error(Code::Unsupported, format!("{} cannot {what}", self.dialect.name())).at(span));
        Sql::null()
    }

    fn literal(&mut self, value: &Value, span: Span) -> Sql {
        match self.dialect.objection_to_value(value) {
            Some(objection) => self.cannot(span, format!("hold {value}: {objection}")),
            None => self.dialect.literal(value),
        }
    }

    fn unary(&mut self, op: UnaryOp, value: &Sql, ty: &Type, span: Span) -> Sql {
        match (op, ty) {
            (UnaryOp::Not, Type::Int(int)) => {
                let ones = if int.signed { Sql::number(-1) } else { self.literal(&Value::UInt(int.max()), span) };
                self.exact(BinaryOp::Sub, &ones, value)
            }
            (UnaryOp::Not, _) => value.not(),
            (UnaryOp::Negate, Type::F64) => infix!("-{value}"),
            (UnaryOp::Negate, _) => self.binary(BinaryOp::Sub, (&Sql::number(0), ty), (value, ty), span),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, (a, ty): (&Sql, &Type), (b, right): (&Sql, &Type), span: Span) -> Sql {
        use BinaryOp as Op;
        let dialect = self.dialect;
        let is_plain =
            !a.is_nullable && !b.is_nullable && !matches!(ty.innermost(), Type::String | Type::Pid | Type::Enum(_));
        match (op, ty) {
            (Op::Eq, _) => dialect.equal(a, b),
            (Op::Ne, _) => dialect.equal(a, b).not(),
            _ if op.is_comparison() && is_plain => a.compare(op.spelling(), b),
            (Op::Lt, _) => dialect.less(a, b, ty),
            (Op::Gt, _) => dialect.less(b, a, ty),
            (Op::Le, _) => dialect.less(b, a, ty).not(),
            (Op::Ge, _) => dialect.less(a, b, ty).not(),
            (Op::And | Op::BitAnd, Type::Bool) => all([a.clone(), b.clone()]),
            (Op::Or | Op::BitOr, Type::Bool) => any([a.clone(), b.clone()]),
            (_, Type::Bool) => a.compare("<>", b),
            (_, Type::Int(int)) => self.integer(op, a, b, *int, span),
            (_, Type::F64) => self.float(op, a, b, span),
            _ => self.temporal(op, (a, ty), (b, right)),
        }
    }

    /// A method without an argument gets its receiver as `b`.
    fn method(&mut self, method: Method, a: &Sql, b: &Sql, ty: &Type, span: Span) -> Sql {
        match (method, ty) {
            (Method::IsSome, _) => a.is_not_null(),
            (Method::IsNone, _) => a.is_null(),
            (Method::UnwrapOr, _) => a.or_else(b),
            (Method::Min | Method::Max, _) if ty.is_number() => self.dialect.extreme(method == Method::Min, a, b),
            (Method::Min, _) => case([(self.dialect.less(a, b, ty), a.clone())], b.clone()),
            (Method::Max, _) => case([(self.dialect.less(b, a, ty), a.clone())], b.clone()),
            _ => self.unchecked(method, a, b, ty, span),
        }
    }
}
