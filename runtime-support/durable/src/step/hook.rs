//! A sender's raw webhook, read through the envelopes of one machine or of all.

use std::collections::HashSet;
use std::sync::Arc;

use fromset::json::{DecodeError, Decoded, Object};
use fromset::{Delivery, Pid, Reason};
use serde::de::IgnoredAny;

use super::deliver::deliver_read;
use super::reread::command_of;
use crate::check::check_text_depth;
use crate::clock::millis;
use crate::digest::timed_id;
use crate::machine::{Event, Hosted};
use crate::record::hook::{Hook, Taken};
use crate::record::outbox::{Entry, topic};
use crate::tx::{Tx, Wants};
use crate::{Command, DeadLetter, Early, Error, Hooked, Result};

/// A webhook, and what each machine has read in it.
pub(crate) struct Arrival {
    pub hook: Arc<Hook>,
    /// Each with the webhook, or with its element of a batch.
    pub reads: Vec<(String, Read, Arc<Hook>)>,
}

pub(crate) enum Read {
    Event(Box<Command>, Event),
    /// With the event's wire name.
    Unknown(String),
    Faulty {
        key: Option<String>,
        code: &'static str,
        reason: String,
    },
}

impl Read {
    fn of(machine: &Hosted, hook: &Arc<Hook>, early: Early) -> Result<Self, DecodeError> {
        Ok(match machine.rules.decode(&hook.header_list(), &hook.bytes())? {
            Decoded::Event(delivery) => {
                Self::Event(command_of(machine, &delivery, hook).early(early).into(), delivery.event)
            }
            Decoded::UnknownStatus { delivery, status } => Self::Faulty {
                key: Some(delivery.key),
                code: "rejected",
                reason: format!("{}: {status:?}", Reason::UnknownStatus),
            },
            Decoded::NotOurs { name } => Self::Unknown(name),
        })
    }

    /// Under `by sequence`, a status that the machine does not know still takes its number.
    fn number_of(machine: &Hosted, hook: &Arc<Hook>, early: Early) -> Option<Self> {
        let event = machine.rules.event(machine.shape.unknown.as_ref()?, &Object::new()).ok()?;
        let decoded = machine.rules.decode(&hook.header_list(), &hook.bytes()).ok()?;
        let Decoded::UnknownStatus { delivery: Delivery { key, id, stamp, .. }, .. } = decoded else { return None };
        let delivery = Delivery { key, id, stamp, event };
        Some(Self::Event(command_of(machine, &delivery, hook).early(early).into(), delivery.event))
    }

    fn faulty(error: impl std::fmt::Display) -> Self {
        Self::Faulty { key: None, code: "undecodable", reason: error.to_string() }
    }
}

impl Arrival {
    /// Reads a webhook with each of the machines. One whose envelope does not fit it at all is passed over, unless
    /// none fits.
    pub fn read(machines: &[&Hosted], hook: Arc<Hook>, early: Early) -> Result<Self> {
        let headers = hook.header_list();
        let body = &*hook.bytes();
        check_text_depth(body)?;
        let mut reads = Vec::new();
        let mut misfit = None;
        for &machine in machines {
            let name = machine.name();
            let read = match machine.rules.split(&headers, body) {
                Ok(elements) if elements.len() > 1 => {
                    for (position, element) in elements.into_iter().enumerate() {
                        let element = Arc::new(hook.element(name, position, element));
                        reads.push((
                            name.to_owned(),
                            Read::of(machine, &element, early).unwrap_or_else(|error| {
                                Read::faulty(format_args!("element {position} of a batch, cut out: {error}"))
                            }),
                            element,
                        ));
                    }
                    continue;
                }
                Err(error @ DecodeError::BatchTooLarge) => return Err(error.into()),
                _ => Read::of(machine, &hook, early),
            };
            match read {
                Err(error) if is_misfit(machine, &error) => _ = misfit.get_or_insert((machine, error)),
                read => reads.push((name.to_owned(), read.unwrap_or_else(Read::faulty), hook.clone())),
            }
        }
        number_the_unknown(machines, &mut reads, early);
        let is_other_json =
            || !body.trim_ascii_start().starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(body).is_ok();
        match misfit.filter(|_| reads.is_empty()) {
            Some((_, error @ DecodeError::Malformed { .. })) => return Err(error.into()),
            Some(_) if is_other_json() => {
                return Err(DecodeError::Malformed { cause: "expected a JSON object".to_owned() }.into());
            }
            Some((machine, error)) => reads.push((machine.name().to_owned(), Read::faulty(error), hook.clone())),
            None => {}
        }
        hook.taken.get_or_init(|| taken(&reads));
        Ok(Self { hook: hook.clone(), reads })
    }

    pub fn wants(&self) -> Wants {
        self.reads.iter().fold(Wants::default(), |wants, (_, read, _)| match read {
            Read::Event(command, event) => wants.event(command, event),
            _ => wants,
        })
    }
}

