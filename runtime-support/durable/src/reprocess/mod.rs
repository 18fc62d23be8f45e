//! Kept webhooks under today's source: first the types that were unknown, and then the fields that were added.

mod fields;
mod job;
mod outcome;
mod past;
mod retrace;
mod unknown;

use std::sync::Arc;

use self::job::Job;
pub use self::outcome::{Redone, Reprocess, Reprocessed};
use crate::db::args;
use crate::db::statements::{hooks, rows};
use crate::deploy::preview;
use crate::engine::Engine;
use crate::{Error, Note, Result};

pub(crate) async fn reprocess(
    engine: &Engine,
    how: &Reprocess,
    mut tell: impl FnMut(Note<Redone>),
) -> Result<Reprocessed> {
    let shared = &engine.shared;
    let machines = match &how.machine {
        Some(name) => vec![shared.machine(name)?],
        None => shared.machines.values().collect(),
    };
    let mut deployments = shared.read_deployments().await?;
    if how.dry_run {
        deployments = Arc::new(preview(shared, &deployments));
    } else if let Some(behind) = machines.iter().find(|machine| deployments.behind(machine.name()).is_some()) {
        return Err(Error::Outdated { machine: behind.name().to_owned(), change: None });
    }
    let mut total = shared.database.scan(hooks::COUNT, &[]).await?.first().map_or(Ok(0), |row| row.count(0))?;
    for machine in &machines {
        total += shared
            .database
            .scan(rows::COUNT, args![machine.name()])
            .await?
            .first()
            .map_or(Ok(0), |row| row.count(0))?;
    }
    let job = Job { engine, how, machines, deployments };
    let (mut tally, mut done) = (Reprocessed::default(), 0);
    let mut note = |count: usize, found: Vec<Redone>| {
        for redone in found {
            tally.count(&redone);
            tell(Note::Found(redone));
        }
        done += count as u64;
        tell(Note::Progress(done, Some(total.max(done))));
    };
    unknown::apply(&job, &mut note).await?;
    for machine in &job.machines {
        fields::fill(&job, machine, &mut note).await?;
    }
    Ok(tally)
}
