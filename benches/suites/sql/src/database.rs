//! One connection to a fresh database of either kind.

use std::sync::Arc;

use fromset_compiler::emit::sql::Dialect;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;
use test_support::postgres::{Cluster, Fsync};

pub enum Database {
    Postgres { connection: PgConnection, _cluster: Cluster },
    Sqlite { connection: SqliteConnection, _folder: TempDir },
}

/// Runs the same code on either connection.
macro_rules! on {
    ($database:expr, $connection:ident => $body:expr) => {
        match $database {
            Database::Postgres { connection: $connection, .. } => $body,
            Database::Sqlite { connection: $connection, .. } => $body,
        }
    };
}

impl Database {
    /// There is none where PostgreSQL is not installed.
    pub async fn open(dialect: Dialect, fsync: Fsync) -> sqlx::Result<Option<Self>> {
        if dialect == Dialect::Postgres {
            let Some(cluster) = Cluster::start(fsync) else { return Ok(None) };
            let connection = PgConnection::connect(&cluster.database()).await?;
            return Ok(Some(Self::Postgres { connection, _cluster: cluster }));
        }
        let folder = tempfile::tempdir()?;
        let options = SqliteConnectOptions::new()
            .filename(folder.path().join("bench.db"))
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(if fsync == Fsync::On { SqliteSynchronous::Full } else { SqliteSynchronous::Off });
        Ok(Some(Self::Sqlite { connection: SqliteConnection::connect_with(&options).await?, _folder: folder }))
    }

    pub async fn script(&mut self, sql: &str) -> sqlx::Result<()> {
        on!(self, it => sqlx::raw_sql(AssertSqlSafe(sql)).execute(it).await.map(drop))
    }

    pub async fn count(&mut self, from: &str) -> sqlx::Result<i64> {
        on!(self, it => sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {from}"))).fetch_one(it).await)
    }

    /// Runs a prepared statement in a transaction of its own, and gives the first column of what it returns.
    pub async fn run(&mut self, sql: &Arc<str>, key: &str, numbers: &[i64]) -> sqlx::Result<Vec<String>> {
        on!(self, it => {
            let query = sqlx::query_scalar(AssertSqlSafe(sql.clone())).bind(key);
            numbers.iter().fold(query, |query, number| query.bind(number)).fetch_all(it).await
        })
    }
}
