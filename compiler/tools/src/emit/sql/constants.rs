//! The statements as constants, in a submodule of the machine's generated module.

use heck::ToShoutySnakeCase;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::dialect::Dialect;
use super::options::Options;
use super::script::generate;
use crate::Compiled;
use crate::diagnostic::Report;

/// `pub mod postgres { … }` or `pub mod sqlite { … }`. For an existing table, its `SCHEMA` is that of `--alter`.
pub fn constants(compiled: &Compiled, dialect: Dialect) -> Result<TokenStream, Report> {
    let machine = &compiled.machine;
    let script = generate(compiled, &Options { alter: machine.table.is_some(), ..Options::new(dialect) })?;
    let module = format_ident!("{}", if dialect == Dialect::Postgres { "postgres" } else { "sqlite" });
    let schema = &script.schema;
    let about = format!(" Guarded statements for `{}`. Each returns one row, with the columns", dialect.name());

    let mut items = Vec::new();
    let mut names = Vec::new();
    let mut params = Vec::new();
    for statement in &script.statements {
        let event = &machine[statement.event];
        let sql = &statement.sql;
        let bound = &statement.params;
        let name = format_ident!("ON_{}", event.ident.to_shouty_snake_case());
        let doc = format!(" Delivers `{}`. Bind `{}`.", event.name, bound.join("`, `"));
        items.push(quote! { #[doc = #doc] pub const #name: &str = #sql; });
        params.push(quote! { &[#(#bound),*] });
        names.push(name);
    }
    let settle = &script.settle.sql;
    let settle_doc =
        format!(" Answers a `lookup` with the sender's record. Bind `{}`.", script.settle.params.join("`, `"));
    let count = proc_macro2::Literal::usize_unsuffixed(names.len());
    let lookups = (!names.is_empty()).then(|| {
        quote! {
            /// The statement that delivers this kind of event.
            #[must_use]
            pub const fn statement(event: super::EventKind) -> &'static str {
                [#(#names),*][event as usize]
            }

            /// The names of the values that its statement binds, in order.
            #[must_use]
            pub const fn params(event: super::EventKind) -> &'static [&'static str] {
                const PARAMS: [&[&str]; #count] = [#(#params),*];
                PARAMS[event as usize]
            }
        }
    });
    Ok(quote! {
        #[doc = #about]
        /// `verdict`, `state`, `state_before` and `unknown_state`, and for a machine with effects `effects` and `owed`.
        pub mod #module {
            /// Creates the machine's table, or adds to an existing one what the statements need.
            pub const SCHEMA: &str = #schema;
            #(#items)*
            #[doc = #settle_doc]
            pub const SETTLE: &str = #settle;
            #lookups
        }
    })
}
