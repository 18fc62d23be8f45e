//! What a generated method takes besides the event. The plainest machine has the plainest signatures.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::docs::doc;
use crate::mentions::Mentions;
use crate::model::{Expr, ExprKind, Machine, Statement, Trigger};

use fromset_core::Order;

/// The parameters after the event, in their order.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Takes {
    pub at: bool,
    pub version: bool,
    pub host: bool,
}

/// How code reaches the host.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Calls {
    Sync,
    Async,
    /// There is no host.
    Silent,
}

impl Calls {
    pub fn asyncness(self) -> Option<TokenStream> {
        (self == Self::Async).then(|| quote!(async))
    }

    pub fn wait(self) -> Option<TokenStream> {
        (self == Self::Async).then(|| quote!(.await))
    }

    /// The name of a method, or of its async twin.
    pub fn method(self, name: &str) -> Ident {
        format_ident!("{name}{}", if self == Self::Async { "_async" } else { "" })
    }
}

impl Takes {
    /// What a machine's `step` takes.
    pub fn of(machine: &Machine) -> Self {
        let mut takes = Self::stamp(machine.delivery());
        let mut note = |expr: &Expr| {
            expr.walk(&mut |part| {
                takes.at |= part.kind == ExprKind::At;
                takes.version |= part.kind == ExprKind::Version;
            });
        };
        machine.blocks().for_each(|block| block.iter().flat_map(Statement::exprs).for_each(&mut note));
        let mut has_timer = false;
        let mut has_needs = false;
        for rule in &machine.rules {
            if let Trigger::After(delay) | Trigger::Every(delay) = &rule.trigger {
                has_timer = true;
                note(delay);
            }
            if let Some(needs) = &rule.needs {
                has_needs = true;
                note(&needs.key);
            }
            rule.guard.as_deref().map(&mut note);
        }
        let host = has_needs || !machine.guards.is_empty() || !machine.effects.is_empty();
        Self { at: takes.at || has_timer, host, ..takes }
    }

    /// Only the stamp that orders events, if there is one.
    pub fn stamp(order: Order) -> Self {
        Self { at: order == Order::ByTime, version: matches!(order, Order::ByVersion | Order::BySequence), host: false }
    }

    /// With whatever else some code reads.
    pub fn and(self, code: &Mentions) -> Self {
        Self {
            at: self.at || code.has("at"),
            version: self.version || code.has("version"),
            host: self.host || code.has("host"),
        }
    }

    pub fn only_host(self) -> Self {
        Self { host: self.host, ..Self::default() }
    }

    /// `sync` and, with a host, `async`.
    pub fn calls(self) -> &'static [Calls] {
        if self.host { &[Calls::Sync, Calls::Async] } else { &[Calls::Sync] }
    }

    /// The parameters of a function with this body. Each ends in a comma.
    pub fn params(self, body: &Mentions) -> TokenStream {
        let [at, version, host] = ["at", "version", "host"].map(|name| body.binding(&format_ident!("{name}")));
        self.pick([quote!(#at: Time,), quote!(#version: u64,), quote!(#host: &mut H,)])
    }

    /// Each ends in a comma.
    pub fn args(self) -> TokenStream {
        self.pick([quote!(at,), quote!(version,), quote!(host,)])
    }

    /// The name and the type of each part of a stamp that is taken.
    pub fn stamp_parts(self) -> Vec<(TokenStream, TokenStream)> {
        let mut parts = Vec::from_iter(self.at.then(|| (quote!(at), quote!(Time))));
        parts.extend(self.version.then(|| (quote!(version), quote!(u64))));
        parts
    }

    fn pick(self, [at, version, host]: [TokenStream; 3]) -> TokenStream {
        let at = self.at.then_some(at);
        let version = self.version.then_some(version);
        let host = self.host.then_some(host);
        quote!(#at #version #host)
    }

    /// `value`, within `Ok` if there is a host that could have failed.
    pub fn ok(self, value: TokenStream) -> TokenStream {
        if self.host { quote!(Ok(#value)) } else { value }
    }

    /// The type of what `ok` gives.
    pub fn result(self, ty: TokenStream) -> TokenStream {
        if self.host { quote!(Result<#ty, H::Error>) } else { ty }
    }

    /// Passes the host's failure on.
    pub fn or_fail(self) -> Option<TokenStream> {
        self.host.then(|| quote!(?))
    }

    /// The `# Errors` section of a method that delivers an event.
    pub fn errors_doc(self, compiled: &crate::Compiled) -> Option<TokenStream> {
        let text = match compiled.unrolled.as_ref().is_some_and(|it| it.has_late_effects) {
            true => {
                "\n# Errors\nIf the host fails. With the event, the machine is as it was; with `None`, the step stands."
            }
            false => "\n# Errors\nIf the host fails. The machine is then as it was, and the event is handed back.",
        };
        self.host.then(|| doc(text))
    }
}
