//! Rows by their state, their fields and whether anything waits.

use fromset::json::shape::{StateKind, StateShape};
use fromset::json::{DecodeError, Shape};
use fromset::{Pid, Time};
use serde_json::Value;

use super::handle::Store;
use super::read::Row;
use crate::check::check_name;
use crate::db::args;
use crate::db::statements::rows;
use crate::record::deployed::Deployed;
use crate::record::instance::Instance;
use crate::{Error, Result};

/// Which rows of a machine to list. The default is the first hundred.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Query {
    /// A state that is active, as a leaf or around one. Letter case and separators do not count.
    pub state: Option<String>,
    /// Fields, each with its value as text: `pro`, `5`, `true`, `null`, or a time.
    pub fields: Vec<(String, String)>,
    /// Whether to list only rows in which an event waits.
    pub waiting: bool,
    /// The key of the last row of the page before.
    pub after: Option<String>,
    /// How many rows, at most.
    pub limit: Option<usize>,
    /// Only the rows that this account may use.
    pub account: Option<String>,
}

impl Query {
    /// The rows of a page, unless `limit` says.
    pub const PAGE: usize = 100;
}

fn state_named<'s>(shape: &'s Shape, name: &str) -> Result<&'s StateShape> {
    let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let exact = shape.states.iter().find(|it| it.name == name || it.was.iter().any(|was| was == name));
    let found = exact.or_else(|| shape.states.iter().find(|it| plain(&it.name) == plain(name)));
    found.ok_or_else(|| DecodeError::UnknownState(name.to_owned()).into())
}

fn spells(text: &str, value: &Value, is_time: bool) -> bool {
    match value {
        Value::String(time) if is_time => {
            text.parse::<Time>().is_ok_and(|text| time.parse::<Time>().is_ok_and(|it| it == text))
        }
        Value::String(value) => value == text,
        Value::Number(number) if number.is_f64() => text.parse().ok() == number.as_f64(),
        _ => serde_json::from_str::<Value>(text).is_ok_and(|read| read == *value),
    }
}

impl Store {
    /// A page of a machine's rows, by key. One that is shorter than its limit is the last.
    ///
    /// # Errors
    /// If the machine, the state or a field is unknown, or the database fails.
    pub async fn rows(&self, machine: &str, query: &Query) -> Result<Vec<Row>> {
        let machine = self.shared.machine(machine)?;
        let (name, shape) = (machine.name(), &machine.shape);
        let deployments = self.shared.read_deployments().await?;
        deployments.check(name)?;
        let state = query.state.as_deref().map(|state| state_named(shape, state)).transpose()?;
        let mut fields = Vec::new();
        for (field, text) in &query.fields {
            let known = shape.fields.iter().find(|it| it.name == *field);
            let known = known.ok_or_else(|| DecodeError::UnknownField(field.clone()))?;
            fields.push((field, text, matches!(known.ty.as_str(), "Time" | "Option<Time>")));
        }
        let states = Deployed { shape: shape.clone(), ..Deployed::default() };
        let fits = |row: &Row| {
            state.is_none_or(|state| states.active(&row.state).iter().any(|it| it.name == state.name))
                && fields
                    .iter()
                    .all(|(field, text, is_time)| row.data.get(*field).is_some_and(|it| spells(text, it, *is_time)))
                && (!query.waiting || row.waiting > 0)
        };
        // Without regions, a leaf is the whole of the stored state, which has an index.
        let has_regions = shape.states.iter().any(|it| it.kind == StateKind::Parallel);
        let leaf = state.filter(|it| !has_regions && it.kind != StateKind::Compound);
        let [parked, displaced] = if query.waiting { ["%\"waiting\":%", "%\"displaced\":%"] } else { ["%"; 2] };

        query.after.iter().try_for_each(|key| check_name("key", key))?;
        // The character before `/` sorts ahead of the empty key too.
        let mut after = query.after.as_ref().map_or_else(|| format!("{name}."), |key| Pid::new(name, key).to_string());
        let mut page = Vec::new();
        loop {
            let found = match leaf {
                Some(leaf) => {
                    self.shared
                        .database
                        .scan(rows::IN_STATE, args![name, &after, parked, displaced, &leaf.name])
                        .await?
                }
                None => self.shared.database.scan(rows::OF_MACHINE, args![name, &after, parked, displaced]).await?,
            };
            let Some(last) = found.last() else { return Ok(page) };
            last.text(0)?.clone_into(&mut after);
            for found in &found {
                if page.len() >= query.limit.unwrap_or(Query::PAGE) {
                    return Ok(page);
                }
                let pid = found.pid(0)?;
                let instance = match found.json::<Option<Instance>>(1)? {
                    None => self.engine.instance(&pid).await?,
                    short => short,
                };
                let may_use = |instance: &Instance| {
                    let owner = instance.process.account();
                    query.account.iter().all(|account| self.shared.accounts.check_may_use(account, owner).is_ok())
                };
                let Some(instance) = instance.filter(may_use) else { continue };
                let unreadable = |cause| deployments.excuse(name, Error::Unreadable { pid: pid.clone(), cause });
                let row = Row::new(&pid, machine.rules.reopen(&instance.row).map_err(unreadable)?, &instance);
                if fits(&row) {
                    page.push(self.with_effects(row, &pid, found.int(2)?).await?);
                }
            }
        }
    }
}
