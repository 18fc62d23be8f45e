//! Connections and transactions.

mod schema;
mod sql;

use std::time::Duration;

use sqlx::pool::PoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteSynchronous};
use sqlx::{Connection as _, PgPool, Postgres, Sqlite, SqlitePool};

pub(crate) use self::sql::{Arg, Conn, Fetched, args, json};
use crate::{Error, Result};

/// How long to wait for a connection or a lock, before giving a retryable error.
const PATIENCE: Duration = Duration::from_secs(5);
const STUCK: Duration = Duration::from_secs(30);

/// Every query here is a look-up by index. The planner is told so, because it would otherwise keep a plan that it
/// made while a table was small.
const POSTGRES_SESSION: &str = "
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_bitmapscan = off;
    SET jit = off; SET plan_cache_mode = force_generic_plan; SET client_min_messages = warning;
    SET default_transaction_isolation = 'read committed';
    SET lock_timeout = '5s'; SET idle_in_transaction_session_timeout = '30s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(crate) enum Database {
    Sqlite { writer: SqlitePool, readers: SqlitePool },
    Postgres(PgPool),
}

impl Database {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &str, create: bool) -> Result<Self> {
        let database = match url.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Self::postgres(url).await?,
            Some(("sqlite", path)) => Self::sqlite(path, create).await?,
            Some(_) => return Err(Error::BadUrl),
            None => Self::sqlite(url.strip_prefix("sqlite:").unwrap_or(url), create).await?,
        };
        match schema::migrate(&database).await {
            Ok(()) => Ok(database),
            Err(error) => {
                database.close().await;
                Err(error)
            }
        }
    }

    async fn postgres(url: &str) -> Result<Self> {
        let options = url.parse()?;
        // A pool retries until it times out, and then hides the cause.
        unless_stuck(async { Result::<_>::Ok(sqlx::PgConnection::connect_with(&options).await?.close().await?) })
            .await?;
        let pool = pool::<Postgres>(16)
            .after_connect(|conn, _| Box::pin(async { sqlx::raw_sql(POSTGRES_SESSION).execute(conn).await.map(drop) }))
            .before_acquire(|conn, seen| {
                Box::pin(async move { Ok(seen.idle_for < Duration::from_millis(50) || conn.ping().await.is_ok()) })
            });
        Ok(Self::Postgres(pool.connect_lazy_with(options)))
    }

    async fn sqlite(path: &str, create: bool) -> Result<Self> {
        // sqlx's own spelling ends in `?mode=rwc`, which is what happens anyway.
        let path = path.split_once("?mode=").map_or(path, |(path, _)| path);
        if matches!(path, "" | ":memory:") {
            return Err(Error::BadUrl);
        }
        if !create && !std::path::Path::new(path).exists() {
            return Err(Error::not_found("database", path));
        }
        let options = SqliteConnectOptions::new().filename(path).create_if_missing(true).busy_timeout(PATIENCE);
        let writing = (options.clone().synchronous(SqliteSynchronous::Full).row_buffer_size(1024))
            .pragma("fullfsync", "on")
            // A commit may walk the whole cache, so a larger one is slower.
            .pragma("cache_size", "-1500")
            // Otherwise each batch's statement journal spills to a file, which nearly doubles the writes.
            .pragma("temp_store", "memory")
            // In a large table each row has a page to itself, and fewer checkpoints write fewer of them twice.
            .pragma("wal_autocheckpoint", "16000");
        // On a full disk SQLite rolls back by itself. sqlx then counts a transaction as open for ever, and begins no other.
        let writer = pool::<Sqlite>(1).before_acquire(|conn, _| Box::pin(async { Ok(!conn.is_in_transaction()) }));
        let writer = writer.idle_timeout(None).max_lifetime(None).connect_with(writing).await?;
        sql::probe_sqlite(&writer).await;
        Ok(Self::Sqlite { writer, readers: pool(4).connect_lazy_with(options) })
    }

    /// Whether two transactions can write at once.
    pub fn has_many_writers(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    pub async fn begin(&self) -> Result<Transaction<'static>> {
        Ok(match self {
            Self::Sqlite { writer, .. } => Transaction::Sqlite(writer.begin_with("BEGIN IMMEDIATE").await?),
            Self::Postgres(pool) => Transaction::Postgres(pool.begin().await?),
        })
    }

    /// Runs a query that sees what is committed, and waits for no writer.
    pub async fn read(&self, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<Fetched>> {
        unless_stuck(self.scan(sql, args)).await
    }

    /// The same, for as long as it takes.
    pub async fn scan(&self, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<Fetched>> {
        match self {
            Self::Sqlite { readers, .. } => Conn::Sqlite(&mut *readers.acquire().await?).fetch(sql, args).await,
            Self::Postgres(pool) => Conn::Postgres(&mut *pool.acquire().await?).fetch(sql, args).await,
        }
    }

    /// Runs one statement as a transaction of its own.
    pub async fn write(&self, sql: &'static str, args: &[Arg<'_>]) -> Result<Vec<Fetched>> {
        match self {
            Self::Sqlite { writer, .. } => Conn::Sqlite(&mut *writer.acquire().await?).fetch(sql, args).await,
            Self::Postgres(_) => self.read(sql, args).await,
        }
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite { writer, readers } => {
                readers.close().await;
                writer.close().await;
            }
            Self::Postgres(pool) => pool.close().await,
        }
    }
}

/// Gives up on work that has lost its connection without being told, as in a failover.
pub(crate) async fn unless_stuck<T, E: From<Error>>(work: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let stuck = |_| Err(Error::from(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into())).into());
    tokio::time::timeout(STUCK, work).await.unwrap_or_else(stuck)
}

fn pool<DB: sqlx::Database>(connections: u32) -> PoolOptions<DB> {
    PoolOptions::new().max_connections(connections).acquire_timeout(PATIENCE).test_before_acquire(false)
}

/// An open transaction or savepoint. Dropping it rolls it back.
pub(crate) enum Transaction<'c> {
    Sqlite(sqlx::Transaction<'c, Sqlite>),
    Postgres(sqlx::Transaction<'c, Postgres>),
}

impl Transaction<'_> {
    pub fn conn(&mut self) -> Conn<'_> {
        match self {
            Self::Sqlite(transaction) => Conn::Sqlite(transaction),
            Self::Postgres(transaction) => Conn::Postgres(transaction),
        }
    }

    pub async fn commit(self) -> Result<()> {
        Ok(match self {
            Self::Sqlite(transaction) => transaction.commit().await,
            Self::Postgres(transaction) => transaction.commit().await,
        }?)
    }
}

/// A caller's own `sqlx` transaction on the store's database, made from a `&mut sqlx::Transaction`.
pub struct CallerTransaction<'c>(Conn<'c>);

impl<'c> CallerTransaction<'c> {
    pub(crate) async fn savepoint(self) -> Result<Transaction<'c>> {
        Ok(match self.0 {
            Conn::Sqlite(conn) => Transaction::Sqlite(conn.begin().await?),
            Conn::Postgres(conn) => Transaction::Postgres(conn.begin().await?),
        })
    }
}

impl<'c> From<&'c mut sqlx::Transaction<'_, Sqlite>> for CallerTransaction<'c> {
    fn from(transaction: &'c mut sqlx::Transaction<'_, Sqlite>) -> Self {
        Self(Conn::Sqlite(transaction))
    }
}

impl<'c> From<&'c mut sqlx::Transaction<'_, Postgres>> for CallerTransaction<'c> {
    fn from(transaction: &'c mut sqlx::Transaction<'_, Postgres>) -> Self {
        Self(Conn::Postgres(transaction))
    }
}
