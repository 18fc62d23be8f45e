//! Streams a file of events, however it was saved.

mod json;

use std::io::Read;
use std::path::Path;

use fromset_core::wire::Message;
use fromset_records::{Form, Opened, Sink, csv, open};

use super::error::Stop;
use super::fold::Fold;

/// Hands every record of the input to the fold. No record may have more than `limit` bytes.
pub fn events(input: impl Read, path: &Path, limit: usize, fold: &mut Fold<'_>) -> Result<(), Stop> {
    let Opened { form, input, line } = open(input, path)?;
    match form {
        Form::Empty => Ok(()),
        Form::Json => json::read(input, line, limit, fold),
        Form::Csv => csv::read(input, line, limit, fold),
    }
}

impl Sink for Fold<'_> {
    type Error = Stop;

    fn fits(&self, record: &Message<'_>) -> bool {
        self.finds_a_name_in(record)
    }

    fn title(&mut self) {
        self.tally.title_lines += 1;
    }

    fn take(&mut self, record: &Message<'_>, line: usize) -> Result<(), Stop> {
        self.take_message(record, true, line)
    }
}
