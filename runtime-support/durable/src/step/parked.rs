//! Early events: held, delivered again, and looked up or buried when they are too old.

use fromset::__private::hold;
use fromset::{Pid, Reason, Verdict};

use super::decide::decide;
use super::land::{bury, happened, land, receipt, verdict};
use super::lookup::withdraw_lookup;
use super::post::answer_call;
use super::reread::{Reading, is_for_a_newer_source, reread};
use super::take::take;
use crate::clock::after;
use crate::db::json;
use crate::machine::{Decision, Event, Input};
use crate::record::dead::Remains;
use crate::record::instance::Parked;
use crate::record::outbox::topic;
use crate::tx::Tx;
use crate::{Command, Early, Error, Happened, Receipt, Result};

pub(super) async fn park(tx: &mut Tx<'_>, command: Command, event: &Event, decision: Decision) -> Result<Receipt> {
    let pid = command.pid.clone();
    let instance = tx.instance(&pid)?;
    let mut receipt = Receipt { version: instance.version, ..receipt(&command, &decision) };
    // A lookup is held even so, because only a held event can be settled by the answer.
    if command.early == Early::Refuse && receipt.verdict == Verdict::Retry {
        return Ok(receipt);
    }
    let limits = &tx.shared.limits;
    let max_wait = limits.max_wait;
    let bytes = json(&command.data).len();
    let is_too_large = instance.waiting > 0 && instance.waiting_bytes + bytes > limits.max_waiting_bytes;
    if instance.waiting >= limits.max_waiting || is_too_large {
        return Ok(Receipt { verdict: Verdict::Retry, reason: Reason::Full.to_string(), ..receipt });
    }
    let happened = happened(&command, &receipt, false);
    receipt.version = match keeps_more(tx, &pid, &decision)? {
        true => take(tx, &pid, decision, Some(happened)).await?,
        false => tx.log(&pid, happened, Vec::new())?,
    };
    receipt.parked = true;
    event.needs.iter().for_each(|need| tx.watch(need, &pid));
    let parked = Parked {
        command,
        receipt: receipt.clone(),
        expires: after(tx.now, max_wait),
        overdue: false,
        looked_up: false,
        source: tx.shared.machine(pid.machine())?.source.clone(),
        bytes,
    };
    tx.set_parked(&pid, receipt.version, Some(parked))?;
    Ok(receipt)
}

/// Under `replay`, the row keeps an event even while that waits.
fn keeps_more(tx: &Tx<'_>, pid: &Pid, decision: &Decision) -> Result<bool> {
    Ok(decision.row.recent.is_some() && decision.row.recent != tx.instance(pid)?.row.recent)
}

/// The parked events as today's source reads them, in the order in which they are tried.
pub(crate) async fn held(tx: &mut Tx<'_>, pid: &Pid) -> Result<Vec<Parked>> {
    let machine = tx.shared.machine(pid.machine())?;
    tx.deployments.check(machine.name())?;
    let mut held: Vec<Parked> = Vec::new();
    for mut parked in tx.parked(pid).to_vec() {
        match reread(tx, &parked).await? {
            Reading::Same => {}
            Reading::Fresh(command) => {
                parked.receipt.event.clone_from(&command.event);
                parked.source.clone_from(&machine.source);
                parked.bytes = json(&command.data).len();
                parked.command = *command;
                parked.command.hook.iter_mut().for_each(|hook| hook.at_hand = None);
                tx.set_parked(pid, parked.seq(), Some(parked.clone()))?;
            }
            Reading::Elsewhere(hook) => {
                unpark(tx, &parked).await?;
                tx.put_entry(Remains::Hook(hook).redelivery(machine.name(), tx.shared.next_death(tx.now), tx.now));
                continue;
            }
            Reading::Foreign => continue,
            Reading::Unreadable(cause) => {
                let error = Error::from(cause);
                give_up(tx, &parked, error.code(), error.to_string()).await?;
                continue;
            }
        }
        let place = hold::place(machine.shape.delivery, parked.command.stamp, held.iter().map(|it| it.command.stamp));
        held.insert(place, parked);
    }
    Ok(held)
}

