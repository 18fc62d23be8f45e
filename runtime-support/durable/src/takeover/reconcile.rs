//! Finds the rows that differ from an export, and may mend them.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};

use fromset::__private::wire::SenderObject;
use fromset::Time;
use serde::Serialize;

use super::collect::{Dating, Page};
use super::compare::{Compared, compare, wants};
use super::feed::Feed;
use super::finding::{Finding, Mend};
use crate::clock::millis;
use crate::db::args;
use crate::db::statements::rows;
use crate::engine::Engine;
use crate::record::instance::Instance;
use crate::step::advance::rest;
use crate::step::resync::resync;
use crate::tx::Tx;
use crate::{Note, Result, Ticket};

/// How to reconcile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reconcile {
    /// Whether to take each object that differs as a `resync`, which runs `enter` and `exit` blocks with their effects.
    pub fix: bool,
    /// Whether a file holds every object, so that a row without one differs too. A table and a sender's list always do.
    pub whole: bool,
}

/// What was found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reconciled {
    /// Objects that agree with their rows, or whose rows moved on while a list was read.
    pub agree: u64,
    /// Rows that differ, are missing or have no object, and are left so.
    pub differ: u64,
    /// Rows that were mended.
    pub fixed: u64,
    /// Objects that could not be read.
    pub broken: u64,
    /// Rows that have not ended and have no object, in an export that need not be whole.
    pub unlisted: u64,
}

impl Reconciled {
    fn count(&mut self, finding: &Finding) {
        *match finding {
            Finding::Broken { .. } => &mut self.broken,
            Finding::Differs { mend: Mend::Fixed, .. } | Finding::Missing { mend: Mend::Fixed, .. } => &mut self.fixed,
            _ => &mut self.differ,
        } += 1;
    }
}

pub(crate) async fn reconcile(
    engine: &Engine,
    machine: &str,
    mut feed: Feed,
    how: &Reconcile,
    mut tell: impl FnMut(Note<Finding>),
) -> Result<Reconciled> {
    // Eight bytes for each object are all that grows.
    let (hasher, mut listed) = (RandomState::new(), Vec::new());
    let (mut tally, mut done, mut begun) = (Reconciled::default(), 0, engine.shared.clock.now());
    let mut has_more = false;
    while let Some(page) = feed.next().await? {
        let (Dating::At(read_at) | Dating::By(read_at)) = page.dating;

        has_more = page.has_more;
        let count = (page.objects.len() + page.broken.len()) as u64;
        let of_broken = page
            .broken
            .iter()
            .filter_map(|it| if let Finding::Broken { key, .. } = it { key.as_deref() } else { None });
        listed.extend(
            page.objects.iter().map(|(_, object)| &*object.key).chain(of_broken).map(|key| hasher.hash_one(key)),
        );
        let findings = check_page(engine, machine, page, how.fix).await?;
        (begun, done) = (begun.min(read_at), done + count);
        tally.agree += count - findings.len() as u64;
        for finding in findings {
            tally.count(&finding);
            tell(Note::Found(finding));
        }
        tell(Note::Progress(done, None));
    }
    listed.sort_unstable();
    each_unlisted(
        engine,
        machine,
        begun,
        |key| listed.binary_search(&hasher.hash_one(key)).is_ok(),
        |extra| {
            // An export that failed may be empty, and must not pass for one that agrees.
            if (how.whole || feed.is_whole || done == 0) && !has_more {
                tally.count(&extra);
                tell(Note::Found(extra));
            } else {
                tally.unlisted += 1;
            }
        },
    )
    .await?;
    Ok(tally)
}

