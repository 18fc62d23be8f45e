//! A machine's rows as an SQL view, with a typed column for each field.

use std::collections::HashSet;

use fromset::json::shape::FieldShape;
use fromset::json::{Object, Shape};
use heck::ToSnakeCase;
use serde_json::Value;
use sqlx::AssertSqlSafe;

use super::sql::Conn;
use crate::Result;

/// PostgreSQL allows 1,600 columns, and cuts a name to 63 bytes.
const COLUMNS: usize = 1_500;
const NAME_BYTES: usize = 63;
/// A row's body as `jsonb`, which takes no NUL. The pattern passes over a backslash that is itself escaped.
pub(super) const PARSED: &str =
    r"regexp_replace(body, E'(?<!\\\\)((?:\\\\\\\\)*)\\\\u0000', E'\\1\\\\ufffd', 'g')::jsonb";

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn view_name(machine: &str) -> String {
    quoted(&format!("fromset_rows_{}", machine.to_snake_case()))
}

impl Conn<'_> {
    /// Makes or replaces the view. `defaults` stand in for the fields that a row was stored without.
    pub async fn define_view(&mut self, shape: &Shape, defaults: &Object, former_name: &str) -> Result<()> {
        let (view, former) = (view_name(&shape.name), view_name(former_name));
        let mut order = Vec::new();
        if let Self::Postgres(conn) = self {
            let sql = "SELECT attname::text FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 ORDER BY attnum";
            order = sqlx::query_scalar(sql).bind(&view).fetch_all(&mut **conn).await?;
        }
        let query = self.query(shape, defaults, &order);
        match self {
            Self::Sqlite(conn) => {
                let script =
                    format!("DROP VIEW IF EXISTS {former}; DROP VIEW IF EXISTS {view}; CREATE VIEW {view} AS {query}");
                sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut **conn).await?;
            }
            Self::Postgres(_) => {
                // While columns are only added, the user's own views on this one stay. Its grants always do.
                let block = self.text(&format!(
                    "DECLARE grants text; dependent text; BEGIN
                       SELECT string_agg(format('GRANT %s ON %s TO %s', privilege_type, {name}, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')), ';')
                         INTO grants FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({former_name}) AND grantee <> relowner;
                       {renamed}
                       BEGIN CREATE OR REPLACE VIEW {view} AS {query};
                       EXCEPTION WHEN invalid_table_definition THEN DROP VIEW {view}; CREATE VIEW {view} AS {query}; END;
                       EXECUTE coalesce(grants, '');
                     EXCEPTION WHEN dependent_objects_still_exist THEN
                       GET STACKED DIAGNOSTICS dependent = PG_EXCEPTION_DETAIL;
                       RAISE 'a view has to be made anew, but %; drop that, start again, and then create it again', dependent;
                     END",
                    name = self.text(&view),
                    former_name = self.text(&former),
                    renamed = if former == view { String::new() } else { format!("DROP VIEW IF EXISTS {former};") },
                ));
                if let Self::Postgres(conn) = self {
                    sqlx::raw_sql(AssertSqlSafe(format!("DO {block}"))).execute(&mut **conn).await?;
                }
            }
        }
        Ok(())
    }

    /// The columns in `order` keep it, and new ones follow.
    fn query(&self, shape: &Shape, defaults: &Object, order: &[String]) -> String {
        let (first, past) = (self.text(&format!("{}/", shape.name)), self.text(&format!("{}0", shape.name)));
        let at = match self {
            Self::Sqlite(_) => "l.body->>'$.at'",
            Self::Postgres(_) => "substring(l.body FROM '\"at\":\"([^\"]+)\"')::timestamptz",
        };
        let mut columns = vec![
            format!("substr(i.pid, length({first}) + 1) AS \"key\""),
            "i.state AS \"state\"".to_owned(),
            format!(
                "(SELECT {at} FROM fromset_log AS l WHERE l.born = i.born AND l.pid = i.pid AND l.seq = i.version) \
                 AS \"changed_at\""
            ),
        ];
        let mut taken = HashSet::from(["key", "state", "changed_at"].map(str::to_owned));
        let mut fields = Vec::new();
        for field in shape.fields.iter().filter(|it| !it.name.starts_with(fromset::__private::OWN_FIELD)).take(COLUMNS)
        {
            let mut name = field.name.clone();
            while !taken.insert(name[..name.floor_char_boundary(NAME_BYTES)].to_lowercase()) {
                name = if name == field.name { format!("data_{name}") } else { format!("{}_{name}", taken.len()) };
            }
            let default = defaults.get(&field.name).unwrap_or(&Value::Null);
            let place =
                order.iter().position(|it| *it == name[..name.floor_char_boundary(NAME_BYTES)]).unwrap_or(usize::MAX);
            fields.push((place, format!("{} AS {}", self.value_of(field, default), quoted(&name))));
        }
        fields.sort_by_key(|(place, _)| *place);
        columns.extend(fields.into_iter().map(|(_, column)| column));
        format!("SELECT {} FROM fromset_instance AS i WHERE i.pid >= {first} AND i.pid < {past}", columns.join(", "))
    }

    fn value_of(&self, field: &FieldShape, default: &Value) -> String {
        let default = self.text(&default.to_string().replace("\\u0000", "\\ufffd"));
        if let Self::Sqlite(_) = self {
            let path = self.text(&format!("$.row.data.\"{}\"", field.name));
            return format!("CASE WHEN i.body->{path} IS NULL THEN {default}->>'$' ELSE i.body->>{path} END");
        }
        let json = format!("coalesce({PARSED}->'row'->'data'->{}, {default}::jsonb)", self.text(&field.name));
        let ty = field.ty.strip_prefix("Option<").and_then(|it| it.strip_suffix('>')).unwrap_or(&field.ty);
        let column = match ty {
            "bool" => "boolean",
            "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" => "bigint",
            "u64" | "usize" | "i128" | "u128" | "Duration" => "numeric",
            "f64" => "float8",
            "Time" => "timestamptz",
            // An enum's type lists its names.
            _ if matches!(ty, "String" | "Pid") || ty.ends_with('}') => "text",
            _ => return format!("nullif({json}, 'null')"),
        };
        format!("({json} #>> '{{}}')::{column}")
    }

    pub(super) fn text(&self, text: &str) -> String {
        match self {
            Self::Sqlite(_) => format!("'{}'", text.replace('\'', "''")),
            Self::Postgres(_) => format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''")),
        }
    }
}
