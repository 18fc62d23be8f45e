//! The Rust spelling of the author's names, and the names that would collide.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::Ident;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::model::{Effect, Event, Machine, Param};
use crate::source::Span;
use crate::takes::Takes;

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else", "enum",
    "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod", "move",
    "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The locals and parameters of generated functions.
const LOCALS: &[&str] = &[
    "answers",
    "at",
    "cause",
    "context",
    "error",
    "event",
    "failure",
    "from",
    "now",
    "stop",
    "timers",
    "trigger",
    "host",
    "decided",
    "has_moved",
    "last_write",
    "opening",
    "planned",
    "owed",
    "object",
    "other",
    "outcome",
    "raised",
    "reason",
    "record",
    "run",
    "serializer",
    "stamp",
    "trial",
    "version",
    "written",
];
const LOCAL_PREFIXES: &[&str] = &[
    "arg_",
    "claim_on_",
    "delay_",
    "given_",
    "holds_",
    "in_",
    "kept_",
    "left_",
    "new_",
    "offered_",
    "other_",
    "owed_",
    "pid_",
    "raised_",
    "stores_",
    "told_",
    "won_",
];

/// The types and traits that a machine's module names without a path.
const MODULE_NAMES: &[&str] = &[
    "AsRef",
    "AsyncHost",
    "Cause",
    "Clone",
    "Configuration",
    "Copy",
    "Cow",
    "Data",
    "DecodeError",
    "Default",
    "Definition",
    "Duration",
    "Effect",
    "Eq",
    "Err",
    "Extend",
    "Fn",
    "FnMut",
    "FnOnce",
    "From",
    "Future",
    "Guards",
    "History",
    "Host",
    "InOrder",
    "InOrderRules",
    "Infallible",
    "Into",
    "Iterator",
    "Nobody",
    "None",
    "Observed",
    "Ok",
    "Option",
    "Ord",
    "Outcome",
    "Owed",
    "PartialEq",
    "PartialOrd",
    "Pid",
    "Reason",
    "Record",
    "RecordData",
    "Rejection",
    "Result",
    "Send",
    "Sized",
    "Some",
    "Stamp",
    "Stamps",
    "StateData",
    "Stepped",
    "Stop",
    "Stored",
    "StoredStates",
    "StoredEffect",
    "StoredRow",
    "String",
    "Sync",
    "Time",
    "Timers",
    "ToString",
    "Typed",
    "Unasked",
    "Vec",
    "Written",
];

/// The types that every module may have, and that an author's enum cannot be named like.
const PUBLIC_TYPES: &[&str] = &[
    "AsyncHost",
    "Configuration",
    "Data",
    "Definition",
    "Effect",
    "Event",
    "EventKind",
    "Guards",
    "Host",
    "Observed",
    "Outcome",
    "Record",
    "RecordData",
    "Rejection",
    "Stamps",
    "State",
    "StateData",
    "Typed",
];

/// What else a module has that is not Rust's own or the language's, and so hides an item of the enclosing one.
const PRIVATE_ITEMS: &[&str] = &[
    "Cause",
    "DecodeError",
    "History",
    "Nobody",
    "Owed",
    "Reason",
    "Stamp",
    "Stepped",
    "Stop",
    "Stored",
    "StoredStates",
    "StoredEffect",
    "StoredRow",
    "Timers",
    "Written",
    "at_rest",
    "decode",
    "decoder",
    "next_rows",
    "pairs",
    "plan",
    "read_leaf",
    "read_payload",
    "rt",
    "slot",
    "state",
    "state_at",
    "table",
    "transition",
    "types",
];

/// Whether the author's Rust must reach an item of this name through the enclosing module's path.
pub(crate) fn is_hidden(machine: &Machine, name: &str) -> bool {
    let is_of_state =
        |state: &crate::model::State| name.strip_suffix("Data") == Some(&state.name) && !state.holds.is_empty();
    let is_hidden = PUBLIC_TYPES.contains(&name) || PRIVATE_ITEMS.contains(&name) || name == machine.name;
    is_hidden || name.ends_with("Data") && machine.states.iter().any(is_of_state)
}

/// The name under which an enum is defined. One that would hide something is exported under its own.
pub(crate) fn enumeration(name: &str) -> Ident {
    if MODULE_NAMES.contains(&name) || name.len() == 1 { ident(&format!("{name}Enum")) } else { ident(name) }
}

/// One of the machine's generic parameters, which must differ from those of generated methods.
pub(crate) fn parameter(name: &str) -> Ident {
    let is_taken = ["B", "D", "E", "G", "H", "M", "O", "S", "X"].contains(&name) || MODULE_NAMES.contains(&name);
    if is_taken { ident(&format!("{name}Param")) } else { ident(name) }
}

