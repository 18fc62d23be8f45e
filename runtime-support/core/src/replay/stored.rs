//! A window as a stored row.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::borrow::Borrow;

use super::effects::emitters;
use super::machine::{Replaying, WindowOf};
use super::rules::Rules;
use super::runner::EntryOf;
use super::window::{ANY_EFFECT, Entry, Fit, Notes, Recent, Window};
use crate::answers::Answers;
use crate::json::{
    DecodeError, Decoded, DecodedAll, JsonMachine, KeptEvent, KeptEvents, Object, Shape, Standing, StoredEffect,
    StoredRow,
};

/// Opens a stored row. If today's source cannot read what it kept, the row as it stands becomes its base row.
///
/// # Errors
/// As for [`JsonMachine::read_row`].
pub fn read<M: Rules + JsonMachine>(rules: &M, stored: &StoredRow) -> Result<WindowOf<M>, DecodeError> {
    let now = rules.read_row(stored)?;
    let Some(policy) = rules.policy() else { return Ok(Window { now, recent: None }) };
    let as_of = policy.order.keep(stored.as_of);
    let recent = stored.recent.as_deref().and_then(|kept| {
        let mut entries = Vec::with_capacity(kept.events.len() + 1);
        for event in &kept.events {
            let entry = read_entry(rules, event).ok()?;
            entries.push(Some(entry).filter(|it| it.is_local || !policy.order.keep(it.stamp).is_none())?);
        }
        if let Some(first) = entries.first_mut() {
            first.before = Some(Box::new(rules.read_row(kept.base.as_ref()?).ok()?));
        }
        let KeptEvents { horizon, recorded: is_recorded, forked: is_forked, arrivals, .. } = *kept;
        Some(Box::new(Recent { entries: entries.into(), as_of, horizon, is_recorded, is_forked, arrivals }))
    });
    Ok(match recent {
        Some(_) => Window { now, recent },
        None => Window::new(now, as_of),
    })
}

fn read_entry<M: Rules + JsonMachine>(rules: &M, kept: &KeptEvent) -> Result<EntryOf<M>, DecodeError> {
    let event = kept.event.as_ref().map(|name| rules.read_event(name, &kept.data)).transpose()?;
    let is_local = event.as_ref().is_none_or(|event| rules.is_command(event));
    let number = |name: &String| emitters(rules).zip(0..).find(|(it, _)| it.name == name).map_or(ANY_EFFECT, |it| it.1);
    let has_notes = !(kept.emitted.is_empty() && kept.timed.is_empty() && kept.answers.is_empty());
    let notes = || Notes {
        emitted: kept.emitted.iter().map(number).collect(),
        timed: kept.timed.iter().map(number).collect(),
        answers: Answers(kept.answers.clone()),
    };
    Ok(Entry {
        id: kept.id,
        arrival: kept.arrival,
        fit: match kept.standing {
            Standing::Applies => Fit::Applies,
            Standing::Ignored => Fit::Ignored,
            Standing::Waits => Fit::Waits,
            Standing::LooksUp => Fit::LooksUp,
        },
        is_settled: !kept.unsettled,
        is_twin: kept.twin,
        notes: has_notes.then(|| Box::new(notes())),
        ..Entry::new(event, kept.stamp, is_local)
    })
}

/// The stored form of a window.
///
/// # Errors
/// As for [`JsonMachine::write_row`].
pub fn write<M: Rules + JsonMachine>(rules: &M, window: &WindowOf<M>) -> Result<StoredRow, DecodeError> {
    let mut stored = rules.write_row(&window.now)?;
    let Some(recent) = window.recent.as_deref() else { return Ok(stored) };
    let base = recent.entries.front().and_then(|first| first.before.as_deref());
    stored.as_of = recent.as_of;
    stored.recent = Some(Box::new(KeptEvents {
        base: base.map(|base| rules.write_row(base)).transpose()?,
        horizon: recent.horizon,
        recorded: recent.is_recorded,
        forked: recent.is_forked,
        arrivals: recent.arrivals,
        displaced: recent.entries.iter().filter(|entry| entry.is_displaced()).count(),
        events: recent.entries.iter().map(|entry| write_entry(rules, entry)).collect::<Result<_, _>>()?,
    }));
    Ok(stored)
}

fn write_entry<M: Rules + JsonMachine>(rules: &M, entry: &EntryOf<M>) -> Result<KeptEvent, DecodeError> {
    let names = |numbers: &[u16]| numbers.iter().map(|&it| rules.emitter(it).map_or("", |it| it.name).into()).collect();
    let none = Notes::default();
    let notes = entry.notes.as_deref().unwrap_or(&none);
    Ok(KeptEvent {
        event: entry.event.as_ref().map(|event| rules.event_name(event).into()),
        data: entry.event.as_ref().map(|event| rules.write_event(event)).transpose()?.unwrap_or_default(),
        stamp: entry.stamp,
        id: entry.id,
        arrival: entry.arrival,
        standing: match entry.fit {
            Fit::Applies => Standing::Applies,
            Fit::Ignored => Standing::Ignored,
            Fit::Waits => Standing::Waits,
            Fit::LooksUp => Standing::LooksUp,
        },
        unsettled: !entry.is_settled,
        twin: entry.is_twin,
        emitted: names(&notes.emitted),
        timed: names(&notes.timed),
        answers: notes.answers.0.clone(),
    })
}

#[diagnostic::do_not_recommend]
impl<D: Replaying<Rules: JsonMachine>> JsonMachine for D {
    fn shape(&self) -> Shape {
        self.rules().shape()
    }

    fn decode(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Self::Event>, DecodeError> {
        self.rules().decode(headers, body)
    }

    fn decode_all(&self, headers: &[(&str, &str)], body: &[u8]) -> DecodedAll<Self::Event> {
        self.rules().decode_all(headers, body)
    }

    fn split(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<String>, DecodeError> {
        self.rules().split(headers, body)
    }

    fn read_event(&self, name: &str, payload: &Object) -> Result<Self::Event, DecodeError> {
        self.rules().read_event(name, payload)
    }

    fn write_event(&self, event: &Self::Event) -> Result<Object, DecodeError> {
        self.rules().write_event(event)
    }

    fn read_row(&self, stored: &StoredRow) -> Result<Self::Row, DecodeError> {
        read(self.rules(), stored).map(Into::into)
    }

    fn write_row(&self, row: &Self::Row) -> Result<StoredRow, DecodeError> {
        write(self.rules(), row.borrow())
    }

    fn read_record(&self, state: &str, data: &Object) -> Result<Self::Record, DecodeError> {
        self.rules().read_record(state, data)
    }

    fn write_effect(&self, effect: &Self::Effect) -> Result<StoredEffect, DecodeError> {
        self.rules().write_effect(effect)
    }
}
