//! A machine with its names resolved and its expressions typed.

mod addition;
mod enumeration;
mod evaluate;
mod expr;
mod ids;
mod machine;
pub mod mapping;
mod object;
mod reordering;
pub mod routing;
mod rule;
mod rust;
pub mod terms;
mod types;
mod value;
mod wire;

pub use addition::{Addition, Addressee, Clock, Extra, Generic, Verbatim};
pub use enumeration::{Enumeration, Variant};
pub use expr::{Expr, ExprKind};
pub use ids::{ConstId, EffectId, EventId, FieldId, GuardId, RuleId, StateId};
pub use machine::{
    Allow, Column, Const, Datum, Effect, Entry, Event, Field, Guard, Links, Machine, Param, Process, Reordering,
    Snapshot, State, StateKind, Table,
};
pub use object::{MappedCase, MappedValue, Mapping};
pub use reordering::{DEFAULT_WINDOW, Emitters};
pub use rule::{Block, Ending, Needs, Rank, Rule, Statement, Trigger, branches};
pub use rust::{Piece, Rust, Usage};
pub use terms::{BinaryOp, Conversion, Docs, Merge, Method, Place, Segment, UnaryOp, Verb};
pub use types::{IntType, Type};
pub use value::Value;
pub use wire::{Condition, Envelope, EnvelopeParts, Literal, Preset, WireName};
