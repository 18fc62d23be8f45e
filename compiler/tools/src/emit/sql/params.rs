//! A statement's bound values, and how it reads each from whatever a client sends.

use std::collections::BTreeMap;

use super::dialect::{Dialect, native_type};
use super::text::{Sql, all, atom, case, infix, line, lines, quoted};
use crate::diagnostic::listing;
use crate::model::{Event, IntType, Type};

/// In the order of their placeholders, after the key. Those that only effects read come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Param {
    At,
    Version,
    Payload(usize),
}

#[derive(Clone, Copy, Default)]
struct Use {
    is_required: bool,
    as_bound: bool,
    /// Whether more than an effect reads it.
    decides: bool,
}

/// The values that some SQL reads.
#[derive(Clone)]
pub struct Params<'a> {
    event: &'a Event,
    used: BTreeMap<Param, Use>,
    /// Whether what is read now is read for an effect.
    pub is_aside: bool,
}

impl<'a> Params<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self { event, used: BTreeMap::new(), is_aside: false }
    }

    pub fn read(&mut self, param: Param) -> Sql {
        let is_optional = matches!(self.ty(param), Type::Option(_));
        self.used.entry(param).or_default().is_required = !is_optional;
        self.read_if_given(param).nullable(is_optional)
    }

    /// For a command's stamp, which the caller may leave null.
    pub fn read_if_given(&mut self, param: Param) -> Sql {
        self.used.entry(param).or_default().decides |= !self.is_aside;
        Sql::atom(self.alias(param, "")).nullable(true)
    }

    /// The value in the form that the client gave it.
    pub fn read_as_bound(&mut self, param: Param) -> Sql {
        self.used.entry(param).or_default().as_bound = true;
        Sql::atom(self.alias(param, " as bound")).nullable(true)
    }

    pub fn union(&self, other: &Self) -> Self {
        let mut union = self.clone();
        for (param, used) in &other.used {
            union.used.entry(*param).or_insert(*used).decides |= used.decides;
        }
        union
    }

    fn in_order(&self) -> impl Iterator<Item = Param> {
        let those = |decides| self.used.iter().filter(move |it| it.1.decides == decides).map(|it| *it.0);
        those(true).chain(those(false))
    }

    /// The name of each placeholder, in order.
    pub fn names(&self) -> Vec<String> {
        ["key".to_owned()].into_iter().chain(self.in_order().map(|param| self.name(param))).collect()
    }

    /// How to get each of these values, from the placeholder that it has among `all`.
    pub fn inputs(&self, all: &Self, dialect: Dialect) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (index, param) in all.in_order().enumerate() {
            let Some(used) = self.used.get(&param) else { continue };
            let bound = dialect.placeholder(index + 2);
            let value = checked(dialect, &bound, self.ty(param).innermost(), &self.name(param), used.is_required);
            inputs.push(Input { alias: self.alias(param, ""), value });
            inputs.extend(used.as_bound.then(|| Input { alias: self.alias(param, " as bound"), value: bound }));
        }
        inputs
    }

    fn name(&self, param: Param) -> String {
        match param {
            Param::At => "at".to_owned(),
            Param::Version => "version".to_owned(),
            Param::Payload(index) => match self.event.payload[index].name.as_str() {
                name @ ("key" | "at" | "version") => format!("data.{name}"),
                name => name.to_owned(),
            },
        }
    }

    fn alias(&self, param: Param, suffix: &str) -> String {
        quoted(&format!("event.{}{suffix}", self.name(param)))
    }

    fn ty(&self, param: Param) -> Type {
        match param {
            Param::At => Type::Time,
            Param::Version => Type::Int(IntType { name: "a version", signed: true, bits: 64 }),
            Param::Payload(index) => self.event.payload[index].ty.clone(),
        }
    }
}

/// A bound value, and the name under which expressions read it.
pub struct Input {
    pub alias: String,
    pub value: Sql,
}

/// A subquery of one row that holds these values.
pub fn subquery(inputs: &[Input], dialect: Dialect, depth: usize) -> String {
    if inputs.is_empty() {
        return "(SELECT 1) AS event".to_owned();
    }
    let columns = lines(depth + 1, inputs.iter().map(|input| format!("{} AS {}", input.value.bare(), input.alias)));
    // SQLite never copies out a subquery that has no FROM.
    let fence = if dialect == Dialect::Postgres { line(depth + 1) + dialect.fence() } else { String::new() };
    format!("(SELECT{columns}{fence}{}) AS event", line(depth))
}

