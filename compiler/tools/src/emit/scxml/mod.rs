//! SCXML export: the machine as it runs when its events arrive in order.

mod content;
mod names;
mod script;
mod transitions;
mod types;
mod writer;

use fromset_core::Order;
use names::Names;
use writer::Writer;

use crate::diagnostic::Report;
use crate::model::{Entry, Machine, Merge, State, StateKind};

pub const NAMESPACE: &str = "http://www.w3.org/2005/07/scxml";
/// That of the attributes which note types.
pub const TYPES_NAMESPACE: &str = "urn:fromset:types";

/// The document, and what SCXML cannot say. After an error among those, the document is not the machine.
pub fn export(machine: &Machine) -> (String, Report) {
    let mut rules = vec![Vec::new(); machine.states.len()];
    for rule in &machine.rules {
        rule.from.iter().for_each(|from| rules[from.index()].push(rule));
    }
    rules.iter_mut().for_each(|rules| rules.sort_by_key(|rule| rule.rank));
    let names = Names::of(machine);
    let mut writer = Writer {
        machine,
        names,
        rules,
        out: String::new(),
        depth: 1,
        has_script: false,
        has_types: false,
        report: Vec::new(),
    };
    writer.warn_of_delivery();
    writer.data_model();
    // The root can hold no `<initial>`, so its actions need a state to start from.
    let initial = if machine.initial.block.is_empty() {
        writer.names.states_of(&machine.initial.targets)
    } else {
        let start = format!("{}-start", machine.name);
        writer.element("state", &[("id", &start)], |writer| writer.default_transition(&machine.initial));
        start
    };
    machine.states.iter().filter(|state| state.parent.is_none()).for_each(|state| writer.state(state));

    let body = std::mem::replace(&mut writer.out, String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"));
    let datamodel = if writer.has_script { "ecmascript" } else { "null" };
    writer.depth = 0;
    writer.comment(&machine.docs);
    let attributes = [
        ("xmlns", NAMESPACE),
        ("xmlns:fsm", if writer.has_types { TYPES_NAMESPACE } else { "" }),
        ("version", "1.0"),
        ("name", &machine.name),
        ("datamodel", datamodel),
        ("initial", &initial),
    ];
    writer.element("scxml", &attributes, |writer| writer.out += &body);
    writer.report.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    writer.report.dedup();
    (writer.out, writer.report)
}

impl Writer<'_> {
    fn warn_of_delivery(&mut self) {
        let machine = self.machine;
        if machine.delivery() != Order::Ordered {
            self.warn(machine.span, "SCXML takes events in order, so the derived verdicts are left out");
        }
        for field in &machine.fields {
            if let Some(merge @ (Merge::Earliest | Merge::Max | Merge::Min)) = field.merge {
                self.warn(field.span, &format!("SCXML has no `{}`, so there the last write wins", merge.name()));
            }
        }
    }

    fn data_model(&mut self) {
        let machine = self.machine;
        if !machine.fields.is_empty() {
            self.has_script = true;
            self.element("datamodel", &[], |writer| {
                for field in &machine.fields {
                    let id = writer.names.field(field.id).to_owned();
                    let value =
                        field.made_by.as_ref().map_or_else(|| script::start_of(field), |it| writer.script(it, None));
                    let ty = writer.type_note(field);
                    writer.element("data", &[("id", &id), ("expr", &value), ("fsm:type", &ty)], |_| {});
                }
            });
        }
    }

    fn state(&mut self, state: &State) {
        self.comment(&state.docs);
        if !state.holds.is_empty() {
            self.refuse(state.span, "a state's data");
        }
        let id = self.names.state(state.id).to_owned();
        let (tag, depth) = match state.kind {
            StateKind::Atomic | StateKind::Compound => ("state", ""),
            StateKind::Parallel => ("parallel", ""),
            StateKind::Final => ("final", ""),
            StateKind::History { deep } => ("history", if deep { "deep" } else { "shallow" }),
        };
        let is_plain = state.kind == StateKind::Compound && state.initial.block.is_empty();
        let initial = if is_plain { self.names.states_of(&state.initial.targets) } else { String::new() };
        self.element(tag, &[("id", &id), ("type", depth), ("initial", &initial)], |writer| {
            match state.kind {
                StateKind::History { .. } => writer.default_transition(&state.initial),
                StateKind::Compound if !is_plain => {
                    writer.element("initial", &[], |writer| writer.default_transition(&state.initial));
                }
                _ => {}
            }
            writer.entry_and_exit(state);
            writer.transitions(state);
            state.children.iter().for_each(|&child| writer.state(&writer.machine[child]));
        });
    }

    fn default_transition(&mut self, entry: &Entry) {
        let target = self.names.states_of(&entry.targets);
        self.element("transition", &[("target", &target)], |writer| writer.block(&entry.block, None));
    }
}