/// What a parked event would get now, or with `settle` if it is taken as late. The inner error is the event's fault.
pub(super) async fn try_again(tx: &mut Tx<'_>, parked: &Parked, settle: bool) -> Result<Result<(Decision, Event)>> {
    let command = &parked.command;
    let decided = async {
        let event = tx.shared.read_event(tx.shared.machine(command.pid.machine())?, &command.event, &command.data)?;
        let input = if settle { Input::Settle(&event, command.stamp) } else { Input::Step(&event, command.stamp) };
        Result::<_>::Ok((decide(tx, &command.pid, input, Some(command)).await?, event))
    };
    match decided.await {
        Err(error) if !error.blames_event() => Err(error),
        decided => Ok(decided),
    }
}

/// Acts on [`try_again`], and gives the reason if the event is off the row.
pub(super) async fn redeliver(
    tx: &mut Tx<'_>,
    parked: &mut Parked,
    tried: Result<(Decision, Event)>,
) -> Result<Option<Reason>> {
    let (decision, event) = match tried {
        Ok(decided) => decided,
        Err(error) => {
            return give_up(tx, parked, error.code(), error.to_string()).await.map(|()| Some(Reason::Impossible));
        }
    };
    let command = &parked.command;
    let verdict = verdict(&decision);
    if verdict.is_final() {
        let reason = decision.reason;
        unpark(tx, parked).await?;
        land(tx, command, decision, true).await?;
        return Ok(reason);
    }
    event.needs.iter().for_each(|need| tx.watch(need, &command.pid));
    let receipt = Receipt { version: parked.seq(), parked: true, ..receipt(command, &decision) };
    if keeps_more(tx, &command.pid, &decision)? {
        take(tx, &command.pid, decision, Some(happened(command, &receipt, true))).await?;
    }
    if receipt.reason != parked.receipt.reason {
        parked.receipt = receipt;
        tx.set_parked(&command.pid, parked.seq(), Some(parked.clone()))?;
    }
    Ok(None)
}

/// An event that has waited too long gets a lookup and one more wait if a provider can look up, and else is dead.
pub(super) async fn expire(tx: &mut Tx<'_>, pid: &Pid) -> Result<()> {
    let is_expired = |parked: &&Parked| parked.expires <= tx.now && !is_for_a_newer_source(tx, parked);
    for parked in tx.parked(pid).iter().filter(is_expired).cloned().collect::<Vec<_>>() {
        let can_look_up = tx.shared.provided.contains(&topic::lookup(pid.machine()));
        if can_look_up && !parked.overdue && !parked.wants_lookup() {
            let expires = after(tx.now, tx.shared.limits.max_wait);
            tx.set_parked(pid, parked.seq(), Some(Parked { overdue: true, expires, ..parked }))?;
        } else {
            give_up(tx, &parked, "expired", format!("waited too long: {}", parked.receipt.reason)).await?;
        }
    }
    Ok(())
}

async fn unpark(tx: &mut Tx<'_>, parked: &Parked) -> Result<()> {
    let pid = &parked.command.pid;
    tx.set_parked(pid, parked.seq(), None)?;
    if parked.wants_lookup() { withdraw_lookup(tx, pid).await } else { Ok(()) }
}

pub(crate) async fn give_up(tx: &mut Tx<'_>, parked: &Parked, code: &str, reason: String) -> Result<()> {
    let command = &parked.command;
    unpark(tx, parked).await?;
    match command.call {
        Some(_) => answer_call(tx, command, Err(reason))?,
        None => bury(tx, command, code, reason).await?,
    }
    tx.log(&command.pid, Happened::Expired { event: command.event.clone(), id: command.id.clone() }, Vec::new())?;
    Ok(())
}
