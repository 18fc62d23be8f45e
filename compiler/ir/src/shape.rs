//! What a store must know of a machine, as the JSON that `fromset_core::json::Shape` reads.
//!
//! It is written here without serde, which a macro user does not build.

use fromset_core::Order;

use crate::Compiled;
use crate::chart::{node, timer_delay};
use crate::json_text::{Members, quoted};
use crate::model::routing::{Routing, Spot};
use crate::model::{
    Block, Condition, Event, Machine, Merge, Place, Rule, RuleId, State, StateId, StateKind, Statement, Trigger, Type,
};
use crate::sorting::Arrange;

/// One line for the machine, and one for each kind of declaration.
pub fn json(compiled: &Compiled) -> String {
    let machine = &compiled.machine;
    let uses = Uses::of(machine);
    let delivery = match machine.delivery() {
        Order::BySequence => "by_sequence",
        Order::Unordered => "unordered",
        Order::ByTime => "by_time",
        Order::ByVersion => "by_version",
        _ => "ordered",
    };
    let head = Members::named(&machine.name, &machine.was)
        .text("delivery", delivery)
        .flag("replay", machine.replay().is_some())
        .text("unknown", machine.unknown_event().map_or("", |event| &machine[event].name))
        .text("source", &format!("{:016x}", machine.source_hash))
        .flag("looks_up", compiled.needs_lookups())
        .text("preset", machine.envelope.as_ref().and_then(|it| it.preset).map_or("", |preset| preset.name()))
        .texts("headers", &headers(machine))
        .raw("object", &crate::object_shape::json(machine, &crate::model::mapping::of(machine)))
        .list("moves", &moves(compiled));

    let mut sections = [const { Vec::new() }; 4];
    for state in &machine.states {
        sections[0].push(state_shape(compiled, state).flag("reentered", uses.reentered[state.id.index()]).object());
    }
    for field in &machine.fields {
        let typed = Members::named(&field.name, &field.was).text("type", &spelt(&field.ty));
        let merged = typed.text("merge", field.merge.map_or("", Merge::name));
        sections[1].push(
            merged
                .flag("indexed", machine.indexed.contains(&field.id))
                .texts("writers", &uses.writers[field.id.index()])
                .object(),
        );
    }
    for event in &machine.events {
        let is_counted = uses.counted[event.id.index()];
        let flagged = event_shape(event).flag("counted", is_counted).flag("command", event.is_command);
        sections[2].push(flagged.flag("twinned", !is_counted && is_twinned(compiled, event)).object());
    }
    for effect in machine.effects.iter().filter(|effect| effect.process.is_none()) {
        let named = Members::named(&effect.name, &effect.was);
        sections[3].push(named.flag("by_rule", uses.by_rule[effect.id.index()]).object());
    }
    let [states, fields, events, effects] = sections.map(|section| section.join(","));
    format!(
        "{{{},\n\"states\":[{states}],\n\"fields\":[{fields}],\n\"events\":[{events}],\n\"effects\":[{effects}]}}",
        head.0
    )
}

/// Each stored state with the numbers of those that follow it. A very large graph is left out.
fn moves(compiled: &Compiled) -> Vec<String> {
    const MOST: usize = 20_000;
    let Some(matrix) = &compiled.matrix else { return Vec::new() };
    let mut room = MOST;
    let mut moves = Vec::new();
    for at in matrix.positions() {
        let next: Vec<String> = matrix.graph.steps_from(at).map(|step| step.to.0.to_string()).collect();
        let Some(left) = room.checked_sub(next.len() + 1) else { return Vec::new() };
        room = left;
        moves.push(format!("[{},[{}]]", quoted(&matrix[at].stored), next.join(",")));
    }
    moves
}

/// An enum goes with the names under which it is stored, so that it is another type once they change.
fn spelt(ty: &Type) -> String {
    let Type::Enum(declared) = ty.innermost() else { return ty.to_string() };
    let names: Vec<&str> = declared.variants.iter().map(|variant| variant.stored.as_str()).collect();
    format!("{ty} {{ {} }}", names.join(", "))
}

/// What the rules do with each field, event and effect.
struct Uses {
    /// The events that write each field.
    writers: Vec<Vec<String>>,
    /// Whether a `sum` or an `always emit` rests on each event's id.
    counted: Vec<bool>,
    /// Whether a rule emits each effect, and not only `enter` and `exit`.
    by_rule: Vec<bool>,
    /// Whether one step may leave each state and enter it again.
    reentered: Vec<bool>,
}

impl Uses {
    fn of(machine: &Machine) -> Self {
        let mut uses = Self {
            writers: vec![Vec::new(); machine.fields.len()],
            counted: vec![false; machine.events.len()],
            by_rule: vec![false; machine.effects.len()],
            reentered: vec![machine.rules.iter().any(|rule| may_go_round(machine, rule)); machine.states.len()],
        };
        let has_sum = machine.fields.iter().any(|field| field.merge == Some(Merge::Sum));
        for rule in &machine.rules {
            for target in rule.targets().iter().filter(|target| rule.from.binary_search(target).is_ok()) {
                uses.reentered[target.index()] = true;
            }
            for statement in &rule.block {
                if let Some(effect) = statement.effect() {
                    uses.by_rule[effect.index()] = true;
                }
                let Some(event) = rule.event() else { continue };
                uses.counted[event.index()] |= match statement {
                    Statement::Assign { field, .. } => machine[*field].merge == Some(Merge::Sum),
                    Statement::Emit { always, .. } => *always,
                    Statement::Raise { .. } => has_sum,
                    _ => false,
                };
                if let Some(field) = statement.field() {
                    uses.writers[field.index()].push(machine[event].name.clone());
                }
            }
        }
        for writers in &mut uses.writers {
            writers.arrange();
            writers.dedup();
        }
        uses
    }
}

