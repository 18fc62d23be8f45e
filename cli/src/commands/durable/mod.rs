//! The commands of the durable runtime.

mod backfill;
mod caller;
mod crontab;
mod dead;
mod exports;
mod proc;
mod progress;
mod project;
mod reconcile;
mod reprocess;
mod rows;
mod sched;
mod schedule_listing;
mod secrets;
mod serve;

use crate::{Error, Exit};

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Args),
    Rows(rows::Rows),
    Waiting(rows::Stuck),
    Lookup(rows::Lookup),
    Backfill(backfill::Args),
    Reconcile(reconcile::Args),
    Reprocess(reprocess::Args),
    Proc(proc::Args),
    Sched(sched::Args),
    Crontab(crontab::Args),
    Dead(dead::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit, Error> {
        // They hold little at a time, and huge pages would add a third to it. A refusal costs only that.
        #[cfg(target_os = "linux")]
        if matches!(self, Self::Backfill(_) | Self::Reconcile(_) | Self::Reprocess(_)) {
            let _ = rustix::thread::disable_transparent_huge_pages(true);
        }
        let runtime = tokio::runtime::Runtime::new()?;
        let exit = runtime.block_on(async {
            match self {
                Self::Serve(args) => serve::run(args).await,
                Self::Rows(args) => args.run().await,
                Self::Waiting(args) => args.run().await,
                Self::Lookup(args) => args.run().await,
                Self::Backfill(args) => backfill::run(args).await,
                Self::Reconcile(args) => reconcile::run(args).await,
                Self::Reprocess(args) => reprocess::run(args).await,
                Self::Proc(args) => proc::run(args).await,
                Self::Sched(args) => sched::run(args).await,
                Self::Crontab(args) => crontab::run(args).await,
                Self::Dead(args) => dead::run(args).await,
            }
        });
        runtime.shutdown_timeout(std::time::Duration::from_secs(1));
        exit
    }
}
