//! What a machine declares, as far as it bears on what is stored, and how two versions of that differ.

mod change;
mod compare;
mod object;
mod parts;
mod timers;

pub use change::{Change, Part};
pub use compare::compare;
#[doc(hidden)]
pub use object::{ObjectCase, ObjectField, ObjectPath, ObjectShape, ObjectTest, PathStep};
pub use parts::{EffectShape, EventShape, FieldShape, MergeRule, Shape, StateKind, StateShape, TimerShape};
