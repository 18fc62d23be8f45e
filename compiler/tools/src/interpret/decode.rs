//! Reads webhooks for an interpreted machine.

use fromset_core::json::{DecodeError, Decoded, DecodedAll, Object};
use fromset_core::wire::{Message, Payload};

use super::{Event, Interpreter, read_value};
use crate::model::EventId;

impl Interpreter {
    pub(super) fn decode_raw(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Event>, DecodeError> {
        self.wire().own.decode(headers, body, |event, payload| self.build(event, payload))
    }

    pub(super) fn decode_all_raw(&self, headers: &[(&str, &str)], body: &[u8]) -> DecodedAll<Event> {
        self.wire().own.decode_all(headers, body, |event, payload| self.build(event, payload))
    }

    /// The events of a file's record, if it is a batch. One without elements may be an event in the default envelope.
    #[inline]
    pub fn read_batch(&self, message: &Message<'_>) -> Option<DecodedAll<Event>> {
        let build = |event, payload: &Payload<'_>| self.build(event, payload);
        let all = self.wire().own.is_batch(message).then(|| self.wire().own.read_all(message, &build))?;
        let is_nameless = all.as_ref().is_ok_and(|all| matches!(all[..], [] | [Err(DecodeError::Missing { .. })]));
        match self.wire().plain.read(message, build) {
            Ok(Some(plain @ Decoded::Event(_))) if is_nameless || !message.field("key").is_absent() => {
                Some(Ok(vec![Ok(plain)]))
            }
            _ => Some(all),
        }
    }

    pub(super) fn read_named(&self, name: &str, fields: &Object) -> Result<Event, DecodeError> {
        let declared = self.model().event_named(name).map(|event| event.id.index());
        self.wire().own.read_named(declared, name, fields, |event, payload| self.build(event, payload))
    }

    /// Reads one event of a file, in the machine's envelope or else the default one. With `None`, it is in neither.
    pub fn read_message(&self, message: &Message<'_>) -> Result<Option<Decoded<Event>>, DecodeError> {
        let build = |event, payload: &Payload<'_>| self.build(event, payload);
        match self.wire().own.read(message, build)? {
            None => self.wire().plain.read(message, build),
            decoded => Ok(decoded),
        }
    }

    /// The name under which a message came, in the machine's envelope or else the default one.
    pub fn name_in(&self, message: &Message<'_>) -> Option<String> {
        self.wire().own.name_in(message).or_else(|| self.wire().plain.name_in(message))
    }

    /// The error for a message that is in neither envelope.
    pub fn missing_name(&self, message: &Message<'_>) -> DecodeError {
        self.wire().own.missing_name(message)
    }

    fn build(&self, event: usize, payload: &Payload<'_>) -> Result<Event, DecodeError> {
        let kind = EventId::new(event);
        let fields = self.model()[kind].payload.iter().zip(&self.wire().places[event]);
        let values = fields.map(|(param, place)| match place {
            Some(place) => read_value(&payload.field_at(&param.name, place), &param.ty),
            None => read_value(&payload.field(&param.name), &param.ty),
        });
        Ok(Event { kind, payload: values.collect::<Result<_, _>>()? })
    }
}
