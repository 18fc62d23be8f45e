//! What every part of a machine's module needs to know about it.

use std::sync::Arc;

use fromset_core::Order;
use fromset_ir::sorting::Arrange;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use crate::author::Author;
use crate::generics::Generics;
use crate::held::Slot;
use crate::matrix::{Debt, DebtId, Matrix};
use crate::mentions::Mentions;
use crate::model::{Event, EventId, FieldId, Machine, Merge, Param, StateId};
use crate::options::Options;
use crate::takes::{Calls, Takes};
use crate::types::Types;
use crate::{Compiled, names};
use fromset_ir::program::Unrolled;

/// Starts a doc attribute that stands for a plain comment. A real one starts with a space, or is empty.
pub(crate) const COMMENT: &str = "%";

pub(crate) struct Cx<'a> {
    pub compiled: &'a Arc<Compiled>,
    pub machine: &'a Machine,
    /// Every machine of the source.
    pub siblings: &'a [Arc<Compiled>],
    pub options: &'a Options<'a>,
    /// The struct that the rules step.
    pub name: Ident,
    /// The machine's struct. Under `replay`, that holds the other.
    pub own_name: Ident,
    /// The path of the module that encloses the machine's.
    pub outside: TokenStream,
    pub author: Author<'a>,
    pub types: Types<'a>,
    /// Where the data of states is kept, if there is any.
    pub held: Option<Slot>,
    pub lifetimes: Lifetimes,
    /// What `step` takes besides the event.
    pub takes: Takes,
    /// The `latest`, `earliest`, `max` and `min` fields, each at its slot in `Written`.
    pub merged: Vec<FieldId>,
    /// Whether a step can give `lookup`.
    pub can_look_up: bool,
    /// The constants of the module `slot`: one for each merged field, and then one for each debt.
    pub slots: Vec<Ident>,
    /// For each event, sorted.
    pub from_sets: Vec<Vec<StateId>>,
    has_comments: bool,
    states: Vec<Ident>,
    events: Vec<Ident>,
}

/// The generic parameters of each generated type.
pub(crate) struct Lifetimes {
    pub event: Generics,
    pub data: Generics,
    pub held: Generics,
    pub machine: Generics,
    pub effect: Generics,
    pub host: Generics,
    pub all: Generics,
}

impl<'a> Cx<'a> {
    pub fn new(
        compiled: &'a Arc<Compiled>,
        siblings: &'a [Arc<Compiled>],
        options: &'a Options<'a>,
        has_comments: bool,
    ) -> Self {
        let machine = &compiled.machine;
        let (name, outside) = match names::alias(&machine.name) {
            Some(alias) => (alias, quote!(super::super)),
            None if has_renamed_enums(machine) => (names::ident(&machine.name), quote!(super::super)),
            None => (names::ident(&machine.name), quote!(super)),
        };
        let author = Author::new(machine, options, outside.clone());
        let types = Types::new(machine, &author, options.locate);
        let event = types.lifetimes(&types.of_events);
        let effect = types.lifetimes(&types.of_effects);
        let host = types.of_host(&types.of_effects).with(&types.of_host(&types.of_guards));
        let data = types.lifetimes(&types.of_fields);
        let held = types.lifetimes(&types.of_held);
        let own = data.with(&held).with(&types.params);
        let all = own.with(&event).with(&host);
        let merged = machine.fields.iter().filter(|field| field.merge.is_some_and(|merge| merge != Merge::Sum));
        let debts = compiled.matrix.as_ref().map_or(&[][..], |matrix| &matrix.debts);
        let slots = names::distinct_constants(merged.clone().map(|it| &it.name).chain(debts.iter().map(|it| &it.name)));
        Self {
            slots,
            from_sets: from_sets(compiled),
            has_comments,
            compiled,
            machine,
            siblings,
            options,
            name: if machine.replay().is_some() { names::ident("InOrder") } else { name.clone() },
            own_name: name,
            outside,
            author,
            types,
            held: Slot::root(machine),
            lifetimes: Lifetimes { event, data, held, machine: own, effect, host, all },
            takes: Takes::of(machine),
            merged: merged.map(|field| field.id).collect(),
            can_look_up: compiled.can_look_up() && machine.replay().is_none(),
            states: machine.states.iter().map(|state| names::ident(&state.name)).collect(),
            events: machine.events.iter().map(|event| names::ident(&event.ident)).collect(),
        }
    }

