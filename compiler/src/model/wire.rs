//! Where an event and its parts are found in a webhook.

use std::fmt;

use super::BinaryOp;
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Envelope {
    pub span: Span,
    pub preset: Option<Preset>,
    /// What overrides the preset, or the default envelope.
    pub parts: EnvelopeParts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Stripe,
    Github,
    Twilio,
    CloudEvents,
}

/// Each part lists its places, of which the first with a value counts. An empty list overrides nothing.
/// None of these places is `Place::Data`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct EnvelopeParts {
    pub event: Vec<Place>,
    pub id: Vec<Place>,
    pub key: Vec<Place>,
    pub at: Vec<Place>,
    pub version: Vec<Place>,
    pub data: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Header(String),
    /// From the root of the body. An empty path is the body itself.
    Body(Vec<Segment>),
    /// From the envelope's `data`.
    Data(Vec<Segment>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(String),
    Index(usize),
}

/// One name after `as`, in which `*` stands for any text.
#[derive(Clone, Debug)]
pub struct WireName {
    pub pattern: String,
    pub span: Span,
    pub when: Option<Condition>,
}

/// What follows `when`. A declared payload field has become its place.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// The operator is a comparison. A bare place is `== true`.
    Compare(Place, BinaryOp, Literal),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// `None` or `null`: the value is null or absent.
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    String(String),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut dot, path) = match self {
            Self::Header(name) => return write!(f, "header({name:?})"),
            Self::Body(path) => (f.write_str("body").map(|()| ".")?, path),
            Self::Data(path) => ("", path),
        };
        for segment in path {
            match segment {
                Segment::Key(key) => write!(f, "{dot}{key}")?,
                Segment::Index(index) => write!(f, "[{index}]")?,
            }
            dot = ".";
        }
        Ok(())
    }
}
