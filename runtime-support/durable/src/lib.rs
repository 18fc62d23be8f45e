//! A durable host for fromset state machines, on SQLite and PostgreSQL.
//!
//! A machine decides. A [`Store`] makes the decision last: each command has exactly one result, through crashes,
//! retries and many workers. `fromset::Inbox` and a machine's `Host` live in memory and do not survive a crash; this
//! does.
//!
//! - [`Store`] takes commands and webhooks, each in one transaction, and reads rows and their logs.
//! - [`Worker`] fires timers, wakes parked events, and has each effect carried out by a [`Provider`].
//! - [`Server`] puts a store behind HTTP, on its own or inside an axum app.
//!
//! ```no_run
//! use fromset::{Pid, json::JsonMachine};
//! use fromset_durable::{Command, Policy, Run, Store, Worker, provider_fn};
//!
//! async fn host(door: impl JsonMachine + Send + Sync + 'static) -> Result<(), fromset_durable::Error> {
//!     let alarm = provider_fn(|run: Run| async move {
//!         println!("{} raised an alarm: {:?}", run.pid(), run.args());
//!         Ok(())
//!     });
//!     let store = Store::builder().machine(door).provider("Alarm", alarm, Policy::default()).open("fromset.db").await?;
//!     let receipt = store.send(Command::new(Pid::new("Door", "front"), "Push").id("request-81")).await?;
//!     println!("{}: {} -> {}", receipt.verdict, receipt.from, receipt.to);
//!     Worker::new(&store).run_until_idle().await
//! }
//! ```

mod clock;
mod command;
mod config;
mod db;
mod dead;
mod digest;
mod duration;
mod error;
mod limits;
mod log;
mod machine;
mod metrics;
mod outbox;
mod process;
mod provider;
pub mod schedule;
mod server;
mod step;
mod store;
mod tx;
mod worker;

pub use clock::Clock;
pub use command::{Command, Early, Origin, Receipt, Record};
pub use config::{Config, ConfigError};
pub use db::CallerTransaction;
pub use dead::DeadLetter;
pub use duration::{DurationError, parse_duration};
pub use error::{Error, Result};
pub use limits::Limits;
pub use log::{Emitted, Happened, LogEntry, ReplyKind, RunStatus};
pub use process::{Account, Called, Caller, Process, ProcessStatus, Replies, Route, Start};
pub use provider::{CommandProvider, HttpProvider, Policy, Provider, ProviderError, Run, provider_fn};
pub use server::{Server, ServerError};
/// The release of `sqlx` whose transactions [`Store::send_in`] joins.
pub use sqlx;
pub use step::hook::Hooked;
pub use step::resync::Ticket;
pub use store::{Builder, Row, Store, Subscription};
pub use worker::{Report, Worker};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
struct Guide;