    /// A flat machine always has one.
    pub fn matrix(&self) -> &'a Matrix {
        self.compiled.matrix.as_ref().expect("only a statechart lacks a matrix")
    }

    pub fn unrolled(&self) -> Option<&'a Unrolled> {
        self.compiled.unrolled.as_ref()
    }

    pub fn has_timers(&self) -> bool {
        self.compiled.chart.as_ref().is_some_and(|chart| chart.slots > 0)
    }

    /// `impl`, with the machine's parameters, and then its type.
    pub fn machine_impl(&self) -> TokenStream {
        let Self { name, lifetimes: Lifetimes { machine, .. }, .. } = self;
        let declared = machine.declared();
        quote!(impl #declared #name #machine)
    }

    /// Whether the module holds Rust of the author's that names items of the enclosing one.
    pub fn has_authors_rust(&self) -> bool {
        let machine = self.machine;
        !machine.generics.is_empty()
            || machine.additions.iter().any(|it| matches!(it.extra, crate::model::Extra::Attribute(_)))
            || machine.exprs().into_iter().chain(machine.declared_exprs()).any(|expr| expr.rust().is_some())
    }

    /// The variant of `State`.
    pub fn state(&self, state: StateId) -> &Ident {
        &self.states[state.index()]
    }

    /// The variant of `Event` and of `EventKind`.
    pub fn event(&self, event: EventId) -> &Ident {
        &self.events[event.index()]
    }

    /// The event as an `EventKind`.
    pub fn kind(&self, event: EventId) -> TokenStream {
        let variant = self.event(event);
        quote!(EventKind::#variant)
    }

    pub fn optional_kind(&self, event: Option<EventId>) -> TokenStream {
        event.map(|event| self.kind(event)).map_or(quote!(None), |kind| quote!(Some(#kind)))
    }

    /// A pattern for any of these states.
    pub fn state_pattern(&self, states: &[StateId]) -> TokenStream {
        let variants = states.iter().map(|&state| self.state(state));
        quote!(#(State::#variants)|*)
    }

    /// The field of `Data`.
    pub fn field(&self, field: FieldId) -> Ident {
        names::ident(&self.machine[field].name)
    }

    /// The type that `state()` gives.
    pub fn position(&self) -> TokenStream {
        if self.compiled.has_regions() { quote!(Configuration) } else { quote!(State) }
    }

    /// An event as a pattern that binds its payload's locals, and equally as the expression that rebuilds it.
    pub fn event_with_locals(&self, event: &Event) -> TokenStream {
        let variant = self.event(event.id);
        with_locals(quote!(Event::#variant), &event.payload)
    }

    /// The same pattern, with only the locals that `code` reads.
    pub fn event_pattern(&self, event: &Event, code: &Mentions) -> TokenStream {
        let is_read = |param: &&Param| code.has(&names::local(&param.name).to_string());
        if event.payload.iter().all(|param| is_read(&param)) {
            return self.event_with_locals(event);
        }
        let variant = self.event(event.id);
        let bound = event.payload.iter().filter(is_read).map(binding);
        quote!(Event::#variant { #(#bound,)* .. })
    }

    /// The type of `as_of`, within its `Option`.
    pub fn stamp_type(&self) -> Option<TokenStream> {
        self.stamp_local().map(|_| if self.machine.order == Order::ByTime { quote!(Time) } else { quote!(u64) })
    }

    /// The parameter that orders events.
    pub fn stamp_local(&self) -> Option<TokenStream> {
        match self.machine.row_order() {
            Order::ByTime => Some(quote!(at)),
            Order::ByVersion | Order::BySequence => Some(quote!(version)),
            _ => None,
        }
    }

    /// Under `by sequence`, the first number and a pattern for the events that have one.
    pub fn numbered(&self) -> Option<(Literal, TokenStream)> {
        let kinds: Vec<_> = self.machine.events.iter().filter(|it| !it.is_command).map(|it| self.kind(it.id)).collect();
        Some((Literal::u64_unsuffixed(self.machine.first_number()?), quote!(#(#kinds)|*)))
    }

    /// The constant for a merged field's place in `Written`.
    pub fn slot(&self, field: FieldId) -> TokenStream {
        let name = &self.slots[self.merged.binary_search(&field).unwrap_or_default()];
        quote!(slot::#name)
    }

    /// The constant for a debt's place in `Owed`.
    pub fn debt(&self, debt: DebtId) -> TokenStream {
        let name = &self.slots[self.merged.len() + debt.index()];
        quote!(slot::#name)
    }

    pub fn debts(&self) -> &'a [Debt] {
        self.compiled.matrix.as_ref().map_or(&[], |matrix| &matrix.debts)
    }

    pub fn host_trait(&self, calls: Calls) -> TokenStream {
        let lifetimes = &self.lifetimes.host;
        if calls == Calls::Async { quote!(AsyncHost #lifetimes) } else { quote!(Host #lifetimes) }
    }

    /// A `//` comment, before an item, an arm or a statement.
    pub fn comment(&self, text: &str) -> Option<TokenStream> {
        self.has_comments.then(|| format!("{COMMENT} {text}")).map(|line| quote!(#[doc = #line]))
    }
}

/// Whether the module needs a second one inside it, from which an enum is exported under a name that it hides.
pub(crate) fn has_renamed_enums(machine: &Machine) -> bool {
    machine.enums.iter().any(|it| it.owner.is_some() && names::enumeration(&it.name) != names::ident(&it.name))
}

pub(crate) fn last_segment(path: &str) -> &str {
    path.rsplit(':').next().unwrap_or(path).trim()
}

/// `path { field: local, … }`, or the bare path without fields.
pub(crate) fn with_locals(path: TokenStream, fields: &[Param]) -> TokenStream {
    let bound = fields.iter().map(binding);
    if fields.is_empty() { path } else { quote!(#path { #(#bound),* }) }
}

fn binding(param: &Param) -> TokenStream {
    let field = names::ident(&param.name);
    let local = names::local(&param.name);
    if field == local { quote!(#field) } else { quote!(#field: #local) }
}

/// Each event's FROM set. In a statechart it is the states that its rules name.
fn from_sets(compiled: &Compiled) -> Vec<Vec<StateId>> {
    let machine = &compiled.machine;
    if let (Some(matrix), None) = (&compiled.matrix, &compiled.chart) {
        return machine
            .events
            .iter()
            .map(|event| matrix.row(event.id).from.iter().map(|at| StateId(at.0)).collect())
            .collect();
    }
    let mut sets = vec![Vec::new(); machine.events.len()];
    for rule in machine.rules.iter().filter(|rule| rule.applies()) {
        rule.event().into_iter().for_each(|event| sets[event.index()].extend(rule.from.iter()));
    }
    for set in &mut sets {
        set.arrange();
        set.dedup();
    }
    sets
}
