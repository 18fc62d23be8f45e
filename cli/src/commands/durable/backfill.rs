//! `fromset backfill`.

use super::exports::{Objects, Opened, summary};
use crate::{Error, Exit, output};

/// Load a sender's objects as rows, with no effects
///
/// It never moves a row back, so it is safe to repeat, and to run beside a server. It lists the rows that differ and stay.
#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if an object was broken. The others are loaded all the same.")]
pub struct Args {
    #[command(flatten)]
    objects: Objects,
}

pub async fn run(Args { objects }: Args) -> Result<Exit, Error> {
    let Opened { store, machine, export, mut progress } = objects.open(|builder| builder).await?;
    let done = store.backfill(&machine, export, |note| objects.show(note, &mut progress)).await;
    store.close().await;
    progress.finish()?;
    let it = done?;
    output::say(summary(&[
        (it.loaded, "loaded"),
        (it.updated, "updated"),
        (it.unchanged, "unchanged"),
        (it.newer, "newer here"),
        (it.undecided, "undecided"),
        (it.broken, "broken"),
    ]));
    if it.undecided > 0 {
        output::say(
            "note: nothing tells whether an undecided row or its object is newer; say with --as-of when the export was made",
        );
    }
    if it.has_more {
        output::say(
            "note: the list has more pages than the file holds; without a file, `backfill` pages through all of them",
        );
    }
    Ok(Exit::findings_if(it.broken > 0))
}
