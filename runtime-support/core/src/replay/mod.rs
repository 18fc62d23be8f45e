//! `replay`: a row keeps its recent events, and is what its in-order rules give for them, sorted by stamp.
//!
//! An event that sorts last is stepped as in an ordered machine. Any other is put in its place, and the events from
//! there on are folded again, from the row that was kept before them. Then each event emits the effects that it has not
//! emitted yet, and `enter` and `exit` run once, from the state that the row was in to the state that it is in now.
//!
//! An event that does not fit stays in the row, and is `retry`. A driver holds it like any early event, and when it
//! delivers it again, the row only says how it stands.
//!
//! Each call is planned without a change to the row, and then committed, so a host can fail in between.

mod course;
mod deliver;
mod effects;
mod machine;
mod plan;
mod refold;
mod resync;
mod rules;
mod runner;
#[cfg(feature = "json")]
mod stored;
mod tick;
mod trim;
mod window;

pub use deliver::{settle, step};
pub use machine::Replaying;
pub use plan::Plan;
pub use resync::resync;
pub use rules::{Emitter, Policy, Rules};
#[cfg(feature = "json")]
pub use stored::{read as read_window, write as write_window};
pub use tick::tick;
pub use window::{KEPT_EVENTS, Window};
