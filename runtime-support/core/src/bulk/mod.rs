//! Stepping many events, or many rows, at once.
