//! `fromset serve` and `fromset dead`, through the real binary.

#![cfg(all(feature = "durable", unix))]

mod bad_input;
mod crash;
mod dead;
mod hooks;
mod processes;
mod resync;
mod routes;
mod rows;
mod safe_defaults;
mod saga;
mod schedules;
mod senders;
mod served;
mod sql_handler;
mod start_and_stop;
mod takeover;
