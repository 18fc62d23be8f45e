//! Compiles the machine, with its statements for SQLite.

use fromset_compiler::{Config, Dialect, Error};

fn main() -> Result<(), Error> {
    Config::new().sql(Dialect::Sqlite).compile(["subscription.fsm"])
}
