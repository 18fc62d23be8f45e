//! Lookups: the sender's own record settles what its events cannot.

use fromset::__private::hold;
use fromset::{Pid, ResyncError, Verdict};

use super::advance::{Since, advance, open, rest};
use super::decide::decide;
use super::lookup::withdraw_lookup;
use super::parked::{held, redeliver, try_again};
use super::take::{create, take};
use crate::check::{check_depth, check_name};
use crate::machine::Input;
use crate::record::identity::Identity;
use crate::record::instance::Parked;
use crate::tx::Tx;
use crate::{Happened, Record, Result, Ticket};

/// Takes the sender's record, unless the row has moved on since the ticket.
pub(crate) async fn resync(tx: &mut Tx<'_>, ticket: &Ticket, record: &Record) -> Result<()> {
    let pid = &ticket.pid;
    check_depth(record.data.values())?;
    open(tx, pid).await?;
    let taken = take_record(tx, ticket, record).await;
    rest(tx, pid).await?;
    taken
}

/// The same for a caller with an account, which owns the row if that is new.
pub(crate) async fn resync_as(tx: &mut Tx<'_>, account: &str, ticket: &Ticket, record: &Record) -> Result<()> {
    let pid = &ticket.pid;
    check_name("key", pid.key())?;
    match tx.lock(pid).await?.map(|instance| instance.process.account().to_owned()) {
        Some(owner) => tx.shared.accounts.check_may_use(account, &owner)?,
        None => {
            // A record that cannot be taken leaves no row behind.
            check_depth(record.data.values())?;
            decide(tx, pid, Input::Resync(record, record.stamp), None).await?;
            create(tx, pid, Identity::of_account(Some(account))).await?;
        }
    }
    resync(tx, ticket, record).await
}

async fn take_record(tx: &mut Tx<'_>, ticket: &Ticket, record: &Record) -> Result<()> {
    let pid = &ticket.pid;
    if tx.instance(pid)?.landed != ticket.landed {
        return Err(ResyncError::Overtaken.into());
    }
    let mut answered = held(tx, pid).await?;
    answered.retain(|parked| parked.wants_lookup() && parked.seq() <= ticket.version);
    let order = tx.shared.machine(pid.machine())?.shape.delivery;
    let stamps = answered.iter().map(|parked| parked.command.stamp);
    let stamp = hold::record_stamp(order, record.stamp, tx.instance(pid)?.row.as_of, stamps);

    let decision = decide(tx, pid, Input::Resync(record, stamp), None).await?;
    let happened = Happened::Resync { from: decision.from.clone(), to: decision.row.state.clone() };
    tx.instance_mut(pid)?.landed += 1;
    take(tx, pid, decision, Some(happened)).await?;
    settle(tx, pid, answered).await
}

/// After a record: settles the lookups that it answers, and tries the other parked events again.
pub(crate) async fn settle(tx: &mut Tx<'_>, pid: &Pid, answered: Vec<Parked>) -> Result<()> {
    for mut parked in answered {
        // One that only waited too long is not known to be covered by the record, so it takes its chance first.
        if parked.receipt.verdict != Verdict::Lookup {
            let tried = try_again(tx, &parked, false).await?;
            if redeliver(tx, &mut parked, tried).await?.is_some() {
                continue;
            }
        }
        if parked.receipt.verdict == Verdict::Lookup {
            let tried = try_again(tx, &parked, true).await?;
            redeliver(tx, &mut parked, tried).await?;
        } else {
            tx.set_parked(pid, parked.seq(), Some(Parked { looked_up: true, ..parked }))?;
        }
    }
    advance(tx, pid, Since::Moved).await?;
    withdraw_lookup(tx, pid).await
}
