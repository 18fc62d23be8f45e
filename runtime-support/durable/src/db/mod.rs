//! The lowest layer: connections, the two dialects, the schema, and the text of every statement.

mod address;
mod database;
mod index;
mod own_table;
mod postgres;
mod schema;
mod sql;
mod sqlite;
pub(crate) mod statements;
mod transaction;
mod view;

pub(crate) use self::database::Database;
pub(crate) use self::index::FieldIndex;
pub(crate) use self::sql::{Arg, Conn, Fetched, Write, args, json};
pub use self::transaction::CallerTransaction;
pub(crate) use self::transaction::unless_stuck;
