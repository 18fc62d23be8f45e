//! `fromset reconcile`.

use fromset_durable::{Builder, Reconcile};

use super::exports::{Objects, Opened, summary};
use crate::{Error, Exit, output};

/// List the rows that differ from a sender's objects, or from a table of your own
#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if a row differs and was not fixed, or an object was broken.")]
pub struct Args {
    #[command(flatten)]
    objects: Objects,
    /// Set each row to its object, unless the row is newer. As after a lookup, `enter` and `exit` emit their effects
    #[arg(long)]
    fix: bool,
    /// The file holds every object, so list the rows that have none too
    #[arg(long)]
    whole: bool,
}

pub async fn run(Args { objects, fix, whole }: Args) -> Result<Exit, Error> {
    let Opened { store, machine, export, mut progress } = objects.open(Builder::must_exist).await?;
    let mut how = Reconcile::default();
    (how.fix, how.whole) = (fix, whole);
    let done = store.reconcile(&machine, export, &how, |note| objects.show(note, &mut progress)).await;
    store.close().await;
    progress.finish()?;
    let it = done?;
    output::say(summary(&[(it.agree, "agree"), (it.differ, "differ"), (it.fixed, "fixed"), (it.broken, "broken")]));
    if it.unlisted > 0 {
        output::say(format_args!("note: the file has no object for {} of the rows; --whole lists them", it.unlisted));
    }
    Ok(Exit::findings_if(it.differ + it.broken > 0))
}
