//! From a syntax tree to machines: resolves names and checks types.

mod additions;
mod cases;
mod clock;
mod constants;
mod data;
mod delivery;
mod enums;
mod events;
mod expr;
mod former;
mod generics;
mod held;
mod literal;
mod macros;
mod nearby;
mod object;
mod operators;
mod patterns;
mod process;
mod rules;
mod rust;
mod scope;
mod settings;
mod snapshots;
mod statements;
mod states;
mod types;
mod wire;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::model::{Enumeration, Machine, StateId};
use crate::source::Span;
use crate::syntax::tree;
use scope::{Declared, Names, Namespace, Reporter};

/// A machine, as far as it could be understood.
pub(crate) struct Lowered {
    pub machine: Machine,
    /// Whether nothing was guessed or left out, so that back ends can read it.
    pub is_sound: bool,
    /// Whether all of its source was read, so that what it lacks is really missing.
    pub is_whole: bool,
    /// Whether every rule's states were found.
    pub has_every_move: bool,
    /// The targets of rules whose sources were not found.
    pub presumed_reachable: Vec<StateId>,
    /// The spans of the declarations that some rule or block mentions.
    pub mentioned: HashSet<Span>,
    /// All of its source.
    pub extent: Span,
}

pub(crate) fn lower(file: &tree::File<'_>, text: &str, report: &mut Report) -> Vec<Lowered> {
    let mut machine_names = Namespace::new("machine");
    let mut declared = Vec::new();
    let mut reporters = Vec::new();
    let mut owners = former::Owners::of(file.machines.iter().map(|machine| machine.name));
    let mut of_file = Reporter::new(&tree::Machine::default());
    let shared = enums::of_file(file, &mut of_file);
    let attributes = additions::Attributes::find(file, text, &mut of_file);
    report.append(&mut of_file.report);
    for syntax in &file.machines {
        let mut reporter = Reporter::new(syntax);
        owners.claim(&syntax.was, &mut reporter);
        if machine_names.declare(syntax.name, declared.len(), &mut reporter) {
            let mut own = declare(file, syntax, &shared, text, &mut reporter);
            attributes.add_to(&mut own, &mut reporter);
            declared.push(own);
            reporters.push(reporter);
        } else {
            report.append(&mut reporter.report);
        }
    }

    let bodies: Vec<rules::Body> = (declared.iter().zip(&mut reporters))
        .map(|(own, reporter)| rules::lower(own, &declared, &machine_names, text, reporter))
        .collect();

    let source_hash = hash(text);
    (declared.into_iter().zip(bodies).zip(reporters))
        .map(|((Declared { mut machine, syntax, .. }, body), mut reporter)| {
            let has_every_move = body.has_every_move;
            let presumed_reachable = body.presumed_reachable.clone();
            body.attach_to(&mut machine);
            machine.source_hash = source_hash;
            settings::check_allowed_names(syntax, &machine, &mut reporter);
            let is_whole = syntax.skipped.is_empty() && !reporter.report.iter().any(|it| it.code == Code::Limit);
            let is_sound = is_whole && !reporter.report.iter().any(Diagnostic::is_error);
            report.append(&mut reporter.report);
            let mentioned = reporter.mentioned;
            let extent = syntax.span;
            Lowered { machine, is_sound, is_whole, has_every_move, presumed_reachable, mentioned, extent }
        })
        .collect()
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.split_ascii_whitespace().for_each(|word| hasher.write(word.as_bytes()));
    hasher.finish()
}

fn declare<'a>(
    file: &'a tree::File<'a>,
    syntax: &'a tree::Machine<'a>,
    shared: &[Arc<Enumeration>],
    text: &str,
    reporter: &mut Reporter<'a>,
) -> Declared<'a> {
    let machine = Machine {
        name: syntax.name.text.to_owned(),
        was: former::plain(&syntax.was),
        span: syntax.name.span,
        docs: syntax.docs.clone(),
        ..Machine::default()
    };
    let mut declared = Declared { syntax, machine, names: Names::new(), untyped: HashSet::new() };
    let spelling = settings::lower(&mut declared, reporter);
    generics::declare(&mut declared, reporter);
    enums::declare(&mut declared, shared, spelling, reporter);
    states::declare(&mut declared, spelling, reporter);
    constants::declare(&mut declared, &file.consts, text, reporter);
    events::declare(&mut declared, spelling, reporter);
    data::declare(&mut declared, text, reporter);
    held::declare(&mut declared, text, reporter);
    object::declare(&mut declared, reporter);
    declared
}
