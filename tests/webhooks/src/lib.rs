//! The Rust blocks of the page on webhooks run as this crate's doc tests.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/webhooks.md")]
struct Page;
