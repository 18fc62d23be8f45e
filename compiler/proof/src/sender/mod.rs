//! What can happen at the sender, and what the matrix says when it arrives.

mod blind_spot;
mod cases;
mod conditions;
mod roles;
mod splits;
mod steps;
mod values;

pub use blind_spot::BlindSpot;
pub use cases::{intern, reads_stamp};
pub use conditions::scatter;
pub use roles::{Role, counted_effects};
pub use steps::{Kind, Outcome, Runs, Sender, Step};
pub use values::Filling;
