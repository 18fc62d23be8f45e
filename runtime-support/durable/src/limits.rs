//! The bounds on what is stored, and the settings that move some of them.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::duration::{self, DAY};
use crate::{Error, Result};

/// The longest key or id. Both fit in one entry of a PostgreSQL index.
pub(crate) const MAX_NAME_BYTES: usize = 1024;
/// Stored records wrap a payload, and must stay within the 128 levels that `serde_json` reads.
pub(crate) const MAX_DEPTH: usize = 64;

/// How much the store holds, and for how long. It is the table `[limits]` of `fromset.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// The early events that one row may hold. Further ones are refused as retryable. The default is 256.
    pub max_waiting: usize,
    /// How long an early event is held before it is looked up or dead. The default, 4 days, outlasts Stripe's retries.
    #[serde(deserialize_with = "duration::deserialize")]
    pub max_wait: Duration,
    /// How long an id is remembered. The default, 35 days, outlasts Stripe's resends.
    #[serde(deserialize_with = "duration::deserialize")]
    pub keep_receipts: Duration,
    /// How long a row in a final state is kept after its last entry. By default it is kept for ever.
    #[serde(deserialize_with = "duration::deserialize_some")]
    pub keep_ended: Option<Duration>,
    /// How many entries of each row's log are kept, at least. By default all are.
    pub keep_log: Option<std::num::NonZeroU64>,
    /// How long a silent worker keeps its work before another may take it. The default is 30 seconds.
    #[serde(deserialize_with = "duration::deserialize")]
    pub lease: Duration,
    /// How many ancestors a process may have, which stops a runaway chain. The default is 32.
    pub max_depth: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_waiting: 256,
            max_wait: 4 * DAY,
            keep_receipts: 35 * DAY,
            keep_ended: None,
            keep_log: None,
            lease: Duration::from_secs(30),
            max_depth: 32,
        }
    }
}

pub(crate) fn check_name(what: &'static str, name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES || name.contains('\0') { Err(Error::BadName(what)) } else { Ok(()) }
}

pub(crate) fn check_depth<'a>(values: impl IntoIterator<Item = &'a Value>) -> Result<()> {
    fn fits(value: &Value, room: usize) -> bool {
        match value {
            Value::Array(items) => room > 0 && items.iter().all(|item| fits(item, room - 1)),
            Value::Object(fields) => room > 0 && fields.values().all(|field| fits(field, room - 1)),
            _ => true,
        }
    }
    if values.into_iter().all(|value| fits(value, MAX_DEPTH)) { Ok(()) } else { Err(Error::TooDeep) }
}

/// Checks text that is not parsed yet. What does not start as JSON passes.
pub(crate) fn check_text_depth(text: &[u8]) -> Result<()> {
    if !matches!(text.trim_ascii_start().first(), Some(b'{' | b'[')) {
        return Ok(());
    }
    let (mut depth, mut in_string, mut bytes) = (0_usize, false, text.iter());
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'{' | b'[', false) if depth == MAX_DEPTH => return Err(Error::TooDeep),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
