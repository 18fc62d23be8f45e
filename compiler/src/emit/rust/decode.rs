//! `decode`: from a raw webhook to an event.

use proc_macro2::TokenStream;

use super::context::Cx;

/// The module's `decode` function, and whatever `methods` needs.
pub(super) fn items(_cx: &Cx<'_>) -> TokenStream {
    TokenStream::new()
}

/// `JsonMachine::decode` and `JsonMachine::read_event`. Without them there is no `JsonMachine`.
pub(super) fn methods(_cx: &Cx<'_>) -> Option<TokenStream> {
    None
}
