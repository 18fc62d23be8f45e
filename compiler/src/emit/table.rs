//! The matrix, for people and for programs.
