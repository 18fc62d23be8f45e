//! Under `replay`: the machine's struct and its `Definition`, which are windows around `InOrder` and its rules.

use fromset_core::Order;
use fromset_core::replay::Policy;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::context::Cx;
use crate::docs::{doc, docs};
use crate::host::{self, Method, Role};
use crate::model::{Event, Type, Value};
use crate::signature::Signature;
use crate::start::Start;
use crate::step::handler::payload_params;
use crate::takes::{Calls, Takes};
use crate::values::{joined, number, owned_value};
use crate::{definition, names};

/// The struct, with the methods that its users call.
pub(crate) fn machine(cx: &Cx<'_>, policy: Policy, start: &Start) -> TokenStream {
    let name = &cx.own_name;
    let methods = host::methods(cx);
    // An async host cannot be asked from within a fold.
    let calls =
        if methods.iter().all(|it| matches!(it.role, Role::Effect(_))) { cx.takes.calls() } else { &[Calls::Sync] };
    let steps = calls.iter().map(|&calls| Wrapper { cx, methods: &methods, calls }.methods());
    let on_events = cx.machine.events.iter().map(|event| on_event(cx, policy, event));
    let starts = starts(cx, start);
    let (part, stamp) =
        if policy.order == Order::ByTime { (quote!(at), quote!(Time)) } else { (quote!(version), quote!(u64)) };
    let default = start.has_new.then(|| quote!(impl Default for #name { fn default() -> Self { Self::new() } }));
    let serde = cx.asked_of_machine().serde_traits().map(|it| format_ident!("{it}"));
    let serde = joined(serde.map(|it| quote!(rt::if_json! { rt::replayed!(#it for #name); })));
    let needs_json = (!serde.is_empty()).then(|| quote!(rt::needs_json! { "Storing a machine with `replay`", "json" }));
    let docs = docs(&cx.machine.docs, || format!("One instance of the state machine `{}`.", cx.machine.name));
    quote! {
        rt::needs_alloc! { "`replay`", "alloc" }

        #docs
        ///
        /// It keeps its recent events, and dereferences to the row that they give.
        #[derive(Clone, PartialEq)]
        pub struct #name(rt::replay::Window<InOrder, Event>);

        impl #name {
            #starts
            #(#on_events)*
            #(#steps)*

            /// The highest stamp among the sender's events that have fitted.
            #[must_use]
            pub fn as_of(&self) -> Option<#stamp> { self.0.as_of().#part }

            /// A machine that has kept no events. One that is not newer than `as_of` is `lookup`.
            #[must_use]
            pub fn restore(row: InOrder, as_of: Option<#stamp>) -> Self {
                Self(rt::replay::Window::new(row, as_of.map_or(Stamp::NONE, Stamp::from)))
            }
        }

        #default
        rt::replayed!(#name);
        #needs_json
        #serde
    }
}

fn starts(cx: &Cx<'_>, start: &Start) -> TokenStream {
    let mut code = TokenStream::new();
    code.extend(start.has_new.then(|| {
        quote! {
            /// A machine in its initial state.
            #[must_use]
            pub fn new() -> Self { InOrder::new().into() }
        }
    }));
    for &calls in if start.has_start { cx.takes.calls() } else { &[] } {
        let (name, wait) = (calls.method("start"), calls.wait());
        let returns = cx.takes.result(quote!(Result<Self, ::fromset::StepError>));
        let (host, or_fail) = (cx.takes.only_host().args(), cx.takes.or_fail());
        let body = cx.takes.ok(quote!(InOrder::#name(#host) #wait #or_fail.map(Self::from)));
        let method = Signature::hosted(cx, calls).function(&name, &TokenStream::new(), &returns, &body);
        code.extend(quote! {
            /// A machine that has entered its initial state, with the effects of that carried out.
            ///
            /// # Errors
            /// The outer one if the host fails, and the inner one if a block does.
            pub #method
        });
    }
    code
}

fn on_event(cx: &Cx<'_>, policy: Policy, event: &Event) -> TokenStream {
    // A version is the sender's to give.
    let takes =
        Takes { version: cx.takes.version && !(event.is_command && policy.order == Order::ByVersion), ..cx.takes };
    let version = (takes != cx.takes).then(|| quote!(let version = 0;));
    let (built, args) = (cx.event_with_locals(event), cx.takes.args());
    let body = quote!(#version self.step(#built, #args));
    let payload = payload_params(cx, event, &crate::mentions::Mentions::of(&body));
    let signature = Signature { cx, takes, calls: Calls::Sync };
    let method =
        signature.function(&names::method("on", event), &quote!(&mut self, #payload), &signature.stepped(), &body);
    let (summary, errors) = (doc(&format!("Delivers `{}`.", event.name)), takes.errors_doc(cx.compiled));
    quote!(#summary #errors pub #method)
}

struct Wrapper<'a> {
    cx: &'a Cx<'a>,
    methods: &'a [Method<'a>],
    calls: Calls,
}

impl Wrapper<'_> {
    fn methods(&self) -> TokenStream {
        let Self { cx, calls, .. } = *self;
        let takes = cx.takes;
        let [at, version] = [(takes.at, quote!(at)), (takes.version, quote!(version))]
            .map(|(is_taken, part)| if is_taken { quote!(Some(#part)) } else { quote!(None) });
        let stamp = quote!(Stamp { at: #at, version: #version });
        let errors = takes.errors_doc(cx.compiled);
        let [step, settle] = ["step", "settle"].map(|name| {
            let function = format_ident!("{name}");
            let event = if takes.host { quote!(Clone::clone(&event)) } else { quote!(event) };
            let failed = quote!(::fromset::Failed { error, event: From::from(event) });
            let planned = self.planned(&quote!(#function), &quote!(#event, #stamp), &failed);
            let outcome = takes.ok(quote!(rt::decided(outcome, self.state())));
            Signature::full(cx, calls).delivery(name, &quote!(#planned #outcome))
        });

        let planned = self.planned(&quote!(resync), &quote!(record, #stamp), &quote!(error));
        let [overtaken, outcome] =
            [quote!(Err(::fromset::ResyncError::Overtaken)), quote!(outcome)].map(|it| takes.ok(it));
        let resync = Signature::full(cx, calls).function(
            &calls.method("resync"),
            &quote!(&mut self, revision: u64, record: Record,),
            &takes.result(quote!(Result<(), ::fromset::ResyncError>)),
            &quote!(if revision != self.revision() { return #overtaken; } #planned #outcome),
        );
        let tick = cx.has_timers().then(|| {
            let planned = self.planned(&quote!(tick), &quote!(now), &quote!(error));
            let (position, outcome) = (cx.position(), takes.ok(quote!(outcome.unwrap_or(None))));
            let returns = takes.result(quote!(Option<::fromset::Outcome<#position, ()>>));
            let first = quote!(&mut self, now: Time,);
            let tick = Signature::hosted(cx, calls).function(
                &calls.method("tick"),
                &first,
                &returns,
                &quote!(#planned #outcome),
            );
            quote! {
                /// Fires the earliest timer that is due at `now`. Call it until it gives `None`.
                #errors
                pub #tick
            }
        });
        quote! {
            /// Puts an event in its place. Store the machine whatever the verdict: after `retry` it keeps the event.
            #errors
            pub #step

            /// Takes the sender's record as the base row. `revision` is what [`Self::revision`] gave before it was read.
            ///
            /// # Errors
            /// If an event has landed since, or the record is older than the machine. Nothing has then changed.
            pub #resync

            /// Settles an event whose `lookup` a `resync` has answered.
            #errors
            pub #settle

            #tick
        }
    }

    /// Plans a call, has the host carry out its effects, and commits it. That binds `outcome`.
    fn planned(&self, function: &TokenStream, args: &TokenStream, failed: &TokenStream) -> TokenStream {
        let cx = self.cx;
        let asks = self.methods.iter().any(|method| !matches!(method.role, Role::Effect(_)));
        let rules = if cx.machine.guards.is_empty() { quote!(UNASKED) } else { quote!(InOrderRules(&answers)) };
        let (state_of, new_pid) = (self.state_of(), self.new_pid());
        let lend = asks.then(|| quote!(let answers = rt::Asking::new(host);));
        let take_back = asks.then(
            || quote!(let host = match answers.finish() { Ok(host) => host, Err(error) => return Err(#failed) };),
        );
        let (run, wait) = (self.calls.method("run"), self.calls.wait());
        let effects = match cx.machine.effects.is_empty() {
            true => asks.then(|| quote!(let _ = host;)),
            false => Some(quote! {
                for effect in ::core::mem::take(&mut planned.effects) {
                    if let Err(error) = effect.#run(host) #wait { return Err(#failed); }
                }
            }),
        };
        let mutability = (!cx.machine.effects.is_empty()).then(|| quote!(mut));
        quote! {
            #lend
            let #mutability planned =
                rt::replay::#function(&#rules, &self.0, #args, &mut rt::Questions { state_of: #state_of, new_pid: #new_pid });
            #take_back
            #effects
            let outcome = planned.commit(&UNASKED, &mut self.0);
        }
    }

    fn state_of(&self) -> TokenStream {
        let arms = joined(self.methods.iter().filter_map(|method| {
            let (Role::StateOf(other), name) = (method.role, &method.name) else { return None };
            let key = match host::key_type(self.cx, other) {
                Some(Type::String) => quote!(key),
                Some(_) => quote!(key.parse().ok()?),
                None => quote!(&key),
            };
            Some(
                quote!(#other => { let key = #key; Some(ToString::to_string(&answers.ask(|host| host.#name(key))??)) }),
            )
        }));
        if arms.is_empty() {
            quote!(|_: &str, _: &str| None)
        } else {
            quote!(|other: &str, key: &str| match other { #arms _ => None })
        }
    }

    fn new_pid(&self) -> TokenStream {
        if !self.methods.iter().any(|method| matches!(method.role, Role::NewPid)) {
            return quote!(|_: &str| None);
        }
        let others = self.cx.machine.effects.iter().filter_map(|effect| Some(&effect.process.as_ref()?.machine));
        quote!(|other: &str| [#(#others),*].into_iter().find(|it| *it == other).and_then(|it| answers.ask(|host| host.new_pid(it))))
    }
}

/// `Definition`, and what `replay` asks of the rules.
pub(crate) fn drivers(cx: &Cx<'_>, policy: Policy) -> TokenStream {
    let name = &cx.own_name;
    let (generics, rules) = definition::header(cx);
    let has_guards = !cx.machine.guards.is_empty();
    let [declared, param, arg, unasked] =
        [quote!(<G>), quote!(guards: G), quote!(guards), quote!(Unasked)].map(|tokens| has_guards.then_some(tokens));
    let unasked_type = has_guards.then(|| quote!(<Unasked>));
    let summary = definition::summary(cx);
    let (guards, implementation) = (has_guards.then(|| guards(cx)), implementation(cx, policy));
    quote! {
        #summary
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Definition #declared(InOrderRules #declared);

        impl #generics Definition #declared {
            /// The definition.
            #[must_use]
            pub const fn new(#param) -> Self { Self(InOrderRules::new(#arg)) }
        }

        impl #generics rt::replay::Replaying for Definition #declared {
            type Rules = #rules;
            type Kept = #name;

            fn rules(&self) -> &Self::Rules { &self.0 }
        }

        const UNASKED: InOrderRules #unasked_type = InOrderRules::new(#unasked);
        #guards

        impl #generics rt::replay::Rules for #rules { #implementation }
    }
}

fn guards(cx: &Cx<'_>) -> TokenStream {
    let (mut unasked, mut asking) = (TokenStream::new(), TokenStream::new());
    for (method, guard) in host::methods(cx).iter().zip(&cx.machine.guards) {
        let ty = guard.returns.as_ref().unwrap_or(&Type::Bool);
        let (name, returns, default) = (&method.name, &method.returns, owned_value(cx, &Value::default_of(ty), ty));
        let (params, args) = (method.params(), method.args());
        unasked.extend(quote!(fn #name(&self, #params) -> #returns { #default }));
        asking.extend(
            quote!(fn #name(&self, #params) -> #returns { self.ask(|host| host.#name(#args)).unwrap_or(#default) }),
        );
    }
    quote! {
        /// For folding events whose questions have all been answered.
        struct Unasked;

        impl Guards for Unasked { #unasked }

        impl<H: Host + ?Sized> Guards for &rt::Asking<'_, H, H::Error> { #asking }
    }
}

fn implementation(cx: &Cx<'_>, Policy { order, window }: Policy) -> TokenStream {
    let machine = cx.machine;
    let order = format_ident!("{order:?}");
    let window = owned_value(cx, &Value::Duration(window), &Type::Duration);
    let is_among = |wanted: fn(&&Event) -> bool| {
        let kinds: Vec<_> = machine.events.iter().filter(wanted).map(|event| cx.kind(event.id)).collect();
        if kinds.is_empty() { quote!(false) } else { quote!(::core::matches!(event.kind(), #(#kinds)|*)) }
    };
    let (is_command, has_twins) = (is_among(|it| it.is_command), is_among(|it| it.wire_names.len() > 1));
    let linked = machine.events.iter().filter(|event| event.snapshot.as_ref().is_some_and(|it| it.from.is_some()));
    let linked = linked.map(|event| cx.event(event.id));
    let fields: Vec<_> = machine.fields.iter().map(|field| cx.field(field.id)).collect();
    let emitters = machine.emitters();
    let emitters = (0..).map_while(|index| {
        let fromset_core::replay::Emitter { name, by_rule, by_enter, by_exit } = emitters.get(machine, index)?;
        let index = number(index);
        Some(quote!(#index => Some(rt::replay::Emitter { name: #name, by_rule: #by_rule, by_enter: #by_enter, by_exit: #by_exit }),))
    });
    let variants = machine.effects.iter().map(|effect| names::ident(&effect.name));
    let numbers = (0..machine.effects.len()).map(number);
    quote! {
        fn policy(&self) -> Option<rt::replay::Policy> {
            Some(rt::replay::Policy { order: ::fromset::Order::#order, window: #window })
        }

        fn is_command(&self, event: &Event) -> bool { #is_command }

        fn has_twins(&self, event: &Event) -> bool { #has_twins }

        fn came_from<'e>(&self, event: &'e Event) -> Option<Option<&'e str>> {
            match event { #(Event::#linked { previous, .. } => Some(previous.as_deref()),)* _ => None }
        }

        fn record_of(&self, row: &InOrder) -> Record {
            Record { state: row.state, data: RecordData { #(#fields: Some(Clone::clone(&row.data.#fields)),)* } }
        }

        fn emitter(&self, number: u16) -> Option<rt::replay::Emitter<'_>> {
            match number { #(#emitters)* _ => None }
        }

        fn effect_number(&self, effect: &Effect) -> u16 {
            match *effect { #(Effect::#variants { .. } => #numbers,)* }
        }
    }
}
