//! SCXML export.
