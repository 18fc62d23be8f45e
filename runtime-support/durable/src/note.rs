//! What a long job tells its caller as it goes.

/// News from a backfill, a reconciling or a reprocessing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note<T> {
    /// Something worth listing.
    Found(T),
    /// It has got through this many things, of so many if that is known.
    Progress(u64, Option<u64>),
}
