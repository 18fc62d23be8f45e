//! Delivers short histories in every order to a row with `replay`, and compares its effects with the sender's.

use std::collections::BTreeMap;
use std::time::Duration;

use fromset_core::replay::{self, Rules, Window};
use fromset_core::{Machine as _, Stamp, Time, Verdict};
use fromset_ir::Compiled;
use fromset_ir::lock::witness::Witnesses;
use fromset_ir::program::{Effect, Evaluator, Event, Programs, Row};

use super::rules::{Emitted, InOrder};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{EffectId, Machine};

const LONGEST: usize = 6;
/// The deliveries that are tried for one machine.
const BUDGET: usize = 30_000;

#[derive(Clone)]
struct History {
    events: Vec<Event>,
    row: Row,
    effects: Vec<Effect>,
}

struct Search<'a> {
    machine: &'a Machine,
    rules: &'a InOrder<'a>,
    counts: &'a [bool],
    budget: std::ops::Range<usize>,
    faults: BTreeMap<(EffectId, Code), Diagnostic>,
}

/// The shortest example of each fault, and the length up to which every history was tried.
pub fn run(compiled: &Compiled, counts: &[bool]) -> (Vec<Diagnostic>, usize) {
    let machine = &compiled.machine;
    let programs = Programs::new(compiled);
    let rules = InOrder { evaluator: Evaluator { compiled, programs: &programs }, emitters: machine.emitters() };
    let Ok(start) = rules.start(&mut Emitted::default()) else { return (Vec::new(), 0) };
    let witnesses = compiled.matrix.as_ref().map_or_else(|| Witnesses::new(machine), |it| Witnesses::all(machine, it));
    let mut events = Vec::new();
    for (event, payloads) in machine.events.iter().zip(&witnesses.payloads) {
        events.extend(payloads.iter().map(|payload| Event { kind: event.id, payload: payload.clone() }));
    }

    let mut search = Search { machine, rules: &rules, counts, budget: 0..BUDGET, faults: BTreeMap::new() };
    let mut layer = vec![History { events: Vec::new(), row: start.clone(), effects: Vec::new() }];
    let mut depth = 0;
    while depth < LONGEST {
        let longer = layer.iter().flat_map(|history| events.iter().map(move |event| (history, event)));
        layer = longer.filter_map(|(history, event)| search.extend(history, event)).collect();
        for history in &layer {
            search.deliver(history, &mut Vec::new(), &Window::new(start.clone(), Stamp::NONE), &[]);
        }
        if search.budget.is_empty() {
            break;
        }
        depth += 1;
    }
    (search.faults.into_values().collect(), depth)
}

fn stamp(place: usize) -> Stamp {
    let at = Time::from_unix(1_700_000_000).checked_add(Duration::from_secs(place as u64));
    Stamp { at, version: Some(place as u64 + 1) }
}

