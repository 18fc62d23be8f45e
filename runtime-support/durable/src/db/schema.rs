//! Versioned migrations.

use std::time::Duration;

use fromset::Pid;
use sqlx::SqlitePool;

use super::{Conn, Database, PATIENCE, args};
use crate::{Error, Result};

/// Entry N takes the schema from version N to the next. A released entry never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema/v1.sql")];
const KNOWN: i64 = MIGRATIONS.len() as i64;

pub(super) async fn migrate(database: &Database) -> Result<()> {
    let mut transaction = database.begin().await?;
    let mut conn = transaction.conn();
    // No machine has this name. It makes servers that start together take turns.
    conn.lock([&Pid::new("fromset schema", "")]).await?;
    let found = version(&mut conn).await?;
    if found > KNOWN {
        return Err(Error::NewerSchema { found, known: KNOWN });
    }
    for (script, version) in MIGRATIONS.into_iter().zip(1_i64..).filter(|(_, version)| *version > found) {
        conn.define(script).await?;
        conn.execute("INSERT INTO fromset_schema (version) VALUES ($1)", args![version]).await?;
    }
    transaction.commit().await?;
    match database {
        Database::Sqlite { writer, .. } => use_write_ahead_log(writer).await,
        Database::Postgres(_) => Ok(()),
    }
}

async fn version(conn: &mut Conn<'_>) -> Result<i64> {
    if !conn.has_table("fromset_schema").await? {
        return Ok(0);
    }
    let latest = conn.fetch("SELECT version FROM fromset_schema ORDER BY version DESC LIMIT 1", &[]).await?;
    latest.first().map_or(Ok(0), |row| row.int(0))
}

/// This changes the file, so it comes after the version check. SQLite's busy timeout does not cover it.
async fn use_write_ahead_log(writer: &SqlitePool) -> Result<()> {
    let deadline = tokio::time::Instant::now() + PATIENCE;
    loop {
        match sqlx::query("PRAGMA journal_mode = WAL").execute(writer).await {
            Ok(_) => return Ok(()),
            Err(error) if tokio::time::Instant::now() > deadline => return Err(error.into()),
            Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
        }
    }
}
