//! What holds for a whole machine: its delivery mode, stored names, envelope, `allow`s and so on.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use super::scope::{Declared, Reporter};
use super::{additions, clock, delivery, wire};
use crate::diagnostic::Code;
use crate::model::{Allow, Column, Envelope, Machine, Preset, Table};
use crate::syntax::tree::{self, Setting, Word};

/// Turns a declared name into a stored one.
pub(super) type Spelling = fn(&str) -> String;

/// Each gives what serde's `rename_all` gives for a variant, so that rows which serde wrote still open.
const SPELLINGS: &[(&str, Spelling)] = &[
    ("lowercase", str::to_ascii_lowercase),
    ("UPPERCASE", str::to_ascii_uppercase),
    ("PascalCase", str::to_owned),
    ("camelCase", |name| {
        let (first, rest) = name.split_at(name.ceil_char_boundary(1));
        first.to_ascii_lowercase() + rest
    }),
    ("snake_case", snake_case),
    ("SCREAMING_SNAKE_CASE", |name| snake_case(name).to_ascii_uppercase()),
    ("kebab-case", |name| snake_case(name).replace('_', "-")),
    ("SCREAMING-KEBAB-CASE", |name| snake_case(name).to_ascii_uppercase().replace('_', "-")),
];

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for (index, c) in name.char_indices() {
        if index > 0 && c.is_uppercase() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

pub(super) fn lower(declared: &mut Declared<'_>, reporter: &mut Reporter<'_>) -> Spelling {
    let machine = &mut declared.machine;
    let mut spelling: Spelling = str::to_owned;
    let mut seen = HashMap::new();
    for (span, setting) in &declared.syntax.settings {
        let may_repeat = matches!(
            setting,
            Setting::EarlySkip(_) | Setting::Derive(..) | Setting::For(_) | Setting::Allow(_) | Setting::Index(_)
        );
        if let Some(first) = seen.insert(discriminant(setting), *span).filter(|_| !may_repeat) {
            reporter.repeated("this setting is given twice".to_owned(), *span, first);
        }
        match setting {
            Setting::Delivery(..) | Setting::Replay(_) | Setting::Object(_) | Setting::Index(_) => {}
            Setting::Derive(paths, types) if types.is_empty() => {
                machine.derives.extend(paths.iter().map(|path| additions::path(path.text)));
            }
            Setting::EarlySkip(_) | Setting::Derive(..) | Setting::For(_) => {}
            Setting::Clock(ty, unit) => machine.clock = clock::lower(*span, *ty, *unit, reporter),
            Setting::AsyncLocal => machine.is_async_local = true,
            Setting::Envelope(preset, parts) => {
                let preset = preset.and_then(|name| reporter.one_of("envelope preset", name, Preset::NAMED));
                machine.envelope = Some(Envelope { span: *span, preset, parts: wire::envelope_parts(parts, reporter) });
            }
            Setting::Names(name) => {
                let word = Word { text: &name.value, span: name.span };
                spelling = reporter.one_of("spelling", word, SPELLINGS).unwrap_or(spelling);
            }

            Setting::Allow(allowances) => {
                machine.allows.extend(allowances.iter().filter_map(|(code, names)| allow(*code, names, reporter)));
            }
            Setting::Pairs(path) => machine.pairs_path = Some(path.value.clone()),
            Setting::Table(name, columns) => machine.table = Some(table(declared.syntax, name, columns, reporter)),
            Setting::Typestate => machine.typestate = true,
        }
    }
    delivery::lower(&declared.syntax.settings, machine, reporter);
    clock::check_order(machine, reporter);
    let mut seen = HashSet::new();
    machine.derives.retain(|path| seen.insert(path.clone()));
    spelling
}

fn allow(code: Word<'_>, names: &[Word<'_>], reporter: &mut Reporter<'_>) -> Option<Allow> {
    if Code::from_name(code.text).is_some_and(|code| !code.is_allowable()) {
        reporter.misplaced(
            code.span,
            format!("`{}` cannot be allowed", code.text),
            "it is an error that has to be mended",
        );
        return None;
    }
    let allowable: Vec<_> =
        Code::ALL.iter().filter(|code| code.is_allowable()).map(|&code| (code.name(), code)).collect();
    let subjects = names.iter().map(|name| name.text.to_owned()).collect();
    Some(Allow { code: reporter.one_of("warning", code, &allowable)?, subjects })
}

/// A misspelt name in an `allow` would silence nothing, and nobody would know.
pub(super) fn check_allowed_names(syntax: &tree::Machine<'_>, machine: &Machine, reporter: &mut Reporter<'_>) {
    if machine.allows.iter().all(|allow| allow.subjects.is_empty()) {
        return;
    }
    let names: Vec<&str> = (machine.states.iter().map(|state| state.name.as_str()))
        .chain(syntax.events.iter().map(|event| event.name.text))
        .chain(syntax.fields.iter().map(|field| field.name.text))
        .chain(syntax.guards.iter().chain(&syntax.effects).map(|signature| signature.name.text))
        .collect();
    let known: HashSet<&str> = names.iter().copied().collect();
    for (_, setting) in &syntax.settings {
        let Setting::Allow(allowances) = setting else { continue };
        for name in allowances.iter().flat_map(|(_, names)| names).filter(|name| !known.contains(name.text)) {
            reporter.unknown("name", *name, &mut names.iter().copied(), None);
        }
    }
}

fn table(
    syntax: &tree::Machine<'_>,
    name: &tree::Text,
    lines: &[(Word<'_>, tree::Text)],
    reporter: &mut Reporter<'_>,
) -> Table {
    let roles =
        ["key", "state", "as_of", "moved_by"].into_iter().chain(syntax.fields.iter().map(|field| field.name.text));
    let known: HashSet<&str> = roles.clone().collect();
    let mut seen = HashMap::new();
    for (role, _) in lines {
        if !known.contains(role.text) {
            reporter.unknown("field or column role", *role, &mut roles.clone(), None);
        } else if let Some(first) = seen.insert(role.text, role.span) {
            reporter.repeated(format!("`{}` is given two columns", role.text), role.span, first);
        }
    }
    let column = |(role, name): &(Word, tree::Text)| Column {
        role: role.text.to_owned(),
        span: role.span,
        name: name.value.clone(),
    };
    Table { name: name.value.clone(), span: name.span, columns: lines.iter().map(column).collect() }
}
