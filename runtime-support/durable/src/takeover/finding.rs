//! What is found when an object meets its row.

use serde::Serialize;
use serde_json::Value;

/// Something about one object or one row. In a table or a sender's list, `line` counts the objects.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "finding", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields say what they are")]
pub enum Finding {
    /// The object cannot be read, or does not fit the machine.
    #[non_exhaustive]
    Broken { line: usize, key: Option<String>, reason: String },
    /// The row differs from the object.
    #[non_exhaustive]
    Differs { key: String, differences: Vec<Difference>, mend: Mend },
    /// The object has no row.
    #[non_exhaustive]
    Missing { key: String, state: String, mend: Mend },
    /// The row has no object.
    #[non_exhaustive]
    Extra { key: String, state: String },
}

/// A field, or with the name `state` the state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Its name.
    pub field: String,
    /// What the row has.
    pub row: Value,
    /// What the object has.
    pub export: Value,
}

/// What can be done about a difference, or was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mend {
    /// The row was set to the object.
    Fixed,
    /// A fix would set it.
    Fixable,
    /// The row is newer than the object, and stays.
    RowIsNewer,
}
