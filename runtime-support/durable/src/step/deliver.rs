//! One event reaches one row.

use fromset::{Reason, Stamp, Verdict};

use crate::clock::after;
use crate::digest::Fingerprint;
use crate::limits::{check_depth, check_name};
use crate::log::Happened;
use crate::machine::{Decision, Event, Input};
use crate::process::Identity;
use crate::tx::{Kept, Parked, Tx};
use crate::{Command, DeadLetter, Early, Error, Origin, Receipt, Result};

/// Why an event neither landed nor was parked.
pub(crate) struct Refusal {
    pub code: &'static str,
    pub reason: String,
}

impl Tx<'_> {
    /// The whole step: checks the id, decides, stores, and lets in the parked events that now fit.
    pub async fn deliver(&mut self, command: &Command) -> Result<Receipt> {
        let event = self.shared.machine(command.pid.machine())?.event(&command.event, &command.data)?;
        self.deliver_read(command, &event).await
    }

    /// The same for an event that nobody waits for. If it is at fault or finds no room, it becomes a dead letter.
    pub async fn deliver_or_bury(&mut self, command: &Command) -> Result<Option<Receipt>> {
        let delivered = self.try_deliver(command).await?;
        Ok(delivered.map_err(|it| self.bury(DeadLetter::event(command, it.code, it.reason, self.now))).ok())
    }

    /// Tells an event that is at fault or finds no room from a failure of the transaction.
    pub async fn try_deliver(&mut self, command: &Command) -> Result<Result<Receipt, Refusal>> {
        Ok(match self.deliver(command).await {
            Ok(receipt) if receipt.verdict.is_final() || receipt.parked => Ok(receipt),
            Ok(refused) => Err(Refusal { code: "full", reason: refused.reason }),
            Err(error) if error.blames_event() || matches!(error, Error::CommandIdConflict(_)) => {
                Err(Refusal { code: error.code(), reason: error.to_string() })
            }
            Err(error) => return Err(error),
        })
    }

    /// Delivers `event`, which is what the machine has read from the command.
    pub async fn deliver_read(&mut self, command: &Command, event: &Event) -> Result<Receipt> {
        let pid = &command.pid;
        check_name("key", pid.key())?;
        check_depth(event.data.values())?;
        let is_new = self.lock(pid).await?.is_none();
        self.admit(command)?;
        if let Some(first) = self.first_outcome(command, event).await? {
            return Ok(Receipt { repeated: true, ..first });
        }
        // A sender's time is never made up: without it, the machine says what is missing.
        let arrival = (command.origin != Origin::Hook).then_some(self.now);
        let stamp = Stamp { at: command.stamp.at.or(arrival), ..command.stamp };
        let command = Command { event: event.name.clone(), data: event.data.clone(), stamp, ..command.clone() };
        if is_new {
            self.create(pid, Identity::of_account(command.account.as_deref())).await?;
        }
        self.open(pid).await?;
        let stepped = self.step(command, event).await;
        self.rest(pid).await?;
        stepped
    }

    async fn step(&mut self, command: Command, event: &Event) -> Result<Receipt> {
        let decision = self.decide(&command.pid, Input::Step(event, command.stamp)).await?;
        if !verdict(&decision).is_final() {
            return self.park(command, event, decision);
        }
        let receipt = self.land(&command, decision, false).await?;
        if receipt.verdict != Verdict::Reject {
            self.replay(&command.pid).await?;
        }
        Ok(receipt)
    }

    /// The outcome that this id has had already, be it final or that the event is parked.
    async fn first_outcome(&mut self, command: &Command, event: &Event) -> Result<Option<Receipt>> {
        let (pid, Some(id)) = (&command.pid, &command.id) else { return Ok(None) };
        let first = match self.receipt(pid, id).await?.cloned() {
            Some(kept) => kept,
            None => match self.parked(pid).iter().find(|parked| parked.command.id == command.id) {
                Some(parked) => Kept {
                    fingerprint: Fingerprint::of(&parked.command.event, &parked.command.data),
                    receipt: parked.receipt.clone(),
                },
                None => return Ok(None),
            },
        };
        if first.fingerprint.matches(&first.receipt.event, &event.name, &event.data) {
            Ok(Some(first.receipt))
        } else {
            Err(Error::CommandIdConflict(id.clone()))
        }
    }

    /// Stores a final verdict.
    pub(super) async fn land(&mut self, command: &Command, decision: Decision, replayed: bool) -> Result<Receipt> {
        let pid = &command.pid;
        let mut receipt = receipt(command, &decision);
        if receipt.verdict != Verdict::Reject {
            let instance = self.instance_mut(pid)?;
            instance.landed += 1;
            if !command.route.is_empty() {
                instance.process.route.clone_from(&command.route);
            }
        } else if command.keep_rejected || replayed && command.call.is_none() {
            let reason = format!("in {}, {}", receipt.from, receipt.reason);
            self.bury(DeadLetter::event(command, "rejected", reason, self.now));
        }
        receipt.version = self.take(pid, decision, Some(happened(command, &receipt, replayed))).await?;
        self.answer_call(
            command,
            if receipt.verdict == Verdict::Reject { Err(receipt.reason.clone()) } else { Ok(()) },
        )?;
        if let Some(id) = &command.id {
            let fingerprint = Fingerprint::of(&command.event, &command.data);
            self.put_receipt(pid, id, Kept { fingerprint, receipt: receipt.clone() });
        }
        Ok(receipt)
    }

    fn park(&mut self, command: Command, event: &Event, decision: Decision) -> Result<Receipt> {
        let pid = command.pid.clone();
        let mut receipt = Receipt { version: self.instance(&pid)?.version, ..receipt(&command, &decision) };
        // A lookup is held even so, because only a held event can be settled by the answer.
        if command.early == Early::Refuse && receipt.verdict == Verdict::Retry {
            return Ok(receipt);
        }
        if self.parked(&pid).len() >= self.shared.limits.max_waiting {
            return Ok(Receipt { verdict: Verdict::Retry, reason: Reason::Full.to_string(), ..receipt });
        }
        receipt.version = self.log(&pid, happened(&command, &receipt, false), Vec::new())?;
        receipt.parked = true;
        event.needs.iter().for_each(|need| self.watch(need, &pid));
        let expires = after(self.now, self.shared.limits.max_wait);
        let parked = Parked { command, receipt: receipt.clone(), expires, overdue: false };
        self.set_parked(&pid, receipt.version, Some(parked))?;
        Ok(receipt)
    }
}

pub(super) fn verdict(decision: &Decision) -> Verdict {
    decision.reason.map_or(Verdict::Ignore, Reason::verdict)
}

pub(super) fn receipt(command: &Command, decision: &Decision) -> Receipt {
    Receipt {
        event: command.event.clone(),
        verdict: verdict(decision),
        reason: decision.reason.as_ref().map(Reason::to_string).unwrap_or_default(),
        from: decision.from.clone(),
        to: decision.row.state.clone(),
        version: 0,
        parked: false,
        repeated: false,
    }
}

fn happened(command: &Command, receipt: &Receipt, replayed: bool) -> Happened {
    let Command { event, id, data, stamp, origin, .. } = command.clone();
    let (verdict, from, to) = (receipt.verdict, receipt.from.clone(), receipt.to.clone());
    Happened::Event { event, id, data, stamp, origin, verdict, from, to, replayed }
}
