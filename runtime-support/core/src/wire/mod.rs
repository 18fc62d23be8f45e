//! Reads a webhook through its envelope.
//!
//! The compiler describes a machine's envelope and wire names as a [`Decoder`]. The interpreter and the generated
//! `decode` both run it, and differ only in how they build an event from a [`Payload`]. None of this is public API.

mod batch;
mod condition;
mod convert;
mod decimal;
mod decoder;
mod field;
mod first_only;
mod found;
mod from_wire;
mod limits;
mod member;
mod members;
mod message;
mod object;
mod payload;
mod place;
mod route;
mod scan;
mod spelling;
mod trail;

pub use condition::{Comparison, Condition, Literal};
pub use convert::as_jws;
pub use decimal::shifted;
pub use decoder::{Decoder, ELEMENT, Envelope, TEST_EVENT, github_object};
pub use field::Field;
pub use found::Found;
pub use from_wire::FromWire;
pub use limits::{MAX_VALUES, Outline, deeper_than, has_too_many_values};
pub use message::{Message, body_as_json};
pub use object::{ObjectReader, SenderObject};
pub use payload::{Dialect, Payload};
pub use place::Place;
pub use route::Route;
pub use spelling::is_alike;
/// For generated code, whose own crate may be `no_std`.
pub use std::sync::LazyLock;
