//! The machine's struct and its methods, whether it is flat or a statechart.

use fromset_ir::program::Program;
use proc_macro2::TokenStream;
use quote::quote;

use crate::additions::serde_derives;
use crate::chart::engine::Engine;
use crate::context::Cx;
use crate::data::{self, Member};
use crate::derives::{Derived, Shape};
use crate::docs::docs;
use crate::model::{Merge, Type, Value};
use crate::step::dispatch;
use crate::step::handler::Handler;
use crate::values::{view, viewed_value};
use crate::{decode, definition, held, host, json, observed, replayed, resync, start, typestate};

/// What differs between a flat machine and a statechart.
pub(crate) struct Particulars<'a> {
    pub engine: Option<&'a Engine<'a>>,
    pub state: Member,
    /// What a machine with every member at its start has yet to run.
    pub start: Program,
    /// Further methods.
    pub public: TokenStream,
    pub private: TokenStream,
}

/// The parts of the module that step the machine, each for its own place there.
pub(crate) struct Sections {
    /// The struct, and the methods that its users call.
    pub machine: TokenStream,
    /// What those rest on.
    pub workings: TokenStream,
    pub drivers: TokenStream,
}

pub(crate) fn sections(cx: &Cx<'_>, handlers: &[Handler<'_>], particulars: Particulars<'_>) -> Sections {
    let Particulars { engine, state, start, public, private } = particulars;
    let name = &cx.name;
    let lifetimes = &cx.lifetimes.machine;
    let data = &cx.lifetimes.data;
    let listed = lifetimes.listed();
    let implementation = cx.machine_impl();
    let members = members(cx, state);
    let declaration = declaration(cx, &members);
    let start = start::Start::new(cx, engine, &members, &start);
    let start::Start { public: starts, private: begins, items: start_items, blank, .. } = &start;
    let on_events = handlers.iter().map(|handler| &handler.public);
    let steps = cx.takes.calls().iter().map(|&calls| dispatch::method(cx, handlers, calls));
    let accessors = accessors(cx);
    let restore = restore(cx, &members);
    let (public_resync, private_resync) = resync::methods(cx, engine);
    let typestate = typestate::items(cx, handlers, &start);
    let common = cx.comment("`state`, `data`, `into_data`, and the `conclude` methods, which report an outcome.");
    let declared = &cx.machine.name;
    let position = cx.position();
    let revision = cx.can_look_up.then(|| quote!(, revision));
    let numbered = cx.numbered().map(|(first, sent)| quote!(; #first for #sent));
    let replayed = cx.machine.replay().map(|policy| replayed::machine(cx, policy, &start));
    let machine = quote! {
        #replayed
        #declaration
        #implementation {
            #starts #(#on_events)* #(#steps)* #public #accessors #restore #public_resync
        }
        #start_items
        #common rt::common_methods!(#listed #name #lifetimes as #declared, Data #data, #position #revision #numbered);
        #typestate
    };

    let twins = handlers.iter().map(|handler| &handler.private);
    let stored = held::deserialize_machine(cx, &members);
    let nobody = &start.nobody;
    let workings = quote!(#implementation { #begins #(#twins)* #private_resync #private } #nobody #stored);
    let mut drivers = observed::items(cx, handlers);
    drivers.extend(host::collectors(cx));
    let collector = host::vec_collector(cx);
    // A driver has no `clock`, no values for the start, and nowhere to keep a `&mut`.
    let can_be_driven = cx.machine.clock.is_none() && start.params.is_empty() && !host::lends_mutably(cx);
    let definition = can_be_driven.then(|| definition::items(cx, start.is_plain));
    let json = can_be_driven.then(|| json::items(cx, engine, blank));
    let decode = can_be_driven.then(|| decode::items(cx));
    let replayed = cx.machine.replay().map(|policy| replayed::drivers(cx, policy));
    drivers.extend(quote!(rt::if_alloc! { #collector #definition #replayed } rt::if_json! { #json #decode }));
    Sections { machine, workings, drivers }
}

/// The struct's fields, in the order and under the names of a stored row.
fn members(cx: &Cx<'_>, state: Member) -> Vec<Member> {
    let lifetimes = &cx.lifetimes.data;
    let format = cx
        .asked_of_machine()
        .has_serde()
        .then(|| Member::new("format", quote!(rt::stored::Format), quote!(rt::stored::Format)));
    let mut data = Member::new("data", quote!(Data #lifetimes), data::initial(cx));
    if !lifetimes.lifetimes.is_empty() {
        data.serde = Some(quote!(default, borrow));
    }
    let of_held = &cx.lifetimes.held;
    let held = cx
        .held
        .as_ref()
        .map(|root| Member { serde: None, ..Member::new("held", quote!(StateData #of_held), root.empty()) });
    let unused = cx.lifetimes.machine.without(lifetimes).without(of_held);
    let params = unused.params.iter().any(|param| !param.is_const).then(|| Member {
        serde: Some(quote!(skip)),
        ..Member::new("params", unused.phantom(), quote!(::core::marker::PhantomData))
    });
    format.into_iter().chain([state, data]).chain(held).chain(data::stamp_members(cx)).chain(params).collect()
}

fn declaration(cx: &Cx<'_>, members: &[Member]) -> TokenStream {
    let name = &cx.name;
    let lifetimes = &cx.lifetimes.machine;
    let asked = cx.asked_of_machine();
    let shape = Shape {
        asked_as: &cx.machine.name,
        lifetimes,
        holds: [&cx.types.of_fields[..], &cx.types.of_held].concat(),
        ..data::shape(cx, name.clone(), &cx.machine.name, members.iter().map(|it| it.name.clone()).collect())
    };
    let Derived { mut attributes, impls } = shape.derive_standard(cx);
    // With data in states, reading a row has more to check than a derive would.
    let traits: Vec<&str> = asked.serde_traits().filter(|it| *it == "Serialize" || cx.held.is_none()).collect();
    attributes.extend([serde_derives(&traits), asked.extras()]);
    if !traits.is_empty() && !lifetimes.params.is_empty() {
        let (data, held) = (&cx.lifetimes.data, &cx.lifetimes.held);
        let held = cx.held.as_ref().map(|_| quote!(StateData #held: rt::serde::Serialize));
        let writes = quote!(Data #data: rt::serde::Serialize, #held).to_string();
        let reads = quote!(Data #data: rt::serde::Deserialize<'de> + Default).to_string();
        attributes.extend(quote!(#[serde(bound(serialize = #writes, deserialize = #reads))]));
    }
    let lifetimes = lifetimes.declared();
    let fields = members.iter().map(
        |member @ Member { name, ty, .. }| {
            if traits.is_empty() { quote!(#name: #ty,) } else { member.declaration(cx, None) }
        },
    );
    let docs = match cx.machine.replay() {
        Some(_) => docs(&[], || format!("A row of `{}` as its rules give it, for events in order.", cx.machine.name)),
        None => docs(&cx.machine.docs, || format!("One instance of the state machine `{}`.", cx.machine.name)),
    };
    quote!(#docs #attributes pub struct #name #lifetimes { #(#fields)* } #impls)
}

/// `as_of()` and `stamps()`.
fn accessors(cx: &Cx<'_>) -> TokenStream {
    let as_of = cx.stamp_type().map(|ty| {
        quote! {
            /// The highest stamp among the events that moved it.
            #[inline]
            #[must_use]
            pub const fn as_of(&self) -> Option<#ty> { self.as_of }
        }
    });
    let kept: Vec<_> = data::stamp_members(cx).into_iter().map(|member| member.name).collect();
    let stamps = (!kept.is_empty()).then(|| {
        quote! {
            /// What `restore` needs besides the state and the data.
            #[must_use]
            pub const fn stamps(&self) -> Stamps { Stamps { #(#kept: self.#kept),* } }
        }
    });
    let held = held::accessors(cx);
    quote!(#held #as_of #stamps)
}

/// Takes the state, then the data and the stamps if the machine has any.
fn restore(cx: &Cx<'_>, members: &[Member]) -> TokenStream {
    let stamps = data::stamp_members(cx);
    let has_data = !cx.machine.fields.is_empty();
    let is_leaf = cx.compiled.chart.is_some() && !cx.compiled.has_regions();
    let fields = members.iter().map(|Member { name, initial, .. }| match name {
        _ if name == "state" && is_leaf => quote!(state: at_rest(state)),
        _ if name == "held" => quote!(held: state_data),
        _ if name == "state" || (name == "data" && has_data) => quote!(#name),
        _ if stamps.iter().any(|stamp| stamp.name == *name) => quote!(#name: stamps.#name),
        _ => quote!(#name: #initial),
    });
    // A `max` or `min` field that has left its start has been written, whether or not the caller kept that.
    let mut marks = TokenStream::new();
    for field in cx.machine.fields.iter().filter(|field| matches!(field.merge, Some(Merge::Max | Merge::Min))) {
        let name = cx.field(field.id);
        let slot = cx.slot(field.id);
        let value = view(&field.ty, quote!(data.#name));
        let has_left = match data::initial_value(field) {
            _ if let Some(start) = &field.made_by => {
                let start = crate::expr::Scope::new(cx, None, crate::takes::Calls::Silent).owned(start);
                quote!(data.#name != #start)
            }
            Value::None => quote!(data.#name.is_some()),
            Value::Bool(start) => {
                if start {
                    quote!(!#value)
                } else {
                    value
                }
            }
            Value::String(start) if start.is_empty() && field.ty == Type::String => quote!(!data.#name.is_empty()),
            start => {
                let start = viewed_value(cx, &start, &field.ty);
                quote!(#value != #start)
            }
        };
        marks.extend(quote!(if #has_left { stamps.written.mark(#slot); }));
    }
    let constness = marks.is_empty().then(|| quote!(const));
    let mutability = (!marks.is_empty()).then(|| quote!(mut));
    let position = cx.position();
    let lifetimes = &cx.lifetimes.data;
    let data = has_data.then(|| quote!(data: Data #lifetimes,));
    let stamps_param = (!stamps.is_empty()).then(|| quote!(#mutability stamps: Stamps,));
    if cx.held.is_some() {
        let held = &cx.lifetimes.held;
        return quote! {
            /// A machine as it was stored, or `None` if the data is not that of its states. No block runs.
            #[must_use]
            pub fn restore(state: #position, #data #stamps_param state_data: StateData #held) -> Option<Self> {
                Some(Self { #(#fields),* }).filter(Self::has_its_data)
            }
        };
    }
    quote! {
        /// A machine as it was stored. No block runs.
        #[inline]
        #[must_use]
        pub #constness fn restore(state: #position, #data #stamps_param) -> Self { #marks Self { #(#fields),* } }
    }
}
