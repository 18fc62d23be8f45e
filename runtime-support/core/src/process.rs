//! The name of a process.

use alloc::string::String;
use core::fmt;

/// A process id: a machine's name and a row's key, written `Machine/key`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Pid(String);

impl Pid {
    /// The pid of the row `key` of `machine`.
    #[must_use]
    pub fn new(machine: &str, key: &str) -> Self {
        Self(alloc::format!("{machine}/{key}"))
    }

    /// Reads `Machine/key`. The key may hold further slashes.
    #[must_use]
    pub fn parse(text: &str) -> Option<Self> {
        let (machine, _) = text.split_once('/')?;
        (!machine.is_empty()).then(|| Self(text.into()))
    }

    /// The machine's declared name.
    #[must_use]
    pub fn machine(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(machine, _)| machine)
    }

    /// The row's key.
    #[must_use]
    pub fn key(&self) -> &str {
        self.0.split_once('/').map_or("", |(_, key)| key)
    }

    /// The pid as `Machine/key`.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
