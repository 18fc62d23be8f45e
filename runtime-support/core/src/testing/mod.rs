//! Tests a handler against a machine.
