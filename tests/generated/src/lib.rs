//! Machines that build.rs compiles. As a library with strict lints, it shows that generated code is silent under them.

#![forbid(unreachable_pub)]
// The derives of serde allow this lint, so it is forbidden only for the machines that have none.
#![deny(unused_qualifications)]
#![warn(elided_lifetimes_in_paths, missing_copy_implementations, missing_debug_implementations, redundant_imports)]
#![warn(single_use_lifetimes, trivial_numeric_casts, unused_lifetimes, unused_results)]
#![warn(clippy::nursery, clippy::pedantic)]

fromset::include_machine!("door");
fromset::include_machine!("invoice");
fromset::include_machine!("tcp");
fromset::include_machine!("features");

/// The lifecycles among the examples.
#[forbid(unused_qualifications)]
pub mod lifecycles {
    fromset::include_machine!("dispute");
    fromset::include_machine!("email");
    fromset::include_machine!("message");
    fromset::include_machine!("payment");
    fromset::include_machine!("pull_request");
    fromset::include_machine!("refund");
    fromset::include_machine!("subscription");
    fromset::include_machine!("workflow_job");
}

/// Machines that build.rs makes up. Their own pair tests and docs would only slow the build.
#[cfg(not(any(test, doc)))]
pub mod made_up {
    fromset::include_machine!("plain");
    fromset::include_machine!("random");
    fromset::include_machine!("rings");
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
