//! Resolves the names in an expression and gives it a type.

use super::literal::{self, Number, NumberError};
use super::nearby::{Meaning, Nearby};
use super::scope::{Declared, Reporter};
use super::{nearby, types};
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::model::{Event, Expr, ExprKind, IntType, Param, Type, Usage, Value};
use crate::source::Span;
use crate::syntax::spacing;
use crate::syntax::tree::{self, Call, Form, Word};

/// Where an expression stands, which decides what it can read.
#[derive(Clone, Copy)]
pub(super) enum Site<'m> {
    /// A `const`, or a field's starting value.
    Constant,
    /// A block or a rule that no event sets off. The words say which.
    Eventless(&'static str),
    Event(&'m Event),
}

pub(super) struct Checker<'m, 'a, 'r> {
    pub declared: &'m Declared<'a>,
    pub site: Site<'m>,
    pub nearby: &'m mut Nearby,
    pub text: &'m str,
    pub reporter: &'m mut Reporter<'r>,
}

/// What an expression computes, and its type. `None` means that an error was reported.
pub(super) type Typed = Option<(ExprKind, Type)>;

impl Checker<'_, '_, '_> {
    /// An outermost expression, of the type `expected` if there is one.
    pub fn outermost(&mut self, expr: &tree::Expr<'_>, expected: Option<&Type>) -> Option<Expr> {
        let checked = match expected {
            Some(expected) => self.check(expr, expected),
            None => self.infer(expr, None),
        };
        Some(Expr { text: spacing::of_expression(&self.text[expr.span.range()]), ..checked? })
    }

    pub fn check(&mut self, expr: &tree::Expr<'_>, expected: &Type) -> Option<Expr> {
        let found = self.infer(expr, Some(expected))?;
        self.require(found, expected)
    }

    pub fn require(&mut self, found: Expr, expected: &Type) -> Option<Expr> {
        if found.ty == *expected {
            return Some(found);
        }
        let found = match self.in_ticks(found, expected) {
            Ok(converted) => return converted,
            Err(found) => found,
        };
        if may_be_the_same(&found.ty, expected) {
            return Some(self.retyped(found, expected));
        }
        let written = spacing::of_expression(&self.text[found.span.range()]);
        let mismatch = Diagnostic::error(Code::TypeMismatch, format!("expected `{expected}`, found `{}`", found.ty))
            .at(found.span);
        let mend = |with: String| mismatch.clone().help(format!("write `{with}`")).fix(found.span, with);
        self.reporter.fail(match (expected, &found.ty, &found.kind) {
            (Type::Option(inner), ty, _) if **inner == *ty => mend(format!("Some({written})")),
            (ty, Type::Option(inner), _) if **inner == *ty => {
                mismatch.help("it may be `None`; give it a fallback with `.unwrap_or(…)`")
            }
            (Type::F64, Type::Int(_), ExprKind::Value(value)) => mend(format!("{value}.0")),
            (Type::Duration, Type::Int(_), ExprKind::Value(value)) => {
                mismatch.help(format!("give it a unit, as in `{value}s`"))
            }
            (to, from, ExprKind::Binary(..)) if to.is_number() && from.is_number() => {
                mend(format!("({written}) as {to}"))
            }
            (to, from, _) if to.is_number() && from.is_number() => mend(format!("{written} as {to}")),
            _ => mismatch,
        })
    }

    /// Leaves it to rustc whether `found` has this type.
    fn retyped(&self, found: Expr, ty: &Type) -> Expr {
        let is_viewed_alike = matches!((&found.ty, ty), (Type::Opaque(_), Type::Opaque(_)))
            || matches!((&found.ty, ty), (Type::Option(a), Type::Option(b)) if !a.is_understood() && !b.is_understood());
        let is_alike = is_viewed_alike && found.ty.is_plain() == ty.is_plain() && !found.ty.is_unknown();
        if is_alike || matches!(found.kind, ExprKind::Rust(..)) {
            return Expr { ty: ty.clone(), ..found };
        }
        let mut kind = self.around(&found, "", "", Usage::Looked);
        if let ExprKind::Rust(rust, _) = &mut kind {
            std::sync::Arc::make_mut(rust).is_place = found.root().is_some();
        }
        found.with(kind, ty.clone())
    }

    /// `hint` settles what the expression itself leaves open, such as the type of a number.
    pub fn infer(&mut self, expr: &tree::Expr<'_>, hint: Option<&Type>) -> Option<Expr> {
        let span = expr.span;
        let is_unread = hint.is_some_and(|hint| !hint.is_understood());
        let (kind, ty) = match &expr.kind {
            tree::ExprKind::Number(digits) if literal::is_only_rusts(digits, is_unread) => {
                self.rust(expr, Type::unknown(), Vec::new())
            }
            tree::ExprKind::Number(digits) => self.number(digits, false, hint, span),
            tree::ExprKind::String(_) if is_unread => self.rust(expr, Type::unknown(), Vec::new()),
            tree::ExprKind::String(text) => self.string(text, hint, span),
            tree::ExprKind::Name(name) => self.name(*name, hint),
            tree::ExprKind::Call(call) => self.call(expr, call, hint),
            tree::ExprKind::Member(receiver, name) | tree::ExprKind::Method(receiver, Call { name, .. })
                if receiver.is_named("self") =>
            {
                self.without_self(receiver.span, *name)
            }
            tree::ExprKind::Member(receiver, name)
                if receiver.is_named("event") && self.nearby.get("event").is_none() =>
            {
                self.of_event(*name, span)
            }
            tree::ExprKind::Method(receiver, call) => self.method(expr, receiver, call, hint),
            tree::ExprKind::Unary(op, operand) => self.unary(expr, *op, operand, hint),
            tree::ExprKind::Binary(op, left, right) => self.binary(expr, *op, [left, right], hint),
            tree::ExprKind::Cast(operand, ty) => self.cast(expr, operand, *ty),
            tree::ExprKind::Rust(Form::Matches(pattern), operands) => {
                let value = self.infer(&operands[0], None)?;
                match self.one_of_variants(&value, *pattern).filter(|_| operands.len() == 1) {
                    Some(test) => Some((test.kind, test.ty)),
                    None => self.rust(expr, Type::Bool, vec![value]),
                }
            }
            tree::ExprKind::Rust(Form::Macro, _) if self.text[span.range()].starts_with("format!") => {
                self.rust(expr, Type::String, Vec::new())
            }
            tree::ExprKind::Member(..) | tree::ExprKind::Rust(..) => self.rust(expr, Type::unknown(), Vec::new()),
        }?;
        self.fold(Expr { kind, ty, span, text: String::new() })
    }

    /// Works out arithmetic on literals, so that an overflow there is found now.
    fn fold(&mut self, expr: Expr) -> Option<Expr> {
        let is_literal = |operand: &Expr| matches!(operand.kind, ExprKind::Value(_));
        let is_foldable =
            !matches!(expr.kind, ExprKind::Guard(..) | ExprKind::Rust(..)) && expr.operands().next().is_some();
        if !is_foldable || !expr.operands().all(is_literal) {
            return Some(expr);
        }
        Some(Expr { kind: ExprKind::Value(self.constant(&expr)?), ..expr })
    }

    /// The value of an expression that reads only constants.
    pub fn constant(&mut self, expr: &Expr) -> Option<Value> {
        let machine = &self.declared.machine;
        match expr.constant(machine) {
            Some(Ok(value)) => Some(value),
            Some(Err(reason)) => {
                self.mismatch(expr.span, format!("this cannot be worked out as `{}`: {reason}", expr.ty))
            }
            None => {
                self.reporter.misplaced(expr.span, "this is not a constant", "use literals and `const`s here");
                None
            }
        }
    }

    pub fn mismatch<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.reporter.fail(Diagnostic::error(Code::TypeMismatch, message).at(span))
    }

    pub fn number(&mut self, digits: &str, negative: bool, hint: Option<&Type>, span: Span) -> Typed {
        let (value, ty) = match literal::number(digits) {
            Ok(Number::Integer(magnitude, suffix)) => {
                let hinted = match hint.map(Type::innermost) {
                    Some(Type::Int(int)) => Some(*int),
                    Some(Type::Duration) if self.declared.machine.clock.is_some() => Some(IntType::U32),
                    _ => None,
                };
                let fallback = if magnitude > IntType::I32.max() { IntType::I64 } else { IntType::I32 };
                let int = suffix.or(hinted).unwrap_or(fallback);
                let Some(value) = Value::integer(negative, magnitude, int) else {
                    return self.mismatch(
                        span,
                        format!("this does not fit in `{}`, which holds {} to {}", int.name, int.min(), int.max()),
                    );
                };
                (value, Type::Int(int))
            }
            Ok(Number::Float(float)) => (Value::Float(if negative { -float } else { float }), Type::F64),
            Ok(Number::Duration(_)) if negative => return self.mismatch(span, "a `Duration` cannot be negative"),
            Ok(Number::Duration(duration)) => (Value::Duration(duration), Type::Duration),
            Err(NumberError::TooLarge) => return self.mismatch(span, "this number is too large for any type"),
            Err(NumberError::Malformed) => {
                let malformed =
                    Diagnostic::error(Code::Syntax, format!("`{digits}` is neither a number nor a duration"));
                return self
                    .reporter
                    .fail(malformed.at(span).help("a duration is written like `500ms`, `30s`, `1h30m` or `7d`"));
            }
        };
        Some((ExprKind::Value(value), ty))
    }

    fn string(&mut self, text: &str, hint: Option<&Type>, span: Span) -> Typed {
        if hint.map(Type::innermost) != Some(&Type::Time) {
            return Some((ExprKind::Value(Value::String(text.into())), Type::String));
        }
        match text.parse() {
            Ok(time) => Some((ExprKind::Value(Value::Time(time)), Type::Time)),
            Err(error) => self.mismatch(span, format!("this is not a `Time`: {error}")),
        }
    }

    /// The type of a declaration, unless that was an error already.
    pub fn declared_type(&self, owner: Span, ty: &Type) -> Option<Type> {
        (!self.declared.untyped.contains(&owner)).then(|| ty.clone())
    }

    pub fn name(&mut self, word: Word<'_>, hint: Option<&Type>) -> Typed {
        let Declared { machine, names, .. } = self.declared;
        match self.nearby.get(word.text) {
            Some(Meaning::Value { expr, .. }) => return Some((expr.kind.clone(), expr.ty.clone())),
            Some(Meaning::Number(digits)) => return self.number(&digits.clone(), false, hint, word.span),
            Some(Meaning::Bound) => return self.path(word),
            Some(Meaning::Broken) => return None,
            None => {}
        }
        if let Some((state, index)) = self.nearby.state.and_then(|state| nearby::owner(machine, state, word.text)) {
            let datum = &machine[state].holds[index];
            return Some((ExprKind::Held(state, index), self.declared_type(datum.span, &datum.ty)?));
        }
        if let Some(variant) = self.variant(word) {
            return variant;
        }
        if let Some(id) = names.fields.mention(word.text, self.reporter) {
            return Some((ExprKind::Field(id), self.declared_type(machine[id].span, &machine[id].ty)?));
        }
        if let Some(id) = names.consts.get(word.text) {
            let ty = self.declared_type(machine[id].span, &machine[id].ty)?;
            let name = heck::ToShoutySnakeCase::to_shouty_snake_case(word.text);
            let as_rust = machine[id].made_by.as_ref().map(|_| self.synthesis(&[&name], Vec::new(), word.span));
            return Some((as_rust.unwrap_or(ExprKind::Const(id)), ty));
        }
        if let Some((value, ty)) = literal::associated(word.text) {
            return Some((ExprKind::Value(value), ty));
        }
        match (word.text, hint) {
            ("true" | "false", _) => Some((ExprKind::Value(Value::Bool(word.text == "true")), Type::Bool)),
            ("None", Some(ty @ Type::Option(_))) => Some((ExprKind::Value(Value::None), ty.clone())),
            ("None", Some(Type::Opaque(_))) => self.path(word),
            ("None", Some(ty)) => self.mismatch(word.span, format!("expected `{ty}`, found `None`")),
            ("None", None) => self.mismatch(word.span, "nothing here tells the type of this `None`"),
            _ if names.guards.get(word.text).is_some() => self.ask(&Call { name: word, args: Vec::new() }, word.span),
            _ => self.unknown_value(word),
        }
    }

    /// A name or a path that is left to rustc.
    fn path(&self, word: Word<'_>) -> Typed {
        Some((self.template(word.span, Vec::new(), false, false), Type::unknown()))
    }

    fn unknown_value(&mut self, word: Word<'_>) -> Typed {
        let payload = if let Site::Event(event) = self.site { event.payload.as_slice() } else { &[] };
        let unknown = || {
            Diagnostic::error(Code::UnknownName, format!("there is no field or const `{}`", word.text)).at(word.span)
        };
        if payload.iter().any(|param| param.name == word.text) {
            return self.reporter.fail(unknown().did_you_mean(&format!("event.{}", word.text)));
        }
        if word.text == "now" {
            return self.no_clock(word.span);
        }
        let Declared { machine, names, .. } = self.declared;
        if let Some(owner) = machine.states.iter().find(|state| state.holds.iter().any(|it| it.name == word.text)) {
            let place = self.nearby.state.map_or("here".to_owned(), |state| format!("in `{}`", machine[state].name));
            let message = format!("`{}` is data of `{}`, and does not exist {place}", word.text, owner.name);
            self.reporter.misplaced(
                word.span,
                message,
                "a rule reads the data of its source and of that state's ancestors",
            );
            return None;
        }
        // A name in capitals is an item of the enclosing module, unless it looks like a slip.
        let is_item = word.text.starts_with(char::is_uppercase) && closest(word.text, names.consts.names()).is_none();
        if is_item || word.text.contains("::") || machine.generics.iter().any(|it| it.name == word.text) {
            return self.path(word);
        }
        let held =
            self.nearby.state.into_iter().flat_map(|state| machine.lineage(state)).flat_map(|it| &machine[it].holds);
        let mut known: Vec<&str> = held.map(|datum| datum.name.as_str()).collect();
        known.extend(self.nearby.locals.iter().map(|local| local.name.as_str()));
        let mut known = names.fields.names().chain(names.consts.names()).chain(known);
        let meant =
            self.reporter.unknown("field or const", word, &mut known, Some(format!("data {}: Type;", word.text)));
        names.fields.mention(meant?, self.reporter);
        None
    }

    pub fn without_self(&mut self, receiver: Span, name: Word<'_>) -> Typed {
        let names = &self.declared.names;
        names.fields.mention(name.text, self.reporter);
        names.guards.mention(name.text, self.reporter);
        let span = receiver.to(name.span);
        let diagnostic = Diagnostic::error(Code::UnknownName, "fields and guards are named without `self`").at(span);
        self.reporter.fail(diagnostic.help(format!("write `{}`", name.text)).fix(span, name.text))
    }

    fn no_clock(&mut self, span: Span) -> Typed {
        let diagnostic = Diagnostic::error(Code::NoClock, "a machine has no clock").at(span);
        let help =
            "use `event.at`, the time when the sender created the event, which is the same however late it arrives";
        self.reporter.fail(diagnostic.help(help).fix(span, "event.at"))
    }

    fn call(&mut self, whole: &tree::Expr<'_>, call: &Call<'_>, hint: Option<&Type>) -> Typed {
        let span = whole.span;
        let Declared { machine, names, .. } = self.declared;
        match (call.name.text, call.args.as_slice()) {
            (name, _) if names.guards.get(name).is_some() => {}
            ("Some", [inner]) => {
                let inner = match hint {
                    Some(Type::Option(expected)) => self.check(inner, expected)?,
                    Some(Type::Opaque(_)) => return self.rust(whole, Type::unknown(), Vec::new()),
                    _ => self.infer(inner, None)?,
                };
                let ty = Type::option(inner.ty.clone());
                if is_made(&inner) {
                    return self.rust(whole, if inner.ty.is_unknown() { Type::unknown() } else { ty }, vec![inner]);
                }
                return Some((ExprKind::Some(Box::new(inner)), ty));
            }
            ("in", [tree::Expr { kind: tree::ExprKind::Name(state), .. }]) => {
                return Some((ExprKind::In(names.states.resolve(*state, self.reporter)?), Type::Bool));
            }
            ("Some", _) => return self.mismatch(span, "`Some` takes one value"),
            ("in", _) => return self.mismatch(span, "`in` takes one state"),
            ("String::new", []) => return self.name(call.name, hint),
            ("String::from", [text @ tree::Expr { kind: tree::ExprKind::String(_), .. }]) => {
                return self.check(text, &Type::String).map(|it| (it.kind, it.ty));
            }
            ("String::from", [text]) => {
                let text = self.infer(text, None)?;
                return if text.ty == Type::String && !is_made(&text) {
                    Some((text.kind, text.ty))
                } else {
                    self.rust(whole, Type::String, vec![text])
                };
            }
            // Where order matters, the author's own clock would make a late event differ from a timely one.
            (name, _)
                if matches!(name, "now" | "Time::now")
                    || name.ends_with("::now") && machine.delivery() != fromset_core::Order::Ordered =>
            {
                return self.no_clock(span);
            }
            // A bare name without arguments, where a `bool` fits, is far more often a guard that lacks its declaration.
            (name, args)
                if name.contains("::")
                    || name.starts_with(char::is_uppercase)
                    || self.nearby.get(name).is_some()
                    || (!args.is_empty() || hint.is_some_and(|it| *it != Type::Bool))
                        && closest(name, names.guards.names()).is_none() =>
            {
                return self.rust(whole, Type::unknown(), Vec::new());
            }
            _ => {}
        }
        self.ask(call, span)
    }

    /// A call of a `guard` or a `fn`.
    fn ask(&mut self, call: &Call<'_>, span: Span) -> Typed {
        let Declared { machine, names, .. } = self.declared;
        let guard = names.guards.resolve_use(call.name, self.reporter).map(|id| &machine[id]);
        let args = self.arguments(call, guard.map(|guard| guard.params.as_slice()), span)?;
        let guard = guard?;
        if self.nearby.is_in_closure {
            self.reporter.misplaced(span, "a closure cannot ask the host", "ask before it, with `let`");
            return None;
        }
        let ty = guard.returns.as_ref().map_or(Some(Type::Bool), |ty| self.declared_type(guard.span, ty))?;
        Some((ExprKind::Guard(guard.id, args), ty))
    }

    /// Checks every argument, also where the callee is unknown, so that each problem is reported.
    pub fn arguments(&mut self, call: &Call<'_>, params: Option<&[Param]>, span: Span) -> Option<Vec<Expr>> {
        let checked: Vec<Option<Expr>> = (call.args.iter().enumerate())
            .map(|(index, arg)| {
                let param = params.and_then(|params| params.get(index));
                match param.and_then(|param| self.declared_type(param.span, &param.ty)) {
                    Some(ty) => self.outermost(arg, Some(&ty)),
                    None => self.only_names(arg),
                }
            })
            .collect();
        let params = params?;
        if params.len() != call.args.len() {
            let name = call.name.text;
            let given = call.args.len();
            let wanted =
                if params.len() == 1 { "1 argument".to_owned() } else { format!("{} arguments", params.len()) };
            let signature: Vec<String> = params.iter().map(|param| format!("{}: {}", param.name, param.ty)).collect();
            let diagnostic =
                Diagnostic::error(Code::TypeMismatch, format!("`{name}` takes {wanted}, and is given {given}"));
            return self
                .reporter
                .fail(diagnostic.at(span).help(format!("it is declared `{name}({})`", signature.join(", "))));
        }
        checked.into_iter().collect()
    }

    /// Resolves the names of an expression whose type nothing can tell any more.
    pub fn only_names(&mut self, expr: &tree::Expr<'_>) -> Option<Expr> {
        if !expr.takes_its_type_from_its_place() {
            self.infer(expr, None);
        }
        None
    }

    /// `event.name`.
    pub fn of_event(&mut self, name: Word<'_>, span: Span) -> Typed {
        let event = match self.site {
            Site::Event(event) => event,
            Site::Constant | Site::Eventless(_) => {
                let place = if let Site::Eventless(place) = self.site { place } else { "a constant" };
                self.reporter.misplaced(
                    span,
                    format!("{place} has no event to read"),
                    "keep the value in a field, in an `on` rule",
                );
                return None;
            }
        };
        if let Some(index) = event.payload.iter().position(|param| param.name == name.text) {
            let param = &event.payload[index];
            return Some((ExprKind::Payload(index), self.declared_type(param.span, &param.ty)?));
        }
        match name.text {
            "at" => Some((ExprKind::At, if self.declared.machine.clock.is_some() { Type::CLOCK } else { Type::Time })),
            "version" => Some((ExprKind::Version, Type::Int(IntType::U64))),
            _ => {
                let mut known = event.payload.iter().map(|param| param.name.as_str()).chain(["at"]);
                let owner = event.snapshot.as_ref().map_or(&event.name, |snapshot| &snapshot.name);
                let declare = format!("event {owner}({}: Type);", name.text);
                self.reporter.unknown(&format!("`{owner}` field"), name, &mut known, Some(declare));
                None
            }
        }
    }

    fn cast(&mut self, whole: &tree::Expr<'_>, operand: &tree::Expr<'_>, target: Word<'_>) -> Typed {
        let span = whole.span;
        let ty = types::named(target.text).filter(Type::is_number);
        let operand = self.infer(operand, ty.as_ref())?;
        match (ty, &operand.ty) {
            (Some(ty @ Type::Int(_)), Type::Bool) | (Some(ty), Type::Int(_) | Type::F64) => {
                Some((ExprKind::Cast(Box::new(operand)), ty))
            }
            (ty, from) if types::named(target.text).is_none() || matches!(from, Type::Opaque(_) | Type::Enum(_)) => {
                self.rust(whole, ty.unwrap_or_else(Type::unknown), vec![operand])
            }
            _ => self.mismatch(
                span,
                format!("`{}` cannot be cast to `{}`; `as` works between numbers", operand.ty, target.text),
            ),
        }
    }
}

/// Whether Rust or the host makes it anew, and it is not `Copy`. Nothing but Rust can then be built around it.
pub(super) fn is_made(expr: &Expr) -> bool {
    !expr.ty.is_plain() && matches!(expr.kind, ExprKind::Rust(..) | ExprKind::Guard(..)) || expr.ty.is_unknown()
}

/// Whether two types that are spelt differently may be one. An alias or a path may stand for any type.
fn may_be_the_same(found: &Type, expected: &Type) -> bool {
    match (found, expected) {
        _ if found.is_unknown() => true,
        (Type::Option(found), Type::Option(expected)) => may_be_the_same(found, expected),
        (Type::Option(inner), other) | (other, Type::Option(inner)) if **inner == *other => false,
        _ => matches!(found, Type::Opaque(_)) || matches!(expected, Type::Opaque(_)),
    }
}

impl tree::Expr<'_> {
    pub(super) fn is_named(&self, name: &str) -> bool {
        matches!(&self.kind, tree::ExprKind::Name(word) if word.text == name)
    }
}
