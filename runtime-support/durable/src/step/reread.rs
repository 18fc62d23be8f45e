//! Reads a webhook or a parked event under today's source, whichever it came under.

use std::sync::Arc;

use fromset::__private::wire::is_alike;
use fromset::json::{DecodeError, Decoded, Shape};
use fromset::{Delivery, Pid};

use crate::machine::{Event, Hosted};
use crate::record::deployed::Deployed;
use crate::record::hook::{Hook, KeptHook};
use crate::record::instance::Parked;
use crate::tx::Tx;
use crate::{Command, Origin, Result};

/// What a parked event is to today's source.
pub(crate) enum Reading {
    /// It can be delivered as it is.
    Same,
    /// It reads as this now.
    Fresh(Box<Command>),
    /// Its webhook is now for another row, or has another id.
    Elsewhere(Arc<Hook>),
    /// It is for another version of the source, and stays untouched.
    Foreign,
    Unreadable(DecodeError),
}

/// The command that a webhook's event makes. The event's payload is not copied into it.
pub(crate) fn command_of(machine: &Hosted, delivery: &Delivery<Event>, hook: &Arc<Hook>) -> Command {
    let command = Command::new(Pid::new(machine.name(), &delivery.key), &delivery.event.name).origin(Origin::Hook);
    Command { id: delivery.id.clone(), stamp: delivery.stamp, hook: Some(KeptHook::of(hook)), ..command }
}

/// The event in a kept webhook, if the machine finds one.
pub(crate) fn decode(machine: &Hosted, hook: &Arc<Hook>) -> Option<Command> {
    match machine.rules.decode(&hook.header_list(), &hook.bytes()) {
        Ok(Decoded::Event(delivery)) => Some(command_of(machine, &delivery, hook).data(delivery.event.data)),
        _ => None,
    }
}

/// Why today's source finds no event in a webhook. It is `None` if the webhook only goes by a name that the event has
/// had, so that what was read from it stands.
pub(crate) fn misfit(tx: &Tx<'_>, machine: &Hosted, hook: &Hook, event: &str) -> Option<DecodeError> {
    let former = tx.deployments.record(machine.name()).and_then(|record| record.event(event)).map(|it| &it.was);
    match machine.rules.decode(&hook.header_list(), &hook.bytes()) {
        Ok(Decoded::NotOurs { name }) if former.into_iter().flatten().any(|was| is_alike(was, &name)) => None,
        Ok(Decoded::NotOurs { name }) => Some(DecodeError::UnknownEvent(name)),
        Ok(Decoded::UnknownStatus { status, .. }) => Some(DecodeError::UnknownState(status)),
        decoded => decoded.err(),
    }
}

/// A value that is dropped while another field appears was probably meant for that one.
fn keeping_values(command: &Command, event: Event) -> Result<Event, DecodeError> {
    let has_gained = event.data.keys().any(|field| !command.data.contains_key(field));
    match command.data.iter().find(|(field, value)| !value.is_null() && !event.data.contains_key(*field)) {
        Some((lost, _)) if has_gained => Err(DecodeError::UnknownField(lost.clone())),
        _ => Ok(event),
    }
}

/// Whether the recorded source may do something with the event that this one cannot.
fn means_more(tx: &Tx<'_>, own: &Shape, event: &String) -> bool {
    tx.deployments.record(&own.name).is_some_and(|Deployed { shape, .. }| {
        let mut written = shape.fields.iter().filter(|field| field.writers.contains(event));
        written.any(|field| !own.fields.iter().any(|it| it.name == field.name && it.writers.contains(event)))
            || shape.effects.iter().any(|effect| own.effects.iter().all(|it| it.name != effect.name))
    })
}

/// Whether a newer source parked the event, and is the one in charge.
pub(super) fn is_for_a_newer_source(tx: &Tx<'_>, parked: &Parked) -> bool {
    let machine = parked.command.pid.machine();
    tx.deployments.behind(machine).is_some() && is_newer(tx, parked)
}

fn is_newer(tx: &Tx<'_>, parked: &Parked) -> bool {
    let machine = parked.command.pid.machine();
    let both = tx.deployments.record(machine).zip(tx.shared.machines.get(machine));
    both.is_some_and(|(record, own)| record.is_newer(&parked.source, &own.source))
}

pub(crate) async fn reread(tx: &mut Tx<'_>, parked: &Parked) -> Result<Reading> {
    let command = &parked.command;
    let machine = tx.shared.machine(command.pid.machine())?;
    if parked.source == machine.source {
        return Ok(Reading::Same);
    }
    let stored = tx.shared.read_event(machine, &command.event, &command.data);
    if is_for_a_newer_source(tx, parked) {
        let is_known =
            stored.is_ok_and(|event| event.data == command.data) && !means_more(tx, &machine.shape, &command.event);
        return Ok(if is_known { Reading::Same } else { Reading::Foreign });
    }
    let hook = tx.hook(command.hook.as_ref()).await?;
    let stored = match &hook {
        Some(hook) => stored.and_then(|event| misfit(tx, machine, hook, &event.name).map_or(Ok(event), Err)),
        None => stored.and_then(|event| keeping_values(command, event)),
    };
    let decoded = hook.and_then(|hook| Some((decode(machine, &hook)?, hook)));
    Ok(match (decoded, stored) {
        (Some((fresh, _)), _) if (&fresh.pid, &fresh.id) == (&command.pid, &command.id) => {
            Reading::Fresh(Command { quiet: command.quiet, ..fresh }.into())
        }
        (Some((_, hook)), _) => Reading::Elsewhere(hook),
        (None, Ok(event)) => Reading::Fresh(Command { event: event.name, data: event.data, ..command.clone() }.into()),
        // After a rollback, the source that can read it may come back.
        (None, Err(_)) if is_newer(tx, parked) || tx.deployments.behind(machine.name()).is_some() => Reading::Foreign,
        (None, Err(error)) => Reading::Unreadable(error),
    })
}
