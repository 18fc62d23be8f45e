//! A machine's module, in the order in which a reviewer reads it: the machine, what it rests on, and its drivers.

use std::sync::Arc;

use proc_macro2::TokenStream;
use quote::quote;

use crate::context::{Cx, has_renamed_enums};
use crate::docs::{doc, docs};
use crate::machine::Sections;
use crate::options::Options;
use crate::values::joined;
use crate::{
    Compiled, about, chart, data, declared_enums, enums, flat, held, host, lints, names, resync, table, tests,
};

/// The code of a source's machines, which must have passed their checks.
pub fn tokens(machines: &[Arc<Compiled>], options: &Options<'_>) -> TokenStream {
    modules(machines, options, false)
}

/// Comments are for `text`, which turns them from attributes into what they look like.
pub(crate) fn modules(machines: &[Arc<Compiled>], options: &Options<'_>, has_comments: bool) -> TokenStream {
    let mut code = TokenStream::new();
    for (index, compiled) in machines.iter().enumerate() {
        let cx = Cx::new(compiled, machines, options, has_comments);
        code.extend((index == 0).then(|| declared_enums::shared(&cx)));
        code.extend(module(&cx, options.extras.get(index)));
    }
    code
}

fn module(cx: &Cx<'_>, extra: Option<&TokenStream>) -> TokenStream {
    let Sections { machine, workings, drivers } = match &cx.compiled.chart {
        Some(chart) => chart::sections(cx, chart),
        None => flat::sections(cx),
    };
    let heading = |text| cx.comment(text).unwrap_or_default();
    let mut body = joined([
        imports(cx),
        enums::state_and_event(cx),
        table::from_sets(cx),
        declared_enums::items(cx),
        data::items(cx),
        held::items(cx),
        machine,
        host::items(cx),
        enums::kinds_and_names(cx),
        data::stamps(cx),
        resync::record(cx),
        heading("What the methods above rest on."),
        workings,
        cx.types.aliases(),
        own_types(cx),
        heading("For drivers: a hook, `Inbox`, the durable store, webhooks and tests."),
        drivers,
        extra.cloned().unwrap_or_default(),
        tests::module(cx),
    ]);
    let inner = &cx.own_name;
    let public = names::ident(&cx.machine.name);
    if *inner != public || has_renamed_enums(cx.machine) {
        let own_enums = cx.machine.enums.iter().filter(|it| it.owner.is_some());
        let mut renames: Vec<_> = own_enums.map(|it| (names::enumeration(&it.name), names::ident(&it.name))).collect();
        renames.insert(0, (inner.clone(), public));
        let (defined, exported): (Vec<_>, Vec<_>) =
            renames.into_iter().filter(|(defined, exported)| defined != exported).unzip();
        body = quote! {
            pub use self::machine::{#(#defined as #exported,)* *};
            mod machine { #body }
        };
    }
    let name = names::module(&cx.machine.name);
    let summary = docs(&cx.machine.docs, || format!("The state machine `{}`.", cx.machine.name));
    let matrix = doc(&format!("\n{}", about::matrix_table(cx.compiled)));
    let allowed = lints::allowed(cx);
    let visibility = cx.machine.visibility.as_ref().map_or(quote!(pub), |it| it.text.parse().unwrap_or_default());
    quote!(#summary #matrix #allowed #visibility mod #name { #body })
}

/// Fails to compile where the enclosing module has another `Duration`, `Time` or `Pid` than the machine would use.
fn own_types(cx: &Cx<'_>) -> TokenStream {
    let outside = &cx.outside;
    joined(cx.machine.bare_types.iter().map(|(ty, span)| {
        let name = ty.to_string();
        let own = cx.options.locate.and_then(|locate| locate(crate::source::Span { end: span.start, ..*span }, &name));
        let name = own.map_or_else(|| quote::ToTokens::into_token_stream(names::ident(&name)), TokenStream::from);
        quote!(rt::means!(#outside, #name);)
    }))
}

fn imports(cx: &Cx<'_>) -> TokenStream {
    let outside = &cx.outside;
    let has_rust = cx.has_authors_rust();
    // A `String` needs no feature of `fromset`.
    let names = if has_rust { quote!(String) } else { quote!(*) };
    let string = cx.types.has_string.then(|| quote!(extern crate alloc; use self::alloc::string::#names;));
    let serde = cx.has_any_serde().then(|| quote!(rt::needs_serde! { "`derive Serialize, Deserialize;`", "serde" }));
    let clock = cx.machine.clock.map(|_| {
        quote!(
            type Time = u32;
        )
    });
    let time = clock.is_none().then(|| quote!(Time));
    let prelude = match has_rust {
        true => quote!(use ::fromset::__private as rt; use #outside::*; rt::prelude_by_name!(#time);),
        false => quote!(
            use ::fromset::__private::{self as rt, prelude::*};
        ),
    };
    quote!(#prelude #string #serde #clock)
}
