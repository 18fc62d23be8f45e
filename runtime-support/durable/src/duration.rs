//! Durations as people type them.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

pub(crate) const DAY: Duration = Duration::from_secs(86_400);

/// A text that is not a positive duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration above zero; write one like `500ms`, `90s`, `1h30m` or `2 days`")]
pub struct DurationError(String);

/// Reads a duration such as `90s`, `1h30m` or `2 days`. A day is 24 hours.
///
/// # Errors
/// If it has no unit, has one of varying length such as a month, or is not above zero.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let span = text.trim().to_lowercase().parse::<jiff::Span>().ok();
    span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok())
        .and_then(|signed| Duration::try_from(signed).ok())
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| DurationError(text.to_owned()))
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    parse_duration(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

pub(crate) fn deserialize_some<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    deserialize(deserializer).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_type_them() {
        let seconds = |text| parse_duration(text).ok().map(|it| it.as_secs_f64());
        let read = ["500ms", "90s", " 10M", "1h30m", "1h 30m", "1.5h", "2 days", "1 week"].map(seconds);
        assert_eq!(read, [0.5, 90.0, 600.0, 5400.0, 5400.0, 5400.0, 172_800.0, 604_800.0].map(Some));
        assert_eq!(["", "10", "0s", "-5s", "1 month", "soon"].map(seconds), [None; 6]);
    }
}
