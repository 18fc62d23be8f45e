//! Applies the kept webhooks that a machine did not know, in the order in which they came.

use std::sync::Arc;

use super::job::Job;
use super::outcome::Redone;
use crate::clock::millis;
use crate::db::statements::hooks;
use crate::db::{args, json};
use crate::digest::time_prefix;
use crate::limits::BATCH_BYTES;
use crate::machine::{Event, Hosted, Input};
use crate::record::hook::{Hook, Taken};
use crate::step::decide::decide;
use crate::step::deliver::try_deliver;
use crate::step::hook::{Arrival, Read};
use crate::tx::{Tx, Wants};
use crate::{Command, Early, Result};

/// The most events in one transaction, however many one batch has.
const EVENTS: usize = 500;

/// An event that its machine has not had.
struct Unseen {
    command: Command,
    event: Event,
    /// Its webhook, or its element of one.
    hook: Arc<Hook>,
    /// The id of the whole webhook, and who has taken what of it before this transaction.
    whole: Arc<(String, Taken)>,
}

pub(super) async fn apply(job: &Job<'_>, note: &mut impl FnMut(usize, Vec<Redone>)) -> Result<()> {
    let database = &job.engine.shared.database;
    let (mut after, end) = (String::new(), time_prefix(millis(job.engine.shared.clock.now()) + 1));
    loop {
        let (mut wanted, mut count, mut bytes) = (Vec::new(), 0, 0);
        for row in database.scan(hooks::PAGE, args![&after, &end]).await? {
            row.text(0)?.clone_into(&mut after);
            count += 1;
            // One that was kept again, for a dead letter or as an element, tells nothing of who has had it.
            let Some(taken) = row.json::<Option<Taken>>(2)?.filter(|_| Hook::batch_of(&after).is_none()) else {
                continue;
            };
            let taken: Taken =
                taken.into_iter().map(|(name, left)| (job.deployments.name_today(&name).to_owned(), left)).collect();
            let reached = row.maybe_text(1)?;
            let may_be_new =
                |it: &&Hosted| reaches(job, reached, it) && taken.get(it.name()).is_none_or(|left| !left.is_empty());
            if job.machines.iter().any(may_be_new) {
                wanted.push((after.clone(), taken));
                bytes += row.size(3)?;
            }
            if bytes > BATCH_BYTES / 2 {
                break;
            }
        }
        if count == 0 {
            return Ok(());
        }
        let found = take_page(job, wanted).await?;
        note(count, found);
    }
}

fn reaches(job: &Job<'_>, names: Option<&str>, machine: &Hosted) -> bool {
    names.is_none_or(|names| names.split(' ').any(|name| job.deployments.name_today(name) == machine.name()))
}

