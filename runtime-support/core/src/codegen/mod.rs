//! What generated code calls. Not for use by hand.
