//! The table's columns: what the machine keeps, and under which names.

use std::collections::HashSet;

use fromset_core::Order;

use super::dialect::Dialect;
use super::options::Options;
use super::text::quoted;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::Matrix;
use crate::model::{ExprKind, Field, IntType, Machine, Merge, Statement, Type, Value};
use crate::source::Span;

/// What a statement returns, in order. The machine's own table has a column for each but the last.
pub const RESULTS: [&str; 4] = ["verdict", "state", "state_before", "unknown_state"];
/// PostgreSQL's system columns, and the names that would hide SQLite's constants.
const RESERVED: [&str; 8] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", "true", "false"];
/// PostgreSQL cuts a name to this many bytes.
const NAME_BYTES: usize = 63;

/// PostgreSQL allows 1,600 in a table and SQLite 2,000, of which some are for results and for the user.
const COLUMNS: usize = 1_500;

/// An index into `Layout::columns`.
pub type ColumnId = usize;
pub const KEY: ColumnId = 0;
pub const STATE: ColumnId = 1;

pub struct Layout {
    pub table: String,
    /// Whether the table is the user's, and not the machine's own.
    pub exists: bool,
    pub columns: Vec<Column>,
    pub as_of: Option<ColumnId>,
    pub moved_by: Option<ColumnId>,
    /// In the order of the machine's fields.
    pub fields: Vec<FieldColumns>,
}

pub struct Column {
    pub name: String,
    pub ty: Type,
    pub default: Value,
    /// Whether the `table` block names it, so that other code made it and may have filled it.
    pub is_mapped: bool,
}

#[derive(Clone, Copy)]
pub struct FieldColumns {
    pub value: ColumnId,
    /// The stamp of the write that stands, for `latest` and `earliest`.
    pub stamp: Option<ColumnId>,
    /// The events tied at that stamp, as `,A,B,`. It is null until the first write.
    pub tied: Option<ColumnId>,
    /// Whether it has been written, where neither `tied` nor the value can tell.
    pub written: Option<ColumnId>,
}

impl Layout {
    pub fn new(machine: &Machine, matrix: &Matrix, options: &Options, report: &mut Report) -> Self {
        let named = options.table.clone().or_else(|| Some(machine.table.as_ref()?.name.clone()));
        let exists = machine.table.is_some() || options.alter;
        if exists && named.is_none() {
            let error = Diagnostic::error(Code::Unsupported, format!("`{}` names no table to alter", machine.name));
            report.push(error.at(machine.span).help("add `table \"name\" { key = id; state = status; }` to it"));
        }
        let table = named.unwrap_or_else(|| machine.snake_name());
        check_name(&table, machine.table.as_ref().map_or(machine.span, |table| table.span), report);

        let mut builder = Builder::new(machine, exists, report);
        builder.add("key", Type::String, Value::None);
        builder.add("state", Type::String, Value::String(matrix[matrix.initial()].stored.as_str().into()));
        let stamp = match machine.row_order() {
            Order::ByTime => Some(Type::option(Type::Time)),
            Order::ByVersion | Order::BySequence => Some(Type::option(Type::Int(IntType::I64))),
            _ => None,
        };
        let as_of = stamp.clone().map(|ty| builder.add("as_of", ty, Value::None));
        let names = Type::option(Type::String);
        let moved_by = (machine.order == Order::ByTime).then(|| builder.add("moved_by", names.clone(), Value::None));
        let values: Vec<ColumnId> =
            machine.fields.iter().map(|field| builder.add(&field.name, field.ty.clone(), default_of(field))).collect();
        let fields = machine.fields.iter().zip(values).map(|(field, value)| {
            let mut add = |suffix, ty, default| builder.add(&format!("{}_{suffix}", field.name), ty, default);
            let is_contested = matches!(field.merge, Some(Merge::Latest | Merge::Earliest));
            FieldColumns {
                value,
                stamp: stamp
                    .clone()
                    .filter(|_| is_contested && machine.order.has_stamps())
                    .map(|ty| add("as_of", ty, Value::None)),
                tied: is_contested.then(|| add("set_by", names.clone(), Value::None)),
                written: needs_flag(machine, field).then(|| add("is_set", Type::Bool, Value::Bool(false))),
            }
        });
        let fields = fields.collect();
        let columns = builder.finish(report);
        if columns.len() > COLUMNS {
            let message = format!("`{}` needs {} columns, past the limit of {COLUMNS}", machine.name, columns.len());
            report.push(Diagnostic::error(Code::Limit, message).at(machine.span));
        }
        Self { table, exists, columns, as_of, moved_by, fields }
    }

