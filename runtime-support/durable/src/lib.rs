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

// Each of these modules uses only those above it.
// - `db`: the two databases behind one way to run SQL, the migrations, and every statement.
// - `record`: what is stored, as types.
// - `tx`: a transaction's working set: rows are locked and read once, changed in memory and written together; group
//   commit.
// - `step`: what an event, a timer or a record does to a row, as functions over a `Tx`. Held events follow
//   `core/src/hold.rs`, as in `Inbox`.
// - `deploy`, `revive`: the start's comparison of shapes; dead letters that are tried again.
// - `process`, `provider`, `schedule`: the kinds of work in the outbox.
// - `api`, `takeover`, `reprocess`: a sender's API; backfill and reconciling; kept webhooks under today's source.
// - `store`, `worker`, `server`: the API, the loop that empties the outbox, and the routes.

// The layers, from the lowest to the highest. None uses one after it.
mod clock;
mod db;
mod digest;
mod duration;
mod error;
mod limits;
mod note;
mod obstacle;
mod outbound;

mod states;

mod calendar;
mod check;
mod deployments;
mod hooked;
mod machine;
mod metrics;
mod record;
mod shared;
mod signals;

mod tx;

mod step;

mod deploy;
mod engine;
mod handler;
mod revive;
mod subscription;

mod api;
mod process;
mod provider;
pub mod schedule;

mod reprocess;
mod takeover;

mod config;
mod sender;
mod store;

mod server;
mod worker;

pub use api::Lookup;
pub use clock::Clock;
pub use config::{Config, ConfigError};
pub use db::CallerTransaction;
pub use duration::{DurationError, parse_duration};
pub use error::{Error, ExportError, Result};
pub use hooked::Hooked;
pub use limits::Limits;
pub use note::Note;
pub use obstacle::Obstacle;
pub use process::birth::{Replies, Start};
pub use process::caller::Caller;
pub use process::listing::{Process, ProcessStatus};
pub use provider::{CommandProvider, HttpProvider, Policy, Provider, ProviderError, Run, provider_fn};
pub use record::account::Account;
pub use record::command::{Command, Early, Origin, Receipt, Record};
pub use record::dead::DeadLetter;
pub use record::identity::Route;
pub use record::instance::Ticket;
pub use record::log::{Emitted, Happened, LogEntry, ReplyKind, RunStatus};
pub use reprocess::{Redone, Reprocess, Reprocessed};
pub use sender::{Sender, SenderConfig, SenderError};
pub use server::{Server, ServerError};
/// The release of `sqlx` whose transactions [`Store::send_in`] joins.
pub use sqlx;
pub use store::{Builder, Called, Query, Row, Store, Waiting};
pub use subscription::Subscription;
pub use takeover::{Backfilled, Difference, Export, Finding, Mend, Reconcile, Reconciled};
pub use worker::{Report, Worker};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/runtime.md")]
struct Guide;
