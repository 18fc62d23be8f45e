//! Counts every event that did not reach a row.

use std::collections::BTreeMap;

/// How many unknown names are counted one by one.
const NAMES: usize = 12;

#[derive(Debug, Default)]
pub struct Tally {
    unknown: Count,
    unknown_names: BTreeMap<String, u64>,
    pub rejected: Count,
    pub duplicates: Count,
    pub refused_records: Count,
    pub keyless: Count,
    pub waiting: usize,
    pub title_lines: usize,
}

#[derive(Debug, Default)]
pub struct Count {
    total: u64,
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
        (self.total > 0).then(|| format!("{} {what} ({first} {})", counted(self.total, noun), self.first_line))
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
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
        let mut names: Vec<_> = self.unknown_names.iter().map(|(name, count)| format!("{name:?} × {count}")).collect();
        let others = self.unknown.total - self.unknown_names.values().sum::<u64>();
        names.extend((others > 0).then(|| counted(others, "other")));
        let plain = |count: usize, noun, what| (count > 0).then(|| format!("{} {what}", counted(count as u64, noun)));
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
