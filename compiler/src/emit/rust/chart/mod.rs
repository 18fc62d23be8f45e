//! Statecharts.

use proc_macro2::TokenStream;
use quote::quote;

use super::context::Cx;

/// The machine, its `Configuration`, and its `Definition`.
pub(super) fn items(_cx: &Cx<'_>) -> TokenStream {
    quote!(::core::compile_error!("statecharts cannot be compiled to Rust yet");)
}
