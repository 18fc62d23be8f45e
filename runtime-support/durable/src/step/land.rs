//! An event's last word: a final verdict, or a dead letter.

use fromset::__private::hold;
use fromset::{Reason, Verdict};

use super::post::answer_call;
use super::take::take;
use crate::machine::Decision;
use crate::record::instance::Kept;
use crate::tx::Tx;
use crate::{Command, DeadLetter, Happened, Receipt, Result};

/// Stores a final verdict.
pub(super) async fn land(tx: &mut Tx<'_>, command: &Command, decision: Decision, replayed: bool) -> Result<Receipt> {
    let pid = &command.pid;
    let mut receipt = receipt(command, &decision);
    if decision.reason.is_none_or(hold::overtakes) {
        let instance = tx.instance_mut(pid)?;
        instance.landed += 1;
        if !command.route.is_empty() {
            instance.process.route.clone_from(&command.route);
        }
    } else if command.keep_rejected || replayed && command.call.is_none() {
        bury(tx, command, "rejected", format!("in {}, {}", receipt.from, receipt.reason)).await?;
    }
    receipt.version = take(tx, pid, decision, Some(happened(command, &receipt, replayed))).await?;
    let is_rejected = receipt.verdict == Verdict::Reject;
    answer_call(tx, command, if is_rejected { Err(receipt.reason.clone()) } else { Ok(()) })?;
    if let Some(id) = &command.id {
        let event = tx.deployments.record(pid.machine()).and_then(|record| record.event(&command.event));
        let is_counted = event.is_some_and(|event| event.counted);
        tx.put_receipt(pid, id, Kept::of(command, receipt.clone()), is_counted && !is_rejected);
    }
    Ok(receipt)
}

/// Makes a dead letter of an event, with its webhook if it has one.
pub(crate) async fn bury(tx: &mut Tx<'_>, command: &Command, code: &str, reason: String) -> Result<()> {
    let hook = tx.hook(command.hook.as_ref()).await?;
    tx.bury(DeadLetter::event(command, hook, code, reason));
    Ok(())
}

pub(super) fn verdict(decision: &Decision) -> Verdict {
    decision.reason.map_or(Verdict::Ignore, Reason::verdict)
}

pub(super) fn receipt(command: &Command, decision: &Decision) -> Receipt {
    Receipt {
        event: command.event.clone(),
        verdict: verdict(decision),
        reason: decision.explanation.clone(),
        from: decision.from.clone(),
        to: decision.row.state.clone(),
        version: 0,
        parked: false,
        repeated: false,
    }
}

pub(super) fn happened(command: &Command, receipt: &Receipt, replayed: bool) -> Happened {
    let Command { event, id, data, stamp, origin, .. } = command.clone();
    let (verdict, from, to) = (receipt.verdict, receipt.from.clone(), receipt.to.clone());
    Happened::Event {
        event,
        id,
        data,
        stamp,
        origin,
        verdict,
        from,
        to,
        replayed,
        hook: command.hook.as_ref().map(|hook| hook.id.clone()),
    }
}
