//! The code that delivers one event, from its payload in locals to its `Outcome`.

use fromset_ir::program::Program;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::arms::{Arm, Arms, Work};
use super::owning::{Occasion, Owning, needs_host};
use super::printer::{Code, Printer, can_halt};
use super::{merge, stores};
use crate::about::state_list;
use crate::chart::engine::Engine;
use crate::context::Cx;
use crate::docs::docs;
use crate::expr::Scope;
use crate::mentions::Mentions;
use crate::model::Event;
use crate::names;
use crate::signature::Signature;
use crate::takes::{Calls, Takes};

pub(crate) struct Handler<'a> {
    pub event: &'a Event,
    /// What delivering it takes besides the payload.
    pub takes: Takes,
    /// What `on_x` takes. That is more if it fires timers first, and they need the host.
    pub public_takes: Takes,
    /// Whether `on_x` fires the timers that are due, and then calls `only_on_x`.
    catches_up: bool,
    /// For each state. It is empty for a statechart with regions.
    pub work: Vec<Work>,
    /// Whether the table can answer all its pairs.
    pub is_plain: bool,
    /// `on_x`.
    pub public: TokenStream,
    /// Its twin for `step_async`, and `only_on_x`, where it has them.
    pub private: TokenStream,
}

impl<'a> Handler<'a> {
    pub fn new(cx: &'a Cx<'a>, engine: Option<&Engine<'_>>, event: &'a Event, arms: Arms) -> Self {
        let turn = |takes| cx.machine.numbers(event.id).map(|_| in_turn(cx, takes, &cx.event_with_locals(event)));
        let method = |calls: Calls| {
            let least = if arms.takes_all { cx.takes } else { Takes::default() };
            let body = Delivery { cx, engine, event, calls, must_give_result: least.host }.by_state(&arms);
            let read = Mentions::of(&body);
            // A sender's event takes the stamp that orders it, used or not, so that editing a rule changes no signature.
            let takes =
                if event.is_command { Takes::default() } else { Takes::stamp(cx.machine.row_order()) }.and(&read);
            let takes = if arms.takes_all { cx.takes } else { takes };
            let signature = Signature { cx, takes, calls };
            let turn = turn(takes);
            let body = quote!(#turn #body);
            let payload = payload_params(cx, event, &if turn.is_some() { Mentions::of(&body) } else { read });
            let name = name(event, calls, cx.has_timers() && takes.at);
            (takes, signature.function(&name, &quote!(&mut self, #payload), &signature.stepped(), &body))
        };
        let (takes, public) = method(Calls::Sync);
        let summary = docs(&[], || match cx.from_sets[event.id.index()].as_slice() {
            [] => format!("Delivers `{}`, which applies in no state.", event.name),
            from => format!("Delivers `{}`, which applies in {}.", event.name, state_list(cx.machine, from, "and")),
        });
        let catches_up = cx.has_timers() && takes.at;
        let public_takes = Takes { host: takes.host || catches_up && cx.takes.host, ..takes };
        let mut handler = Self {
            event,
            takes,
            public_takes,
            catches_up,
            is_plain: engine.is_none() && cx.machine.numbers(event.id).is_none() && !arms.work.contains(&Work::Code),
            public,
            private: if takes.host { method(Calls::Async).1 } else { TokenStream::new() },
            work: arms.work,
        };
        if catches_up {
            let signature = Signature { cx, takes: public_takes, calls: Calls::Sync };
            let call = handler.call(Calls::Sync);
            let call = if takes.host { quote!(self.#call) } else { public_takes.ok(quote!(self.#call)) };
            let (turn, body) = (turn(public_takes), after_timers(cx, Calls::Sync, &call, &cx.event_with_locals(event)));
            let body = quote!(#turn #body);
            let payload = payload_params(cx, event, &Mentions::of(&body));
            let outer = signature.function(
                &names::method("on", event),
                &quote!(&mut self, #payload),
                &signature.stepped(),
                &body,
            );
            let inner = std::mem::replace(&mut handler.public, outer);
            handler.private.extend(quote!(#[inline] #inner));
        }
        let (errors, public) = (public_takes.errors_doc(cx.compiled), &handler.public);
        Self { public: quote!(#summary #errors #[inline] pub #public), ..handler }
    }

    /// The call that delivers it, from locals. It fires no timers.
    pub fn call(&self, calls: Calls) -> TokenStream {
        let calls = if self.takes.host { calls } else { Calls::Sync };
        let name = name(self.event, calls, self.catches_up);
        let payload = self.event.payload.iter().map(|param| names::local(&param.name));
        let args = self.takes.args();
        let wait = calls.wait();
        quote!(#name(#(#payload,)* #args) #wait)
    }
}

fn name(event: &Event, calls: Calls, catches_up: bool) -> Ident {
    let prefix = if catches_up { "only_on" } else { "on" };
    names::method(if calls == Calls::Async { "async_on" } else { prefix }, event)
}

/// Under `by sequence`, answers any number but the next.
pub(crate) fn in_turn(cx: &Cx<'_>, takes: Takes, event: &TokenStream) -> TokenStream {
    let first = cx.numbered().map(|(first, _)| first);
    let outcome = takes.ok(quote!(self.conclude(self.state, reason, #event)));
    quote!(if let Some(reason) = rt::out_of_turn(self.as_of, #first, version) { return #outcome; })
}

/// Fires the timers that are due at `at`, and then runs `delivery`, unless `event` has to be handed back.
pub(crate) fn after_timers(cx: &Cx<'_>, calls: Calls, delivery: &TokenStream, event: &TokenStream) -> TokenStream {
    let (catch_up, host, wait) = (calls.method("catch_up"), cx.takes.only_host().args(), calls.wait());
    let applied = cx.takes.ok(quote!(Reason::Applied));
    let conclude = if cx.takes.host { quote!(conclude_or_fail) } else { quote!(conclude) };
    quote! {
        match self.#catch_up(at, #host) #wait {
            #applied => {}
            stop => return self.#conclude(self.state, stop, #event),
        }
        #delivery
    }
}

/// The payload as the owned parameters of a function with this body, each with a comma.
pub(crate) fn payload_params(cx: &Cx<'_>, event: &Event, body: &Mentions) -> TokenStream {
    let names = event.payload.iter().map(|param| body.binding(&names::local(&param.name)));
    let types = event.payload.iter().map(|param| cx.types.owned(&param.ty));
    quote!(#(#names: #types,)*)
}

#[derive(Clone, Copy)]
pub(crate) struct Delivery<'a> {
    pub cx: &'a Cx<'a>,
    pub engine: Option<&'a Engine<'a>>,
    pub event: &'a Event,
    pub calls: Calls,
    /// Whether the enclosing function has a host, even if this code asks it nothing.
    pub must_give_result: bool,
}

impl Delivery<'_> {
    fn by_state(self, Arms { subject, arms, work, .. }: &Arms) -> TokenStream {
        let cx = self.cx;
        let from_set = names::from_set(self.event);
        let is_spelt = arms.iter().any(|arm| arm.is_from);
        let states = &cx.from_sets[self.event.id.index()];
        let opening = match states.as_slice() {
            _ if is_spelt => None,
            [] => cx.comment(&format!("{from_set} is empty.")),
            _ => cx.comment(&format!("Guarded by {from_set}: {}.", state_list(cx.machine, states, "and"))),
        };
        let rebuilt = cx.event_with_locals(self.event);
        if let [Arm { program: None, .. }] = arms.as_slice() {
            return quote!(#opening self.look_up(#rebuilt));
        }
        let kind = cx.kind(self.event.id);
        let programs: Vec<&Program> = arms.iter().filter_map(|arm| arm.program.as_ref()).collect();
        if cx.unrolled().is_some() && (self.engine.is_some() || work.contains(&Work::Code)) {
            let body = self.owning(subject, arms, &programs);
            return quote!(#opening let from = self.state; #body);
        }
        let body = self.conclude(&programs, &|printer| {
            if let [Arm { program: Some(program), is_from: false, .. }] = arms.as_slice() {
                return printer.program(program);
            }
            Code::of(self.arms(subject, arms, &mut |program| match (program, printer.hand_back) {
                (Some(program), _) => printer.program(program).expression(),
                (None, Some(_)) => quote!(return self.look_up(#rebuilt)),
                (None, None) => printer.give(quote!(self.follow_table(#kind))),
            }))
        });
        quote!(#opening let from = self.state; #body)
    }

    /// A `match` in which the FROM set's arms stand under its name.
    fn arms(
        self,
        subject: &TokenStream,
        arms: &[Arm],
        print: &mut dyn FnMut(Option<&Program>) -> TokenStream,
    ) -> TokenStream {
        let mut code = TokenStream::new();
        let mut was_from = false;
        for Arm { pattern, is_from, program } in arms {
            let body = print(program.as_ref());
            let heading = match (std::mem::replace(&mut was_from, *is_from), is_from) {
                (false, true) => self.cx.comment(&names::from_set(self.event).to_string()),
                (true, false) => self.cx.comment("Outside it"),
                _ => None,
            };
            code.extend(quote!(#heading #pattern => #body,));
        }
        quote!(match #subject { #code })
    }

    fn owning(self, subject: &TokenStream, arms: &[Arm], programs: &[&Program]) -> TokenStream {
        let has_host = self.must_give_result || programs.iter().any(|program| needs_host(self.cx, program));
        let owning = Owning::new(self.cx, Some(self.event), self.calls, Occasion::Event, has_host);
        let rebuilt = self.cx.event_with_locals(self.event);
        let stop = owning.enclose(self.arms(subject, arms, &mut |program| match program {
            Some(program) => {
                let code = owning.program(program);
                quote!({ #code })
            }
            None if has_host => quote!(return Ok(self.look_up(#rebuilt))),
            None => quote!(return self.look_up(#rebuilt)),
        }));
        let conclude = if has_host { quote!(conclude_or_fail) } else { quote!(conclude) };
        quote!(#stop self.#conclude(from, stop, #rebuilt))
    }

    /// The same for one program. It needs `from`.
    pub fn of_program(self, program: &Program) -> TokenStream {
        self.conclude(&[program], &|printer| printer.program(program))
    }

    /// What `print` makes of `programs`, and then the way from its reason to the outcome.
    fn conclude(self, programs: &[&Program], print: &dyn Fn(&mut Printer<'_>) -> Code) -> TokenStream {
        let cx = self.cx;
        let ok = |outcome| if self.must_give_result { quote!(Ok(#outcome)) } else { outcome };
        let rebuilt = cx.event_with_locals(self.event);
        let concluded = |reason| ok(quote!(self.conclude(from, #reason, #rebuilt)));
        let kind = cx.kind(self.event.id);
        let spent = |reason| quote!(self.conclude_with(#kind, Outcome::new(#reason, from, self.state)));
        let hand_back = |reason| {
            let outcome = concluded(reason);
            quote!(return #outcome)
        };

        let mut moves_payload = false;
        for program in programs {
            program
                .walk(&mut |it| moves_payload |= matches!(it, Program::End(ops, _) if stores::move_payload(cx, ops)));
        }
        let can_halt = programs.iter().any(|program| can_halt(cx, program));
        let mut printer = Printer::new(Scope::new(cx, Some(self.event), self.calls), self.engine, can_halt);
        if !can_halt {
            printer.hand_back = moves_payload.then_some(&hand_back);
            let Code { mut statements, value: mut reason } = print(&mut printer);
            if !matches!(programs, [Program::End(..)]) || Mentions::of(&reason).has("match") {
                statements.extend(quote!(let reason = #reason;));
                reason = quote!(reason);
            }
            let outcome = if moves_payload { ok(spent(reason)) } else { concluded(reason) };
            return quote!(#statements #outcome);
        }

        let claims = merge::shared_claims(&mut printer.scope, programs);
        let code = print(&mut printer);
        let has_host = [&code.statements, &code.value].iter().any(|code| Mentions::of(code).has("host"));
        let Code { statements, value: decided } = printer.enclose(code, has_host);
        let flags = stores::declare_flags(printer.deferred.iter().flat_map(|(_, stores)| stores));
        let due: Vec<&Ident> = printer.deferred.iter().map(|(flag, _)| flag).collect();
        let writes = printer.deferred.iter().map(|(_, stores)| stores::write(&printer.scope, stores));
        let spent = spent(quote!(reason));
        let ending = match (has_host, due.is_empty()) {
            (true, true) => quote!(let decided = #decided; self.conclude_or_fail(from, decided, #rebuilt)),
            (true, false) => quote! {
                let decided = #decided;
                match decided {
                    #(Ok(reason) if #due => { #writes Ok(#spent) })*
                    _ => self.conclude_or_fail(from, decided, #rebuilt),
                }
            },
            (false, _) => {
                let spent = ok(spent);
                let concluded = concluded(quote!(reason));
                quote!(let reason = #decided; #(if #due { #writes return #spent; })* #concluded)
            }
        };
        quote!(#claims #(let mut #due = false;)* #flags #statements #ending)
    }
}
