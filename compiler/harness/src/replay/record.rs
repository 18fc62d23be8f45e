//! Tells what one record of the input is, and hands it to the machines.

use std::borrow::Cow;

use fromset_core::json::{DecodeError, Decoded, JsonMachine, Object};
use fromset_core::wire::{Message, body_as_json};
use fromset_core::{Machine, Order, Stamp};
use fromset_tools::interpret::{Event, Interpreter, Record, read_value};
use serde_json::value::RawValue;

use super::error::{Problem, Stop};
use super::fold::{Fold, Undelivered};

/// Events are read this many at a time, and then delivered. The code for either fits the processor's first cache, and
/// the code for both does not.
const BATCH: usize = 64;

impl Fold<'_> {
    /// Takes a JSON object that starts on `line`.
    pub fn take_json(&mut self, json: &str, line: usize) -> Result<(), Stop> {
        let message = Message::new(&[], json).map_err(|error| Stop::json(line, &error))?;
        let taken = self.take_parsed(&self.recorded(message).listed(self.is_in_array), json, line);
        self.catch_up().and(taken)
    }

    pub fn recorded<'m>(&self, message: Message<'m>) -> Message<'m> {
        message.recorded().with_test_events(self.options.test_events)
    }

    /// As [`Fold::take_json`], where `message` was made from `json`. Its event may be left for [`Fold::catch_up`].
    pub fn take_parsed(&mut self, message: &Message<'_>, json: &str, line: usize) -> Result<(), Stop> {
        if self.batch.len() >= BATCH {
            self.catch_up()?;
        }
        if !message.field("event").is_absent() {
            self.line = line;
            return self.take_event(message).map_err(|problem| problem.at(line));
        }
        if message.field("object").label().is_ok_and(|object| object.as_deref() == Some("list")) {
            return self.take_list(json, line);
        }
        self.take_message(message, false, line)
    }

    /// Delivers the events that have been read. Its error comes before one from reading a later line.
    pub fn catch_up(&mut self) -> Result<(), Stop> {
        let mut batch = std::mem::take(&mut self.batch);
        for Undelivered { line, machine, decoded } in batch.drain(..) {
            self.line = line;
            let delivered = match decoded {
                Decoded::Event(delivery) => self.deliver(machine, delivery),
                Decoded::UnknownStatus { delivery, .. } => self.reject_status(machine, &delivery),
                Decoded::NotOurs { .. } => Ok(()),
            };
            delivered.map_err(|problem| problem.at(line))?;
        }
        self.batch = batch;
        Ok(())
    }

    /// Takes an event, a request that holds one, a `resync` or a `tick`.
    pub fn take_message(&mut self, message: &Message<'_>, is_csv: bool, line: usize) -> Result<(), Stop> {
        self.catch_up()?;
        self.line = line;
        let has = |name| !message.field(name).is_absent();
        let taken = match () {
            () if has("event") => self.take_event(message),
            () if has("resync") => self.take_resync(message, is_csv),
            () if has("headers") && has("body") => self.take_request(message),
            () if has("tick") => message.field("tick").get().map_err(Problem::from).and_then(|now| self.tick(now)),
            () => self.take_event(message),
        };
        self.catch_up().and(taken.map_err(|problem| problem.at(line)))
    }

    /// Whether some machine would look for an event's name where this message has something.
    pub fn finds_a_name_in(&self, message: &Message<'_>) -> bool {
        self.inboxes.iter().any(|inbox| !matches!(inbox.machine().interpreter.read_message(message), Ok(None)))
    }

    fn enqueue(&mut self, machine: usize, decoded: Decoded<Event>) {
        let is_keyless = matches!(&decoded, Decoded::Event(delivery) if delivery.key.is_empty());
        if is_keyless && self.inboxes[machine].machine().interpreter.model().envelope.is_some() {
            self.tally.keyless.add(self.line);
        }
        self.batch.push(Undelivered { line: self.line, machine, decoded });
    }

    fn take_event(&mut self, message: &Message<'_>) -> Result<(), Problem> {
        let mut is_known = false;
        let (mut unknown, mut numbered) = (None, Vec::new());
        let (mut is_empty, mut strangers) = (false, Vec::new());
        for machine in 0..self.inboxes.len() {
            let interpreter = &self.inboxes[machine].machine().interpreter;
            if let Some(all) = interpreter.read_batch(message) {
                let all = all?;
                is_empty |= all.is_empty();
                is_known |= !all.is_empty();
                for element in all {
                    match element {
                        Ok(Decoded::NotOurs { name }) => strangers.push(name),
                        Ok(decoded) => self.enqueue(machine, decoded),
                        Err(error) => self.tally.bad_element(&error, self.line),
                    }
                }
                continue;
            }
            match interpreter.read_message(message)? {
                None => {}
                Some(Decoded::NotOurs { name }) => unknown = Some(name),
                Some(Decoded::Event(delivery)) if interpreter.model().unknown_event() == Some(delivery.event.kind) => {
                    unknown = interpreter.name_in(message);
                    numbered.push((machine, Decoded::Event(delivery)));
                }
                Some(decoded) => {
                    self.enqueue(machine, decoded);
                    is_known = true;
                }
            }
        }
        // What another machine knows has its number in that machine's rows.
        numbered.into_iter().filter(|_| !is_known).for_each(|(machine, decoded)| self.enqueue(machine, decoded));
        // Of several machines, one may know what another does not.
        strangers.iter().filter(|_| self.inboxes.len() == 1).for_each(|name| self.tally.unknown(name, self.line));
        match (unknown, self.inboxes.first()) {
            _ if is_known => {}
            (None, _) if is_empty => self.tally.empty.add(self.line),
            (None, Some(first)) => return Err(first.machine().interpreter.missing_name(message).into()),
            (name, _) => self.tally.unknown(&name.unwrap_or_default(), self.line),
        }
        Ok(())
    }

    /// `{"headers":{…},"body":…}`, where the body is JSON, or a string with the raw body.
    fn take_request(&mut self, request: &Message<'_>) -> Result<(), Problem> {
        let headers: Object = request.field("headers").unread()?;
        // Some servers keep a list of values for each name.
        let values = headers.values().map(|value| value.get(0).unwrap_or(value));
        let values: Vec<_> = values.map(|it| it.as_str().map_or_else(|| it.to_string().into(), Cow::from)).collect();
        let headers: Vec<_> = headers.keys().zip(&values).map(|(name, value)| (name.as_str(), &**value)).collect();
        let body = request.field("body");
        let body: Cow<'_, str> =
            body.nested().map_or_else(|| body.get::<String>().map(Cow::from), |it| Ok(it.into()))?;
        let (json, is_form) = body_as_json(&headers, body.as_bytes(), true)?;
        let message = Message::new(&headers, &json).map_err(|it| DecodeError::Malformed { cause: it.to_string() })?;
        self.take_event(&self.recorded(message.textual(is_form)))
    }

    /// A page of Stripe's events.
    fn take_list(&mut self, json: &str, line: usize) -> Result<(), Stop> {
        #[derive(serde::Deserialize)]
        struct List<'a> {
            #[serde(borrow)]
            data: Vec<&'a RawValue>,
        }
        let list: List<'_> = serde_json::from_str(json).map_err(|error| Stop::json(line, &error))?;
        let mut counted = 0;
        let mut line = line;
        let mut events = Vec::new();
        for event in list.data.iter().map(|event| event.get()) {
            let offset = event.as_ptr().addr() - json.as_ptr().addr();
            line += json[counted..offset].matches('\n').count();
            counted = offset;
            events.push((self.recorded(Message::new(&[], event).map_err(|error| Stop::json(line, &error))?), line));
        }
        // Stripe lists the newest first, and an ordered machine cannot put that right.
        let times: Vec<_> = events.iter().map(|it| it.0.field("created").get::<fromset_core::Time>().ok()).collect();
        let is_newest_first = times.first() > times.last() && times.is_sorted_by(|a, b| a >= b);
        if is_newest_first && self.inboxes.iter().any(|inbox| inbox.machine().order() == Order::Ordered) {
            events.reverse();
        }
        events.iter().try_for_each(|(event, line)| self.take_message(event, false, *line))
    }

    fn take_resync(&mut self, message: &Message<'_>, is_csv: bool) -> Result<(), Problem> {
        let key = message.field("key").label()?.unwrap_or_default();
        let named = message.field("machine").label()?;
        let stamp = Stamp { at: message.field("at").get()?, version: message.field("version").get()? };
        let machines = self.inboxes.iter().map(|inbox| &inbox.machine().interpreter).enumerate();
        let machines = machines.filter(|(_, machine)| named.as_deref().is_none_or(|name| machine.name() == name));
        let mut fitting = Vec::new();
        let mut misfit = None;
        for (index, machine) in machines {
            match read_record(machine, message, is_csv) {
                Ok(record) => fitting.push((index, record)),
                Err(DecodeError::UnknownState(_)) if misfit.is_some() => {}
                Err(error) => misfit = Some(error),
            }
        }
        if fitting.len() > 1 {
            fitting.retain(|(index, _)| self.inboxes[*index].row(&key).is_some());
            if fitting.len() != 1 {
                return Err(Problem::WhichMachine);
            }
        }
        match (fitting.pop(), misfit) {
            (Some((index, record)), _) => self.resync(index, &key, record, stamp),
            (None, Some(error)) => Err(error.into()),
            (None, None) => Err(Problem::UnknownMachine(named.unwrap_or_default().into_owned())),
        }
    }
}

fn read_record(machine: &Interpreter, message: &Message<'_>, is_csv: bool) -> Result<Record, DecodeError> {
    let state = message.field("resync").get::<String>()?;
    let data = message.field("data");
    if !is_csv {
        return machine.read_record(&state, &data.unread::<Option<Object>>()?.unwrap_or_default());
    }
    // A CSV's other columns belong to its events, and a blank cell sets nothing.
    let mut record = machine.read_record(state.trim(), &Object::new())?;
    let nested = data.object().and_then(|json| Message::new(&[], json).ok()).map(|nested| nested.textual(true));
    for field in &machine.model().fields {
        let cell = nested.as_ref().map_or_else(|| message.field(&field.name), |nested| nested.field(&field.name));
        if !cell.is_absent() {
            record.fields.push((field.id, read_value(&cell, &field.ty)?));
        }
    }
    Ok(record)
}
