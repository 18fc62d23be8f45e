//! An index for each field that is declared with `index`. It holds the start of the value's JSON, and the pid.

use fromset::json::{Object, Shape};
use serde_json::Value;
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;

use super::sql::{Conn, Fetched};
use super::view::PARSED;
use crate::Result;

/// Together with the longest key, so many characters fit in an entry of PostgreSQL's.
const CHARACTERS: usize = 200;

pub(crate) struct FieldIndex<'a> {
    machine: &'a str,
    field: &'a str,
    /// For the rows that were stored without the field.
    default: &'a Value,
}

impl<'a> FieldIndex<'a> {
    pub fn all(shape: &'a Shape, defaults: &'a Object) -> impl Iterator<Item = Self> {
        let indexed = shape.fields.iter().filter(|field| field.indexed);
        indexed.map(|field| Self {
            machine: &shape.name,
            field: &field.name,
            default: defaults.get(&field.name).unwrap_or(&Value::Null),
        })
    }

    pub fn field(&self) -> &str {
        self.field
    }

    fn name(&self) -> String {
        let digest = Sha256::digest(format!("{}.{}={}", self.machine, self.field, self.default));
        format!("fromset_field_{}", hex::encode(&digest[..12]))
    }
}

impl Conn<'_> {
    /// Makes the indexes of a shape with its defaults, and drops those that only the one before had.
    pub async fn define_indexes(&mut self, after: (&Shape, &Object), before: Option<(&Shape, &Object)>) -> Result<()> {
        let wanted: Vec<_> = FieldIndex::all(after.0, after.1).collect();
        let former =
            before.into_iter().flat_map(|(shape, defaults)| FieldIndex::all(shape, defaults)).map(|it| it.name());
        let dropped = former.filter(|name| wanted.iter().all(|index| index.name() != *name));
        let mut script: String = dropped.map(|name| format!("DROP INDEX IF EXISTS {name};")).collect();
        for index in &wanted {
            let (name, key, rows) = (index.name(), self.key_of(index), self.rows_of(index));
            script += &format!("CREATE INDEX IF NOT EXISTS {name} ON fromset_instance (({key}), pid) WHERE {rows};");
        }
        match self {
            _ if script.is_empty() => {}
            Self::Sqlite(conn) => _ = sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut **conn).await?,
            Self::Postgres(conn) => _ = sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut **conn).await?,
        }
        Ok(())
    }

    /// As `rows::OF_MACHINE`, for the rows whose field may have this value.
    pub async fn by_field(
        &mut self,
        index: &FieldIndex<'_>,
        value: &Value,
        after: &str,
        state: Option<&str>,
    ) -> Result<Vec<Fetched>> {
        let (key, rows) = (self.key_of(index), self.rows_of(index));
        let (hint, wanted) = match self {
            Self::Sqlite(_) => (format!("INDEXED BY {}", index.name()), format!("substr($1, 1, {CHARACTERS})")),
            Self::Postgres(_) => (String::new(), format!("left($1::jsonb::text, {CHARACTERS})")),
        };
        let sql = format!(
            "SELECT pid, CASE WHEN octet_length(body) <= 65536 THEN body END, born FROM fromset_instance {hint}
             WHERE {key} = {wanted} AND pid > $2 AND {rows} AND state || '' = coalesce($3, state) ORDER BY pid LIMIT 200"
        );
        let value = self.json_of(value);
        Ok(match self {
            Self::Sqlite(conn) => {
                let query = sqlx::query(AssertSqlSafe(sql)).bind(value).bind(after).bind(state);
                query.fetch_all(&mut **conn).await?.into_iter().map(Fetched::Sqlite).collect()
            }
            Self::Postgres(conn) => {
                let query = sqlx::query(AssertSqlSafe(sql)).bind(value).bind(after).bind(state);
                query.fetch_all(&mut **conn).await?.into_iter().map(Fetched::Postgres).collect()
            }
        })
    }

    fn json_of(&self, value: &Value) -> String {
        match (self, value) {
            (Self::Postgres(_), Value::String(text)) => Value::from(text.replace('\0', "\u{fffd}")).to_string(),
            _ => value.to_string(),
        }
    }

    fn key_of(&self, index: &FieldIndex<'_>) -> String {
        let default = self.text(&self.json_of(index.default));
        match self {
            Self::Sqlite(_) => {
                let path = self.text(&format!("$.row.data.\"{}\"", index.field));
                format!("substr(coalesce(body->{path}, {default}), 1, {CHARACTERS})")
            }
            Self::Postgres(_) => {
                format!(
                    "left(coalesce({PARSED}->'row'->'data'->{}, {default}::jsonb)::text, {CHARACTERS})",
                    self.text(index.field)
                )
            }
        }
    }

    /// SQLite would take a range of pids for the start of its search, in place of the page's.
    fn rows_of(&self, index: &FieldIndex<'_>) -> String {
        let prefix = format!("{}/", index.machine);
        match self {
            Self::Sqlite(_) => format!("substr(pid, 1, {}) = {}", prefix.chars().count(), self.text(&prefix)),
            Self::Postgres(_) => {
                format!("pid >= {} AND pid < {}", self.text(&prefix), self.text(&format!("{}0", index.machine)))
            }
        }
    }
}
