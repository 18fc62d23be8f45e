//! How often, how long and how many at once.

use std::time::Duration;

/// How a provider's runs are supervised.
///
/// By default an effect runs at least once, with up to 15 attempts of a minute each. The pauses between them start at
/// a second and double up to an hour. A row's effects run one after another, and 16 rows' at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Policy {
    pub(crate) at_most_once: bool,
    pub(crate) attempts: u64,
    pub(crate) backoff: Duration,
    pub(crate) max_backoff: Duration,
    pub(crate) timeout: Duration,
    pub(crate) concurrency: usize,
    pub(crate) ordered: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            at_most_once: false,
            attempts: 15,
            backoff: Duration::from_secs(1),
            max_backoff: Duration::from_secs(3600),
            timeout: Duration::from_secs(60),
            concurrency: 16,
            ordered: true,
        }
    }
}

impl Policy {
    /// Never makes a second attempt. After a crash or a timeout, the run's status is `unknown`.
    pub fn at_most_once(self) -> Self {
        Self { at_most_once: true, ..self }
    }

    /// Sets how many attempts are made before the run is dead. There is always one.
    pub fn attempts(self, attempts: u32) -> Self {
        Self { attempts: attempts.into(), ..self }
    }

    /// Sets the first pause between attempts, and the longest.
    pub fn backoff(self, first: Duration, longest: Duration) -> Self {
        Self { backoff: first, max_backoff: longest, ..self }
    }

    /// Sets how long an attempt may take, with any wait for an answer. Each phase of its clean-up may take as long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many runs of one effect a worker has under way, at most. There is always one.
    pub fn concurrency(self, runs: usize) -> Self {
        Self { concurrency: runs.max(1), ..self }
    }

    /// Lets runs start before the row's earlier effects have ended, and later ones before these have.
    pub fn unordered(self) -> Self {
        Self { ordered: false, ..self }
    }

    /// The pause after this many attempts. Up to a quarter is taken off, so that runs which failed together spread out.
    pub(crate) fn pause(&self, attempts: u64) -> Duration {
        let doubled = self.backoff.saturating_mul(1 << attempts.saturating_sub(1).min(30));
        doubled.min(self.max_backoff).mul_f64(1.0 - fastrand::f64() / 4.0)
    }
}
