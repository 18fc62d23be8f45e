//! Machines that build.rs compiles. As a library with strict lints, it shows that generated code is silent under them.

#![warn(clippy::pedantic)]

fromset::include_machine!("door");
fromset::include_machine!("invoice");
fromset::include_machine!("tcp");
fromset::include_machine!("features");

/// The lifecycles among the examples.
pub mod lifecycles {
    fromset::include_machine!("dispute");
    fromset::include_machine!("email");
    fromset::include_machine!("message");
    fromset::include_machine!("payment");
    fromset::include_machine!("refund");
    fromset::include_machine!("subscription");
    fromset::include_machine!("workflow_job");
}

/// Machines that build.rs makes up. Their own pair tests would only slow the build.
#[cfg(not(test))]
pub mod made_up {
    fromset::include_machine!("plain");
    fromset::include_machine!("random");
    fromset::include_machine!("rings");
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
