//! Shows that the order of delivery cannot matter, or finds the delivery that breaks it.
//!
//! `checks` holds the fields and commands to their rules. `sender` says which histories are legal, and `run` runs step
//! programs with unknowns for payloads. `shape` argues about all histories at once, and lists what it must leave in
//! doubt. `search` tries each doubt, `explain` puts what it finds in the author's words, and `examine` gives the words.
//! Under `by sequence` and `replay` the row is right by construction, and `sorted` looks at what is left.
//!
//! It first argues from the graph's shape. The row must always be in some state of the sender's history. So, for each
//! rule and each state in which its event can arrive, an early event must wait or lead to where it led the sender, and
//! a late one must leave the state alone. Each must also write and emit what it did at the sender, which is found by
//! running the interpreter's own step programs with unknowns for payloads. This holds for any length, and settles the
//! usual lifecycles without a search.
//!
//! What that leaves in doubt is searched. The search goes straight to each doubtful pair, and then tries all histories,
//! shortest first. It gives `proved` only if it has tried the longest. Otherwise it aims for 2 × states − 1 events. Its
//! budget is in steps, so the result is the same on every computer. Where the budget runs out, the word is `bounded`,
//! and a note names each effect that is still in doubt. A counterexample is then real, but may not be the shortest.

// No part of it is public API.
#![doc(hidden)]

mod checks;
mod counterexample;
mod examine;
mod explain;
mod hasher;
mod run;
mod search;
mod sender;
mod shape;
mod sorted;

pub use counterexample::{Arrival, Counterexample, Fault, Happening, Standing, Way};
pub use examine::{Findings, examine, prove};
pub use explain::claim;
pub use fromset_ir::{Assurance, Proof};
pub use search::Limits;

use fromset_ir::{diagnostic, matrix, model, source};
