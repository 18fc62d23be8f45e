//! Reads a webhook through its envelope.
