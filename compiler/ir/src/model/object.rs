//! How a sender's own object, as its API or an export gives it, becomes a row.

use super::{Condition, FieldId, Place, StateId};

/// Every place is a `Place::Data`, and starts at the object. Of several, the first with a value counts.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    pub status: Option<Place>,
    /// Tried in order, before the states' own names.
    pub cases: Vec<MappedCase>,
    pub fields: Vec<(FieldId, MappedValue)>,
    pub key: Vec<Place>,
    pub at: Vec<Place>,
    pub version: Vec<Place>,
    /// Times that the object is at least as new as.
    pub since: Vec<Place>,
}

#[derive(Clone, Debug)]
pub struct MappedCase {
    pub statuses: Vec<String>,
    pub when: Option<Condition>,
    /// The object does not tell these apart. A row that is in none of them goes to the first.
    pub states: Vec<StateId>,
}

#[derive(Clone, Debug)]
pub enum MappedValue {
    At(Vec<Place>),
    Holds(Condition),
}
