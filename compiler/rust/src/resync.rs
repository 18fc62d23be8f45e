//! Answering a `lookup`: `Record`, `resync` and `settle`.
//!
//! Every machine has the private halves, which its `Definition` calls. One that can give `lookup` has them in public.

use fromset_core::Order;
use fromset_ir::program::Lowering;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::chart::engine::Engine;
use crate::context::Cx;
use crate::derives::Derived;
use crate::docs::doc;
use crate::expr::Scope;
use crate::mentions::Mentions;
use crate::model::{Field, Merge};
use crate::signature::Signature;
use crate::step::handler::Delivery;
use crate::step::printer::{Code, Printer};
use crate::takes::Calls;
use crate::values::joined;
use crate::{data, names};

/// The fields that a record can set.
pub(crate) fn settable<'a>(cx: &Cx<'a>) -> impl Iterator<Item = &'a Field> + use<'a> {
    cx.machine.fields.iter().filter(|field| field.merge != Some(Merge::Sum))
}

pub(crate) fn record(cx: &Cx<'_>) -> TokenStream {
    let lifetimes = &cx.lifetimes.data;
    let declared = lifetimes.declared();
    let position = cx.position();
    let names: Vec<_> = settable(cx).map(|field| cx.field(field.id)).collect();
    let fields = settable(cx).zip(&names).map(|(field, name)| {
        let doc = doc(&format!("The sender's `{}`, or `None` to leave the field alone.", field.name));
        let ty = cx.types.owned(&field.ty);
        quote!(#doc pub #name: Option<#ty>,)
    });
    let derive = |name: &str, fields| data::shape(cx, format_ident!("{name}"), name, fields).derive_standard(cx);
    let Derived { attributes, impls } = derive("Record", vec![format_ident!("state"), format_ident!("data")]);
    let Derived { attributes: data_attributes, impls: data_impls } = derive("RecordData", names.clone());
    let hidden = (!cx.can_look_up && cx.machine.delivery() == Order::Ordered).then(|| quote!(#[doc(hidden)]));
    quote! {
        /// The sender's own record of a row, which answers a `lookup`.
        #hidden #attributes
        pub struct Record #declared {
            /// The state that the sender has.
            pub state: #position,
            /// The fields that the record sets.
            pub data: RecordData #lifetimes,
        }

        /// The fields that a [`Record`] sets. `sum` fields are not among them.
        #hidden #data_attributes
        pub struct RecordData #declared { #(#fields)* }

        impl #declared Record #lifetimes {
            /// A record that sets the state and no field.
            #[must_use]
            pub const fn new(state: #position) -> Self { Self { state, data: RecordData { #(#names: None),* } } }
        }

        #impls #data_impls
    }
}

/// The public methods, and the private ones.
pub(crate) fn methods(cx: &Cx<'_>, engine: Option<&Engine<'_>>) -> (TokenStream, TokenStream) {
    if !cx.can_look_up {
        return (TokenStream::new(), joined([settle(cx, engine, Calls::Sync), take_record(cx, engine, Calls::Sync)]));
    }
    let calls = || cx.takes.calls().iter().copied();
    let resyncs = calls().map(|calls| resync(cx, calls));
    let settles = calls().map(|calls| settle(cx, engine, calls));
    let errors = cx.takes.errors_doc(cx.compiled);
    let public = quote! {
        /// Counts the events that were applied or ignored, and the records that were taken.
        #[must_use]
        pub const fn revision(&self) -> u64 { self.revision.0 }

        #(#resyncs)*
        #(
            /// Settles as late an event that a `resync` has answered: it records its fields, loses every tie, and
            /// emits what the `resync` got ahead of.
            #errors
            pub #settles
        )*
    };
    (public, joined(calls().map(|calls| take_record(cx, engine, calls))))
}

fn resync(cx: &Cx<'_>, calls: Calls) -> TokenStream {
    let takes = cx.takes;
    let lifetimes = &cx.lifetimes.data;
    let [at, version] = [(takes.at, quote!(at)), (takes.version, quote!(version))]
        .map(|(is_taken, part)| if is_taken { quote!(Some(#part)) } else { quote!(None) });
    let take = calls.method("take_record");
    let host = takes.only_host().args();
    let wait = calls.wait();
    let or_fail = takes.or_fail();
    let overtaken = takes.ok(quote!(Err(::fromset::ResyncError::Overtaken)));
    let result = takes.ok(quote!(::fromset::ResyncError::unless_applied(reason)));
    let body = quote! {
        if revision != self.revision.0 { return #overtaken; }
        let reason = self.#take(record, Stamp { at: #at, version: #version }, #host) #wait #or_fail;
        #result
    };
    let first = quote!(&mut self, revision: u64, record: Record #lifetimes,);
    let returns = takes.result(quote!(Result<(), ::fromset::ResyncError>));
    let method = Signature::full(cx, calls).function(&calls.method("resync"), &first, &returns, &body);
    let outer = takes.host.then(|| doc("The outer error is the host's."));
    quote! {
        /// Takes the sender's record, as a compare-and-set. `revision` is what [`Self::revision`] gave before the
        /// record was read. Afterwards, `settle` the events that were waiting in `lookup` at that time.
        ///
        /// # Errors
        /// If an event has landed since, or the record is older than the machine. Nothing has then changed.
        #outer
        pub #method
    }
}

fn settle(cx: &Cx<'_>, engine: Option<&Engine<'_>>, calls: Calls) -> TokenStream {
    let mut arms = Vec::new();
    for event in &cx.machine.events {
        let program = Lowering(cx.compiled).settle(event.id);
        if program.plain().is_none() {
            let body = Delivery { cx, engine, event, calls, must_give_result: cx.takes.host }.of_program(&program);
            let pattern = cx.event_pattern(event, &Mentions::of(&body));
            arms.push(quote!(#pattern => { #body }));
        }
    }
    let ignored = cx.takes.ok(quote!(self.conclude(from, Reason::Late, event)));
    let rest = (arms.len() < cx.machine.events.len()).then(|| quote!(event => #ignored,));
    let body = if arms.is_empty() { ignored } else { quote!(match event { #(#arms)* #rest }) };
    // A record that is older than the event has not taken its number.
    let ahead = cx.numbered().map(|(_, sent)| {
        let (step, args, wait) = (calls.method(crate::step::dispatch::bare_step(cx)), cx.takes.args(), calls.wait());
        quote!(if ::core::matches!(event.kind(), #sent) && Some(version) > self.as_of { return self.#step(event, #args) #wait; })
    });
    Signature::full(cx, calls).delivery("settle", &quote!(#ahead let from = self.state; #body))
}

/// A driver's record may lack a stamp, so this takes all that there is of one.
fn take_record(cx: &Cx<'_>, engine: Option<&Engine<'_>>, calls: Calls) -> TokenStream {
    let program = match cx.unrolled().is_none_or(|unrolled| unrolled.can_resync) {
        true => Lowering(cx.compiled).resync(),
        false => fromset_ir::program::Program::verdict(fromset_core::Reason::NoRule),
    };
    let mut code = Printer::whole(Scope { has_whole_stamp: true, ..Scope::new(cx, None, calls) }, engine, &program);
    if cx.can_look_up {
        let Code { statements, value } = code;
        let applied = cx.takes.ok(quote!(Reason::Applied));
        let statements = quote! {
            #statements
            let taken = #value;
            if let #applied = taken { self.revision.note(Reason::Applied); }
        };
        code = Code { statements, value: quote!(taken) };
    }
    let body = code.joined();
    let read = Mentions::of(&body);
    let from = read.has("from").then(|| quote!(let from = self.state;));
    let at = read.has("at").then(|| quote!(let at = stamp.at.unwrap_or(Time::MIN);));
    let version = read.has("version").then(|| quote!(let version = stamp.version.unwrap_or(0);));
    let body = quote!(#from #at #version #body);
    let stamp = Mentions::of(&body).binding(&format_ident!("stamp"));
    let lifetimes = &cx.lifetimes.data;
    let first = quote!(&mut self, record: Record #lifetimes, #stamp: Stamp,);
    let is_staged =
        engine.is_none() && cx.machine.fields.iter().any(|it| read.has(&names::prefixed("new", &it.name).to_string()));
    let allowed = is_staged.then(|| quote!(#[allow(unused_assignments, unused_mut, unused_variables)]));
    let method = Signature::hosted(cx, calls).function(
        &calls.method("take_record"),
        &first,
        &cx.takes.result(quote!(Reason)),
        &body,
    );
    quote!(#allowed #method)
}