/// A `let`, or one of the compiler's own locals.
pub(crate) fn variable(name: &str) -> Ident {
    name.strip_prefix('#').map_or_else(|| local(name), ident)
}

/// The struct of a state's data.
pub(crate) fn data_of(state: &str) -> Ident {
    ident(&format!("{}Data", spelling(state)))
}

/// A name as an identifier, before any `r#`.
fn spelling(name: &str) -> String {
    match name.strip_prefix("r#").unwrap_or(name) {
        name @ ("" | "_" | "Self" | "crate" | "self" | "super") => format!("{name:_<1}_"),
        name if name.starts_with(char::is_numeric) => format!("_{name}"),
        name => name.to_owned(),
    }
}

/// A keyword becomes a raw identifier, and one that cannot gains a `_`.
pub(crate) fn ident(name: &str) -> Ident {
    let name = spelling(name);
    let span = proc_macro2::Span::call_site();
    let is_keyword = name.starts_with(|first: char| first.is_ascii_lowercase()) && KEYWORDS.contains(&name.as_str());
    if is_keyword { Ident::new_raw(&name, span) } else { Ident::new(&name, span) }
}

pub(crate) fn snake(name: &str) -> String {
    name.strip_prefix("r#").unwrap_or(name).to_snake_case()
}

fn shouty(name: &str) -> String {
    name.strip_prefix("r#").unwrap_or(name).to_shouty_snake_case()
}

pub(crate) fn module(machine: &str) -> Ident {
    ident(&snake(machine))
}

/// The name under which a machine is defined, if its own would hide something that its module uses.
pub(crate) fn alias(machine: &str) -> Option<Ident> {
    let hides = MODULE_NAMES.contains(&machine) || machine.len() == 1 || machine.starts_with(char::is_lowercase);
    hides.then(|| ident(&format!("{}Machine", spelling(machine))))
}

/// The local that holds a payload field or a parameter.
pub(crate) fn local(name: &str) -> Ident {
    let name = spelling(name);
    let is_taken = LOCALS.contains(&name.trim_end_matches('_'))
        || LOCAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with(char::is_uppercase);
    ident(&if is_taken { name + "_" } else { name })
}

/// `prefix` and a name as it stands, such as the local `new_attempts`.
pub(crate) fn prefixed(prefix: &str, name: &str) -> Ident {
    ident(&format!("{prefix}_{}", spelling(name)))
}

/// A method for one event, such as `on_written_off`.
pub(crate) fn method(prefix: &str, event: &Event) -> Ident {
    ident(&format!("{prefix}_{}", snake(&event.ident)))
}

pub(crate) fn from_set(event: &Event) -> Ident {
    ident(&format!("{}_FROM", shouty(&event.ident)))
}

pub(crate) fn constant(name: &str) -> Ident {
    ident(&shouty(name))
}

/// A constant for each name, with a number after one that is taken.
pub(crate) fn distinct_constants<'a>(names: impl Iterator<Item = &'a String>) -> Vec<Ident> {
    let mut taken = HashSet::new();
    let distinct = |name: &String| {
        let stem = spelling(&shouty(name));
        let mut candidates = (1..).map(|count| if count == 1 { stem.clone() } else { format!("{stem}_{count}") });
        ident(&candidates.find(|name| taken.insert(name.clone())).unwrap_or_default())
    };
    names.map(distinct).collect()
}

pub(crate) fn guard_method(name: &str) -> Ident {
    ident(&snake(name))
}

/// An effect that is named like a guard gets `emit_` before it.
pub(crate) fn effect_method(machine: &Machine, effect: &Effect) -> Ident {
    let name = snake(&effect.name);
    let is_taken = machine.guards.iter().any(|guard| snake(&guard.name) == name);
    ident(&if is_taken { format!("emit_{name}") } else { name })
}

/// The host's method that gives the state of another machine's row.
pub(crate) fn needs_method(machine: &str) -> Ident {
    ident(&format!("{}_state", snake(machine)))
}

/// One Rust namespace.
struct Namespace<'a> {
    taken: HashMap<String, Option<(Span, String)>>,
    report: &'a mut Report,
}

impl<'a> Namespace<'a> {
    fn new(reserved: &[&str], report: &'a mut Report) -> Self {
        Self { taken: reserved.iter().map(|name| ((*name).to_owned(), None)).collect(), report }
    }

