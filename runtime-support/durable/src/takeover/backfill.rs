//! Loads an export, page by page.

use std::cmp::Ordering;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Serialize;

use super::collect::Page;
use super::compare::{Compared, compare, is_answered, stamp_of, wants};
use super::feed::Feed;
use super::finding::{Finding, Mend};
use super::load::{fill, load};
use crate::engine::Engine;
use crate::tx::Tx;
use crate::{Note, Result};

/// What became of the objects. Each is counted once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Backfilled {
    /// Their rows are new, or held only events that waited.
    pub loaded: u64,
    /// Their rows were brought up to them.
    pub updated: u64,
    /// Their rows agreed already.
    pub unchanged: u64,
    /// Their rows differ, and stay because they are newer.
    pub newer: u64,
    /// Their rows differ, and stay because nothing tells which is newer.
    pub undecided: u64,
    /// They could not be read.
    pub broken: u64,
    /// Whether the export ends in a list which says that it has more.
    pub has_more: bool,
}

enum Outcome {
    Loaded,
    Updated,
    Unchanged,
    Found(Finding),
}

pub(crate) async fn backfill(
    engine: &Engine,
    machine: &str,
    feed: Feed,
    mut tell: impl FnMut(Note<Finding>),
) -> Result<Backfilled> {
    let pages =
        stream::try_unfold(feed, |mut feed| async { Result::<_>::Ok(feed.next().await?.map(|page| (page, feed))) });
    let written = pages.map_ok(|page| async move {
        let (has_more, wants) = (page.has_more, wants(machine, &page.objects));
        let outcomes = engine.write_politely(wants, (machine.to_owned(), page), |tx, (machine, page)| {
            Box::pin(take_page(tx, machine, page))
        });
        Ok((outcomes.await?, has_more))
    });
    // While PostgreSQL writes one page, the next is decided.
    let mut written = written.try_buffered(if engine.shared.database.has_many_writers() { 2 } else { 1 }).boxed();
    let (mut tally, mut done) = (Backfilled::default(), 0);
    while let Some((outcomes, has_more)) = written.try_next().await? {
        (tally.has_more, done) = (has_more, done + outcomes.len() as u64);
        for outcome in outcomes {
            *match &outcome {
                Outcome::Loaded => &mut tally.loaded,
                Outcome::Updated => &mut tally.updated,
                Outcome::Unchanged => &mut tally.unchanged,
                Outcome::Found(Finding::Differs { mend: Mend::RowIsNewer, .. }) => &mut tally.newer,
                Outcome::Found(Finding::Differs { .. }) => &mut tally.undecided,
                Outcome::Found(_) => &mut tally.broken,
            } += 1;
            if let Outcome::Found(finding) = outcome {
                tell(Note::Found(finding));
            }
        }
        tell(Note::Progress(done, None));
    }
    Ok(tally)
}

async fn take_page(tx: &mut Tx<'_>, machine: &str, page: &Page) -> Result<Vec<Outcome>> {
    let machine = tx.shared.machine(machine)?;
    let mut outcomes: Vec<_> = page.broken.iter().cloned().map(Outcome::Found).collect();
    for object in &page.objects {
        outcomes.push(match compare(tx, machine, object, page.dating).await? {
            Ok(compared) => take_object(tx, compared).await?,
            Err(broken) => Outcome::Found(broken),
        });
        if tx.is_heavy() {
            tx.release().await?;
        }
    }
    Ok(outcomes)
}

async fn take_object(tx: &mut Tx<'_>, mut compared: Compared<'_>) -> Result<Outcome> {
    if compared.row.is_none() {
        return load(tx, compared).await.map(|()| Outcome::Loaded);
    }
    let agrees = compared.differences.is_empty();
    if agrees && !tells_more(tx, &compared)? {
        return Ok(Outcome::Unchanged);
    }
    let age = compared.age(tx).await?;
    if age == Some(Ordering::Greater) {
        return load(tx, compared).await.map(|()| if agrees { Outcome::Unchanged } else { Outcome::Updated });
    }
    let filled = fill(tx, &compared).await?;
    compared.differences.retain(|difference| !filled.contains(&difference.field));
    if compared.differences.is_empty() {
        return Ok(if agrees { Outcome::Unchanged } else { Outcome::Updated });
    }
    let mend = if age.is_some() { Mend::RowIsNewer } else { Mend::Fixable };
    Ok(Outcome::Found(Finding::Differs { key: compared.object.key.clone(), differences: compared.differences, mend }))
}

/// Whether an object that agrees with its row still dates it, or answers a lookup.
fn tells_more(tx: &Tx<'_>, compared: &Compared<'_>) -> Result<bool> {
    let is_undated = tx.instance(&compared.pid)?.loaded.as_ref().is_some_and(|loaded| loaded.stamp.is_none());
    let answers = tx.parked(&compared.pid).iter().any(|parked| is_answered(tx, parked, compared.dating));
    Ok(answers || is_undated && !stamp_of(compared.object, compared.dating).is_none())
}
