//! What generated code calls. Only the types that `fromset` re-exports by name are public API.

mod arithmetic;
pub mod clock;
#[cfg(feature = "alloc")]
mod driver;
#[cfg(feature = "json")]
pub mod json;
mod machine;
mod names;
mod observed;
mod owed;
mod own_types;
#[cfg(feature = "alloc")]
mod replayed;
mod step;
#[cfg(feature = "serde")]
pub mod stored;
mod table;
mod written;

pub use crate::Rejects;
pub use crate::merge::{Claim, Link};
pub use crate::stamp::{next_number, out_of_turn};
pub use own_types::{Means, means};
// Each expands within a machine's module, and uses the names that are in scope there.
#[cfg(feature = "json")]
pub use crate::__fromset_decoders as decoders;
#[cfg(feature = "alloc")]
pub use crate::{
    __fromset_answer_by_text as answer_by_text, __fromset_decoding as decoding, __fromset_drive as drive,
    __fromset_replayed as replayed,
};
pub use crate::{
    __fromset_by_name as by_name, __fromset_common_methods as common_methods, __fromset_means as means,
    __fromset_names as names, __fromset_observed as observed, __fromset_observed_methods as observed_methods,
    __fromset_or_stop as or_stop, __fromset_same as same, __fromset_table_methods as table_methods,
};
pub use arithmetic::{divisor, finite, greater, lesser, shift, time};
#[cfg(feature = "alloc")]
pub use driver::{Driven, Sentence, StampPart, add_need, explain};
pub use names::{Kind, Kinded, Listed, Names, ParseNameError};
pub use observed::Seen;
pub use owed::{Owed, has_bit};
#[cfg(feature = "alloc")]
pub use replayed::{Asking, Questions, decided};
#[cfg(feature = "serde")]
pub use serde;
pub use step::{
    Deferred, Lent, Refused, Revision, StepError, Stop, attempt, attempt_with_host, displays_as, observe, outcome,
    started,
};
pub use table::{Packed, Transition, below, code_of, nth, picked, reason_of, run_of, transition_of};
pub use written::{Compare, Incomparable, Written};