    /// Returns whether the name was free.
    fn claim(&mut self, rust: impl ToString, name: &str, span: Span) -> bool {
        let rust = rust.to_string();
        let collision = |message: String| Diagnostic::error(Code::NameCollision, message).at(span);
        let diagnostic = match self.taken.get(&rust) {
            None => return self.taken.insert(rust, Some((span, name.to_owned()))).is_none(),
            // A name that is declared twice has its own error.
            Some(Some((_, first))) if first == name => return false,
            Some(Some((first_span, first))) => {
                collision(format!("`{first}` and `{name}` both become `{rust}` in the generated Rust"))
                    .related(*first_span, format!("`{first}` is declared here"))
                    .help("rename one of them")
            }
            Some(None) => collision(format!("`{name}` collides with `{rust}`, which the generated Rust already has"))
                .help("give it another name"),
        };
        self.report.push(diagnostic);
        false
    }
}

/// Reports names that would collide in the generated Rust, within a machine or between the machines of a source.
pub fn check_names(machines: &[&Machine], report: &mut Report) {
    let mut modules = Namespace::new(&[], report);
    for machine in machines {
        modules.claim(spelling(&snake(&machine.name)), &machine.name, machine.span);
    }
    machines.iter().for_each(|machine| check_machine(machine, report));
}

fn check_machine(machine: &Machine, report: &mut Report) {
    let mut types = vec!["State", "Event", "EventKind"];
    types.extend(Takes::of(machine).host.then_some("Host"));
    types.extend((!machine.effects.is_empty()).then_some("Effect"));
    types.extend((!machine.fields.is_empty()).then_some("Data"));
    Namespace::new(&types, report).claim(&machine.name, &machine.name, machine.span);

    check_own_types(machine, report);

    let mut states = Namespace::new(&["ALL"], report);
    for state in &machine.states {
        states.claim(spelling(&state.name), &state.name, state.span);
    }

    let mut variants = Namespace::new(&["ALL"], report);
    let is_free = |event: &&Event| variants.claim(spelling(&event.ident), &event.name, event.span);
    let events: Vec<&Event> = machine.events.iter().filter(is_free).collect();
    let mut methods = Namespace::new(&[], report);
    let is_free = |event: &&Event| methods.claim(format!("on_{}", snake(&event.ident)), &event.name, event.span);
    let events: Vec<&Event> = events.into_iter().filter(is_free).collect();
    let mut constants = Namespace::new(&[], report);
    for event in events {
        constants.claim(format!("{}_FROM", shouty(&event.ident)), &event.name, event.span);
    }
    for constant in &machine.consts {
        constants.claim(spelling(&shouty(&constant.name)), &constant.name, constant.span);
    }

    let mut fields = Namespace::new(&[], report);
    for field in &machine.fields {
        fields.claim(spelling(&field.name), &field.name, field.span);
    }
    let payloads = machine.events.iter().map(|event| &event.payload);
    let params = machine.guards.iter().map(|it| &it.params).chain(machine.effects.iter().map(|it| &it.params));
    for list in payloads.chain(params) {
        let mut names = Namespace::new(&[], report);
        list.iter().for_each(|Param { name, span, .. }| _ = names.claim(spelling(name), name, *span));
    }
    check_host(machine, report);
}

fn check_own_types(machine: &Machine, report: &mut Report) {
    let mut types = Namespace::new(&[PUBLIC_TYPES, &[machine.name.as_str()]].concat(), report);
    for declared in machine.enums.iter().filter(|it| it.owner.is_some()) {
        types.claim(spelling(&declared.name), &declared.name, declared.span);
    }
    let holders = || machine.states.iter().filter(|state| !state.holds.is_empty());
    for state in holders() {
        types.claim(data_of(&state.name), &state.name, state.span);
    }
    let mut methods = Namespace::new(&["as_of", "as_data", "as_inner", "as_no_data"], report);
    for state in holders() {
        methods.claim(format!("as_{}", snake(&state.name)), &state.name, state.span);
    }
    for declared in &machine.enums {
        let mut variants = Namespace::new(&["ALL"], report);
        declared.variants.iter().for_each(|it| _ = variants.claim(spelling(&it.name), &it.name, it.span));
    }
}

fn check_host(machine: &Machine, report: &mut Report) {
    let needed = machine.rules.iter().filter_map(|rule| rule.needs.as_ref());
    let mut reserved: Vec<String> = needed.map(|needs| format!("{}_state", snake(&needs.machine))).collect();
    reserved.extend(machine.effects.iter().any(|effect| effect.process.is_some()).then(|| "new_pid".to_owned()));
    let mut methods = Namespace::new(&reserved.iter().map(String::as_str).collect::<Vec<_>>(), report);
    for guard in &machine.guards {
        methods.claim(guard_method(&guard.name), &guard.name, guard.span);
    }
    for effect in &machine.effects {
        methods.claim(effect_method(machine, effect), &effect.name, effect.span);
    }
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}
