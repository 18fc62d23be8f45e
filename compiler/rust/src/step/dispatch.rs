//! `step`: the way from an event to its method, or to the table.

use fromset_core::Order;
use proc_macro2::TokenStream;
use quote::quote;

use super::arms::Work;
use super::handler::{Handler, after_timers, in_turn};
use crate::context::Cx;
use crate::docs::doc;
use crate::model::StateId;
use crate::signature::Signature;
use crate::takes::Calls;
use crate::values::reason;

/// Past this many pairs, a `match` for each state would be too much code.
const PAIRS_BY_STATE: usize = 512;

/// The name of the method that delivers an event and fires no timers, which drivers do themselves.
pub(crate) fn bare_step(cx: &Cx<'_>) -> &'static str {
    if cx.has_timers() { "only_step" } else { "step" }
}

/// `step` or `step_async`.
pub(crate) fn method(cx: &Cx<'_>, handlers: &[Handler<'_>], calls: Calls) -> TokenStream {
    let summary = doc(match calls {
        Calls::Async => "`step`, with an async host. If the future is dropped halfway, the machine is as it was.",
        _ => "Delivers an event. Only `apply` moves the machine; `retry`, `lookup` and `reject` hand the event back.",
    });
    let errors = cx.takes.errors_doc(cx.compiled);
    let is_small = cx.machine.states.len() * handlers.len() <= PAIRS_BY_STATE;
    let is_hot = calls == Calls::Sync && cx.machine.row_order() == Order::Ordered && !cx.compiled.has_regions();
    let is_coded: Vec<bool> = handlers.iter().map(|handler| !handler.is_plain).collect();
    let body = match is_small && is_hot && is_coded.contains(&true) {
        true => by_state(cx, handlers),
        false => by_event(cx, handlers, &is_coded, Work::Table, calls),
    };
    let signature = Signature::full(cx, calls);
    let bare = signature.delivery(bare_step(cx), &body);
    if !cx.has_timers() {
        return quote!(#summary #errors #[inline] pub #bare);
    }
    let (name, args, wait) = (calls.method(bare_step(cx)), cx.takes.args(), calls.wait());
    let body = after_timers(cx, calls, &quote!(self.#name(event, #args) #wait), &quote!(event));
    let turn = cx.numbered().map(|(_, sent)| {
        let turn = in_turn(cx, cx.takes, &quote!(event));
        quote!(if ::core::matches!(event.kind(), #sent) { #turn })
    });
    let step = signature.delivery("step", &quote!(#turn #body));
    quote! {
        #summary
        /// First it fires the timers that are due at `at`.
        #errors
        #[inline]
        pub #step
        #[inline]
        #bare
    }
}

/// `rest` is for the events that run no code.
fn by_event(cx: &Cx<'_>, handlers: &[Handler<'_>], is_coded: &[bool], rest: Work, calls: Calls) -> TokenStream {
    let rest = cx.takes.ok(match rest {
        Work::Refuse(because) => {
            let because = reason(because);
            quote!(self.conclude(self.state, #because, event))
        }
        _ => quote!(self.look_up(event)),
    });
    let mut arms = TokenStream::new();
    for (handler, _) in handlers.iter().zip(is_coded).filter(|(_, is_coded)| **is_coded) {
        let pattern = cx.event_with_locals(handler.event);
        let call = handler.call(calls);
        let call = if handler.takes.host { quote!(self.#call) } else { cx.takes.ok(quote!(self.#call)) };
        arms.extend(quote!(#pattern => #call,));
    }
    match (is_coded.contains(&true), is_coded.contains(&false)) {
        (_, false) => quote!(match event { #arms }),
        (true, true) => quote!(match event { #arms event => #rest, }),
        (false, true) => rest,
    }
}

/// The processor can foresee the state from the branches so far, and most states take only a few of the events. So
/// asking for the state first mispredicts less.
fn by_state(cx: &Cx<'_>, handlers: &[Handler<'_>]) -> TokenStream {
    let mut groups: Vec<(Vec<bool>, Option<Work>, Vec<StateId>)> = Vec::new();
    for state in &cx.machine.states {
        let work = handlers.iter().map(|handler| handler.work[state.id.index()]);
        let is_coded: Vec<bool> = work.clone().map(|work| work == Work::Code).collect();
        // A statechart's leaves each get an arm, within which the method's own `match` folds away.
        let stands_alone = cx.compiled.chart.is_some() && is_coded.contains(&true);
        let index = groups.iter().position(|group| !stands_alone && group.0 == is_coded).unwrap_or_else(|| {
            groups.push((is_coded, None, Vec::new()));
            groups.len() - 1
        });
        let (_, rest, states) = &mut groups[index];
        states.push(state.id);
        for work in work.filter(|&work| work != Work::Code) {
            *rest = Some(if rest.is_none_or(|rest| rest == work) { work } else { Work::Table });
        }
    }
    let patterns = groups.iter().map(|(.., states)| cx.state_pattern(states));
    let bodies = groups
        .iter()
        .map(|(is_coded, rest, _)| by_event(cx, handlers, is_coded, rest.unwrap_or(Work::Table), Calls::Sync));
    quote!(match self.state { #(#patterns => #bodies,)* })
}
