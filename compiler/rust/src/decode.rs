//! `decode`: from a raw webhook to an event, by the decoder that the interpreter uses too.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::context::Cx;
use crate::model::routing::{Parts, Route, Routing, Spot};
use crate::model::{Condition, Event, Literal, Place, Preset, Segment};
use crate::names;
use crate::types::where_clause;
use crate::values::number;

/// The module's `decode` function, and what `rt::decoding!` needs.
pub(crate) fn items(cx: &Cx<'_>) -> TokenStream {
    let lifetimes = &cx.lifetimes.event;
    let declared = lifetimes.declared();
    let bounds = where_clause(&cx.types.bounds(&cx.types.of_events, &quote!(rt::serde::de::DeserializeOwned)));
    let events = cx.machine.events.iter().map(|event| read_event(cx, event));
    let payload = match cx.machine.events.iter().all(|event| event.payload.is_empty()) {
        true => quote!(_),
        false => quote!(payload),
    };
    let unknown = quote!(Err(rt::json::unknown_event(event)));
    let read = if cx.machine.events.is_empty() { unknown } else { quote!(match event { #(#events)* _ => #unknown }) };
    let decoder = decoder(&Routing::new(cx.machine));
    let (listed, about) = (lifetimes.listed(), cx.comment("`decode` and `decode_all`, which read a raw webhook."));
    quote! {
        #about rt::decoders!(#listed Event #lifetimes #bounds);

        fn read_payload #declared(
            event: usize,
            #payload: &rt::wire::Payload<'_>,
        ) -> Result<Event #lifetimes, DecodeError> #bounds {
            #read
        }

        fn decoder() -> &'static rt::wire::Decoder {
            use rt::wire::*;
            static DECODER: LazyLock<Decoder> = LazyLock::new(|| #decoder);
            &DECODER
        }
    }
}

fn read_event(cx: &Cx<'_>, event: &Event) -> TokenStream {
    let number = number(event.id.index());
    let variant = cx.event(event.id);
    let fields = event.payload.iter().map(|param| {
        let field = names::ident(&param.name);
        let name = &param.name;
        let read = if param.ty.is_understood() { quote!(get) } else { quote!(unread) };
        match param.place.as_ref().map(place) {
            Some(place) => quote!(#field: payload.field_at(#name, &rt::wire::#place).#read()?),
            None => quote!(#field: payload.field(#name).#read()?),
        }
    });
    let fields = (!event.payload.is_empty()).then(|| quote!({ #(#fields),* }));
    quote!(#number => Ok(Event::#variant #fields),)
}

fn decoder(routing: &Routing<'_>) -> TokenStream {
    let dialect = match routing.preset {
        Some(Preset::Github) => quote!(Github),
        Some(Preset::Twilio) => quote!(Form),
        Some(Preset::Stripe) => quote!(Stripe),
        _ => quote!(Json),
    };
    let envelopes = routing.envelopes.iter().map(envelope);
    let routes = routing.routes.iter().map(route);
    let each = routing.each.as_ref().map(place).map(|each| quote!(.each(#each)));
    quote! {{
        let envelopes = [#(#envelopes),*];
        let routes = [#(#routes),*];
        Decoder::new(Dialect::#dialect, envelopes.into(), routes.into()) #each
    }}
}

fn envelope(parts: &Parts) -> TokenStream {
    let [event, id, key, at, version, data] = parts.each().map(|spots| {
        let spots = spots.iter().map(spot);
        quote!([#(#spots),*].into())
    });
    let needs_key = parts.needs_key;
    quote! {
        Envelope { event: #event, id: #id, key: #key, at: #at, version: #version, data: #data, needs_key: #needs_key }
    }
}

fn route(route: &Route<'_>) -> TokenStream {
    let pattern = route.pattern;
    let event = number(route.event.id.index());
    let envelope = (route.envelope > 0).then(|| number(route.envelope)).map(|envelope| quote!(.envelope(#envelope)));
    let when = route.when().map(condition).map(|when| quote!(.when(#when)));
    let snapshot = route.snapshot().map(|snapshot| {
        let name = &snapshot.name;
        let by = place(&snapshot.by);
        let statuses = route.statuses.iter().map(|(status, _)| status);
        let events = route.statuses.iter().map(|(_, event)| number(event.index()));
        quote!(.snapshot(#name, #by, &[#((#statuses, #events)),*]))
    });
    let needs_at = route.needs_at.then(|| quote!(.needs_at()));
    let needs_version = route.needs_version.then(|| quote!(.needs_version()));
    let stranger = route.is_stranger.then(|| quote!(.stranger()));
    let local = route.is_local().then(|| quote!(.local()));
    quote!(Route::new(#pattern, #event) #envelope #when #snapshot #needs_at #needs_version #local #stranger)
}

fn spot(spot: &Spot) -> TokenStream {
    match spot {
        Spot::Place(written) => place(written),
        Spot::GithubObject(None) => quote!(Place::github_object()),
        Spot::GithubObject(Some(member)) => quote!(Place::github_object().key(#member)),
        Spot::CloudAttribute(name) => quote!(Place::cloud_attribute(#name)),
    }
}

fn place(place: &Place) -> TokenStream {
    let root = match place {
        Place::Header(name, _) => quote!(header(#name)),
        Place::Body(_) => quote!(body()),
        Place::Request(_) => quote!(request()),
        Place::Data(_) => quote!(data()),
        Place::Joined(parts) => {
            let parts = parts.iter().map(self::place);
            quote!(joined([#(#parts),*].into()))
        }
    };
    let segments = place.path().iter().map(|segment| match segment {
        Segment::Key(name) => quote!(.key(#name)),
        Segment::Each => quote!(.each()),
        Segment::Convert(conversion) => {
            let name = format_ident!("{}", conversion.spelling());
            quote!(.#name())
        }
        Segment::Decimal(places) => quote!(.decimal(#places)),
        Segment::Status(names) => {
            let names = names.iter().map(|(name, stored)| quote!((#name, #stored)));
            quote!(.status(&[#(#names),*]))
        }
        Segment::Index(index) => {
            let index = number(*index);
            quote!(.index(#index))
        }
    });
    quote!(Place::#root #(#segments)*)
}

fn condition(when: &Condition) -> TokenStream {
    let (variant, operands) = match when {
        Condition::Compare(at, op, literal) => {
            let at = place(at);
            let comparison = format_ident!("{}", format!("{op:?}"));
            let literal = match literal {
                Literal::Null => quote!(Null),
                Literal::Bool(value) => quote!(Bool(#value)),
                Literal::Int(value) => quote!(Int(#value)),
                Literal::Float(value) => quote!(Float(#value)),
                Literal::String(text) => quote!(String(#text.into())),
            };
            return quote!(Condition::Compare(#at, Comparison::#comparison, Literal::#literal));
        }
        Condition::Not(inner) => {
            let inner = condition(inner);
            return quote!(Condition::Not(#inner.into()));
        }
        Condition::All(all) => (quote!(All), all),
        Condition::Any(any) => (quote!(Any), any),
    };
    let operands = operands.iter().map(condition);
    quote!(Condition::#variant([#(#operands),*].into()))
}
