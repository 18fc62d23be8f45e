//! Lowering.
pub(crate) struct Lowered;
pub(crate) fn lower() {}
