//! Expressions, with the parentheses that they need.

use super::names::{Declared, variable};
use crate::import::code::Expr;

const COMPARISON: u8 = 3;
const PREFIX: u8 = 6;
const ATOM: u8 = 7;

/// How tightly it holds together. A cast is always put in parentheses, since `<` cannot follow one.
fn strength(expr: &Expr) -> u8 {
    match expr {
        Expr::Cast(..) => 0,
        Expr::Any(_) => 1,
        Expr::All(_) => 2,
        Expr::Binary("+" | "-", ..) => 4,
        Expr::Binary("*" | "/" | "%", ..) => 5,
        Expr::Binary(..) => COMPARISON,
        Expr::Not(_) | Expr::Negate(_) => PREFIX,
        Expr::Literal(text) if text.starts_with('-') => PREFIX,
        _ => ATOM,
    }
}

impl Declared {
    pub fn expr(&self, expr: &Expr) -> String {
        let own = strength(expr);
        let joined = |parts: &[Expr], op| parts.iter().map(|it| self.operand(it, own)).collect::<Vec<_>>().join(op);
        match expr {
            Expr::Literal(text) => text.clone(),
            Expr::In(node) => format!("in({})", self.states[*node]),
            Expr::Host(guard, values) => format!("{}({})", self.guards[*guard], self.values(values)),
            Expr::Field(field) => self.fields[*field].clone(),
            Expr::Payload(name) => format!("event.{}", variable(name)),
            Expr::Not(inner) => format!("!{}", self.operand(inner, PREFIX)),
            Expr::Negate(inner) => format!("-{}", self.operand(inner, ATOM)),
            Expr::All(parts) => joined(parts, " && "),
            Expr::Any(parts) => joined(parts, " || "),
            Expr::Some(inner) => format!("Some({})", self.expr(inner)),
            Expr::Cast(inner, ty) => format!("{} as {ty}", self.operand(inner, PREFIX)),
            Expr::Binary(op, left, right) => {
                format!(
                    "{} {op} {}",
                    self.operand(left, own + u8::from(own == COMPARISON)),
                    self.operand(right, own + 1)
                )
            }
            Expr::Method(receiver, name, values) => {
                format!("{}.{name}({})", self.operand(receiver, ATOM), self.values(values))
            }
        }
    }

    fn operand(&self, expr: &Expr, least: u8) -> String {
        if strength(expr) < least { format!("({})", self.expr(expr)) } else { self.expr(expr) }
    }

    pub fn values(&self, values: &[Expr]) -> String {
        values.iter().map(|value| self.expr(value)).collect::<Vec<_>>().join(", ")
    }
}
