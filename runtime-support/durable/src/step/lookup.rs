//! A row's one lookup in the outbox.

use fromset::Pid;
use fromset::json::{Object, StoredEffect};

use crate::clock::millis;
use crate::digest::short_digest;
use crate::record::outbox::{Entry, topic};
use crate::record::progress::{LOOKUP, Progress};
use crate::tx::Tx;
use crate::{Error, Result};

/// A row's lookups share one id. To keep the fence, each numbers its attempts from a multiple of this, above the last's.
const ATTEMPT_SPACING: u64 = 1 << 16;

/// A row has at most one lookup under way.
fn lookup_id(tx: &Tx<'_>, pid: &Pid) -> String {
    short_digest(&(LOOKUP, tx.deployments.first_pid(pid)), 32)
}

pub(super) async fn request_lookup(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    let id = lookup_id(tx, pid);
    if tx.entry(&id).await?.is_none() {
        let instance = tx.instance(pid)?;
        let attempt = instance.version * ATTEMPT_SPACING;
        let progress = Progress {
            state: Some(instance.row.state.clone()),
            version: Some(instance.version),
            ..Progress::new(StoredEffect::new(LOOKUP.to_owned(), Object::new())).counting_from(attempt)
        };
        tx.put_entry(Entry { attempt, ..Entry::new(id, topic::lookup(pid.machine()), pid, millis(tx.now), &progress) });
    }
    Ok(())
}

/// Asks for a lookup, and ends the pause of one that has failed.
pub(crate) async fn look_up_now(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    tx.lock(pid).await?.ok_or_else(|| Error::not_found("row", pid))?;
    request_lookup(tx, pid).await?;
    let id = lookup_id(tx, pid);
    if let Some(entry) = tx.entry(&id).await?.filter(|entry| entry.leases == 0) {
        tx.put_entry(Entry { due: millis(tx.now), ..entry });
    }
    Ok(())
}

/// Takes back a lookup that no worker has begun. `rest` asks again if a parked event still waits for one.
pub(super) async fn withdraw_lookup(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    let id = lookup_id(tx, pid);
    if tx.entry(&id).await?.is_some_and(|entry| entry.attempt % ATTEMPT_SPACING == 0) {
        tx.remove_entry(&id);
    }
    Ok(())
}
