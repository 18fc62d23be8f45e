//! Expressions in ECMAScript. `None` is `null`, times and durations are milliseconds, and a host guard is a call.

use super::writer::Writer;
use crate::model::{BinaryOp, EventId, Expr, ExprKind, Field, IntType, Method, Type, UnaryOp, Value};

pub fn start_of(field: &Field) -> String {
    literal(&field.default.clone().unwrap_or_else(|| Value::default_of(&field.ty)))
}

fn literal(value: &Value) -> String {
    match value {
        Value::Float(number) if number.is_infinite() => number.to_string().replace("inf", "Infinity"),
        Value::String(text) => format!("'{}'", text.escape_debug()),
        Value::Time(time) => format!("Date.parse('{time}')"),
        Value::Duration(duration) => (duration.as_secs_f64() * 1000.0).to_string(),
        Value::Variant(declared, index) => format!("'{}'", declared.variants[*index].stored.escape_debug()),
        Value::None => "null".to_owned(),
        Value::Some(inner) => literal(inner),
        other => other.to_string(),
    }
}

impl Writer<'_> {
    /// In parentheses, if an operator could split it.
    pub(super) fn operand(&mut self, expr: &Expr, event: Option<EventId>) -> String {
        let text = self.script(expr, event);
        let is_open = |expr: &Expr| matches!(expr.kind, ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Negate, _));
        let is_open =
            is_open(expr) || matches!(&expr.kind, ExprKind::Some(_)) && text.contains(' ') || text.starts_with('-');
        if is_open { format!("({text})") } else { text }
    }

    pub(super) fn script(&mut self, expr: &Expr, event: Option<EventId>) -> String {
        let machine = self.machine;
        self.has_script |= !matches!(expr.kind, ExprKind::In(_));
        self.has_types |= matches!(expr.kind, ExprKind::At);
        let payload = |index: usize| event.map_or("", |event| &machine[event].payload[index].name);
        match &expr.kind {
            ExprKind::Value(value) => literal(value),
            ExprKind::Const(constant) => literal(&machine[*constant].value),
            ExprKind::Field(field) => self.names.field(*field).to_owned(),
            ExprKind::Payload(index) => format!("_event.data.{}", payload(*index)),
            ExprKind::Held(..) => self.inexpressible(expr, "a state's data"),
            ExprKind::Local(_) => String::new(),
            ExprKind::Rust(..) => self.inexpressible(expr, "Rust"),
            ExprKind::Binary(BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge, left, _)
                if matches!(left.ty.innermost(), Type::Enum(_)) =>
            {
                self.inexpressible(expr, "the order of an enum")
            }
            ExprKind::At => "_event.data.at".to_owned(),
            ExprKind::Version => "_event.data.version".to_owned(),
            ExprKind::In(state) => format!("In('{}')", self.names.state(*state)),
            ExprKind::Some(inner) => self.script(inner, event),
            ExprKind::Unary(UnaryOp::Negate, inner) => format!("-{}", self.operand(inner, event)),
            ExprKind::Unary(UnaryOp::Not, inner) if expr.ty == Type::Bool => format!("!{}", self.operand(inner, event)),
            ExprKind::Unary(UnaryOp::Not, _) => self.inexpressible(expr, "a bitwise `!`"),
            ExprKind::Binary(op, left, right) => {
                let left = self.operand(left, event);
                let right = self.operand(right, event);
                self.binary(expr, *op, &left, &right)
            }
            ExprKind::Guard(guard, args) => {
                let args: Vec<_> = args.iter().map(|arg| self.script(arg, event)).collect();
                format!("{}({})", self.names.guard(*guard), args.join(", "))
            }
            ExprKind::Cast(inner) => match (&inner.ty, &expr.ty) {
                (Type::Int(from), Type::Int(to)) if from.min() >= to.min() && from.max() <= to.max() => {
                    self.operand(inner, event)
                }
                (Type::Bool, _) | (_, Type::F64) => format!("Number({})", self.script(inner, event)),
                _ => self.inexpressible(expr, "a cast that can lose bits"),
            },
            ExprKind::Method(method, args) => {
                let args: Vec<_> = args.iter().map(|arg| self.operand(arg, event)).collect();
                self.method(expr, *method, &args[0], args.get(1).map_or("", String::as_str))
            }
        }
    }

    fn binary(&mut self, expr: &Expr, op: BinaryOp, left: &str, right: &str) -> String {
        use BinaryOp::{BitAnd, BitOr, BitXor, Div, Eq, Ne, Shl, Shr};
        let spelling = op.spelling();
        match (op, &expr.ty) {
            (Eq | Ne, _) => format!("{left} {spelling}= {right}"),
            (Div, Type::Int(_)) => format!("Math.trunc({left} / {right})"),
            (BitAnd | BitOr | BitXor, Type::Bool) => format!("Boolean({left} {spelling} {right})"),
            // ECMAScript works on the bits of an `i32`.
            (BitAnd | BitOr | BitXor | Shl | Shr, Type::Int(int))
                if *int != IntType::I32 && (int.bits >= 32 || op == Shl) =>
            {
                self.inexpressible(expr, &format!("`{spelling}` on `{}`", int.name))
            }
            _ => format!("{left} {spelling} {right}"),
        }
    }

    fn method(&mut self, expr: &Expr, method: Method, receiver: &str, argument: &str) -> String {
        let clamp = |op: &str, int: &IntType| {
            format!("Math.max({}, Math.min({}, {receiver} {op} {argument}))", int.min(), int.max())
        };
        match (method, &expr.ty) {
            (Method::IsSome, _) => format!("({receiver} !== null)"),
            (Method::IsNone, _) => format!("({receiver} === null)"),
            (Method::UnwrapOr, _) => format!("({receiver} === null ? {argument} : {receiver})"),
            (Method::Min | Method::Max, Type::Int(_) | Type::F64 | Type::Time | Type::Duration) => {
                format!("Math.{}({receiver}, {argument})", method.spelling())
            }
            (Method::SaturatingAdd, Type::Int(int)) => clamp("+", int),
            (Method::SaturatingSub, Type::Int(int)) => clamp("-", int),
            (Method::SaturatingMul, Type::Int(int)) => clamp("*", int),
            _ => self.inexpressible(expr, &format!("`{}` on `{}`", method.spelling(), expr.ty)),
        }
    }

    fn inexpressible(&mut self, expr: &Expr, what: &str) -> String {
        self.refuse(expr.span, what);
        String::new()
    }
}
