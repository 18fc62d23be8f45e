//! One event reaches one row.

use fromset::__private::hold;
use fromset::Stamp;

use super::advance::{Since, advance, open, rest};
use super::decide::decide;
use super::land::{bury, land, verdict};
use super::parked::park;
use super::take::start;
use crate::check::{check_depth, check_name};
use crate::machine::{Event, Input};
use crate::record::identity::Identity;
use crate::record::instance::{Instance, Kept};
use crate::tx::Tx;
use crate::{Command, Error, Origin, Receipt, Result};

/// Why an event neither landed nor was parked.
pub(crate) struct Refusal {
    pub code: &'static str,
    pub reason: String,
}

/// The whole step: checks the id, decides, stores, and lets in the parked events that now fit.
pub(crate) async fn deliver(tx: &mut Tx<'_>, command: &Command) -> Result<Receipt> {
    let machine = tx.shared.machine(command.pid.machine())?;
    tx.check_deployments().await?;
    let event = tx.shared.read_event(machine, &command.event, &command.data);
    let event = event.map_err(|cause| tx.deployments.excuse(machine.name(), cause.into()))?;
    deliver_read(tx, command, &event).await
}

/// The same for an event that nobody waits for. If it is at fault or finds no room, it becomes a dead letter.
pub(crate) async fn deliver_or_bury(tx: &mut Tx<'_>, command: &Command) -> Result<Option<Receipt>> {
    match try_deliver(tx, command).await? {
        Ok(receipt) => Ok(Some(receipt)),
        Err(Refusal { code, reason }) => bury(tx, command, code, reason).await.map(|()| None),
    }
}

/// Tells an event that is at fault or finds no room from a failure of the transaction.
pub(crate) async fn try_deliver(tx: &mut Tx<'_>, command: &Command) -> Result<Result<Receipt, Refusal>> {
    Ok(match deliver(tx, command).await {
        Ok(receipt) if receipt.verdict.is_final() || receipt.parked => Ok(receipt),
        Ok(refused) => Err(Refusal { code: "full", reason: refused.reason }),
        Err(error) if error.blames_event() || matches!(error, Error::CommandIdConflict(_)) => {
            Err(Refusal { code: error.code(), reason: error.to_string() })
        }
        Err(error) => return Err(error),
    })
}

/// Delivers `event`, which is what the machine has read from the command.
pub(crate) async fn deliver_read(tx: &mut Tx<'_>, command: &Command, event: &Event) -> Result<Receipt> {
    let pid = &command.pid;
    check_name("key", pid.key())?;
    check_depth(event.data.values())?;
    let is_new = tx.lock(pid).await?.is_none();
    tx.deployments.check(pid.machine())?;
    admit(tx, command)?;
    if let Some(first) = first_outcome(tx, command, event).await? {
        return Ok(Receipt { repeated: true, ..first });
    }
    // A sender's time is never made up: without it, the machine says what is missing.
    let arrival = (command.origin != Origin::Hook).then_some(tx.now);
    let stamp = Stamp { at: command.stamp.at.or(arrival), ..command.stamp };
    let command = Command { event: event.name.clone(), data: event.data.clone(), stamp, ..command.clone() };
    if is_new {
        let mut decision = decide(tx, pid, Input::Open, None).await?;
        decision.effects.retain(|_| !command.quiet);
        start(tx, pid, Identity::of_account(command.account.as_deref()), decision).await?;
    }
    open(tx, pid).await?;
    let stepped = step(tx, command, event).await;
    rest(tx, pid).await?;
    stepped
}

/// Refuses an event that its sender may not give to the locked row.
fn admit(tx: &Tx<'_>, command: &Command) -> Result<()> {
    let Ok(Instance { process, .. }) = tx.instance(&command.pid) else { return Ok(()) };
    if let Some(account) = &command.account {
        tx.shared.accounts.check_may_use(account, process.account())?;
    }
    if process.non_interactive && command.origin == Origin::Caller {
        return Err(Error::NotInteractive(command.pid.clone()));
    }
    Ok(())
}

async fn step(tx: &mut Tx<'_>, command: Command, event: &Event) -> Result<Receipt> {
    let decision = decide(tx, &command.pid, Input::Step(event, command.stamp), Some(&command)).await?;
    if !verdict(&decision).is_final() {
        return park(tx, command, event, decision).await;
    }
    let frees = decision.reason.is_some_and(hold::frees);
    let since = if frees { Since::landed_on(&tx.instance(&command.pid)?.row) } else { Since::Unchanged };
    let receipt = land(tx, &command, decision, false).await?;
    advance(tx, &command.pid, since).await?;
    Ok(receipt)
}

/// The outcome that this id has had already, be it final or that the event is parked.
async fn first_outcome(tx: &mut Tx<'_>, command: &Command, event: &Event) -> Result<Option<Receipt>> {
    let (pid, Some(id)) = (&command.pid, &command.id) else { return Ok(None) };
    let kept = tx.receipt(pid, id).await?.cloned();
    let parked = || tx.parked(pid).iter().find(|parked| parked.command.id == command.id);
    let Some(first) = kept.or_else(|| parked().map(|it| Kept::of(&it.command, it.receipt.clone()))) else {
        return Ok(None);
    };
    let is_same_body = command.hook.as_ref().is_some_and(|hook| first.hook.as_ref() == Some(&hook.digest));
    // A name that the machine no longer has may be this event's former one.
    let named = tx.deployments.record(pid.machine()).and_then(|record| record.event(&first.receipt.event));
    let is_same_event = named.is_none_or(|named| named.name == event.name);
    if is_same_event && (is_same_body || first.fingerprint.matches(&first.receipt.event, &event.data)) {
        Ok(Some(first.receipt))
    } else {
        Err(Error::CommandIdConflict(id.clone()))
    }
}
