//! Folds a file of events into rows, as `Inbox` would have as they came.

mod effects;
mod error;
mod fold;
mod options;
mod print;
mod read;
mod record;
mod tally;

pub use error::ReplayError;
pub use options::Options;
pub use print::Format;
pub use tally::Tally;

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use fromset_ir::Compiled;

use crate::choice::ChoiceError;
use fold::Fold;

pub struct Replay<'a> {
    fold: Fold<'a>,
    max_line: usize,
}

impl<'a> Replay<'a> {
    /// Of `all` the machines of a source, it runs those that are `shown` and those that they need.
    pub fn new(
        options: &'a Options,
        shown: &'a [Arc<Compiled>],
        all: &'a [Arc<Compiled>],
        out: &'a mut dyn Write,
    ) -> Result<Self, ChoiceError> {
        let guards = all.iter().flat_map(|it| &it.machine.guards).map(|guard| guard.name.as_str());
        if let Some((name, _)) = options.guards.iter().find(|(name, _)| !guards.clone().any(|known| known == name)) {
            return Err(ChoiceError::unknown("guard", name, guards));
        }
        Ok(Self { fold: Fold::new(options, shown, all, out), max_line: options.max_line })
    }

    /// Delivers every event of a file. Errors give its `name`, whose extension is a hint at its form.
    pub fn read(&mut self, name: &str, input: &mut dyn Read) -> Result<(), ReplayError> {
        let read = read::events(input, Path::new(name), self.max_line, &mut self.fold);
        read.map_err(|stop| stop.in_file(name.to_owned()))
    }

    /// Prints the rows, unless a trace was printed.
    pub fn finish(&mut self) -> Result<Tally, ReplayError> {
        self.fold.finish()
    }
}
