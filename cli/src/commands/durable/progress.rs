//! The bar of a long job, and the lines that are printed beside it.

use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output;

/// It shows on a terminal only.
pub struct Progress {
    pub bar: ProgressBar,
    counts_bytes: bool,
    /// The first failure to print. The job goes on, and ends with it.
    failure: Option<io::Error>,
}

impl Progress {
    /// With the size of a file, it goes by the bytes that are read.
    pub fn new(size: Option<u64>) -> Self {
        let bar = size.map_or_else(ProgressBar::no_length, ProgressBar::new).with_finish(ProgressFinish::AndClear);
        bar.set_style(style(if size.is_some() {
            "{wide_bar} {bytes}/{total_bytes}, {eta} left"
        } else {
            "{spinner} {human_pos}"
        }));
        Self { bar, counts_bytes: size.is_some(), failure: None }
    }

    pub fn advance(&self, done: u64, total: Option<u64>) {
        if self.counts_bytes {
            return;
        }
        if let Some(total) = total {
            if self.bar.length().is_none() {
                self.bar.set_style(style("{wide_bar} {human_pos}/{human_len}, {eta} left"));
            }
            self.bar.set_length(total);
        }
        self.bar.set_position(done);
    }

    pub fn print(&mut self, line: &str) {
        let printed = self.bar.suspend(|| writeln!(io::stdout(), "{line}"));
        self.failure = self.failure.take().or(printed.err().filter(|error| !output::is_closed_pipe(error)));
    }

    pub fn print_json(&mut self, value: &impl serde::Serialize) {
        match serde_json::to_string(value) {
            Ok(line) => self.print(&line),
            Err(error) => _ = self.failure.get_or_insert(error.into()),
        }
    }

    pub fn say(&self, line: &str) {
        self.bar.suspend(|| output::say(output::one_line(line)));
    }

    pub fn finish(self) -> io::Result<()> {
        self.bar.finish_and_clear();
        self.failure.map_or(Ok(()), Err)
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}