/// A value from outside, in the form that statements compute with. One that is not of its type stops the statement.
pub fn checked(dialect: Dialect, given: &Sql, ty: &Type, name: &str, is_required: bool) -> Sql {
    // PostgreSQL takes a placeholder's type from its first cast. As text, a time can come as a number too.
    let given = match (dialect, ty) {
        (Dialect::Sqlite, _) => given.clone(),
        (Dialect::Postgres, Type::Time) => atom!("{given}::text"),
        (Dialect::Postgres, _) => atom!("{given}::{}", dialect.column_type(ty)),
    };
    let given = given.nullable(true);
    let expected = match ty {
        Type::Time => "RFC 3339 or Unix seconds".to_owned(),
        Type::Duration => "a number of seconds".to_owned(),
        Type::Opaque(_) if native_type(ty).is_none() => "JSON".to_owned(),
        Type::Enum(declared) => listing(declared.variants.iter().map(|it| &it.stored), "or"),
        _ => ty.to_string(),
    };
    let message = format!("{name} must be {expected}, not ");
    if dialect == Dialect::Postgres && *ty == Type::Time {
        // The cast of text quotes what it cannot read, so only a null needs words of ours.
        let text =
            if is_required { given.clone().or_else(&dialect.string(&format!("{message}NULL"))) } else { given.clone() };
        let is_seconds = infix!("{given} ~ '^-?[0-9]{{1,11}}([.][0-9]+)?$'");
        let from_seconds = (is_seconds, atom!("to_timestamp({given}::float8)"));
        return case([from_seconds], atom!("{text}::timestamptz").nullable(!is_required));
    }
    let message = dialect.string(&message);
    let value = if dialect == Dialect::Postgres { from_postgres(&given, ty) } else { from_sqlite(&given, ty) };
    // Plain SQL cannot raise an error, but both of these fail and quote their input.
    let failure = match (dialect, dialect.column_type(ty)) {
        (Dialect::Sqlite, _) => atom!("json_extract('{{}}', {message} || quote({given}))"),
        // Unlike a constant, the result of `concat` is not cast before it is needed, if a bound value is in it.
        (_, "text") => atom!("concat({message}, quote_nullable({given}))::integer::text"),
        (_, column) => atom!("concat({message}, quote_nullable({given}))::{column}"),
    };
    match is_required {
        true => value.or_else(&failure),
        false if value == given || *ty == Type::String => value,
        false => case([(given.is_not_null(), value.or_else(&failure))], Sql::null()),
    }
}

/// Null for a value that is not of the type, where the cast has not refused it already.
fn from_postgres(given: &Sql, ty: &Type) -> Sql {
    let only_if = |valid| case([(valid, given.clone())], Sql::null());
    match ty {
        Type::Int(int) if !(int.signed && matches!(int.bits, 32 | 64)) => {
            only_if(within(given, &Dialect::Postgres.range(*int)))
        }
        Type::F64 => only_if(infix!("abs({given}) < 'Infinity'")),
        Type::Duration => only_if(infix!("{given} >= 0")),
        Type::Enum(declared) => Dialect::Postgres.variant(given, declared),
        _ => given.clone(),
    }
}

/// Null for a value that is not of the type. A cast never fails here, but only a number equals its own cast.
fn from_sqlite(given: &Sql, ty: &Type) -> Sql {
    let cast = |to| atom!("CAST({given} AS {to})").nullable(true);
    let number = cast("NUMERIC");
    let integer = cast("INTEGER");
    let is_number = number.compare("=", given);
    let (valid, value) = match ty {
        Type::Time => {
            // `unixepoch` would round to milliseconds, so the fraction is taken out and added again.
            let rest = format!("substr({given}, 20)");
            let whole = format!("unixepoch(upper(substr({given}, 1, 19)) || ltrim({rest}, '.0123456789'))");
            let from_text = infix!("{whole} + CAST('0' || {rest} AS NUMERIC)").nullable(true);
            return case([(all([is_number, infix!("{number} < 1e11")]), number)], from_text);
        }
        Type::Bool => {
            return atom!(
                "CASE CAST({given} AS TEXT) WHEN '1' THEN 1 WHEN '0' THEN 0 WHEN 'true' THEN 1 WHEN 'false' THEN 0 END"
            )
            .nullable(true);
        }
        Type::Int(int) if int.signed && int.bits == 64 => (integer.compare("=", given), integer),
        Type::Int(int) => (all([integer.compare("=", given), within(&integer, &Dialect::Sqlite.range(*int))]), integer),
        Type::F64 => (is_number, cast("REAL")),
        Type::Duration => (all([is_number, infix!("{number} >= 0")]), number),
        Type::Enum(declared) => return Dialect::Sqlite.variant(given, declared),
        // Clients bind a UUID as text or as its sixteen bytes, and expect it back in that form.
        _ if native_type(ty) == Some("uuid") => return given.clone(),
        _ => return cast("TEXT"),
    };
    case([(valid, value)], Sql::null())
}

fn within(value: &Sql, (min, max): &(Sql, Sql)) -> Sql {
    infix!("{value} BETWEEN {} AND {}", min.bare(), max.bare())
}
