//! The store's only source of time.

use std::time::{Duration, SystemTime};

use fromset::Time;
use tokio::sync::watch;

/// The system's clock, or one that a test moves. Clones share one time.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<watch::Sender<Time>>);

impl Clock {
    /// The system's clock, which is the default.
    #[must_use]
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock that stands at `now` until it is advanced.
    #[must_use]
    pub fn manual(now: Time) -> Self {
        Self(Some(watch::Sender::new(now)))
    }

    /// The present time.
    #[must_use]
    pub fn now(&self) -> Time {
        self.0.as_ref().map_or_else(|| SystemTime::now().into(), |time| *time.borrow())
    }

    /// Moves a manual clock on. The system's clock is left alone.
    pub fn advance(&self, by: Duration) {
        if let Some(time) = &self.0 {
            time.send_modify(|time| *time = after(*time, by));
        }
    }

    /// Waits until this long after the call, however much later the future is first polled.
    pub(crate) fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + use<> {
        let (deadline, manual) = (after(self.now(), duration), self.0.clone());
        let real = tokio::time::sleep(duration);
        async move {
            match manual {
                Some(time) => drop(time.subscribe().wait_for(|now| *now >= deadline).await),
                None => real.await,
            }
        }
    }
}

pub(crate) fn after(time: Time, duration: Duration) -> Time {
    time.checked_add(duration).unwrap_or(Time::MAX)
}

/// A time as the database holds it: milliseconds since the epoch, rounded down.
pub(crate) fn millis(time: Time) -> i64 {
    time.unix_nanos().div_euclid(1_000_000) as i64
}

/// Rounded up, so that what is due by the database is due by the clock too.
pub(crate) fn deadline_millis(time: Time) -> i64 {
    -((-time.unix_nanos()).div_euclid(1_000_000) as i64)
}

pub(crate) fn from_millis(millis: i64) -> Time {
    Time::from_unix_nanos(i128::from(millis) * 1_000_000).unwrap_or(Time::MAX)
}
