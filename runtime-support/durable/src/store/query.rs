//! Rows by their state, their fields and whether anything waits.

use fromset::__private::wire::is_alike;
use fromset::json::shape::{FieldShape, StateKind, StateShape};
use fromset::json::{DecodeError, Object, Shape, StoredRow};
use fromset::{Pid, Time};
use serde_json::Value;

use super::handle::Store;
use super::read::Row;
use crate::check::check_name;
use crate::db::statements::rows;
use crate::db::{Fetched, FieldIndex, args};
use crate::record::instance::Instance;
use crate::states::{active, find};
use crate::{Error, Result};

/// The rows that each statement gives at most.
const BATCH: usize = 200;

/// Of more stored states than this, it is quicker to read all rows than to merge those of each.
const MERGED_STATES: usize = 32;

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
    let exact = find(&shape.states, name, |it| (&it.name, &it.was));
    let found = exact.or_else(|| shape.states.iter().find(|it| is_alike(&it.name, name)));
    found.ok_or_else(|| DecodeError::UnknownState(name.to_owned()).into())
}

/// The value that a text spells, as it would be stored in the field.
fn spelt(field: &FieldShape, text: &str) -> Value {
    let inner = field.ty.strip_prefix("Option<");
    let read = match inner.unwrap_or(&field.ty).trim_end_matches('>') {
        _ if inner.is_some() && text == "null" => Some(Value::Null),
        "Time" => text.parse::<Time>().ok().map(|time| time.to_string().into()),
        "f64" => text.parse::<f64>().ok().map(Value::from),
        // An enum's type lists its names.
        ty if matches!(ty, "String" | "Pid") || ty.ends_with('}') => None,
        // An integer past 64 bits is stored as text.
        "i128" | "u128" => serde_json::from_str(text).ok().filter(|it: &Value| !it.is_f64()),
        _ => serde_json::from_str(text).ok(),
    };
    read.unwrap_or_else(|| text.into())
}

/// Where the rows that may fit a query are found.
struct Candidates<'a> {
    machine: &'a str,
    index: Option<(FieldIndex<'a>, &'a Value)>,
    /// The stored states that fit, if the query names a state and they are few.
    states: Option<Vec<String>>,
    waiting: bool,
}

impl Store {
    /// The next candidates in the order of their pids, with none left out in between.
    async fn candidates(
        &self,
        Candidates { machine, index, states, waiting }: &Candidates<'_>,
        after: &str,
    ) -> Result<Vec<Fetched>> {
        let database = &self.shared.database;
        let [parked, displaced] = if *waiting { ["%\"waiting\":%", "%\"displaced\":%"] } else { ["%"; 2] };
        match (index, states) {
            (Some((index, value)), _) => {
                let state = states.as_ref().filter(|states| states.len() == 1).map(|only| only[0].as_str());
                database.reader().await?.conn().by_field(index, value, after, state).await
            }
            (None, Some(states)) => {
                let mut found = Vec::new();
                for state in states {
                    found
                        .extend(database.scan(rows::IN_STATE, args![*machine, after, parked, displaced, state]).await?);
                    found.sort_by(|a, b| a.text(0).ok().cmp(&b.text(0).ok()));
                    found.truncate(BATCH);
                }
                Ok(found)
            }
            (None, None) => database.scan(rows::OF_MACHINE, args![*machine, after, parked, displaced]).await,
        }
    }

    async fn stored_states(&self, shape: &Shape, state: &StateShape) -> Result<Option<Vec<String>>> {
        // Without regions, a leaf is the whole of the stored state.
        if state.kind != StateKind::Compound && shape.states.iter().all(|it| it.kind != StateKind::Parallel) {
            return Ok(Some(vec![state.name.clone()]));
        }
        let found = self.shared.database.scan(rows::STATES, &[]).await?;
        let mut stored = found.iter().map(|row| row.text(0).map(str::to_owned)).collect::<Result<Vec<_>>>()?;
        stored.retain(|stored| active(shape, stored).contains(&state));
        Ok(Some(stored).filter(|stored| stored.len() <= MERGED_STATES))
    }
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
            let alone = Object::from_iter([(field.clone(), spelt(known, text))]);
            let alone = StoredRow::new(shape.moves.first().map(|it| it.0.clone()).unwrap_or_default(), alone);
            fields.push(match machine.rules.reopen(&alone) {
                Err(mistyped @ DecodeError::Mistyped { .. }) => return Err(mistyped.into()),
                read => (field, read.unwrap_or(alone).data.remove(field).unwrap_or_default()),
            });
        }
        let fits = |row: &Row| {
            state.is_none_or(|state| active(shape, &row.state).contains(&state))
                && fields.iter().all(|(field, value)| row.data.get(*field) == Some(value))
                && (!query.waiting || row.waiting > 0)
        };
        let mut indexes = deployments.record(name).into_iter().flat_map(|it| FieldIndex::all(&it.shape, &it.defaults));
        let index = indexes.find_map(|index| fields.iter().find(|it| it.0 == index.field()).map(|it| (index, &it.1)));
        drop(indexes);
        let states = match state {
            Some(state) => self.stored_states(shape, state).await?,
            None => None,
        };
        let (candidates, limit) =
            (Candidates { machine: name, index, states, waiting: query.waiting }, query.limit.unwrap_or(Query::PAGE));
        query.after.iter().try_for_each(|key| check_name("key", key))?;
        // The character before `/` sorts ahead of the empty key too.
        let mut after = query.after.as_ref().map_or_else(|| format!("{name}."), |key| Pid::new(name, key).to_string());
        let mut page = Vec::new();
        while page.len() < limit {
            let found = self.candidates(&candidates, &after).await?;
            let Some(last) = found.last() else { return Ok(page) };
            last.text(0)?.clone_into(&mut after);
            for found in &found {
                if page.len() == limit {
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
        Ok(page)
    }
}
