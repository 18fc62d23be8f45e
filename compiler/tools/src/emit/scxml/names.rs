//! Ids, variables and event names. Stored and wire names are used where SCXML reads them as fromset does.

use std::collections::{HashMap, HashSet};

use crate::model::{Event, EventId, FieldId, GuardId, Machine, Rule, StateId, StateKind, Trigger};

/// What a script cannot declare, or must not hide: ECMAScript's reserved words, strict mode's too, its constants, and
/// the globals that exported expressions use.
const RESERVED: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export extends false finally for function globalThis if implements import in instanceof interface let new null \
    package private protected public return static super switch this throw true try typeof undefined var void while with \
    yield Boolean Date In Infinity Math NaN Number";

pub struct Names {
    states: Vec<String>,
    /// Each event's descriptors. The first is also its name.
    events: Vec<Vec<String>>,
    fields: Vec<String>,
    guards: Vec<String>,
}

impl Names {
    pub fn of(machine: &Machine) -> Self {
        let is_id = |name: &str| is_token(name) && name.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let states = machine.states.iter().map(|state| if is_id(&state.stored) { &state.stored } else { &state.name });
        let mut states: Vec<_> = states.cloned().collect();
        if states.iter().collect::<HashSet<_>>().len() < states.len() {
            states = machine.states.iter().map(|state| state.name.clone()).collect();
        }
        let mut events: Vec<_> = machine.events.iter().map(descriptors).collect();
        if !match_only_their_own(machine, &events) {
            events = machine.events.iter().map(|event| vec![event.ident.clone()]).collect();
        }
        let fields = machine.fields.iter().map(|field| field.name.as_str());
        let mut fields = variables(&fields.chain(machine.guards.iter().map(|it| it.name.as_str())).collect::<Vec<_>>());
        let guards = fields.split_off(machine.fields.len());
        Self { states, events, fields, guards }
    }

    pub fn field(&self, field: FieldId) -> &str {
        &self.fields[field.index()]
    }

    pub fn guard(&self, guard: GuardId) -> &str {
        &self.guards[guard.index()]
    }

    pub fn state(&self, state: StateId) -> &str {
        &self.states[state.index()]
    }

    pub fn states_of(&self, states: &[StateId]) -> String {
        states.iter().map(|&state| self.state(state)).collect::<Vec<_>>().join(" ")
    }

    pub fn descriptors(&self, event: EventId) -> &[String] {
        &self.events[event.index()]
    }
}

/// Fields and guards share one scope in a script, and SCXML keeps the names that start with `_` for itself.
fn variables(names: &[&str]) -> Vec<String> {
    let declared: HashSet<_> = names.iter().copied().collect();
    let mut taken: HashSet<_> = RESERVED.split(' ').map(str::to_owned).collect();
    let variable = |&name: &&str| {
        let mut variable = if name.starts_with('_') { format!("v{name}") } else { name.to_owned() };
        while (variable != name && declared.contains(variable.as_str())) || !taken.insert(variable.clone()) {
            variable.push('_');
        }
        variable
    };
    names.iter().map(variable).collect()
}

fn is_token(name: &str) -> bool {
    name.split('.').all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-')))
}

fn descriptors(event: &Event) -> Vec<String> {
    let mut stems: Vec<_> =
        event.wire_names.iter().map(|name| name.pattern.trim_end_matches(".*").to_owned()).collect();
    stems.dedup();
    if stems.is_empty() {
        stems.push(event.stored.clone());
    }
    let reads_payload = event.snapshot.is_some() || event.wire_names.iter().any(|name| name.when.is_some());
    if reads_payload || !stems.iter().all(|stem| stem == "*" || is_token(stem)) {
        vec![event.ident.clone()]
    } else {
        stems
    }
}

/// In SCXML `a` also matches `a.b`. That is harmless if each rule for the first event is also one for the second, or
/// comes after one that always takes the second.
fn match_only_their_own(machine: &Machine, descriptors: &[Vec<String>]) -> bool {
    let mut rules = vec![Vec::new(); descriptors.len()];
    let mut written = HashSet::new();
    let mut takers = HashMap::new();
    for (event, rule) in machine.rules.iter().filter_map(|rule| Some((rule.event()?.index(), rule))) {
        rules[event].push(rule);
        written.insert((event, rule.span));
        for &from in rule.from.iter().filter(|_| !rule.falls_through()) {
            takers.entry((event, from)).or_insert((rule.rank, rule.id));
        }
    }
    let spares = |rule: &Rule, event: usize| {
        let is_taken = |&from: &StateId| takers.get(&(event, from)).is_some_and(|&taker| taker < (rule.rank, rule.id));
        written.contains(&(event, rule.span)) || rule.from.iter().all(is_taken)
    };
    let named =
        || descriptors.iter().enumerate().flat_map(|(event, names)| names.iter().map(move |it| (it.as_str(), event)));
    let owners: HashMap<_, _> = named().collect();
    let handles = |name: &str| owners.get(name).is_some_and(|&event| !rules[event].is_empty());

    // The processor makes events of its own, for which no descriptor of ours may wait.
    let finishes = machine.states.iter().any(|state| state.kind == StateKind::Final && state.parent.is_some());
    let has_timers = machine.rules.iter().any(|rule| matches!(rule.trigger, Trigger::After(_) | Trigger::Every(_)));
    let takes_its_own =
        (finishes && ["*", "done", "done.state"].into_iter().any(handles)) || (has_timers && handles("*"));

    !takes_its_own
        && named().all(|(name, event)| {
            let shorter = name.match_indices('.').map(|(dot, _)| &name[..dot]).chain(["*"]);
            owners[name] == event
                && shorter
                    .filter_map(|it| owners.get(it))
                    .all(|&wide| wide == event || rules[wide].iter().all(|rule| spares(rule, event)))
        })
}
