//! How a machine starts: `new`, `start`, and the private `begin` that runs the start's program.

use fromset_ir::program::{Lowering, Program, schedule};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::chart::engine::Engine;
use crate::context::Cx;
use crate::data::{self, Member};
use crate::docs::doc;
use crate::expr::Scope;
use crate::host;
use crate::mentions::Mentions;
use crate::model::ExprKind;
use crate::names;
use crate::signature::Signature;
use crate::step::owning::{Occasion, Owning, needs_host};
use crate::step::printer::{Printer, can_halt};
use crate::takes::Calls;
use crate::types::where_clause;

pub(crate) struct Start {
    pub public: TokenStream,
    pub private: TokenStream,
    /// `Default`, if the machine can start from nothing.
    pub items: Option<TokenStream>,
    /// The host of `new`, if it needs one.
    pub nobody: Option<TokenStream>,
    /// The function that gives a machine with every member at its start, and runs nothing.
    pub blank: TokenStream,
    /// Whether that is all there is to do.
    pub is_plain: bool,
    /// Whether there is a `new`. A start that needs the host, or that its caller's values can refuse, has only `start`.
    pub has_new: bool,
    pub has_start: bool,
    /// The data of the initial states that nothing else gives them: each local, and its type.
    pub params: Vec<(Ident, TokenStream)>,
}

impl Start {
    pub fn new(cx: &Cx<'_>, engine: Option<&Engine<'_>>, members: &[Member], program: &Program) -> Self {
        let is_plain = program.plain().is_some();
        let program = cx.unrolled().filter(|_| !is_plain).map_or(program, |unrolled| &unrolled.start);
        let params = params(cx, program);
        let calls_host = !is_plain
            && cx.takes.host
            && Lowering(cx.compiled).unrolled_start().ok().is_none_or(|start| needs_host(cx, &start));
        let has_new = !calls_host && (params.is_empty() || !can_halt(cx, program));

        let constness = data::is_const(cx).then(|| quote!(const));
        let bounds = where_clause(&data::initial_bounds(cx));
        let fields = members.iter().map(|Member { name, initial, .. }| quote!(#name: #initial));
        let blank = quote!(Self { #(#fields),* });
        let summary = doc(&match (engine, cx.machine.initial.targets.first()) {
            (None, Some(&initial)) => format!("A machine in the initial state, `{}`.", cx.machine[initial].name),
            _ => "A machine that has entered its initial state.".to_owned(),
        });
        let (name, own) = (&cx.name, &cx.lifetimes.machine);
        let declared = own.declared();
        let items = (has_new && params.is_empty())
            .then(|| quote!(impl #declared Default for #name #own #bounds { fn default() -> Self { Self::new() } }));
        let mut start = Self {
            public: quote!(),
            private: quote!(),
            items,
            nobody: None,
            blank: quote!(new),
            is_plain,
            has_new,
            has_start: false,
            params,
        };
        if is_plain {
            start.public = quote!(#summary #[inline] #[must_use] pub #constness fn new() -> Self #bounds { #blank });
            return start;
        }

        if has_new {
            let (params, args) = (start.declared_params(), start.args());
            let host = cx.takes.host.then(|| quote!(&mut Nobody));
            start.public = quote! {
                #summary
                #[must_use]
                pub fn new(#params) -> Self #bounds {
                    let mut machine = Self::blank();
                    let _ = machine.begin(#args #host);
                    machine
                }
            };
            start.nobody = cx.takes.host.then(|| nobody(cx));
        }
        let has_start = !has_new || cx.takes.host && engine.is_some();
        for &calls in if has_start { cx.takes.calls() } else { &[Calls::Sync] } {
            start.private.extend(start.begin(cx, engine, program, calls));
            start.public.extend(has_start.then(|| start.checked(cx, calls)));
        }
        start.private.extend(quote!(#constness fn blank() -> Self #bounds { #blank }));
        Self { blank: quote!(blank), has_start, ..start }
    }

    /// Each ends in a comma.
    pub fn declared_params(&self) -> TokenStream {
        let (names, types): (Vec<_>, Vec<_>) = self.params.iter().cloned().unzip();
        quote!(#(#names: #types,)*)
    }

    /// Each ends in a comma.
    pub fn args(&self) -> TokenStream {
        let names = self.params.iter().map(|param| &param.0);
        quote!(#(#names,)*)
    }

    fn begin(&self, cx: &Cx<'_>, engine: Option<&Engine<'_>>, program: &Program, calls: Calls) -> TokenStream {
        let body = if cx.unrolled().is_some() {
            let owning = Owning::new(cx, None, calls, Occasion::Start, cx.takes.host);
            let stop = owning.enclose(owning.program(program));
            quote!(#stop stop)
        } else {
            Printer::whole(Scope::new(cx, None, calls), engine, program).joined()
        };
        let read = Mentions::of(&body);
        // To a statechart's timers, the oldest time stands for none.
        let at = read
            .has("at")
            .then(|| if engine.is_some() { quote!(let at = Time::MIN;) } else { quote!(let at = Time::EPOCH;) });
        let version = read.has("version").then(|| quote!(let version = 0;));
        let returns = cx.takes.result(quote!(Reason));
        let params = self.declared_params();
        Signature::hosted(cx, calls).function(
            &calls.method("begin"),
            &quote!(&mut self, #params),
            &returns,
            &quote!(#at #version #body),
        )
    }

    /// `start` or `start_async`.
    fn checked(&self, cx: &Cx<'_>, calls: Calls) -> TokenStream {
        let begin = calls.method("begin");
        let (args, host, wait, or_fail) = (self.args(), cx.takes.only_host().args(), calls.wait(), cx.takes.or_fail());
        let started = cx.takes.ok(quote!(rt::started(machine, reason)));
        let body = quote! {
            let mut machine = Self::blank();
            let reason = machine.#begin(#args #host) #wait #or_fail;
            #started
        };
        let (returns, bounds) =
            (cx.takes.result(quote!(Result<Self, ::fromset::StepError>)), where_clause(&data::initial_bounds(cx)));
        let method = Signature::hosted(cx, calls).function(
            &calls.method("start"),
            &self.declared_params(),
            &quote!(#returns #bounds),
            &body,
        );
        let errors = doc(if cx.takes.host {
            "The outer one if the host fails, and the inner one if a block does."
        } else {
            "If a block fails."
        });
        quote! {
            /// A machine that has entered its initial state, with the effects of that carried out.
            ///
            /// # Errors
            #errors
            pub #method
        }
    }
}

fn params(cx: &Cx<'_>, program: &Program) -> Vec<(Ident, TokenStream)> {
    let (Program::End(ops, _), Some(_)) = (program, &cx.held) else { return Vec::new() };
    let params = schedule::of(cx.machine, ops, true).map(|schedule| schedule.params).unwrap_or_default();
    let param = |param: crate::model::Expr| match &param.kind {
        ExprKind::Local(name) => Some((names::variable(name), cx.types.owned(&param.ty))),
        _ => None,
    };
    params.into_iter().filter_map(param).collect()
}

fn nobody(cx: &Cx<'_>) -> TokenStream {
    let lifetimes = &cx.lifetimes.host;
    let declared = lifetimes.declared();
    let methods = host::methods(cx).into_iter().map(|method| method.implement(Calls::Sync, &quote!(Err(()))));
    quote! {
        /// The host of `new`, which is never called.
        struct Nobody;

        impl #declared Host #lifetimes for Nobody {
            type Error = ();
            #(#methods)*
        }
    }
}
