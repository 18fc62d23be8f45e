//! Reads a table of the user's, which is never written.

use futures_util::stream::{BoxStream, StreamExt};
use serde_json::{Map, Value};
use sqlx::sqlite::{SqliteConnectOptions, SqliteRow};
use sqlx::{AssertSqlSafe, Column, Row, TypeInfo, ValueRef};

use super::address::Address;
use super::database::Database;
use super::postgres;
use super::sql::Conn;
use super::transaction::pool;
use super::view::quoted;
use crate::Result;

impl Database {
    /// Connects to a database that need not be a store, and leaves it as it is.
    pub async fn open_to_read(address: &str) -> Result<Self> {
        Ok(match Address::read(address)? {
            Address::Postgres(url) => Self::Postgres(postgres::connect(url).await?),
            Address::Sqlite(path) => {
                let readers = pool(1).connect_with(SqliteConnectOptions::new().filename(path).read_only(true)).await?;
                Self::Sqlite { writer: readers.clone(), readers }
            }
        })
    }
}

impl Conn<'_> {
    /// Each row of a table or a view as a JSON object. `name` may begin with a schema.
    pub fn rows_of_table(&mut self, name: &[String]) -> BoxStream<'_, sqlx::Result<String>> {
        let name = name.iter().map(|part| quoted(part)).collect::<Vec<_>>().join(".");
        match self {
            Self::Sqlite(conn) => {
                let rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {name}"))).fetch(&mut **conn);
                rows.map(|row| as_json(&row?)).boxed()
            }
            Self::Postgres(conn) => {
                sqlx::query_scalar(AssertSqlSafe(format!("SELECT row_to_json(t.*)::text FROM {name} AS t")))
                    .fetch(&mut **conn)
            }
        }
    }
}

fn as_json(row: &SqliteRow) -> sqlx::Result<String> {
    let mut object = Map::new();
    for column in row.columns() {
        let (at, raw) = (column.ordinal(), row.try_get_raw(column.ordinal())?);
        let value = match raw.type_info().name() {
            _ if raw.is_null() => Value::Null,
            "INTEGER" => row.try_get_unchecked::<i64, _>(at)?.into(),
            "REAL" => row.try_get_unchecked::<f64, _>(at)?.into(),
            _ => String::from_utf8_lossy(row.try_get_unchecked(at)?).into(),
        };
        object.insert(column.name().to_owned(), value);
    }
    Ok(Value::Object(object).to_string())
}
