//! The store, which is where every use of the runtime starts. Each file gives it the calls of one subject.

mod builder;
mod dead;
mod events;
mod handle;
mod processes;
mod query;
mod read;
mod rebuild;
mod retention;
mod runs;
mod stuck;
mod takeover;

pub use self::builder::Builder;
pub use self::handle::Store;
pub use self::processes::Called;
pub use self::query::Query;
pub use self::read::Row;
pub use self::stuck::Waiting;