impl Search<'_> {
    fn extend(&mut self, history: &History, event: &Event) -> Option<History> {
        self.budget.next()?;
        let mut longer = history.clone();
        let mut emitted = Emitted(longer.effects);
        let outcome =
            self.rules.step(&mut longer.row, event.clone(), stamp(history.events.len()), &mut emitted).ok()?;
        longer.effects = emitted.0;
        longer.events.push(event.clone());
        (outcome.verdict() == Verdict::Apply).then_some(longer)
    }

    /// Goes on from the events in `order`, in every way in which no command gets ahead of another event.
    fn deliver(&mut self, history: &History, order: &mut Vec<usize>, window: &Window<Row, Event>, effects: &[Effect]) {
        if order.len() == history.events.len() {
            return self.compare(history, order, effects);
        }
        for (place, event) in history.events.iter().enumerate() {
            let is_ahead = self.rules.is_command(event) && (0..place).any(|earlier| !order.contains(&earlier));
            let is_caused = (0..place).any(|it| self.rules.is_command(&history.events[it]) && !order.contains(&it));
            if order.contains(&place) || is_ahead || is_caused || self.budget.next().is_none() {
                continue;
            }
            let mut window = window.clone();
            let mut plan = replay::step(self.rules, &window, event.clone(), stamp(place), &mut Emitted::default());
            let effects = [effects, &std::mem::take(&mut plan.effects)].concat();
            if plan.commit(self.rules, &mut window).is_ok() {
                order.push(place);
                self.deliver(history, order, &window, &effects);
                order.pop();
            }
        }
    }

    fn compare(&mut self, history: &History, order: &[usize], effects: &[Effect]) {
        let [expected, actual] = [&history.effects[..], effects]
            .map(|effects| effects.iter().filter(|effect| self.counts[effect.kind.index()]).collect::<Vec<_>>());
        let Some(first) = (0..expected.len().max(actual.len())).find(|&it| expected.get(it) != actual.get(it)) else {
            return;
        };
        let count = |effects: &[&Effect], kind| effects.iter().filter(|effect| effect.kind == kind).count();
        let mut faults = Vec::new();
        for effect in expected.iter().chain(&actual) {
            match count(&actual, effect.kind).cmp(&count(&expected, effect.kind)) {
                std::cmp::Ordering::Less => faults.push((effect.kind, Code::LostEffect)),
                std::cmp::Ordering::Greater => faults.push((effect.kind, Code::PhantomEffect)),
                std::cmp::Ordering::Equal => {}
            }
        }
        let stray = actual.iter().find(|effect| !expected.contains(effect));
        if faults.is_empty() {
            faults.push((stray.unwrap_or(&expected[first]).kind, Code::ReorderedEffect));
        }
        for fault in faults {
            let machine = self.machine;
            self.faults.entry(fault).or_insert_with(|| {
                let spelt = |places: &mut dyn Iterator<Item = usize>| {
                    let event = |place: usize| format!("{} #{}", machine[history.events[place].kind].name, place + 1);
                    places.map(event).collect::<Vec<_>>().join(", ")
                };
                finding(machine, fault, stray.is_some())
                    .with(
                        "happened",
                        format!("{}, which emits {}", spelt(&mut (0..order.len())), listed(machine, &expected)),
                    )
                    .with(
                        "delivered",
                        format!("{}, which emits {}", spelt(&mut order.iter().copied()), listed(machine, &actual)),
                    )
                    .help(mend(fault.1, &machine[fault.0].name))
            });
        }
    }
}

fn listed(machine: &Machine, effects: &[&Effect]) -> String {
    let call = |effect: &&Effect| match effect.args.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ") {
        args if args.is_empty() => machine[effect.kind].name.clone(),
        args => format!("{}({args})", machine[effect.kind].name),
    };
    if effects.is_empty() { "nothing".to_owned() } else { effects.iter().map(call).collect::<Vec<_>>().join(", ") }
}

fn finding(machine: &Machine, (effect, code): (EffectId, Code), has_other_arguments: bool) -> Diagnostic {
    let name = &machine[effect].name;
    let message = match code {
        Code::LostEffect => format!("delivery order can lose `{name}`"),
        Code::PhantomEffect => format!("delivery order can emit `{name}` where the sender's order does not"),
        _ if has_other_arguments => format!("delivery order changes the arguments of `{name}`"),
        _ => format!("`{name}` can be emitted after an effect that should follow it"),
    };
    let statement = machine.blocks().flatten().find(|it| it.effect() == Some(effect));
    Diagnostic::warning(code, message).at(statement.map_or(machine.span, |it| it.span())).about(name)
}

fn mend(code: Code, name: &str) -> String {
    let cause = match code {
        Code::LostEffect => {
            "`enter` and `exit` follow the row's net change; emit it from a rule, or undo an `enter` with an `exit`"
        }
        _ => {
            "an effect cannot be taken back when an earlier event arrives; to follow the row's state, emit from `enter` and `exit`"
        }
    };
    format!("{cause}. If it does no harm, write `allow {}({name});`", code.name())
}
