//! What rules compute: types, expressions, statements, and the guards and effects that they call.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Plain {
    Bool,
    Int,
    Float,
    Text,
    Time,
    Duration,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub plain: Plain,
    pub is_optional: bool,
}

impl From<Plain> for Type {
    fn from(plain: Plain) -> Self {
        Self { plain, is_optional: false }
    }
}

impl Type {
    /// The type that is spelt so in `.fsm`.
    pub fn named(name: &str) -> Option<Self> {
        let inner = name.strip_prefix("Option<").and_then(|open| open.strip_suffix('>'));
        let all = [Plain::Bool, Plain::Int, Plain::Float, Plain::Text, Plain::Time, Plain::Duration];
        let plain = all.into_iter().find(|&plain| Self::from(plain).to_string() == inner.unwrap_or(name))?;
        Some(Self { plain, is_optional: inner.is_some() })
    }

    /// Its value that a script takes for false.
    pub fn zero(self) -> Expr {
        Expr::literal(match self.plain {
            _ if self.is_optional => "None",
            Plain::Bool => "false",
            Plain::Int => "0",
            Plain::Float => "0.0",
            Plain::Text => "\"\"",
            Plain::Time => "\"1970-01-01T00:00:00Z\"",
            Plain::Duration => "0ms",
        })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = match self.plain {
            Plain::Bool => "bool",
            Plain::Int => "i64",
            Plain::Float => "f64",
            Plain::Text => "String",
            Plain::Time => "Time",
            Plain::Duration => "Duration",
        };
        if self.is_optional { write!(f, "Option<{plain}>") } else { f.write_str(plain) }
    }
}

/// Numbers are indices into the draft's nodes, guards and fields.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Expr {
    /// As `.fsm` spells it.
    Literal(String),
    In(usize),
    Host(usize, Vec<Expr>),
    Field(usize),
    Payload(String),
    Not(Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Negate(Box<Expr>),
    Some(Box<Expr>),
    Cast(Box<Expr>, &'static str),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Method(Box<Expr>, &'static str, Vec<Expr>),
}

impl Expr {
    pub fn literal(text: impl ToString) -> Self {
        Self::Literal(text.to_string())
    }

    /// In the largest unit that divides it.
    pub fn duration(delay: Duration) -> Self {
        let millis = delay.as_millis();
        let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
        let (size, unit) =
            units.into_iter().find(|&(size, _)| millis >= size && millis.is_multiple_of(size)).unwrap_or((1, "ms"));
        Self::Literal(format!("{}{unit}", millis / size))
    }

    pub fn negated(self) -> Self {
        Self::Not(self.into())
    }

    pub fn and(self, other: Option<Self>) -> Self {
        other.into_iter().fold(self, |first, second| Self::All(vec![first, second]))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Action {
    Emit(usize, Vec<Expr>),
    /// With values for some of the event's payload, by name.
    Raise(usize, Vec<(String, Expr)>),
    Assign(usize, Expr),
    /// Branches in order. The last may have no condition.
    If(Vec<(Option<Expr>, Vec<Action>)>),
    Comment(String),
}

pub struct Field {
    pub name: String,
    pub ty: Type,
    pub start: Expr,
    pub is_constant: bool,
}

pub type Params = Vec<(String, Type)>;

/// A named value for a guard, an effect or a raised event.
pub type Argument = (String, Expr, Type);

/// A guard or an effect.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub name: String,
    pub params: Params,
    /// What it stands for, where the model has no name for it. Two that differ here stay apart.
    pub original: Option<String>,
}

/// Guards or effects, numbered in the order in which they were first seen.
#[derive(Default)]
pub struct Calls {
    pub list: Vec<Signature>,
    numbers: HashMap<Signature, usize>,
}

impl Calls {
    /// The number of what is called, and the values that it gets.
    pub fn call(&mut self, name: &str, arguments: Vec<Argument>, original: Option<&str>) -> (usize, Vec<Expr>) {
        let (params, values) = arguments.into_iter().map(|(name, value, ty)| ((name, ty), value)).unzip();
        let signature = Signature { name: name.to_owned(), params, original: original.map(str::to_owned) };
        let number = *self.numbers.entry(signature).or_insert_with_key(|signature| {
            self.list.push(signature.clone());
            self.list.len() - 1
        });
        (number, values)
    }

    /// Forgets all but the first `length`.
    pub fn truncate(&mut self, length: usize) {
        for signature in self.list.drain(length..) {
            self.numbers.remove(&signature);
        }
    }
}
