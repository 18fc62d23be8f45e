//! Timers. The row holds their deadlines, and the outbox only an alarm for the earliest, so a stale alarm does nothing.

use fromset::{Pid, Verdict};

use crate::Result;
use crate::clock::deadline_millis;
use crate::log::Happened;
use crate::machine::Input;
use crate::outbox::{Entry, topic};
use crate::tx::Tx;

/// After long downtime, the firings that one transaction makes up for. The alarm brings the rest.
const FIRINGS: usize = 256;

fn alarm_id(pid: &Pid) -> String {
    format!("alarm:{pid}")
}

impl Tx<'_> {
    /// Fires the timers that are due, and gives a time to those that have none yet.
    pub(super) async fn fire_timers(&mut self, pid: &Pid) -> Result<()> {
        for _ in 0..FIRINGS {
            if self.instance(pid)?.deadline.is_none_or(|deadline| deadline > self.now) {
                break;
            }
            let decision = self.decide(pid, Input::Tick).await?;
            let Some(verdict) = decision.reason.map(|reason| reason.verdict()) else {
                self.take(pid, decision, None).await?;
                break;
            };
            let happened = Happened::Timer { verdict, from: decision.from.clone(), to: decision.row.state.clone() };
            self.take(pid, decision, Some(happened)).await?;
            match verdict {
                Verdict::Lookup => self.request_lookup(pid).await?,
                Verdict::Apply => {
                    self.instance_mut(pid)?.landed += 1;
                    self.replay(pid).await?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Ends a step: asks for the lookup that parked events wait for, and sets the row's alarm.
    pub async fn rest(&mut self, pid: &Pid) -> Result<()> {
        self.fire_timers(pid).await?;
        if self.parked(pid).iter().any(|parked| parked.wants_lookup()) {
            self.request_lookup(pid).await?;
        }
        let instance = self.instance(pid)?;
        let times = self.parked(pid).iter().map(|parked| parked.expires).chain(instance.deadline);
        let alarm = times.min().map(deadline_millis);
        if alarm != instance.alarm {
            self.instance_mut(pid)?.alarm = alarm;
            match alarm {
                Some(due) => self.put_entry(Entry::new(alarm_id(pid), topic::wake(pid.machine()), pid, due, &())),
                None => self.remove_entry(&alarm_id(pid)),
            }
        }
        Ok(())
    }

    /// Answers an alarm or a wake-up. It does only what is due, so it needs no fence.
    pub async fn wake(&mut self, entry: &Entry) -> Result<()> {
        let pid = &entry.pid;
        self.remove_entry(&entry.id);
        if self.lock(pid).await?.is_none() {
            return Ok(());
        }
        if entry.id == alarm_id(pid) {
            self.instance_mut(pid)?.alarm = None;
        }
        self.fire_timers(pid).await?;
        self.replay(pid).await?;
        self.expire(pid).await?;
        self.rest(pid).await
    }
}
