//! Counts every event that did not reach a row.

use std::collections::BTreeMap;

use crate::output::count;

/// How many unknown names are counted one by one.
const NAMES: usize = 12;

#[derive(Debug, Default)]
pub struct Tally {
    unknown: Count,
    unknown_names: BTreeMap<String, usize>,
    pub rejected: Count,
    pub duplicates: Count,
    pub refused_records: Count,
    pub keyless: Count,
    pub waiting: usize,
    pub title_lines: usize,
}

#[derive(Debug, Default)]
pub struct Count {
    total: usize,
    first_line: usize,
}

impl Count {
    pub fn add(&mut self, line: usize) {
        if self.total == 0 {
            self.first_line = line;
        }
        self.total += 1;
    }

    fn note(&self, noun: &str, what: &str) -> Option<String> {
        let first = if self.total == 1 { "line" } else { "the first on line" };
        (self.total > 0).then(|| format!("{} {what} ({first} {})", count(self.total, noun), self.first_line))
    }
}

impl Tally {
    pub fn unknown(&mut self, name: &str, line: usize) {
        self.unknown.add(line);
        let name: String = name.chars().take(80).collect();
        if self.unknown_names.len() < NAMES || self.unknown_names.contains_key(&name) {
            *self.unknown_names.entry(name).or_default() += 1;
        }
    }

    pub fn has_findings(&self) -> bool {
        self.unknown.total + self.rejected.total + self.refused_records.total > 0 || self.waiting > 0
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        let mut names: Vec<_> = self.unknown_names.iter().map(|(name, times)| format!("{name:?} × {times}")).collect();
        let others = self.unknown.total - self.unknown_names.values().sum::<usize>();
        names.extend((others > 0).then(|| count(others, "other")));
        let plain = |number: usize, noun, what| (number > 0).then(|| format!("{} {what}", count(number, noun)));
        let notes = [
            plain(self.title_lines, "line", "skipped above the header"),
            self.unknown.note("event", "of an unknown type skipped").map(|it| format!("{it}: {}", names.join(", "))),
            self.duplicates.note("duplicate", "dropped by id"),
            self.keyless.note("event", "without a key sent to the shared row \"\""),
            self.rejected.note("event", "rejected"),
            self.refused_records.note("resync", "refused"),
            plain(self.waiting, "event", "left waiting"),
        ];
        notes.into_iter().flatten()
    }
}