    pub fn name(&self, column: ColumnId) -> String {
        quoted(&self.columns[column].name)
    }
}

impl Column {
    /// As `CREATE TABLE` and `ADD COLUMN` take it.
    pub fn definition(&self, dialect: Dialect) -> String {
        let default = dialect.literal(&self.default);
        let required = if self.is_nullable() { "" } else { " NOT NULL" };
        let default = if default.is_nullable { String::new() } else { format!(" DEFAULT {}", default.bare()) };
        format!("{} {}{required}{default}", quoted(&self.name), dialect.column_type(&self.ty))
    }

    pub fn is_nullable(&self) -> bool {
        matches!(self.ty, Type::Option(_) | Type::Opaque(_))
    }
}

fn default_of(field: &Field) -> Value {
    field.default.clone().unwrap_or_else(|| Value::default_of(&field.ty))
}

/// The first write beats the default, so a row must know whether there was one, unless its value shows it.
fn needs_flag(machine: &Machine, field: &Field) -> bool {
    let writes_only_some = || {
        machine.blocks().flatten().all(|statement| match statement {
            Statement::Assign { field: written, value, .. } if *written == field.id => {
                matches!(value.kind, ExprKind::Some(_) | ExprKind::Value(Value::Some(_)))
            }
            _ => true,
        })
    };
    match (field.merge, default_of(field)) {
        (Some(Merge::Max), Value::None | Value::UInt(0) | Value::Bool(false)) => false,
        (Some(Merge::Min), Value::None) => !writes_only_some(),
        (merge, _) => matches!(merge, Some(Merge::Max | Merge::Min)),
    }
}

fn check_name(name: &str, span: Span, report: &mut Report) {
    if name.is_empty() || name.contains('\0') {
        let error = Diagnostic::error(Code::Unsupported, format!("{name:?} cannot be a name in SQL"));
        report.push(error.at(span).help("a name is not empty, and holds no NUL character"));
    }
}

/// Gives each column a name of its own.
struct Builder<'a> {
    /// The lines of the `table` block that no column has taken yet.
    unused: Vec<&'a crate::model::Column>,
    taken: HashSet<String>,
    columns: Vec<Column>,
}

impl<'a> Builder<'a> {
    fn new(machine: &'a Machine, exists: bool, report: &mut Report) -> Self {
        let unused: Vec<_> = machine.table.iter().flat_map(|table| &table.columns).collect();
        let mut taken = HashSet::new();
        for line in &unused {
            check_name(&line.name, line.span, report);
            if !taken.insert(folded(&line.name)) {
                let message = format!("the column {} is given two things to hold", quoted(&line.name));
                report.push(Diagnostic::error(Code::DuplicateName, message).at(line.span));
            }
        }
        let results = ["verdict", "state_before"].into_iter().filter(|_| !exists);
        taken.extend(RESERVED.into_iter().chain(results).map(String::from));
        Self { unused, taken, columns: Vec::new() }
    }

    fn add(&mut self, role: &str, ty: Type, default: Value) -> ColumnId {
        let mapped = self.unused.iter().position(|line| line.role == role).map(|index| self.unused.remove(index));
        let name = mapped.map_or_else(|| self.free_name(role), |line| line.name.clone());
        self.columns.push(Column { name, ty, default, is_mapped: mapped.is_some() });
        self.columns.len() - 1
    }

    fn free_name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for attempt in 1.. {
            if self.taken.insert(folded(&name)) {
                break;
            }
            name = if attempt == 1 { format!("data_{wanted}") } else { format!("data{attempt}_{wanted}") };
        }
        name
    }

    fn finish(self, report: &mut Report) -> Vec<Column> {
        for line in self.unused {
            let message = format!("the machine keeps no `{}` for this column to hold", line.role);
            let help = "`as_of` needs `delivery unordered by time;` or `by version`, and `moved_by` needs `by time`";
            report.push(Diagnostic::error(Code::Misplaced, message).at(line.span).help(help));
        }
        self.columns
    }
}

/// What is left of a name when either database compares it with another.
fn folded(name: &str) -> String {
    name[..name.floor_char_boundary(NAME_BYTES)].to_ascii_lowercase()
}
