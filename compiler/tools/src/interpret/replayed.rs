//! An interpreted machine as its drivers take it, with `replay` if it has that.

use std::ops::Deref;

use fromset_core::replay::{Emitter, Policy, Replaying, Rules, Window};

use super::{Effect, Event, Interpreter, Record, Row};
use crate::model::Value;

#[derive(Clone, Debug)]
pub struct Replayed(pub Interpreter);

impl Deref for Replayed {
    type Target = Interpreter;

    fn deref(&self) -> &Interpreter {
        &self.0
    }
}

impl Replaying for Replayed {
    type Rules = Interpreter;
    type Kept = Window<Row, Event>;

    fn rules(&self) -> &Interpreter {
        &self.0
    }
}

impl Rules for Interpreter {
    #[inline]
    fn policy(&self) -> Option<Policy> {
        self.model().replay()
    }

    fn is_command(&self, event: &Event) -> bool {
        self.model()[event.kind].is_command
    }

    fn has_twins(&self, event: &Event) -> bool {
        self.model()[event.kind].wire_names.len() > 1
    }

    fn came_from<'e>(&self, event: &'e Event) -> Option<Option<&'e str>> {
        self.model()[event.kind].snapshot.as_ref()?.from.as_ref()?;
        Some(match event.payload.last()? {
            Value::Some(status) if let Value::String(status) = &**status => Some(status),
            _ => None,
        })
    }

    fn keeps_time(&self) -> bool {
        self.keeps_time
    }

    fn record_of(&self, row: &Row) -> Record {
        row.record()
    }

    fn emitter(&self, number: u16) -> Option<Emitter<'_>> {
        self.emitters.get(self.model(), number.into())
    }

    fn effect_number(&self, effect: &Effect) -> u16 {
        effect.kind.index() as u16
    }
}
