//! Which of a model's variables become fields, and of what type.
//!
//! One that untranslated code may write stays with the host altogether, since a field would go stale.

use std::collections::{HashMap, HashSet};

use super::parse::is_name_char;
use crate::import::code::{Argument, Expr, Field, Plain, Type};
use crate::import::draft::Draft;
use crate::import::fault::{Fatal, quoted};
use crate::source::Span;

/// What a variable starts as.
pub enum Start {
    Null,
    Value(Expr, Type),
    /// No plain value, with its text.
    Other(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kept {
    /// No write has shown its type yet.
    Untyped,
    Field(Type),
    ByHost,
}

struct Variable {
    name: String,
    span: Span,
    start: Start,
    kept: Kept,
    /// Its field in this round, if it has one.
    field: Option<(usize, Type)>,
    /// Whether it has no value at first, and has been tried as a number that starts at zero.
    is_zeroed: bool,
}

#[derive(Default)]
pub struct Variables {
    list: Vec<Variable>,
    numbers: HashMap<String, usize>,
    has_changed: bool,
}

impl Variables {
    pub fn add(&mut self, name: &str, span: Span, start: Start) {
        if self.numbers.contains_key(name) {
            return self.set(name, Kept::ByHost);
        }
        let kept = match start {
            Start::Null => Kept::Untyped,
            Start::Value(_, ty) => Kept::Field(ty),
            Start::Other(_) => Kept::ByHost,
        };
        self.numbers.insert(name.to_owned(), self.list.len());
        self.list.push(Variable { name: name.to_owned(), span, start, kept, field: None, is_zeroed: false });
    }

    /// Reads the model afresh until its writes show nothing new about a variable.
    pub fn settle(
        mut self,
        draft: &mut Draft,
        mut read: impl FnMut(&mut Draft, &mut Self) -> Result<(), Fatal>,
    ) -> Result<(), Fatal> {
        // Each round follows a change through one more assignment. A longer chain is not worth the time.
        const ROUNDS: usize = 8;
        for round in 0.. {
            if round == ROUNDS {
                self.list.iter_mut().for_each(|variable| variable.kept = Kept::ByHost);
            }
            *draft = Draft::default();
            self.has_changed = false;
            self.declare(draft);
            read(draft, &mut self)?;
            if !self.has_changed {
                break;
            }
        }
        Ok(())
    }

    fn declare(&mut self, draft: &mut Draft) {
        for variable in &mut self.list {
            let (name, span) = (quoted(&variable.name), variable.span);
            variable.field = None;
            match (variable.kept, &variable.start) {
                (Kept::Field(ty), start) => {
                    let start = match start {
                        Start::Value(value, from) => convert(value.clone(), *from, ty),
                        _ => None,
                    };
                    if variable.is_zeroed && !ty.is_optional {
                        draft.guess(span, format!("{name} has no value at first, and is taken to start at 0"));
                    }
                    variable.field = Some((draft.fields.len(), ty));
                    let start = start.unwrap_or_else(|| ty.zero());
                    draft.fields.push(Field { name: variable.name.clone(), ty, start, is_constant: false });
                }
                (Kept::Untyped, _) => {
                    draft.guess(span, format!("nothing tells the type of {name}, so the host keeps it"))
                }
                (_, Start::Other(text)) => {
                    draft.untranslated(span, &format!("the value {} of {name}", quoted(text)), "the host keeps it");
                }
                _ => draft.untranslated(span, &format!("{name}, which untranslated code uses,"), "the host keeps it"),
            }
        }
        draft.note_on(None);
    }

    pub fn field(&self, name: &str) -> Option<(usize, Type)> {
        self.list[*self.numbers.get(name)?].field
    }

    pub fn kept(&self, name: &str) -> Kept {
        self.numbers.get(name).map_or(Kept::ByHost, |&number| self.list[number].kept)
    }

    pub fn set(&mut self, name: &str, kept: Kept) {
        if let Some(variable) = self.numbers.get(name).map(|&number| &mut self.list[number]) {
            self.has_changed |= variable.kept != kept;
            variable.kept = kept;
        }
    }

    /// An `Option` has no arithmetic, so a number that starts without a value gets one more try as a plain one.
    pub fn zero(&mut self, name: &str, ty: Type) -> Option<Type> {
        let variable = &mut self.list[*self.numbers.get(name)?];
        let is_number = ty.is_optional && matches!(ty.plain, Plain::Int | Plain::Float);
        (is_number && matches!(variable.start, Start::Null) && !std::mem::replace(&mut variable.is_zeroed, true))
            .then_some(ty.plain.into())
    }

    /// Leaves to the host each variable that the code names.
    pub fn give_up(&mut self, code: &str) {
        words(code).for_each(|name| self.set(name, Kept::ByHost));
    }

    /// The fields that the code names, for the host that runs it.
    pub fn read_by(&self, code: &str) -> Vec<Argument> {
        let mut seen = HashSet::new();
        let argument = |name: &str| self.field(name).map(|(field, ty)| (name.to_owned(), Expr::Field(field), ty));
        words(code).filter(|name| self.numbers.contains_key(*name) && seen.insert(*name)).filter_map(argument).collect()
    }
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c| !is_name_char(c))
}

/// The value as another type that can hold it.
pub fn convert(value: Expr, from: Type, to: Type) -> Option<Expr> {
    let value = match (from.plain, to.plain, value) {
        (_, _, value) if from == to => return Some(value),
        _ if from.is_optional => return None,
        (Plain::Int, Plain::Float, Expr::Literal(digits)) => Expr::Literal(digits + ".0"),
        (Plain::Int, Plain::Float, value) => Expr::Cast(value.into(), "f64"),
        (from, to, value) => (from == to).then_some(value)?,
    };
    Some(if to.is_optional { Expr::Some(value.into()) } else { value })
}
