//! Declared names for a model's own, chosen so that no two can collide in the generated Rust, whatever their case.

use std::collections::{HashMap, HashSet};

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::diagnostic::Code;
use crate::import::code::{Field, Params};
use crate::import::descriptor::ANY;
use crate::import::draft::Draft;
use crate::import::findings::findings;

pub struct Declared {
    pub machine: String,
    pub states: Vec<String>,
    pub events: Vec<String>,
    pub fields: Vec<String>,
    pub guards: Vec<String>,
    pub effects: Vec<String>,
}

impl Declared {
    pub fn of(draft: &Draft, machine: &str) -> Self {
        let mut machine = camel(machine, "Machine");
        if !is_free_for_a_machine(&machine) {
            machine.push_str("Machine");
        }
        let states: Vec<_> = draft.nodes.iter().map(|node| (node.id.as_deref(), camel(&node.hint, "State"))).collect();
        let event = |name: &String| if name == ANY { "Other".to_owned() } else { camel(name, "Event") };
        let events: Vec<_> = draft.events.list.iter().map(|name| (Some(name.as_str()), event(name))).collect();

        // Guards and effects are methods of one trait.
        let guards = draft.guards.list.iter().map(|it| (None, guard(&it.name)));
        let effects = draft.effects.list.iter().map(|it| (Some(it.name.as_str()), camel(&it.name, "Effect")));
        let mut guards = distinct(&guards.chain(effects).collect::<Vec<_>>());
        let effects = guards.split_off(draft.guards.list.len());
        let field = |field: &Field| {
            if field.is_constant { variable(&field.name).to_uppercase() } else { variable(&field.name) }
        };
        let fields = distinct(&draft.fields.iter().map(|it| (None, field(it))).collect::<Vec<_>>());
        Self { machine, states: distinct(&states), events: distinct(&events), fields, guards, effects }
    }
}

pub fn params(params: &Params) -> Vec<String> {
    distinct(&params.iter().map(|(name, _)| (None, variable(name))).collect::<Vec<_>>())
}

/// `highScore` gives `high_score`. A word that means something in a block or an expression gains another.
pub fn variable(text: &str) -> String {
    const TAKEN: [&str; 10] = ["always", "call", "delegate", "emit", "event", "kill", "now", "raise", "send", "spawn"];
    let name = camel(text, "Value").to_snake_case();
    if is_identifier(&name) && !TAKEN.contains(&name.as_str()) { name } else { format!("{name}_value") }
}

/// Numbers the names that clash. None takes what another is called in the model, since input may use either.
fn distinct(wanted: &[(Option<&str>, String)]) -> Vec<String> {
    let originals: HashSet<&str> = wanted.iter().filter_map(|(original, _)| *original).collect();
    let key = |name: &str| name.to_uppercase().replace('_', "");
    let mut taken = HashSet::new();
    let mut counts = HashMap::new();
    // A name that needs no change has the first claim.
    let kept: Vec<bool> =
        wanted.iter().map(|(original, name)| *original == Some(name) && taken.insert(key(name))).collect();
    let names = wanted.iter().zip(kept).map(|((_, name), is_kept)| {
        let mut candidate = name.clone();
        while !is_kept && (originals.contains(candidate.as_str()) || !taken.insert(key(&candidate))) {
            let count = counts.entry(key(name)).or_insert(1);
            *count += 1;
            let gap = if name.ends_with(char::is_numeric) { "_" } else { "" };
            candidate = format!("{name}{gap}{count}");
        }
        candidate
    });
    names.collect()
}

/// `ACK+PSH(V,1)` gives `AckPshV1`, and `b1.2` gives `B1_2`. `kind` fills in where that is no identifier.
fn camel(text: &str, kind: &str) -> String {
    const LONGEST: usize = 80;
    let compares = [" < ", " > ", "<=", ">=", "==", "!="].iter().any(|sign| text.contains(sign));
    let spelt = if text.contains(char::is_alphanumeric) && !(compares && kind == "Event") {
        text.to_owned()
    } else {
        spell_symbols(text)
    };
    let letters: String = spelt.chars().map(|c| if is_name_char(c) { c } else { ' ' }).take(LONGEST).collect();
    let mut name = String::new();
    for word in letters.split_whitespace() {
        if name.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
            name.push('_');
        }
        name += &word.to_upper_camel_case();
    }
    match name.as_str() {
        "Self" => name + kind,
        _ if is_identifier(&name) => name,
        _ => format!("{kind}{name}"),
    }
}

/// `count > 3` gives `count_gt3`.
fn guard(text: &str) -> String {
    let name = camel(&spell_symbols(text), "Guard").to_snake_case();
    if is_identifier(&name) && !matches!(name.as_str(), "event" | "now") { name } else { format!("is_{name}") }
}

fn spell_symbols(text: &str) -> String {
    const WORDS: &[(&str, &str)] = &[
        ("===", "eq"),
        ("!==", "ne"),
        ("<=", "le"),
        (">=", "ge"),
        ("!=", "ne"),
        ("==", "eq"),
        ("&&", "and"),
        ("||", "or"),
        ("<", "lt"),
        (">", "gt"),
        ("=", "eq"),
        ("!", "not"),
        ("+", "plus"),
        ("*", "star"),
        ("/", "slash"),
        ("#", "hash"),
        ("%", "percent"),
    ];
    let text = if text == "-" { "minus" } else { text };
    WORDS.iter().fold(text.to_owned(), |text, (symbol, word)| text.replace(symbol, &format!(" {word} ")))
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || (c.is_alphabetic() && is_identifier(&c.to_string()))
}

fn is_identifier(name: &str) -> bool {
    name != "gen" && syn::parse_str::<syn::Ident>(name).is_ok()
}

/// Whether a machine's struct and module can take the name. The compiler knows what a module holds already.
fn is_free_for_a_machine(name: &str) -> bool {
    let trial = format!("machine {name} {{ initial state A {{ initial state B; }} data d: u8; effect E; }}");
    let findings = findings(trial);
    let module = name.to_snake_case();
    is_identifier(&module)
        && !matches!(module.as_str(), "alloc" | "core" | "fromset" | "std")
        && findings.iter().all(|finding| finding.code != Code::NameCollision)
}
