//! The generated pair tests.

use std::path::Path;

use proc_macro2::TokenStream;

use super::context::Cx;

pub(super) fn module(_cx: &Cx<'_>, _source: Option<&Path>) -> TokenStream {
    TokenStream::new()
}