/// It compares without a lock, and then again under one what is to be mended.
async fn check_page(
    engine: &Engine,
    name: &str,
    Page { objects, broken, dating, .. }: Page,
    fix: bool,
) -> Result<Vec<Finding>> {
    let (mut findings, mut fixable) = (broken, Vec::new());
    {
        let (machine, mut reader) = (engine.shared.machine(name)?, engine.shared.database.reader().await?);
        let mut tx = Tx::new(reader.conn(), &engine.shared);
        tx.read_ahead(&[&wants(name, &objects)]).await?;
        for object in &objects {
            match compare(&mut tx, machine, object, dating).await? {
                Ok(compared) => match finding(&mut tx, &compared).await? {
                    Some(found) if fix && is_fixable(&found) => fixable.push(object.clone()),
                    found => findings.extend(found),
                },
                Err(broken) => findings.push(broken),
            }
            if tx.is_heavy() {
                tx.release().await?;
            }
        }
    }
    if !fixable.is_empty() {
        let (wants, input) = (wants(name, &fixable), (name.to_owned(), fixable, dating));
        let fixing = engine
            .write_politely(wants, input, |tx, (name, objects, dating)| Box::pin(fix_all(tx, name, objects, *dating)));
        findings.extend(fixing.await?);
    }
    Ok(findings)
}

fn is_fixable(finding: &Finding) -> bool {
    matches!(finding, Finding::Missing { .. } | Finding::Differs { mend: Mend::Fixable, .. })
}

async fn finding(tx: &mut Tx<'_>, compared: &Compared<'_>) -> Result<Option<Finding>> {
    let key = compared.object.key.clone();
    if compared.row.is_none() {
        let state = compared.decision.row.state.clone();
        let is_as_started = tx.instance(&compared.pid).is_ok() && state == compared.decision.from;
        return Ok((!is_as_started).then_some(Finding::Missing { key, state, mend: Mend::Fixable }));
    } else if compared.differences.is_empty() {
        return Ok(None);
    }
    let is_newer = compared.age(tx).await? == Some(Ordering::Less);
    if let (Dating::At(read_at), true) = (compared.dating, is_newer)
        && tx.changed_at(&compared.pid).await?.is_some_and(|at| at > read_at)
    {
        return Ok(None);
    }
    let mend = if is_newer { Mend::RowIsNewer } else { Mend::Fixable };
    Ok(Some(Finding::Differs { key, differences: compared.differences.clone(), mend }))
}

async fn fix_all(
    tx: &mut Tx<'_>,
    name: &str,
    objects: &[(usize, SenderObject)],
    dating: Dating,
) -> Result<Vec<Finding>> {
    let machine = tx.shared.machine(name)?;
    let mut findings = Vec::new();
    for object in objects {
        // Timers that are due go first, as they would before any record.
        let pid = fromset::Pid::new(name, &object.1.key);
        if tx.lock(&pid).await?.is_some() {
            rest(tx, &pid).await?;
        }
        let compared = match compare(tx, machine, object, dating).await? {
            Ok(compared) => compared,
            Err(broken) => {
                findings.push(broken);
                continue;
            }
        };
        let Some(mut found) = finding(tx, &compared).await? else { continue };
        if let Finding::Differs { mend: mend @ Mend::Fixable, .. } | Finding::Missing { mend, .. } = &mut found {
            let ticket = Ticket::new(&compared.pid, tx.instance(&compared.pid).ok());
            resync(tx, &ticket, &compared.record).await?;
            *mend = Mend::Fixed;
        }
        findings.push(found);
    }
    Ok(findings)
}

/// A row that has ended may be gone from its sender, and one that is younger than the export cannot be in it.
async fn each_unlisted(
    engine: &Engine,
    machine: &str,
    begun: Time,
    is_listed: impl Fn(&str) -> bool,
    mut visit: impl FnMut(Finding),
) -> Result<()> {
    let mut after = format!("{machine}.");
    loop {
        let found = engine.shared.database.scan(rows::OF_MACHINE, args![machine, &after, "%", "%"]).await?;
        let Some(last) = found.last() else { return Ok(()) };
        last.text(0)?.clone_into(&mut after);
        for row in &found {
            let pid = row.pid(0)?;
            if is_listed(pid.key()) {
                continue;
            }
            let instance = match row.json::<Option<Instance>>(1)? {
                None => engine.instance(&pid).await?,
                short => short,
            };
            let born = row.int(2)?;
            if let Some(instance) =
                instance.filter(|it| it.landed > 0 && !it.ended && (born <= millis(begun) || it.loaded.is_some()))
            {
                visit(Finding::Extra { key: pid.key().to_owned(), state: instance.row.state });
            }
        }
    }
}
