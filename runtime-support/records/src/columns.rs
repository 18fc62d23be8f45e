//! Turns a row of CSV into a JSON object, in which the column `data.object.id` is nested.

use std::collections::HashSet;

use csv::StringRecord;
use fromset_core::wire::Message;

use crate::sink::Flaw;

/// Deeper parts of a column's name stay one name.
const DEPTH: usize = 32;

pub struct Columns {
    names: Vec<String>,
    members: Vec<Member>,
}

struct Member {
    /// As a JSON string.
    name: String,
    column: Option<usize>,
    members: Vec<Member>,
}

impl Columns {
    pub fn new(header: &StringRecord) -> Self {
        let names: Vec<String> = header.iter().map(|name| name.trim().to_owned()).collect();
        let mut members = Vec::new();
        for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
            insert(
                &mut members,
                &name.replace('[', ".").replace(']', "").splitn(DEPTH, '.').collect::<Vec<_>>(),
                column,
            );
        }
        Self { names, members }
    }

    pub fn check_distinct(&self) -> Result<(), Flaw> {
        let mut seen = HashSet::new();
        let twice = self.names.iter().find(|name| !name.is_empty() && !seen.insert(name.to_lowercase()));
        twice.map_or(Ok(()), |name| Err(Flaw::ColumnTwice(name.clone())))
    }

    /// Whether the row is the header again, as in files that were joined.
    pub fn are_repeated_in(&self, row: &StringRecord) -> bool {
        row.iter().map(|cell| cell.trim_start_matches('\u{feff}').trim()).eq(&self.names)
    }

    pub fn check_length(&self, row: &StringRecord, may_be_short: bool) -> Result<(), Flaw> {
        let (found, expected) = (row.len(), self.names.len());
        if row.iter().skip(expected).any(|cell| !cell.trim().is_empty()) {
            Err(Flaw::ExtraCells { found, expected })
        } else if !may_be_short && self.names.iter().skip(found).any(|name| !name.is_empty()) {
            Err(Flaw::MissingCells { found, expected })
        } else {
            Ok(())
        }
    }

    /// Lends the row as a message. Its cells stand in for HTTP headers as well.
    pub fn with_message<T>(&self, row: &StringRecord, read: impl FnOnce(&Message<'_>) -> T) -> T {
        let mut json = Vec::with_capacity(256);
        write_object(&self.members, row, &mut json);
        let cells = self.names.iter().map(String::as_str).zip(row);
        let headers: Vec<_> = cells.filter(|(_, cell)| !cell.is_empty()).collect();
        let json = String::from_utf8(json).expect("JSON is UTF-8");
        read(&Message::new(&headers, &json).expect("the JSON was just written").textual(true).recorded())
    }
}

fn insert(members: &mut Vec<Member>, path: &[&str], column: usize) {
    let name = serde_json::Value::from(path[0]).to_string();
    let at = members.iter().position(|member| member.name == name).unwrap_or_else(|| {
        members.push(Member { name, column: None, members: Vec::new() });
        members.len() - 1
    });
    match &path[1..] {
        [] => members[at].column = Some(column),
        rest => insert(&mut members[at].members, rest, column),
    }
}

fn write_object(members: &[Member], row: &StringRecord, json: &mut Vec<u8>) {
    json.push(b'{');
    for (index, member) in members.iter().enumerate() {
        json.extend((index > 0).then_some(b','));
        json.extend_from_slice(member.name.as_bytes());
        json.push(b':');
        match member.column.and_then(|column| row.get(column)).unwrap_or_default() {
            "" if !member.members.is_empty() => write_object(&member.members, row, json),
            cell if holds_json(cell) => json.extend_from_slice(cell.as_bytes()),
            cell => serde_json::to_writer(&mut *json, cell).expect("writing to memory succeeds"),
        }
    }
    json.push(b'}');
}

fn holds_json(cell: &str) -> bool {
    cell.trim_start().starts_with(['{', '[']) && serde_json::from_str::<serde::de::IgnoredAny>(cell).is_ok()
}
