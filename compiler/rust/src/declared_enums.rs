//! The author's `enum`s, and `Rejection`.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::context::Cx;
use crate::docs::docs;
use crate::enums::Spellings;
use crate::model::{Enumeration, Variant};
use crate::names;
use crate::source::Span;
use crate::values::joined;

/// Those within the machine.
pub(crate) fn items(cx: &Cx<'_>) -> TokenStream {
    let own = cx.machine.enums.iter().filter(|it| it.owner.is_some());
    let mut items = joined(own.map(|it| item(cx, it, &names::enumeration(&it.name))));
    if !cx.machine.rejections.is_empty() {
        items.extend(item(cx, &rejection(cx), &names::ident("Rejection")));
    }
    items
}

/// Those at the top of the source, which stand beside the machines' modules. Any machine's `cx` will do.
pub(crate) fn shared(cx: &Cx<'_>) -> TokenStream {
    let mut items = TokenStream::new();
    for declared in cx.machine.enums.iter().filter(|it| it.owner.is_none()) {
        let inner = names::enumeration(&declared.name);
        let public = names::ident(&declared.name);
        let module = names::prefixed("enum", &names::snake(&declared.name));
        let item = item(cx, declared, &inner);
        let mut body = quote!(use ::fromset::__private::{self as rt, prelude::*}; #item);
        // As deep as the machine's own, for the paths of its derives.
        if cx.outside.clone().into_iter().count() > 1 {
            body = quote!(pub use self::inner::#inner; mod inner { #body });
        }
        items.extend(quote! {
            #[allow(unused_imports)]
            pub use self::#module::#inner as #public;
            #[allow(dead_code, non_camel_case_types, unused_imports, clippy::all, clippy::pedantic)]
            mod #module { #body }
        });
    }
    items
}

fn rejection(cx: &Cx<'_>) -> Enumeration {
    let variant = |name: &String| Variant {
        name: name.clone(),
        span: Span::default(),
        docs: vec![format!("A rule says `reject {name}`.")],
        stored: name.clone(),
        was: Vec::new(),
    };
    Enumeration {
        name: "Rejection".to_owned(),
        owner: None,
        span: Span::default(),
        docs: vec![format!("Why a rule of `{}` rejects an event.", cx.machine.name)],
        variants: cx.machine.rejections.iter().map(variant).collect(),
    }
}

fn item(cx: &Cx<'_>, declared: &Enumeration, name: &Ident) -> TokenStream {
    let asked = cx.asked(&declared.name);
    let mut spellings = Spellings::default();
    let mut variants = TokenStream::new();
    for (index, variant) in declared.variants.iter().enumerate() {
        let ident = names::ident(&variant.name);
        spellings.add(&ident, &variant.stored, &variant.name, &variant.was);
        let docs = docs(&variant.docs, || format!("Stored as `{}`.", variant.stored.escape_debug()));
        let default = (index == 0).then(|| quote!(#[default]));
        let column = asked.column_name(variant.span, &variant.stored);
        let attributes = cx.attributes(variant.span);
        variants.extend(quote!(#docs #default #column #attributes #ident,));
    }
    let docs = docs(&declared.docs, || format!("The enum `{}`.", declared.name));
    let extras = asked.extras();
    let label = &declared.name;
    let mut names = spellings.finish(&quote!(enum #name as #label));
    if cx.siblings.iter().any(|it| it.machine.replay().is_some() && !it.machine.guards.is_empty()) {
        names.extend(quote!(rt::if_alloc! { rt::answer_by_text!(#name); }));
    }
    quote! {
        #docs
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #extras
        pub enum #name { #variants }
        #names
    }
}
