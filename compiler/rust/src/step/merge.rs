//! What a write to a merged field asks of the row's `Written`.

use std::cmp::Ordering;

use fromset_ir::program::{Merging, Op, Program, Rivalry, Taking, Target};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::survey::target;
use crate::context::Cx;
use crate::expr::Scope;
use crate::model::{FieldId, Type};
use crate::names;

/// The call that tells whether `offered` beats `current`, and notes it if so.
pub(super) fn wins(scope: &Scope<'_>, target: &Target, offered: &Ident, current: &TokenStream) -> TokenStream {
    let cx = scope.cx;
    let slot = cx.slot(target.field);
    match &target.merging {
        Merging::Always => unreachable!("nothing contests a plain write"),
        Merging::ByValue(Ordering::Greater) => quote!(by_value(#slot, #offered > #current)),
        Merging::ByValue(_) => quote!(by_value(#slot, #offered < #current)),
        Merging::Local { latest, event } => {
            let event = cx.optional_kind(*event);
            let seen = cx
                .stamp_local()
                .filter(|_| cx.machine.order.has_stamps())
                .map(|stamp| quote!(Some(#stamp).max(self.as_of).map_or(Stamp::NONE, Stamp::from)));
            let seen = seen.unwrap_or_else(|| quote!(Stamp::NONE));
            quote!(locally(#slot, #latest, #event, #seen))
        }
        Merging::Sent(rivalry) => {
            let is_shared =
                scope.claimed.contains(&target.field) && scope.event.is_some_and(|it| it.id == rivalry.event);
            let mut claim = if is_shared { claim_local(cx, target.field) } else { claim(cx, rivalry) };
            claim.extend(rivalry.loses_ties.then(|| quote!(.losing_ties())));
            claim.extend(rivalry.null_wins_ties.then(|| quote!(.winning_ties_if(#offered.is_none()))));
            if let Some(tests) = &rivalry.link {
                let [left, change, unchanged] = tests.each_ref().map(|test| scope.expr(test));
                claim.extend(
                    quote!(.linked(rt::Link { was_left: #left, is_change: #change, has_unchanged: #unchanged })),
                );
            }
            let is_same = match cx.machine[target.field].ty.is_understood() {
                true => quote!(#offered == #current),
                false => quote!(rt::same!(#offered, #current)),
            };
            quote!(by_order(#slot, #claim, #is_same)?)
        }
    }
}

/// Declares each claim that the event's programs make more than once, and tells `scope`.
pub(super) fn shared_claims(scope: &mut Scope<'_>, programs: &[&Program]) -> TokenStream {
    let mut seen = Vec::new();
    let mut code = TokenStream::new();
    let mut note = |op: &Op| {
        let Some(Target { field, merging: Merging::Sent(rivalry) }) = target(op) else { return };
        if scope.event.is_none_or(|event| event.id != rivalry.event) || scope.claimed.contains(field) {
            return;
        }
        if seen.contains(field) {
            let local = claim_local(scope.cx, *field);
            let claim = claim(scope.cx, rivalry);
            code.extend(quote!(let #local = #claim;));
            scope.claimed.push(*field);
        }
        seen.push(*field);
    };
    for program in programs {
        program.walk(&mut |part| {
            if let Program::End(ops, _) = part {
                ops.iter().for_each(&mut note);
            }
        });
    }
    code
}

fn claim_local(cx: &Cx<'_>, field: FieldId) -> TokenStream {
    names::prefixed("claim_on", &cx.machine[field].name).into_token_stream()
}

fn claim(cx: &Cx<'_>, rivalry: &Rivalry) -> TokenStream {
    let rule = if rivalry.latest { quote!(latest) } else { quote!(earliest) };
    let event = cx.kind(rivalry.event);
    let stamp = stamp(cx);
    let mut claim = quote!(rt::Claim::#rule(#event, #stamp));
    for (method, rivals) in [(quote!(beating), &rivalry.beats), (quote!(losing_to), &rivalry.loses_to)] {
        let kinds = rivals.iter().map(|&rival| cx.kind(rival));
        claim.extend((!rivals.is_empty()).then(|| quote!(.#method(&[#(#kinds),*]))));
    }
    claim
}

/// Binds `value` to a field of the record, if that is a write.
pub(super) fn record_pattern(cx: &Cx<'_>, field: FieldId, taking: Taking) -> TokenStream {
    match (taking, &cx.machine[field].ty) {
        (Taking::Marked | Taking::Frozen, Type::Option(_)) => quote!(Some(value @ Some(_))),
        _ => quote!(Some(value)),
    }
}

/// The call that notes a value from the sender's record, if the field remembers its writes.
pub(super) fn taken(cx: &Cx<'_>, field: FieldId, taking: Taking) -> Option<TokenStream> {
    let stamp = stamp(cx);
    let slot = cx.merged.contains(&field).then(|| cx.slot(field))?;
    match taking {
        Taking::Plain => None,
        Taking::Marked => Some(quote!(mark(#slot))),
        Taking::Restamped => Some(quote!(restamp(#slot, #stamp))),
        Taking::Frozen => Some(quote!(freeze(#slot))),
    }
}

fn stamp(cx: &Cx<'_>) -> TokenStream {
    cx.stamp_local().unwrap_or_else(|| quote!(Stamp::NONE))
}
