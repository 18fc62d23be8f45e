//! What is asked of a reprocessing, and what it did.

use fromset::Verdict;
use fromset::json::Object;
use serde::Serialize;

/// How to reprocess.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reprocess {
    /// Only this machine.
    pub machine: Option<String>,
    /// Whether to change nothing, and only tell what would change.
    pub dry_run: bool,
    /// Whether the events that are applied now emit their effects.
    pub effects: bool,
}

/// One thing that was done, or in a dry run would be.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "redone", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are those of `Receipt`")]
pub enum Redone {
    /// An event whose type was unknown got its verdict. Its `effects` are emitted only if that was asked for.
    #[non_exhaustive]
    Event {
        machine: String,
        key: String,
        event: String,
        id: Option<String>,
        verdict: Verdict,
        from: String,
        to: String,
        effects: Vec<String>,
    },
    /// A row got these values. Unless it `is_complete`, some of its events could not be read again.
    #[non_exhaustive]
    Fields { machine: String, key: String, data: Object, is_complete: bool },
    /// The webhook of this id in `fromset_hook` is of a type that is known now, and cannot be taken.
    #[non_exhaustive]
    Broken { machine: String, hook: String, key: Option<String>, reason: String },
}

/// The counts of a reprocessing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reprocessed {
    /// Events whose types were unknown.
    pub events: u64,
    /// Their effects.
    pub effects: u64,
    /// Rows that got values.
    pub filled: u64,
    /// Rows of which some events could not be read again.
    pub incomplete: u64,
    /// Webhooks that cannot be taken.
    pub broken: u64,
}

impl Reprocessed {
    pub(super) fn count(&mut self, redone: &Redone) {
        match redone {
            Redone::Event { effects, .. } => {
                self.events += 1;
                self.effects += effects.len() as u64;
            }
            Redone::Fields { data, is_complete, .. } => {
                self.filled += u64::from(!data.is_empty());
                self.incomplete += u64::from(!is_complete);
            }
            Redone::Broken { .. } => self.broken += 1,
        }
    }
}
