//! Guarded SQL.
