//! Scratch crates, built with the real cargo.
