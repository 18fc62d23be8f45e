//! Expressions, with the types that ECMAScript leaves unsaid.

use std::time::Duration;

use super::parse::{Js, Kind, parse};
use super::translator::Translator;
use super::variables::convert;
use crate::import::code::{Expr, Plain, Type};

type Typed = (Expr, Type);

/// A literal, as the type that is expected of it where that has literals of its own.
pub fn constant(js: &Js<'_>, expected: Option<Type>) -> Option<Typed> {
    let (value, plain) = match (&js.kind, expected.map(|ty| ty.plain)) {
        (Kind::Null, _) => return expected.filter(|ty| ty.is_optional).map(|ty| (ty.zero(), ty)),
        (Kind::Bool(value), _) => (Expr::literal(value), Plain::Bool),
        (&Kind::Int(millis @ 0..), Some(Plain::Duration)) => {
            (Expr::duration(Duration::from_millis(millis.unsigned_abs())), Plain::Duration)
        }
        (Kind::Int(number), _) => (Expr::literal(number), Plain::Int),
        (Kind::Float(number), _) => (Expr::Literal(format!("{number:?}")), Plain::Float),
        (Kind::Text(text), _) => (Expr::Literal(format!("{text:?}")), Plain::Text),
        (Kind::Call("Date.parse", arguments), Some(Plain::Time)) => match &arguments[..] {
            [Js { kind: Kind::Text(text), .. }] if text.parse::<fromset_core::Time>().is_ok() => {
                (Expr::Literal(format!("{text:?}")), Plain::Time)
            }
            _ => return None,
        },
        _ => return None,
    };
    Some((value, plain.into()))
}

