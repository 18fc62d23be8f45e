//! One firing, in one transaction with the schedule's move to its next.

use std::time::Duration;

use fromset::json::Object;
use fromset::{Pid, Time, Verdict};

use super::record::{self, Action, Firing, Missed, Schedule, Status};
use super::shell;
use crate::clock::after;
use crate::db::args;
use crate::outbox::Entry;
use crate::tx::Tx;
use crate::{Command, Origin, Result, Route};

/// Under [`Missed::Skip`], how late a firing may be.
const GRACE: Duration = Duration::from_secs(60);

impl Tx<'_> {
    /// Locks a schedule, and gives it if it exists. Lock its row first.
    pub(super) async fn schedule(&mut self, entry_id: &str) -> Result<Option<Schedule>> {
        self.entry(entry_id).await?.map(|entry| entry.body()).transpose()
    }

    /// A worker's turn. The stored schedule alone decides what is due, so a stale claim cannot fire twice.
    pub(super) async fn fire_claimed(&mut self, claimed: &Entry) -> Result<()> {
        let Some(mut schedule) = self.schedule(&claimed.id).await? else { return Ok(()) };
        self.fire_if_due(&mut schedule).await?;
        self.put_entry(schedule.entry());
        Ok(())
    }

    /// Whether it fired.
    pub(super) async fn fire_if_due(&mut self, schedule: &mut Schedule) -> Result<bool> {
        let Some(nominal) = schedule.next.filter(|&next| next <= self.now) else { return Ok(false) };
        let is_skipped = schedule.missed == Missed::Skip && after(nominal, GRACE) < self.now;
        let settled_until = match schedule.missed {
            Missed::Skip if is_skipped => self.now.checked_sub(GRACE).unwrap_or(nominal),
            Missed::All => nominal,
            Missed::Once | Missed::Skip => self.now,
        };
        match schedule.timing.next_after(settled_until, &schedule.timezone) {
            Some(next) => schedule.next = Some(next),
            None => schedule.disable("it has had its last firing"),
        }
        let firing = self.firing(schedule, nominal, false);
        if is_skipped {
            schedule.remember(Firing { status: Status::Skipped, ..firing });
        } else {
            self.fire(schedule, firing).await?;
        }
        Ok(true)
    }

    pub(super) fn firing(&self, schedule: &Schedule, nominal: Time, forced: bool) -> Firing {
        let number = schedule.firings.last().map_or(1, |last| last.number + 1);
        Firing {
            number,
            nominal,
            at: self.now,
            forced,
            status: Status::Ok,
            detail: None,
            exit_status: None,
            output: None,
        }
    }

    pub(super) async fn fire(&mut self, schedule: &mut Schedule, firing: Firing) -> Result<()> {
        let key = match firing.forced {
            true => format!("schedule:{}:forced:{}", schedule.id, firing.number),
            false => format!("schedule:{}:{}", schedule.id, firing.nominal),
        };
        let refusal = match schedule.action.clone() {
            Action::Here { pid, event, data, reply_to, conversation } => {
                let route = Route { destination: reply_to, conversation };
                let command = Command::new(pid, event).data(data).id(key).stamp(firing.nominal).route(route);
                self.fire_into_process(schedule, command.origin(Origin::Schedule(schedule.id.clone()))).await?
            }
            Action::To { destination, message, conversation } => {
                let args = [
                    ("message", message.into()),
                    ("conversation", conversation.into()),
                    ("schedule", schedule.id.as_str().into()),
                    ("at", firing.nominal.to_string().into()),
                ];
                let args: Object = args.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
                self.hand_to_destination(&destination, key, args).await?;
                None
            }
            Action::Command { .. } => {
                self.put_entry(shell::entry(key, schedule, &firing));
                None
            }
        };
        schedule.remember(Firing {
            status: if refusal.is_some() { Status::Failed } else { Status::Ok },
            detail: refusal,
            ..firing
        });
        Ok(())
    }

    /// Gives the reason if the event was not admitted.
    async fn fire_into_process(&mut self, schedule: &mut Schedule, command: Command) -> Result<Option<String>> {
        if self.lock(&command.pid).await?.is_none_or(|instance| instance.ended) {
            let reason = schedule.disabled.clone().unwrap_or_else(|| "its process ended".to_owned());
            schedule.disable(&reason);
            return Ok(Some(reason));
        }
        let receipt = self.deliver_or_bury(&command).await?;
        // The event may have ended its process, which disabled the stored schedule.
        if self.instance(&command.pid)?.ended {
            let stored = self.schedule(&record::entry_id(&schedule.account, &schedule.id)).await?;
            schedule
                .disable(stored.and_then(|stored| stored.disabled).unwrap_or_else(|| "its process ended".to_owned()));
        }
        Ok(match receipt {
            Some(receipt) if receipt.verdict != Verdict::Reject => None,
            Some(receipt) => Some(format!("rejected in {}: {}", receipt.from, receipt.reason)),
            None => Some("the event could not be delivered, and is a dead letter".to_owned()),
        })
    }

    /// Disables the schedules of a locked row that has ended.
    pub(crate) async fn disable_schedules(&mut self, pid: &Pid, reason: &str) -> Result<()> {
        let sql = "SELECT body FROM fromset_outbox WHERE lane = $1 ORDER BY id FOR UPDATE";
        for row in self.sql().await?.fetch(sql, args![&record::lane(pid)]).await? {
            let mut schedule: Schedule = row.json(0)?;
            schedule.disable(reason);
            self.put_entry(schedule.entry());
        }
        Ok(())
    }
}
