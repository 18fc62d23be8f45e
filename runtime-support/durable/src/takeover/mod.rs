//! Holds a sender's objects against the rows, to load them or to find where they differ.

mod backfill;
mod collect;
mod compare;
mod export;
mod feed;
mod finding;
mod load;
mod reconcile;
mod sorter;

pub use self::backfill::Backfilled;
pub(crate) use self::backfill::backfill;
pub use self::export::Export;
pub(crate) use self::feed::Feed;
pub use self::finding::{Difference, Finding, Mend};
pub(crate) use self::reconcile::reconcile;
pub use self::reconcile::{Reconcile, Reconciled};