impl Translator<'_> {
    /// Each operand of `!`, `&&` and `||` that cannot be translated is a host guard.
    pub fn condition(&mut self, text: &str) -> Expr {
        match parse(text) {
            Some(js) => self.condition_of(&js),
            None => self.host_guard(text, text),
        }
    }

    fn condition_of(&mut self, js: &Js<'_>) -> Expr {
        match &js.kind {
            Kind::Not(inner) => self.condition_of(inner).negated(),
            Kind::Binary("&&", left, right) => Expr::All(vec![self.condition_of(left), self.condition_of(right)]),
            Kind::Binary("||", left, right) => Expr::Any(vec![self.condition_of(left), self.condition_of(right)]),
            Kind::In(id) if (self.state)(id).is_none() && self.variables.field(id).is_none() => {
                self.draft.unknown_state(id, self.span);
                Expr::literal(false)
            }
            _ => self.whole_condition(js).unwrap_or_else(|| self.host_guard(js.text, js.text)),
        }
    }

    /// A condition with no part left to the host but its calls.
    pub fn whole_condition(&mut self, js: &Js<'_>) -> Option<Expr> {
        self.attempt(|translator| translator.truth(js))
    }

    /// A value whose type is plain from itself.
    pub fn argument(&mut self, js: &Js<'_>) -> Option<Typed> {
        self.attempt(|translator| translator.value(js, None))
    }

    /// A count of `unit`s, or a `Duration`. A delay reads no event.
    pub fn delay(&mut self, js: &Js<'_>, unit: Duration) -> Option<Expr> {
        let is_in_millis = unit == Duration::from_millis(1);
        let (value, ty) = self.attempt(|it| it.value(js, is_in_millis.then_some(Plain::Duration.into())))?;
        match (ty.plain, &value) {
            _ if ty.is_optional => None,
            (Plain::Duration, _) => is_in_millis.then_some(value),
            (Plain::Int, Expr::Literal(count)) => unit.checked_mul(count.parse().ok()?).map(Expr::duration),
            (Plain::Int, _) => {
                Some(Expr::Binary("*", Expr::duration(unit).into(), Expr::Cast(value.into(), "u32").into()))
            }
            _ => None,
        }
    }

    /// Whether a script takes the value for true.
    fn truth(&mut self, js: &Js<'_>) -> Option<Expr> {
        match &js.kind {
            Kind::Binary("&&", left, right) => return Some(Expr::All(vec![self.truth(left)?, self.truth(right)?])),
            Kind::Binary("||", left, right) => return Some(Expr::Any(vec![self.truth(left)?, self.truth(right)?])),
            _ => {}
        }
        // That a payload field is tested does not tell its type.
        let expected = matches!(js.kind, Kind::Call(..)).then_some(Plain::Bool.into());
        let (value, ty) = self.value(js, expected)?;
        let zero = Type::from(ty.plain).zero();
        let value = if ty.is_optional { Expr::Method(value.into(), "unwrap_or", vec![zero.clone()]) } else { value };
        Some(if ty.plain == Plain::Bool { value } else { Expr::Binary("!=", value.into(), zero.into()) })
    }

    pub(super) fn value_as(&mut self, js: &Js<'_>, ty: Type) -> Option<Expr> {
        self.value(js, Some(ty)).and_then(|(value, from)| convert(value, from, ty))
    }

    /// `expected` types what has no type of its own. The result may have another.
    pub(super) fn value(&mut self, js: &Js<'_>, expected: Option<Type>) -> Option<Typed> {
        let boolean = Type::from(Plain::Bool);
        match &js.kind {
            Kind::Path => self.path(js.text, expected),
            Kind::In(id) => Some((Expr::In((self.state)(id)?), boolean)),
            Kind::Not(inner) => Some((self.truth(inner)?.negated(), boolean)),
            Kind::Negate(inner) => {
                let (value, ty) = self.value(inner, expected).filter(|(_, ty)| is_number(*ty))?;
                Some((Expr::Negate(value.into()), ty))
            }
            Kind::Binary(op @ ("&&" | "||"), left, right) => {
                let parts = vec![self.value_as(left, boolean)?, self.value_as(right, boolean)?];
                Some((if *op == "&&" { Expr::All(parts) } else { Expr::Any(parts) }, boolean))
            }
            Kind::Binary(op @ ("==" | "!=" | "<" | "<=" | ">" | ">="), left, right) => {
                Some((self.comparison(op, left, right)?, boolean))
            }
            Kind::Binary(op, left, right) => self.arithmetic(op, left, right, expected),
            Kind::Choice(parts) => self.fallback(parts),
            Kind::Call(name, arguments) => constant(js, expected).or_else(|| self.call(name, arguments, expected)),
            _ => constant(js, expected),
        }
    }

    fn path(&mut self, path: &str, expected: Option<Type>) -> Option<Typed> {
        let Some(name) = self.payload_name(path) else {
            let (field, ty) = self.variables.field(path.strip_prefix(self.scope.data.as_deref()?)?)?;
            return Some((Expr::Field(field), ty));
        };
        if self.is_event_time(name) {
            return Some((Expr::literal("event.at"), Plain::Time.into()));
        }
        // In XState that is the event's name.
        (name != "type" || path.starts_with("_event.")).then_some(())?;
        let ty = self.payload_type(self.events, name, expected.map(|ty| ty.plain.into()))?;
        self.found.push((name.to_owned(), ty));
        Some((Expr::Payload(name.to_owned()), ty))
    }

    fn payload_name<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_prefix(self.scope.event.as_deref()?)
    }

    fn is_event_time(&self, name: &str) -> bool {
        self.has_event_time && name == "at" && self.payload_type(self.events, name, None).is_none()
    }

    /// Whether only its surroundings can tell its type.
    fn is_open(&self, js: &Js<'_>) -> bool {
        match js.kind {
            Kind::Null | Kind::Int(_) | Kind::Call("Date.parse", _) => true,
            Kind::Path => self
                .payload_name(js.text)
                .is_some_and(|name| !self.is_event_time(name) && self.payload_type(self.events, name, None).is_none()),
            _ => false,
        }
    }

    /// Two operands, of which the one with a type of its own is read first. `other` says what it expects of the second.
    fn operands(&mut self, [left, right]: [&Js<'_>; 2], other: fn(Type) -> Type) -> Option<[Typed; 2]> {
        let is_turned = self.is_open(left) && (!self.is_open(right) || matches!(right.kind, Kind::Int(_)));
        let (first, second) = if is_turned { (right, left) } else { (left, right) };
        let first = self.value(first, None)?;
        let second = self.value(second, Some(other(first.1)))?;
        Some(if is_turned { [second, first] } else { [first, second] })
    }

    fn comparison(&mut self, op: &'static str, left: &Js<'_>, right: &Js<'_>) -> Option<Expr> {
        let is_equality = matches!(op, "==" | "!=");
        if let (Kind::Null, _, value, _) | (_, Kind::Null, _, value) = (&left.kind, &right.kind, right, left) {
            let (value, _) = self.value(value, None).filter(|(_, ty)| ty.is_optional && is_equality)?;
            return Some(Expr::Method(value.into(), if op == "==" { "is_none" } else { "is_some" }, Vec::new()));
        }
        let (left, right, ty) = alike(self.operands([left, right], |ty| ty)?)?;
        let has_order = !ty.is_optional && !matches!(ty.plain, Plain::Bool | Plain::Text);
        (is_equality || has_order).then(|| Expr::Binary(op, left.into(), right.into()))
    }

    fn arithmetic(&mut self, op: &'static str, left: &Js<'_>, right: &Js<'_>, expected: Option<Type>) -> Option<Typed> {
        let added: fn(Type) -> Type = |ty| if ty.plain == Plain::Time { Plain::Duration.into() } else { ty };
        let operands =
            self.operands([left, right], if matches!(op, "+" | "-") { added } else { |_| Plain::Int.into() })?;
        operands.iter().all(|(_, ty)| !ty.is_optional).then_some(())?;
        let binary =
            |left: Expr, right: Expr, ty: Plain| Some((Expr::Binary(op, left.into(), right.into()), ty.into()));
        let [(left, left_type), (right, right_type)] = operands;
        match (left_type.plain, op, right_type.plain) {
            (Plain::Time | Plain::Duration, "+" | "-", Plain::Duration) => binary(left, right, left_type.plain),
            (Plain::Time, "-", Plain::Time) => binary(left, right, Plain::Duration),
            (Plain::Duration, "*" | "/", Plain::Int) => binary(left, Expr::Cast(right.into(), "u32"), Plain::Duration),
            _ if !is_number(left_type) || !is_number(right_type) => None,
            (Plain::Int, "+" | "-" | "*" | "%", Plain::Int)
                if expected.is_none_or(|ty| ty.plain != Plain::Duration) =>
            {
                binary(left, right, Plain::Int)
            }
            (Plain::Int, "+" | "-" | "*" | "%", Plain::Int) => {
                let millis = Expr::Cast(binary(left, right, Plain::Int)?.0.into(), "u32");
                Some((Expr::Binary("*", Expr::literal("1ms").into(), millis.into()), Plain::Duration.into()))
            }
            _ => {
                let float = Plain::Float.into();
                binary(convert(left, left_type, float)?, convert(right, right_type, float)?, Plain::Float)
            }
        }
    }

    /// `x === null ? other : x`.
    fn fallback(&mut self, [test, other, value]: &[Js<'_>; 3]) -> Option<Typed> {
        let Kind::Binary("==", tested, null) = &test.kind else { return None };
        (matches!(null.kind, Kind::Null) && tested.text == value.text).then_some(())?;
        let (value, ty) = self.value(value, None).filter(|(_, ty)| ty.is_optional)?;
        let other = self.value_as(other, ty.plain.into())?;
        Some((Expr::Method(value.into(), "unwrap_or", vec![other]), ty.plain.into()))
    }

    fn call(&mut self, name: &str, arguments: &[Js<'_>], expected: Option<Type>) -> Option<Typed> {
        let int = Type::from(Plain::Int);
        match (name, arguments) {
            ("Math.trunc", [Js { kind: Kind::Binary("/", left, right), .. }]) => {
                Some((Expr::Binary("/", self.value_as(left, int)?.into(), self.value_as(right, int)?.into()), int))
            }
            // No `i64` reaches such a bound, which is how a `u64` saturates in an exported machine.
            ("Math.min", [Js { kind: Kind::Float(1e19..), .. }, value]) => Some((self.value_as(value, int)?, int)),
            ("Math.min" | "Math.max", [left, right]) => {
                let (left, right, ty) = alike(self.operands([left, right], |ty| ty)?)?;
                let [receiver, other] = if matches!(left, Expr::Literal(_)) { [right, left] } else { [left, right] };
                let method = if name == "Math.min" { "min" } else { "max" };
                let has_order = !ty.is_optional && !matches!(ty.plain, Plain::Bool | Plain::Text);
                has_order.then(|| (Expr::Method(receiver.into(), method, vec![other]), ty))
            }
            ("Number", [inner]) => match self.value(inner, None)? {
                (value, ty) if ty == Plain::Bool.into() => Some((Expr::Cast(value.into(), "i64"), int)),
                (value, ty) => Some((convert(value, ty, Plain::Float.into())?, Plain::Float.into())),
            },
            ("Boolean", [inner]) => Some((self.truth(inner)?, Plain::Bool.into())),
            _ if expected == Some(Plain::Bool.into()) && !name.contains('.') => {
                let arguments = arguments.iter().map(|js| {
                    let name = js.text.rsplit('.').next().filter(|_| matches!(js.kind, Kind::Path)).unwrap_or("value");
                    self.value(js, None).map(|(value, ty)| (name.to_owned(), value, ty))
                });
                let arguments = arguments.collect::<Option<_>>()?;
                Some((self.draft.ask(name, arguments, None), Plain::Bool.into()))
            }
            _ => None,
        }
    }
}

fn is_number(ty: Type) -> bool {
    !ty.is_optional && matches!(ty.plain, Plain::Int | Plain::Float)
}

/// Both as the wider of their types.
fn alike([(left, left_type), (right, right_type)]: [Typed; 2]) -> Option<(Expr, Expr, Type)> {
    let plain = if right_type.plain == Plain::Float { Plain::Float } else { left_type.plain };
    let ty = Type { plain, is_optional: left_type.is_optional || right_type.is_optional };
    Some((convert(left, left_type, ty)?, convert(right, right_type, ty)?, ty))
}
