//! How a replay runs.

use std::sync::Arc;

use fromset_ir::Compiled;
use fromset_tools::interpret::{Interpreter, Replayed};

use super::print::Format;

pub struct Options {
    /// Without one, rows are a table and a trace is JSON.
    pub format: Option<Format>,
    /// Whether each delivery is printed, instead of the rows.
    pub trace: bool,
    /// The answers to host guards.
    pub guards: Vec<(String, bool)>,
    /// Whether the timers that are due fire before each event.
    pub timers: bool,
    /// Whether the test events of Stripe's connected accounts count.
    pub test_events: bool,
    /// The early events that one row may hold.
    pub max_waiting: usize,
    /// The bytes that one event may have.
    pub max_line: usize,
}

impl Options {
    pub(super) fn interpreter(&self, compiled: &Arc<Compiled>) -> Replayed {
        let machine = Interpreter::new(compiled.clone());
        let machine = if self.timers { machine } else { machine.without_timers() };
        Replayed(self.guards.iter().fold(machine, |machine, (name, answer)| machine.with_guard(name, *answer)))
    }
}