/// Whether the rule can be part of a step that ends where it began, by some way other than a move from a leaf to itself.
fn may_go_round(machine: &Machine, rule: &Rule) -> bool {
    let is_within = |inner, outer| machine.lineage(inner).any(|state| state == outer);
    let is_nested = |from, to| is_within(from, to) || is_within(to, from);
    let is_leaf = |state: StateId| matches!(machine[state].kind, StateKind::Atomic | StateKind::Final);
    let is_history = |state: StateId| matches!(machine[state].kind, StateKind::History { .. });
    matches!(rule.trigger, Trigger::Auto | Trigger::Done(_))
        || rule.block.iter().any(|statement| matches!(statement, Statement::Raise { .. }))
        || rule.targets().iter().any(|&to: &StateId| {
            is_history(to) || rule.from.iter().any(|&from| !(is_leaf(from) && is_leaf(to)) && is_nested(from, to))
        })
}

fn is_twinned(compiled: &Compiled, event: &Event) -> bool {
    let Some(matrix) = compiled.matrix.as_ref().filter(|_| event.wire_names.len() > 1) else { return false };
    let mut sources = Vec::new();
    let mut targets = Vec::new();
    for at in matrix.positions() {
        for motion in matrix.alternatives(event.id, at).iter().filter_map(|it| it.answer.ok()) {
            sources.push(at);
            targets.push(motion.target(at));
        }
    }
    let afterwards = matrix.graph.reachable_from(&targets);
    !sources.iter().any(|&source| afterwards.contains(source))
}

fn state_shape(compiled: &Compiled, state: &State) -> Members {
    let machine = &compiled.machine;
    let mut was = state.was.clone();
    if state.name != state.stored {
        was.push(state.name.clone());
    }
    let kind = match state.kind {
        StateKind::Atomic => "",
        StateKind::Final => "final",
        StateKind::Compound => "compound",
        StateKind::Parallel => "parallel",
        StateKind::History { .. } => "history",
    };
    let mut timers = Vec::new();
    if let Some(plan) = compiled.chart.as_ref().map(|chart| chart.plan()) {
        for timer in plan.node(node(state.id)).timers.of(plan.timers) {
            let rule = &machine[RuleId(timer.rule)];
            let nanoseconds = timer_delay(machine, rule).map(|delay| delay.as_nanos().to_string());
            let named = Members::named(plan.name_of(timer), &[]).text("does", &deeds(machine, rule));
            timers.push(named.raw("nanoseconds", &nanoseconds.unwrap_or_default()).object());
        }
    }
    let holds = state.holds.iter().map(|it| Members::named(&it.name, &it.was).text("type", &spelt(&it.ty)).object());
    Members::named(&state.stored, &was)
        .list("holds", &holds.collect::<Vec<_>>())
        .text("kind", kind)
        .text("parent", state.parent.map_or("", |parent| &machine[parent].stored))
        .list("timers", &timers)
        .texts("enter", &emitted(machine, &state.enter))
        .texts("exit", &emitted(machine, &state.exit))
}

/// A timer's targets, effects and fields, by which it is known again when its delay changes.
fn deeds(machine: &Machine, rule: &Rule) -> String {
    let mut deeds = emitted(machine, &rule.block);
    for &target in rule.targets() {
        deeds.push(format!("-> {}", machine[target].name));
    }
    for field in rule.block.iter().filter_map(Statement::field) {
        deeds.push(format!("{} =", machine[field].name));
    }
    deeds.join(", ")
}

fn emitted(machine: &Machine, block: &Block) -> Vec<String> {
    block.iter().filter_map(|statement| Some(machine[statement.effect()?].name.clone())).collect()
}

fn event_shape(event: &Event) -> Members {
    let mut payload = Vec::new();
    for param in &event.payload {
        payload.push(format!("[{},{}]", quoted(&param.name), quoted(&spelt(&param.ty))));
    }
    // A name that `when` or a status shares out does not tell one event from another.
    let mut wire = Vec::new();
    for name in event.wire_names.iter().filter(|name| name.when.is_none() && event.snapshot.is_none()) {
        wire.push(name.pattern.clone());
    }
    Members::named(&event.name, &event.was).texts("wire", &wire).list("payload", &payload)
}

/// The headers that the machine reads, in lower case.
fn headers(machine: &Machine) -> Vec<String> {
    let routing = Routing::new(machine);
    let mut places = Vec::new();
    let mut headers = Vec::new();
    for envelope in &routing.envelopes {
        for spot in envelope.each().concat() {
            match spot {
                Spot::Place(place) => places.push(place),
                Spot::CloudAttribute(name) => headers.push(format!("ce-{name}")),
                Spot::GithubObject(_) => {}
            }
        }
    }
    let mut conditions = Vec::new();
    for event in &machine.events {
        places.extend(event.payload.iter().filter_map(|param| param.place.clone()));
        places.extend(event.snapshot.as_ref().map(|snapshot| snapshot.by.clone()));
        conditions.extend(event.wire_names.iter().filter_map(|name| name.when.as_ref()));
    }
    while let Some(condition) = conditions.pop() {
        match condition {
            Condition::Compare(place, ..) => places.push(place.clone()),
            Condition::Not(inner) => conditions.push(inner),
            Condition::All(parts) | Condition::Any(parts) => conditions.extend(parts),
        }
    }
    for place in places.iter().flat_map(Place::parts) {
        if let Place::Header(name, _) = place {
            headers.push(name.to_ascii_lowercase());
        }
    }
    headers.arrange();
    headers.dedup();
    headers
}
