//! Early events: delivered again when they may fit, and looked up or buried when they are too old.

use fromset::{Pid, Verdict};

use super::deliver::{receipt, verdict};
use crate::clock::{after, millis};
use crate::db::args;
use crate::digest::timed_id;
use crate::log::Happened;
use crate::machine::Input;
use crate::outbox::{Entry, topic};
use crate::tx::{Parked, Tx};
use crate::{DeadLetter, Receipt, Result};

impl Tx<'_> {
    /// The parked events, lowest stamp first, and otherwise as they arrived.
    pub(super) fn parked_in_order(&self, pid: &Pid) -> Result<Vec<Parked>> {
        let order = self.shared.machine(pid.machine())?.order();
        let mut parked = self.parked(pid).to_vec();
        parked.sort_by(|a, b| order.compare(a.command.stamp, b.command.stamp).then(a.seq().cmp(&b.seq())));
        Ok(parked)
    }

    /// Delivers the parked events again, until none lands.
    pub async fn replay(&mut self, pid: &Pid) -> Result<()> {
        if self.parked(pid).is_empty() {
            return Ok(());
        }
        let (mut parked, mut next) = (self.parked_in_order(pid)?, 0);
        while let Some(event) = parked.get_mut(next) {
            match self.redeliver(event, false).await? {
                Verdict::Retry | Verdict::Lookup => next += 1,
                landed => {
                    parked.remove(next);
                    // Only a move can make an event fit that was passed over.
                    next = if landed == Verdict::Apply { 0 } else { next };
                }
            }
        }
        Ok(())
    }

    /// Delivers one parked event, or with `settle` takes it as late. A final verdict takes it off the row.
    pub(super) async fn redeliver(&mut self, parked: &mut Parked, settle: bool) -> Result<Verdict> {
        let (command, seq) = (&parked.command, parked.seq());
        let (pid, stamp) = (&command.pid, command.stamp);
        let decided = async {
            let event = self.shared.machine(pid.machine())?.event(&command.event, &command.data)?;
            let input = if settle { Input::Settle(&event, stamp) } else { Input::Step(&event, stamp) };
            Result::<_>::Ok((self.decide(pid, input).await?, event))
        };
        let (decision, event) = match decided.await {
            Ok(decided) => decided,
            // The source has changed since the event was parked.
            Err(error) if error.blames_event() => {
                self.give_up(parked, error.code(), error.to_string()).await?;
                return Ok(Verdict::Reject);
            }
            Err(error) => return Err(error),
        };
        let verdict = verdict(&decision);
        if verdict.is_final() {
            self.unpark(parked).await?;
            self.land(command, decision, true).await?;
        } else {
            event.needs.iter().for_each(|need| self.watch(need, pid));
            if verdict != parked.receipt.verdict {
                parked.receipt = Receipt { version: seq, parked: true, ..receipt(command, &decision) };
                self.set_parked(pid, seq, Some(parked.clone()))?;
            }
        }
        Ok(verdict)
    }

    /// An event that has waited too long gets a lookup and one more wait if a provider can look up, and else is dead.
    pub(super) async fn expire(&mut self, pid: &Pid) -> Result<()> {
        let expired: Vec<_> = self.parked(pid).iter().filter(|parked| parked.expires <= self.now).cloned().collect();
        for parked in expired {
            if !parked.wants_lookup() && self.shared.providers.contains_key(&topic::lookup(pid.machine())) {
                let expires = after(self.now, self.shared.limits.max_wait);
                self.set_parked(pid, parked.seq(), Some(Parked { overdue: true, expires, ..parked }))?;
            } else {
                self.give_up(&parked, "expired", format!("waited too long: {}", parked.receipt.reason)).await?;
            }
        }
        Ok(())
    }

    async fn unpark(&mut self, parked: &Parked) -> Result<()> {
        let pid = &parked.command.pid;
        self.set_parked(pid, parked.seq(), None)?;
        if parked.wants_lookup() { self.withdraw_lookup(pid).await } else { Ok(()) }
    }

    pub(crate) async fn give_up(&mut self, parked: &Parked, code: &str, reason: String) -> Result<()> {
        let command = &parked.command;
        self.unpark(parked).await?;
        match command.call {
            Some(_) => self.answer_call(command, Err(reason))?,
            None => self.bury(DeadLetter::event(command, code, reason, self.now)),
        }
        self.log(&command.pid, Happened::Expired { event: command.event.clone(), id: command.id.clone() }, Vec::new())?;
        Ok(())
    }

    /// Sends a wake-up to each row that holds an event which needs this one. It takes none of their locks.
    pub(super) async fn wake_watchers(&mut self, pid: &Pid) -> Result<()> {
        if self.unwatch(pid) {
            let sql = "DELETE FROM fromset_watch WHERE needed = $1 RETURNING waiter";
            let (version, waiters) =
                (self.instance(pid)?.version, self.sql().await?.fetch(sql, args![pid.as_str()]).await?);
            for waiter in waiters {
                let waiter = waiter.pid(0)?;
                let id = timed_id(self.now, &("wake", pid, version, &waiter));
                self.put_entry(Entry::new(id, topic::wake(waiter.machine()), &waiter, millis(self.now), &()));
            }
        }
        Ok(())
    }
}
