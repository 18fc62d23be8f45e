//! What follows `when`.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;

use super::found::Found;
use super::{FromWire, Payload, Place};
use crate::json::DecodeError;

/// A test of a webhook's contents.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// Values of different types are unequal, and neither is less. A number in a string is a number.
    Compare(Place, Comparison, Literal),
    /// `!`.
    Not(Box<Condition>),
    /// `&&`.
    All(Vec<Condition>),
    /// `||`.
    Any(Vec<Condition>),
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are Rust's own")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// What a value is compared with.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "they are JSON's own")]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    String(String),
}

impl Condition {
    pub(super) fn reads(&self, is_wanted: &impl Fn(&Place) -> bool) -> bool {
        match self {
            Self::Compare(place, ..) => is_wanted(place),
            Self::Not(inner) => inner.reads(is_wanted),
            Self::All(all) | Self::Any(all) => all.iter().any(|inner| inner.reads(is_wanted)),
        }
    }
    /// A value that does not fit its conversion is an error, or its event would pass for another's.
    pub(super) fn holds(&self, payload: &Payload<'_>) -> Result<bool, DecodeError> {
        Ok(match self {
            Self::Compare(place, comparison, literal) => {
                let found = payload.find(place);
                if let Some(fault) = found.as_ref().filter(|it| it.is_fault) {
                    return Err(DecodeError::Mistyped { path: payload.describe(place), cause: fault.expected("") });
                }
                match (comparison, compare(found, literal)) {
                    (Comparison::Ne, order) => order != Some(Ordering::Equal),
                    (_, None) => false,
                    (Comparison::Eq, Some(order)) => order.is_eq(),
                    (Comparison::Lt, Some(order)) => order.is_lt(),
                    (Comparison::Le, Some(order)) => order.is_le(),
                    (Comparison::Gt, Some(order)) => order.is_gt(),
                    (Comparison::Ge, Some(order)) => order.is_ge(),
                }
            }
            Self::Not(inner) => !inner.holds(payload)?,
            Self::All(all) => {
                all.iter().map(|inner| inner.holds(payload)).find(|it| *it != Ok(true)).unwrap_or(Ok(true))?
            }
            Self::Any(any) => {
                any.iter().map(|inner| inner.holds(payload)).find(|it| *it != Ok(false)).unwrap_or(Ok(false))?
            }
        })
    }
}

fn compare(found: Option<Found<'_>>, literal: &Literal) -> Option<Ordering> {
    let Some(found) = found else { return (*literal == Literal::Null).then_some(Ordering::Equal) };
    let as_float = |other: f64| found.text.trim().parse::<f64>().ok()?.partial_cmp(&other);
    match literal {
        Literal::Null => found.is_blank().then_some(Ordering::Equal),
        Literal::Bool(other) => bool::read(&found).ok().map(|value| value.cmp(other)),
        Literal::Int(other) => match found.text.trim().parse::<i128>() {
            Ok(value) => Some(value.cmp(other)),
            Err(_) => as_float(*other as f64),
        },
        Literal::Float(other) => as_float(*other),
        Literal::String(other) => (found.is_string || found.is_textual).then(|| (*found.text).cmp(other)),
    }
}
