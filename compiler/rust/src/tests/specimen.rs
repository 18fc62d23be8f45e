//! How a test builds and steps the machine: its `Specimen`, and a host that answers as the test says.

use fromset_core::Order;
use proc_macro2::{Literal, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::table::Table;
use crate::context::Cx;
use crate::host::{self, Role};
use crate::lock::witness::Witnesses;
use crate::lock::witness::typical;
use crate::mentions::Mentions;
use crate::model::{Block, Expr, ExprKind, StateId, Statement, Type, Value};
use crate::takes::Calls;
use crate::values::{joined, number, owned_value};
use crate::{data, held, names};

pub(super) fn event_type(cx: &Cx<'_>) -> TokenStream {
    let event = &cx.lifetimes.event;
    with_static(quote!(Event #event))
}

/// Each parameter as an item of the same name, which stands for its default.
fn defaults(cx: &Cx<'_>) -> TokenStream {
    let author = cx.author.deeper();
    joined(cx.machine.generics.iter().map(|param| {
        let name = names::parameter(&param.name);
        let [ty, default] = [&param.bounds, &param.default].map(|it| it.as_ref().map(|it| author.verbatim(it)));
        if param.is_const { quote!(const #name: #ty = #default;) } else { quote!(type #name = #default;) }
    }))
}

/// The events that may call the author's Rust, or need an answer of a type that no test can make.
fn unrun(cx: &Cx<'_>) -> Option<TokenStream> {
    let machine = cx.machine;
    let is_active = |expr: &Expr| {
        expr.find(|kind| match kind {
            ExprKind::Rust(rust, _) => rust.is_active,
            ExprKind::Guard(guard, _) => machine[*guard].returns.as_ref().is_some_and(|ty| !ty.is_understood()),
            _ => false,
        })
        .is_some()
    };
    let runs = |block: &Block| block.iter().flat_map(Statement::exprs).any(is_active);
    let raised = fromset_ir::chart::raised_events(machine);
    let mut of_all = machine.declared_exprs().into_iter().any(is_active);
    of_all |= machine.states.iter().any(|state| runs(&state.enter) || runs(&state.exit) || runs(&state.initial.block));
    let mut is_unrun = vec![false; machine.events.len()];
    for rule in machine.rules.iter().filter(|rule| runs(&rule.block) || rule.guard.as_deref().is_some_and(is_active)) {
        match rule.event().filter(|event| !raised.contains(event)) {
            Some(event) => is_unrun[event.index()] = true,
            None => of_all = true,
        }
    }
    let events: Vec<_> = (0..is_unrun.len()).filter(|&event| of_all || is_unrun[event]).map(number).collect();
    (!events.is_empty()).then(|| quote!(const UNRUN: &'static [usize] = &[#(#events),*];))
}

pub(super) fn items(cx: &Cx<'_>, table: &Table, witnesses: &Witnesses) -> TokenStream {
    let name = &cx.own_name;
    let position = cx.position();
    let data = &cx.lifetimes.machine;
    let row_type = with_static(quote!(#name #data));
    let event_type = event_type(cx);
    let defaults = defaults(cx);
    let unrun = unrun(cx);
    let parts = [constant(cx, table), row(cx, witnesses), events(cx, witnesses), step(cx)];
    quote! {
        #defaults
        impl rt::pairs::Specimen for #event_type {
            type Row = #row_type;
            type State = #position;

            #unrun
            #(#parts)*
        }
    }
}

fn constant(cx: &Cx<'_>, table: &Table) -> TokenStream {
    let machine = &cx.machine.name;
    let order = format_ident!("{}", format!("{:?}", cx.machine.delivery()));
    let out_of_turn = cx.machine.out_of_turn().unwrap_or_default();
    let first_number = Literal::u64_unsuffixed(cx.machine.first_number().unwrap_or(1));
    let guards = cx.machine.guards.iter().map(|guard| &guard.name);
    let initial = number(table.initial);
    let states = &table.states;
    let pairs = lines(&table.pairs);
    let columns = number(table.columns.len());
    let excerpt = table.digest.map_or(quote!(None), |digest| quote!(Some((#columns, #digest))));
    quote! {
            const TABLE: rt::pairs::Table = rt::pairs::Table {
                machine: #machine,
                order: ::fromset::Order::#order,
                out_of_turn: #out_of_turn,
                first_number: #first_number,
    guards: &[#(#guards),*],
                states: #states,
                initial: #initial,
                excerpt: #excerpt,
                pairs: #pairs,
            };
        }
}

/// A string literal whose line breaks are real ones.
fn lines(text: &str) -> Literal {
    let mut literal = String::with_capacity(text.len() + 2);
    literal.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => literal.extend(['\\', letter]),
            '\n' | ' '..='~' => literal.push(letter),
            _ => literal.extend(letter.escape_debug()),
        }
    }
    literal.push('"');
    literal.parse().unwrap_or_else(|_| Literal::string(text))
}

fn row(cx: &Cx<'_>, witnesses: &Witnesses) -> TokenStream {
    let of_data = &cx.lifetimes.data;
    let start = match with_static(quote!(Data #of_data)) {
        data if !of_data.params.is_empty() => quote!(rt::pairs::made!(#data)?),
        _ => quote!(Data::default()),
    };
    let samples = witnesses.data.iter().enumerate().skip(1).map(|(index, changed)| {
        let index = number(index);
        let fields = changed.iter().map(|(field, value)| {
            let name = cx.field(*field);
            let value = made(cx, value, &cx.machine[*field].ty);
            quote!(#name: #value)
        });
        let rest = (changed.len() < cx.machine.fields.len()).then(|| quote!(..#start));
        quote!(#index => Data { #(#fields,)* #rest },)
    });
    let samples = joined(samples);
    let data = if samples.is_empty() { start.clone() } else { quote!(match data { #samples _ => #start }) };
    let data = (!cx.machine.fields.is_empty()).then(|| quote!(#data,));
    let mut set = Vec::new();
    set.extend(cx.stamp_local().map(|part| quote!(as_of: as_of.#part)));
    set.extend((cx.machine.order == Order::ByTime).then(|| quote!(moved_by: moved_by.map(|it| EventKind::ALL[it]))));
    let stamps = match data::stamp_members(cx).len() {
        0 => None,
        _ if set.is_empty() => Some(quote!(Stamps::default())),
        count if count == set.len() => Some(quote!(Stamps { #(#set),* })),
        _ => Some(quote!(Stamps { #(#set,)* ..Stamps::default() })),
    };
    let name = &cx.name;
    let typical_data = |state: StateId| {
        let state = &cx.machine[state];
        let name = names::data_of(&state.name);
        let fields = state.holds.iter().map(|datum| names::ident(&datum.name));
        let values = state.holds.iter().map(|datum| made(cx, &typical(&datum.ty), &datum.ty));
        quote!(#name { #(#fields: #values),* })
    };
    let body = match &cx.held {
        Some(root) => {
            let held =
                root.assembled(cx.machine, &|state| held::is_active(cx.compiled, &quote!(state), state), &typical_data);
            let stamps = stamps.map(|stamps| quote!(#stamps,));
            quote!(#name::restore(state, #data #stamps #held))
        }
        None => quote!(Some(#name::restore(state, #data #stamps))),
    };
    let (own, part) = (&cx.own_name, if cx.machine.delivery() == Order::ByTime { quote!(at) } else { quote!(version) });
    let body =
        if cx.machine.replay().is_some() { quote!(#body.map(|row| #own::restore(row, as_of.#part))) } else { body };
    let read = Mentions::of(&body);
    let [data, as_of, moved_by] = ["data", "as_of", "moved_by"].map(|name| read.binding(&format_ident!("{name}")));
    quote!(fn row(state: Self::State, #data: usize, #as_of: Stamp, #moved_by: Option<usize>) -> Option<Self::Row> { #body })
}

fn events(cx: &Cx<'_>, witnesses: &Witnesses) -> TokenStream {
    let arms = cx.machine.events.iter().zip(&witnesses.payloads).flat_map(|(event, payloads)| {
        payloads.iter().enumerate().map(move |(sample, payload)| {
            let kind = number(event.id.index());
            let sample = number(sample);
            let variant = cx.event(event.id);
            let fields = event.payload.iter().zip(payload).map(|(param, value)| {
                let name = names::ident(&param.name);
                let value = made(cx, value, &param.ty);
                quote!(#name: #value)
            });
            let fields = (!payload.is_empty()).then(|| quote!({ #(#fields),* }));
            quote!((#kind, #sample) => Some(Event::#variant #fields),)
        })
    });
    match cx.machine.events.is_empty() {
        true => quote!(
            fn event(_: usize, _: usize) -> Option<Self> {
                None
            }
        ),
        false => {
            quote!(fn event(kind: usize, sample: usize) -> Option<Self> { match (kind, sample) { #(#arms)* _ => None } })
        }
    }
}

/// A value, within a function that gives up on an unread type that has no default.
fn made(cx: &Cx<'_>, value: &Value, ty: &Type) -> TokenStream {
    match (value, ty) {
        (Value::Some(inner), Type::Option(ty)) => {
            let inner = made(cx, inner, ty);
            quote!(Some(#inner))
        }
        (Value::Opaque(_), _) => {
            let ty = with_static(cx.types.owned(ty));
            quote!(rt::pairs::made!(#ty)?)
        }
        _ => owned_value(cx, value, ty),
    }
}

fn step(cx: &Cx<'_>) -> TokenStream {
    let stamps = cx.takes.stamp_parts().into_iter().map(|(part, _)| part);
    let host = cx.takes.host.then(|| quote!(, host));
    let flat = cx.compiled.chart.is_none().then(|| quote!(rt::pairs::specimen!(flat);));
    let step = format_ident!("{}", crate::step::dispatch::bare_step(cx));
    let rest = quote!([#(#stamps),*] #host);
    match cx.machine.replay() {
        Some(_) => {
            quote!(rt::pairs::specimen!(step, step, #rest); rt::pairs::specimen!(step_in_order of InOrder, #step, #rest); #flat)
        }
        None => quote!(rt::pairs::specimen!(step, #step, #rest); #flat),
    }
}

/// It stands in the machine's own module, where the paths in the methods' signatures start.
pub(super) fn host(cx: &Cx<'_>) -> Option<TokenStream> {
    let methods = host::methods(cx).into_iter().enumerate().map(|(index, method)| {
        let answer = match method.role {
            // The guards come first, in source order.
            Role::Guard if let Some(ty) = &cx.machine.guards[index].returns => match ty {
                Type::Opaque(_) => {
                    quote!(::core::unreachable!("a test steps no event that needs a value of the author's type"))
                }
                _ => owned_value(cx, &typical(ty), ty),
            },
            Role::Guard => {
                let guard = number(index);
                quote!((self.guard)(#guard))
            }
            Role::StateOf(other) => quote!((self.state_of)(#other).and_then(|name| name.parse().ok())),
            Role::NewPid => quote!(Pid::new(machine, "1")),
            Role::Effect(_) => quote!(()),
        };
        method.implement(Calls::Sync, &quote!(Ok(#answer)))
    });
    let lifetimes = &cx.lifetimes.host;
    let declared = lifetimes.declared();
    cx.takes.host.then(|| {
        quote! {
            #[cfg(test)]
            impl #declared Host #lifetimes for rt::pairs::World<'_> {
                type Error = Infallible;
                #(#methods)*
            }
        }
    })
}

/// A type with `'static` for each of its lifetimes.
fn with_static(ty: TokenStream) -> TokenStream {
    let mut follows_tick = false;
    let rewrite = |token: TokenTree| {
        let is_tick = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        if std::mem::replace(&mut follows_tick, is_tick) { format_ident!("static").into() } else { token }
    };
    joined(ty.into_iter().map(rewrite).map(TokenStream::from))
}