fn taken(reads: &[(String, Read, Arc<Hook>)]) -> Taken {
    let mut taken = Taken::new();
    for (machine, read, hook) in reads {
        match (read, Hook::batch_of(&hook.id)) {
            (Read::Unknown(_), None) => {}
            (Read::Unknown(_), Some((_, position))) => taken.entry(machine.clone()).or_default().push(position),
            _ => _ = taken.entry(machine.clone()).or_default(),
        }
    }
    taken
}

/// An event that one machine knows has its number in that machine's rows, and in no other's.
fn number_the_unknown(machines: &[&Hosted], reads: &mut Vec<(String, Read, Arc<Hook>)>, early: Early) {
    let numbering = |name: &str| machines.iter().find(|it| it.shape.unknown.is_some() && it.name() == name);
    let is_stand_in =
        |name: &str, event: &Event| numbering(name).is_some_and(|it| it.shape.unknown.as_ref() == Some(&event.name));
    if machines.iter().all(|machine| machine.shape.unknown.is_none()) {
        return;
    }
    let known: HashSet<_> = reads
        .iter()
        .filter(|(name, read, _)| matches!(read, Read::Event(_, event) if !is_stand_in(name, event)))
        .map(|(_, _, hook)| hook.body.clone())
        .collect();
    reads.retain(|(name, read, hook)| {
        !matches!(read, Read::Event(_, event) if is_stand_in(name, event) && known.contains(&hook.body))
    });
    let faulty = reads.iter().filter(|(_, read, _)| matches!(read, Read::Faulty { .. }));
    let numbered = faulty.filter_map(|(name, _, hook)| {
        Some((name.clone(), Read::number_of(numbering(name)?, hook, early)?, hook.clone()))
    });
    reads.extend(numbered.collect::<Vec<_>>());
}

/// Whether the machine got no further with a body than it would with an empty one.
fn is_misfit(machine: &Hosted, error: &DecodeError) -> bool {
    matches!(error, DecodeError::Malformed { .. }) || machine.rules.decode(&[], b"{}").err().as_ref() == Some(error)
}

/// Gives each machine what it has read, and keeps the webhook unless its sender is to bring it again.
pub(crate) async fn take_hook(tx: &mut Tx<'_>, Arrival { hook: whole, reads }: &Arrival) -> Result<Vec<Hooked>> {
    tx.check_deployments().await?;
    reads.iter().try_for_each(|(machine, ..)| tx.deployments.check(machine))?;
    let mut hooked = Vec::with_capacity(reads.len());
    for (machine, read, hook) in reads {
        let letter = match read {
            Read::Unknown(name) => {
                hand_on(tx, machine, hook);
                hooked.push(Hooked::Unknown { machine: machine.clone(), name: name.clone() });
                continue;
            }
            Read::Faulty { key, code, reason } => DeadLetter::hook(machine, key.clone(), hook, code, reason.clone()),
            Read::Event(command, event) => match deliver_read(tx, command, event).await {
                Ok(receipt) => {
                    if receipt.parked && !receipt.repeated && !Arc::ptr_eq(hook, whole) {
                        tx.keep_hook(hook);
                    }
                    hooked.push(Hooked::Stepped { pid: command.pid.clone(), receipt });
                    continue;
                }
                Err(error) if error.blames_event() || matches!(error, Error::CommandIdConflict(_)) => {
                    let command = command.clone().data(event.data.clone());
                    DeadLetter::event(&command, Some(hook.clone()), error.code(), error.to_string())
                }
                Err(error) => return Err(error),
            },
        };
        let DeadLetter { machine, id, code, reason: message, .. } = letter.clone();
        hooked.push(Hooked::Dead { machine, id, code, message });
        tx.bury(letter);
    }
    let is_refused =
        |it: &Hooked| matches!(it, Hooked::Stepped { receipt, .. } if !receipt.verdict.is_final() && !receipt.parked);
    if hooked.is_empty() || !hooked.iter().all(is_refused) {
        tx.keep_hook(whole);
    }
    Ok(hooked)
}

/// An event type that this source lacks may be one of a newer source's, whose worker then reads it.
fn hand_on(tx: &mut Tx<'_>, machine: &str, hook: &Hook) {
    let in_charge = tx.deployments.behind(machine).filter(|behind| behind.lacks_events).map(|behind| &behind.source);
    let rolled_back = tx.deployments.record(machine).and_then(|record| record.rolled_back_from.as_ref());
    let own = tx.shared.machines.get(machine).map(|own| &own.source);
    if let Some(newer) = rolled_back.or(in_charge).filter(|newer| Some(*newer) != own) {
        let id = timed_id(tx.now, &(machine, &hook.id, newer));
        let topic = topic::revisit(machine, newer);
        tx.put_entry(Entry::new(id, topic, &Pid::new(machine, ""), millis(tx.now), hook));
    }
}
