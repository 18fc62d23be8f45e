//! A connection to a fresh database of either kind.

use std::sync::Arc;
use std::time::Duration;

use fromset_compiler::emit::sql::Dialect;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{AssertSqlSafe, Connection as _, PgConnection, Row, SqliteConnection};
use tempfile::TempDir;

/// A value as a plain client binds it.
#[derive(Clone, Debug)]
pub enum Bound {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
}

impl From<&str> for Bound {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Bound {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

pub struct Database {
    pub dialect: Dialect,
    place: Place,
    connection: Connection,
}

#[derive(Clone)]
enum Place {
    Url(String),
    Folder(Arc<TempDir>),
}

enum Connection {
    Postgres(PgConnection),
    Sqlite(SqliteConnection),
}

impl Database {
    pub async fn postgres() -> Option<Self> {
        Some(Self::connect(Place::Url(test_support::postgres::database()?)).await)
    }

    pub async fn sqlite() -> Self {
        Self::connect(Place::Folder(Arc::new(tempfile::tempdir().unwrap()))).await
    }

    /// One more connection to the same database.
    pub async fn another(&self) -> Self {
        Self::connect(self.place.clone()).await
    }

    async fn connect(place: Place) -> Self {
        let (dialect, connection) = match &place {
            Place::Url(url) => (Dialect::Postgres, Connection::Postgres(PgConnection::connect(url).await.unwrap())),
            Place::Folder(folder) => {
                let options = SqliteConnectOptions::new()
                    .filename(folder.path().join("test.db"))
                    .create_if_missing(true)
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Off)
                    .busy_timeout(Duration::from_secs(300));
                (Dialect::Sqlite, Connection::Sqlite(SqliteConnection::connect_with(&options).await.unwrap()))
            }
        };
        Self { dialect, place, connection }
    }

    pub fn is_postgres(&self) -> bool {
        self.dialect == Dialect::Postgres
    }

    pub async fn script(&mut self, sql: &str) {
        let script = || sqlx::raw_sql(AssertSqlSafe(sql.to_owned()));
        let done = match &mut self.connection {
            Connection::Postgres(it) => script().execute(it).await.map(drop),
            Connection::Sqlite(it) => script().execute(it).await.map(drop),
        };
        done.unwrap_or_else(|error| panic!("{error}\n{sql}"));
    }

    /// Makes the next statement be prepared again. PostgreSQL keeps the types of the values that were first bound.
    pub async fn forget_statements(&mut self) {
        if let Connection::Postgres(it) = &mut self.connection {
            it.clear_cached_statements().await.unwrap();
        }
    }

    /// Every row of a query, with each value as text.
    pub async fn query(&mut self, sql: &str, values: &[Bound]) -> sqlx::Result<Vec<Vec<Option<String>>>> {
        macro_rules! fetch {
            ($connection:expr) => {{
                let mut query = sqlx::query(AssertSqlSafe(sql.to_owned()));
                for value in values {
                    query = match value.clone() {
                        Bound::Null => query.bind(None::<String>),
                        Bound::Bool(value) => query.bind(value),
                        Bound::Int(value) => query.bind(value),
                        Bound::Float(value) => query.bind(value),
                        Bound::Text(value) => query.bind(value),
                    };
                }
                let rows = query.fetch_all($connection).await?;
                let texts = rows.iter().map(|row| {
                    let text = |at| {
                        row.try_get::<Option<String>, _>(at)
                            .or_else(|_| row.try_get(at).map(|it: i64| Some(it.to_string())))
                            .or_else(|_| row.try_get(at).map(|it: f64| Some(it.to_string())))
                            .or_else(|_| row.try_get(at).map(|it: bool| Some(u8::from(it).to_string())))
                    };
                    (0..row.len()).map(text).collect()
                });
                texts.collect()
            }};
        }
        match &mut self.connection {
            Connection::Postgres(it) => fetch!(it),
            Connection::Sqlite(it) => fetch!(it),
        }
    }

    /// A query's rows on one line: `a|b; c|NULL`.
    pub async fn show(&mut self, sql: &str) -> String {
        show(&self.query(sql, &[]).await.unwrap_or_else(|error| panic!("{error}\n{sql}")))
    }
}

pub fn show(rows: &[Vec<Option<String>>]) -> String {
    let row =
        |row: &Vec<Option<String>>| row.iter().map(|it| it.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join("|");
    rows.iter().map(row).collect::<Vec<_>>().join("; ")
}