async fn take_page(job: &Job<'_>, wanted: Vec<(String, Taken)>) -> Result<Vec<Redone>> {
    let (shared, mut found, mut unseen) = (&job.engine.shared, Vec::new(), Vec::new());
    let ids = json(&wanted.iter().map(|(id, _)| id).collect::<Vec<_>>());
    for row in
        if wanted.is_empty() { Vec::new() } else { shared.database.scan(hooks::THESE, args![&ids, u64::MAX]).await? }
    {
        let hook = Arc::new(Hook::read(&row)?);
        let Ok(place) = wanted.binary_search_by(|(id, _)| id.cmp(&hook.id)) else { continue };
        let machines: Vec<_> =
            shared.machines.values().filter(|it| reaches(job, hook.machine.as_deref(), it)).collect();
        // What no machine can make sense of today has no event to apply.
        let Ok(arrival) = Arrival::read(&machines, hook, Early::Park) else { continue };
        let (id, mut taken) = wanted[place].clone();
        let mut events = Vec::new();
        let mut reads = arrival.reads;
        reads.retain(|(name, ..)| job.machines.iter().any(|it| it.name() == name));
        let position = |hook: &Hook| Hook::batch_of(&hook.id).map_or(0, |(_, position)| position);
        let had_any: Vec<_> = taken.keys().cloned().collect();
        for (name, _, hook) in reads.iter().filter(|(name, ..)| !had_any.contains(name)) {
            taken.entry(name.clone()).or_default().push(position(hook));
        }
        taken.values_mut().for_each(|left| left.sort_unstable());
        reads.retain(|(name, _, hook)| taken.get(name).is_some_and(|left| left.binary_search(&position(hook)).is_ok()));
        for (machine, read, hook) in reads {
            match read {
                Read::Event(command, event) => {
                    events.push((Command { quiet: !job.how.effects, ..command.data(event.data.clone()) }, event, hook))
                }
                Read::Faulty { key, reason, .. } => {
                    found.push(Redone::Broken { machine, hook: hook.id.clone(), key, reason })
                }
                Read::Unknown(_) => {}
            }
        }
        while !events.is_empty() {
            let part: Vec<_> = events.drain(..events.len().min(EVENTS - unseen.len())).collect();
            let whole = Arc::new((id.clone(), taken.clone()));
            unseen.extend(part.into_iter().map(|(command, event, hook)| Unseen {
                command,
                event,
                hook,
                whole: whole.clone(),
            }));
            if unseen.len() == EVENTS {
                taken = write(job, std::mem::take(&mut unseen), &mut found).await?;
            }
        }
    }
    if !unseen.is_empty() {
        write(job, unseen, &mut found).await?;
    }
    Ok(found)
}

/// Gives who has now taken what of the last webhook.
async fn write(job: &Job<'_>, unseen: Vec<Unseen>, found: &mut Vec<Redone>) -> Result<Taken> {
    let wants = unseen.iter().fold(Wants::default(), |wants, it| wants.event(&it.command, &it.event));
    let (redone, taken) = job.write(wants, unseen, |tx, unseen| Box::pin(deliver_all(tx, unseen))).await?;
    found.extend(redone);
    Ok(taken)
}

async fn deliver_all(tx: &mut Tx<'_>, unseen: &[Unseen]) -> Result<(Vec<Redone>, Taken)> {
    let (mut found, mut marks) = (Vec::new(), Vec::<(String, Taken)>::new());
    for Unseen { command, event, hook, whole } in unseen {
        if marks.last().is_none_or(|(id, _)| *id != whole.0) {
            marks.push((**whole).clone());
        }
        let (machine, key) = (command.pid.machine().to_owned(), command.pid.key().to_owned());
        let effects = match decide(tx, &command.pid, Input::Step(event, command.stamp), None).await {
            Err(error) if !error.blames_event() => return Err(error),
            decided => decided.into_iter().flat_map(|it| it.effects).map(|effect| effect.name).collect(),
        };
        let receipt = match try_deliver(tx, command).await? {
            Ok(receipt) => receipt,
            Err(refusal) => {
                found.push(Redone::Broken { machine, hook: hook.id.clone(), key: Some(key), reason: refusal.reason });
                continue;
            }
        };
        if receipt.parked {
            tx.keep_hook(hook);
        }
        let position = Hook::batch_of(&hook.id).map_or(0, |(_, position)| position);
        if let Some(left) = marks.last_mut().and_then(|(_, taken)| taken.get_mut(&machine)) {
            left.retain(|it| *it != position);
        }
        if !receipt.repeated {
            let crate::Receipt { event, verdict, from, to, .. } = receipt;
            found.push(Redone::Event { machine, key, event, id: command.id.clone(), verdict, from, to, effects });
        }
    }
    let rows = json(&marks.iter().map(|(id, taken)| (id, json(taken))).collect::<Vec<_>>());
    tx.sql().await?.execute(hooks::MARK, args![&rows]).await?;
    Ok((found, marks.pop().map(|(_, taken)| taken).unwrap_or_default()))
}
