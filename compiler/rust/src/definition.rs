//! `Definition`, which implements `fromset::Machine`, so that `Inbox` and the durable store can drive the machine.
//!
//! `rt::drive!` writes most of its methods, over the machine's `step` and `settle` and its private `blank`, `begin` and
//! `take_record`.

use fromset_core::Order;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::context::{Cx, Lifetimes};
use crate::docs::doc;
use crate::expr::Scope;
use crate::host::{self, Method, Role};
use crate::mentions::Mentions;
use crate::model::{Event, Expr, ExprKind, Statement};
use crate::names;
use crate::step::needs::with_key;
use crate::takes::Calls;
use crate::types::where_clause;
use crate::values::view_through;

/// The generics of an `impl` for `Definition`, and its type.
pub(crate) fn header(cx: &Cx<'_>) -> (TokenStream, TokenStream) {
    let all = &cx.lifetimes.all;
    let host = &cx.lifetimes.host;
    let has_guards = !cx.machine.guards.is_empty();
    let name = name(cx);
    let arguments = all.and(has_guards.then(|| quote!(G)));
    (all.declared_and(has_guards.then(|| quote!(G: Guards #host))), quote!(#name #arguments))
}

fn name(cx: &Cx<'_>) -> TokenStream {
    if cx.machine.replay().is_some() { quote!(InOrderRules) } else { quote!(Definition) }
}

pub(crate) fn summary(cx: &Cx<'_>) -> TokenStream {
    doc(&format!("`{}` as a `fromset::Machine`, which is what `Inbox` and the durable store take.", cx.machine.name))
}

pub(crate) fn items(cx: &Cx<'_>, has_plain_start: bool) -> TokenStream {
    let methods = host::methods(cx);
    let declaration = declaration(cx, &methods);
    let implementation = implementation(cx, has_plain_start);
    let driven = driven(cx, &methods);
    quote!(#declaration #implementation #driven)
}

fn declaration(cx: &Cx<'_>, methods: &[Method<'_>]) -> TokenStream {
    let all = &cx.lifetimes.all;
    let host = &cx.lifetimes.host;
    let has_guards = !cx.machine.guards.is_empty();
    let (generics, ty) = header(cx);
    let declared = all.declared_and(has_guards.then(|| quote!(G)));
    let of_guards = host.declared();
    let guards = methods.iter().filter(|method| matches!(method.role, Role::Guard)).map(|method| {
        let docs = method.docs();
        let name = &method.name;
        let params = method.params();
        let returns = &method.returns;
        quote!(#docs fn #name(&self, #params) -> #returns;)
    });
    let guards = has_guards.then(|| {
        quote! {
            /// Answers the guards for a [`Definition`]. A driver decides within a transaction, so they cannot fail or wait.
            pub trait Guards #of_guards { #(#guards)* }
        }
    });
    let parts = [
        has_guards.then(|| (quote!(G), quote!(guards))),
        (!all.is_empty()).then(|| (all.phantom(), quote!(::core::marker::PhantomData))),
    ];
    let (types, values): (Vec<_>, Vec<_>) = parts.into_iter().flatten().unzip();
    let (fields, value) =
        if types.is_empty() { (None, quote!(Self)) } else { (Some(quote!((#(#types),*))), quote!(Self(#(#values),*))) };
    let param = has_guards.then(|| quote!(guards: G));
    let (name, summary) = (name(cx), if cx.machine.replay().is_some() { quote!(#[doc(hidden)]) } else { summary(cx) });
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, Default)]
        pub struct #name #declared #fields;

        impl #generics #ty {
            /// The definition.
            #[must_use]
            pub const fn new(#param) -> Self { #value }
        }

        #guards
    }
}

/// The host that a driver's `Context` makes.
fn driven(cx: &Cx<'_>, methods: &[Method<'_>]) -> Option<TokenStream> {
    let (generics, definition) = header(cx);
    let host = &cx.lifetimes.host;
    let effect = &cx.lifetimes.effect;
    let methods = methods.iter().enumerate().map(|(index, method)| {
        let name = &method.name;
        let args = method.args();
        let answer = match method.role {
            // The guards come first, in source order.
            Role::Guard if cx.machine.replay().is_some() => {
                let guard = &cx.machine.guards[index];
                let (label, told) = (&guard.name, guard.params.iter().filter(|param| param.ty.is_understood()));
                let told = told.map(|param| names::local(&param.name));
                let question = quote!(rt::answers::question(#label, &[#(&#told),*]));
                quote!(rt::answers::remembered(self.context.answers(), #question, || self.definition.0.#name(#args)))
            }
            Role::Guard => quote!(self.definition.0.#name(#args)),
            Role::StateOf(other) => {
                quote!(self.context.state_of(#other, &ToString::to_string(&key)).and_then(|state| state.parse().ok()))
            }
            Role::NewPid => quote!(self.context.new_pid(machine)),
            Role::Effect(effect) => {
                let value = host::effect_value(effect);
                return method.implement(Calls::Sync, &quote!(self.context.emit(#value); Ok(())));
            }
        };
        method.implement(Calls::Sync, &quote!(Ok(#answer)))
    });
    let bounds = where_clause(&host::effect_bounds(cx));
    cx.takes.host.then(|| {
        quote! {
            impl #generics Host #host for rt::Driven<'_, #definition, Effect #effect> #bounds {
                type Error = Infallible;
                #(#methods)*
            }
        }
    })
}

fn implementation(cx: &Cx<'_>, has_plain_start: bool) -> TokenStream {
    let (generics, definition) = header(cx);
    let bounds = where_clause(&[host::effect_bounds(cx), crate::data::initial_bounds(cx)].concat());
    let step = format_ident!("{}", crate::step::dispatch::bare_step(cx));
    let row = &cx.name;
    let name = &cx.machine.name;
    let position = cx.position();
    let Lifetimes { event, data, machine, effect, .. } = &cx.lifetimes;
    let order = format_ident!("{}", format!("{:?}", cx.machine.row_order()));
    let state_name = if cx.compiled.has_regions() { quote!(ToString::to_string(state)) } else { quote!(state.name()) };
    let has_timers = cx.has_timers();
    // A timer must not count from the time of an earlier event.
    let at = cx.takes.at.then(|| stamp_part(cx, Order::ByTime, !has_timers));
    let version = cx.takes.version.then(|| stamp_part(cx, Order::ByVersion, true));
    let parts = at.into_iter().chain(version);
    let host = cx.takes.host.then(|| quote!(, host));
    let start = if has_plain_start { quote!(new) } else { quote!(begin #host) };
    let timers = has_timers.then(|| quote!(rt::drive!(timers #host);));
    let needs = needs(cx);
    quote! {
        impl #generics ::fromset::Machine for #definition #bounds {
            type Row = #row #machine;
            type State = #position;
            type Event = Event #event;
            type Effect = Effect #effect;
            type Record = Record #data;
            rt::drive!(#name, #order, #step, [#(#parts),*] #host);
            rt::drive!(start with #start);
            #timers

            fn state_name(&self, state: &#position) -> Cow<'_, str> { #state_name.into() }

            #needs
        }
    }
}

/// What `rt::drive!` must know of the part of a stamp that would order events in this mode.
fn stamp_part(cx: &Cx<'_>, order: Order, may_inherit: bool) -> TokenStream {
    let (part, read) =
        if order == Order::ByTime { (quote!(at), ExprKind::At) } else { (quote!(version), ExprKind::Version) };
    let readers = readers(cx, &read);
    let orders_row = cx.stamp_local().is_some_and(|own| own.to_string() == part.to_string());
    let needs_it = |event: &&Event| readers[event.id.index()] || (orders_row && !event.is_command);
    let kinds: Vec<_> = cx.machine.events.iter().filter(needs_it).map(|event| cx.kind(event.id)).collect();
    let inherited = (may_inherit && orders_row).then(|| quote!(or as_of));
    match kinds.len() {
        0 => quote!(#part #inherited),
        count if count == cx.machine.events.len() => quote!(#part #inherited for _),
        _ => quote!(#part #inherited for #(#kinds)|*),
    }
}

/// For each event, whether one of its rules reads `wanted`, itself or through a state's block.
fn readers(cx: &Cx<'_>, wanted: &ExprKind) -> Vec<bool> {
    let machine = cx.machine;
    let reads = |expr: &Expr| expr.find(|kind| kind == wanted).is_some();
    let in_block = |block: &[Statement]| block.iter().flat_map(Statement::exprs).any(reads);
    let exits_read = machine.states.iter().any(|state| in_block(&state.exit));
    let mut readers = vec![false; machine.events.len()];
    for (event, rule) in machine.rules.iter().filter_map(|rule| Some((rule.event()?, rule))) {
        let leaves = || exits_read && rule.from.iter().any(|&from| in_block(&machine[from].exit));
        readers[event.index()] |= rule.guard.as_deref().is_some_and(reads)
            || in_block(&rule.block)
            || rule.targets().iter().any(|&to| in_block(&machine[to].enter) || leaves());
    }
    readers
}

/// `Machine::needs`, if a rule has one.
fn needs(cx: &Cx<'_>) -> Option<TokenStream> {
    let mut keys = vec![TokenStream::new(); cx.machine.events.len()];
    for rule in &cx.machine.rules {
        let (Some(event), Some(needs)) = (rule.event(), &rule.needs) else { continue };
        if needs.key.find(|kind| matches!(kind, ExprKind::At | ExprKind::Version)).is_some() {
            continue;
        }
        let other = &needs.machine;
        let scope = Scope { is_in_engine: true, ..Scope::new(cx, Some(&cx.machine[event]), Calls::Silent) };
        let added = with_key(
            &needs.key.ty,
            &scope.expr(&needs.key),
            &quote!(rt::add_need(&mut other_rows, #other, &other_key);),
        );
        // A key that cannot be worked out rejects the event before any row is read.
        keys[event.index()].extend(if needs.key.can_fail() {
            quote!(let _ = rt::attempt(|| { #added Ok(Reason::Applied) });)
        } else {
            added
        });
    }
    let mut arms = Vec::new();
    for (event, keys) in cx.machine.events.iter().zip(keys).filter(|(_, keys)| !keys.is_empty()) {
        let read = Mentions::of(&keys);
        let pattern = cx.event_pattern(event, &read);
        let views = event.payload.iter().filter_map(|param| {
            let local = names::local(&param.name);
            let view = view_through(&param.ty, &local);
            read.has(&local.to_string()).then(|| quote!(let #local = #view;))
        });
        arms.push(quote!(#pattern => { #(#views)* #keys other_rows }));
    }
    let rest = (arms.len() < cx.machine.events.len()).then(|| quote!(_ => other_rows,));
    (!arms.is_empty()).then(|| {
        quote! {
            fn needs(&self, event: &Self::Event) -> Vec<::fromset::Need> {
                let mut other_rows = Vec::new();
                match event { #(#arms)* #rest }
            }
        }
    })
}
