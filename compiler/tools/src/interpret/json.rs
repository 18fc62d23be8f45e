//! The JSON form of an interpreted machine's events, rows and effects.

use fromset_core::json::{
    DecodeError, Decoded, DecodedAll, JsonMachine, Object, ProcessRequest, ProcessVerb, Shape, StoredEffect, StoredRow,
};
use fromset_core::wire::Field;
use fromset_core::{Machine as _, Pid, codegen};
use fromset_ir::matrix::Debt;
use fromset_ir::program::key_text;

use super::{Data, Effect, Event, Interpreter, Record, Row, State, Written, chart, held, read_value, value_to_json};
use crate::model::{self, EventId, Merge, Param, Process, StateId, Type, Value, Verb};

fn by_name(params: &[Param], values: &[Value]) -> Object {
    params.iter().zip(values).map(|(param, value)| (param.name.clone(), value_to_json(value))).collect()
}

/// A row holds null for an unread type's default, which the compiler cannot know.
fn read_field(data: &Object, field: &model::Field) -> Result<Value, DecodeError> {
    match (&field.ty, Field::of(data, &field.name)) {
        (Type::Opaque(_), stored) if stored.is_absent() => Ok(Value::default_of(&field.ty)),
        (ty, stored) => read_value(&stored, ty),
    }
}

impl Interpreter {
    fn debts(&self) -> &[Debt] {
        self.compiled().matrix.as_ref().map_or(&[], |matrix| &matrix.debts)
    }

    /// `spellings` picks, in order of preference, the names that a state may go by.
    fn state_called(&self, name: &str, spellings: [fn(&model::State, &str) -> bool; 3]) -> Result<State, DecodeError> {
        let states = &self.model().states;
        let find = |name: &str| spellings.iter().find_map(|is| states.iter().find(|state| is(state, name)));
        let chart = self.compiled().chart.as_ref();
        let named: Option<Vec<StateId>> = match find(name) {
            Some(state) => Some(vec![state.id]),
            None if chart.is_some() => name.split('+').map(|name| Some(find(name)?.id)).collect(),
            None => None,
        };
        let state = named.and_then(|ids| match chart {
            Some(chart) => chart::state_of(chart, &ids),
            None => Some(State::of(&ids)),
        });
        state.ok_or_else(|| DecodeError::UnknownState(name.to_owned()))
    }

    fn request(&self, process: &Process, to: &Value, ty: &Type) -> ProcessRequest {
        let verb = match process.verb {
            Verb::Delegate => ProcessVerb::Delegate,
            Verb::Call => ProcessVerb::Call,
            Verb::Send => ProcessVerb::Send,
            Verb::Spawn => ProcessVerb::Spawn,
            Verb::Kill => ProcessVerb::Kill,
        };
        let is_pid = *ty.innermost() == Type::Pid;
        let pid =
            key_text(to).and_then(|to| if is_pid { Pid::parse(&to) } else { Some(Pid::new(&process.machine, &to)) });
        let name = |event: Option<EventId>| event.map(|event| self.model()[event].name.clone());
        let mut request = ProcessRequest::new(verb, pid);
        (request.event, request.label, request.wait) = (process.event.clone(), process.label.clone(), process.wait);
        (request.done, request.failed, request.check) = (name(process.done), name(process.failed), name(process.check));
        request
    }
}

const DECLARED: fn(&model::State, &str) -> bool = |state, name| state.name == name;
const STORED: fn(&model::State, &str) -> bool = |state, name| state.stored == name;
const FORMER: fn(&model::State, &str) -> bool = |state, name| state.was.iter().any(|was| was == name);

impl JsonMachine for Interpreter {
    fn shape(&self) -> Shape {
        codegen::json::shape(&fromset_ir::shape::json(self.compiled()))
    }

    fn decode(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Decoded<Event>, DecodeError> {
        self.decode_raw(headers, body)
    }

    fn decode_all(&self, headers: &[(&str, &str)], body: &[u8]) -> DecodedAll<Event> {
        self.decode_all_raw(headers, body)
    }

    fn split(&self, headers: &[(&str, &str)], body: &[u8]) -> Result<Vec<String>, DecodeError> {
        self.wire().own.split(headers, body)
    }

    fn read_event(&self, name: &str, payload: &Object) -> Result<Event, DecodeError> {
        self.read_named(name, payload)
    }

    fn write_event(&self, event: &Event) -> Result<Object, DecodeError> {
        Ok(by_name(&self.model()[event.kind].payload, &event.payload))
    }

    fn read_row(&self, stored: &StoredRow) -> Result<Row, DecodeError> {
        if stored.format > StoredRow::FORMAT {
            return Err(DecodeError::NewerFormat(stored.format));
        }
        let machine = self.model();
        let mut renames = Vec::new();
        for field in &machine.fields {
            renames.extend(field.was.iter().map(|former| (former.as_str(), field.name.as_str())));
        }
        let renamed = (!renames.is_empty()).then(|| codegen::json::renamed(stored, &renames));
        let stored = renamed.as_ref().unwrap_or(stored);
        let event = |name: &String| {
            let formerly = || machine.events.iter().find(|event| event.was.contains(name));
            machine.event_named(name).or_else(formerly).map(|event| event.id)
        };
        let mut row = Row::new(self.state_called(&stored.state, [STORED, DECLARED, FORMER])?, Data::new(machine));
        (row.as_of, row.moved_by) = (machine.row_order().keep(stored.as_of), stored.moved_by.as_ref().and_then(event));
        row.owed = self.debts().iter().filter(|debt| stored.owed.contains(&debt.name)).map(|debt| debt.id).collect();
        for field in machine.fields.iter().filter(|field| stored.data.contains_key(&field.name)) {
            row.data.values[field.id.index()] = read_field(&stored.data, field)?;
            let is_merged = field.merge.is_some_and(|merge| merge != Merge::Sum);
            if let Some(written) = stored.written.get(&field.name).filter(|_| is_merged) {
                let mut tied: Vec<_> = written.tied.iter().filter_map(event).collect();
                tied.sort_unstable();
                *row.data.written_mut(field.id) = Written { stamp: written.stamp, tied, frozen: written.frozen };
            }
        }
        if let Some(chart) = &self.compiled().chart {
            chart::load(chart, machine, &mut row, stored);
        }
        if machine.holder().is_some() {
            row.hold(held::read(machine, &row.state, stored)?);
        }
        Ok(row)
    }

    fn write_row(&self, row: &Row) -> Result<StoredRow, DecodeError> {
        let machine = self.model();
        let name = |event: &EventId| machine[*event].name.clone();
        let data = machine.fields.iter().map(|field| (field.name.clone(), value_to_json(&row.data[field.id])));
        let mut stored = StoredRow::new(self.state_name(&row.state).into_owned(), data.collect());
        (stored.as_of, stored.moved_by) = (row.as_of, row.moved_by.as_ref().map(name));
        stored.owed = row.owed.iter().map(|debt| self.debts()[debt.index()].name.clone()).collect();
        for (field, Written { stamp, tied, frozen }) in &row.data.written {
            let written = stored.written.entry(machine[*field].name.clone()).or_default();
            (written.stamp, written.tied, written.frozen) = (*stamp, tied.iter().map(name).collect(), *frozen);
        }
        if let Some(chart) = &self.compiled().chart {
            chart::store(chart, machine, row, &mut stored);
        }
        stored.held = held::write(machine, row);
        Ok(stored)
    }

    fn read_record(&self, state: &str, data: &Object) -> Result<Record, DecodeError> {
        let fields = data.keys().map(|name| {
            let field = self.model().fields.iter().find(|field| field.name == *name);
            let field = field.ok_or_else(|| DecodeError::UnknownField(name.clone()))?;
            if field.ignores_null() && data[name].is_null() {
                return Ok(None);
            }
            Ok(Some((field.id, read_field(data, field)?)))
        });
        let state = self.state_called(state, [DECLARED, STORED, FORMER])?;
        Ok(Record { state, fields: fields.filter_map(Result::transpose).collect::<Result<_, _>>()? })
    }

    fn write_effect(&self, effect: &Effect) -> Result<StoredEffect, DecodeError> {
        let declared = &self.model()[effect.kind];
        let payload_from = usize::from(declared.process.is_some());
        let args = by_name(&declared.params[payload_from..], &effect.args[payload_from..]);
        let mut stored = StoredEffect::new(declared.name.clone(), args);
        stored.fails = declared.fails.map(|event| self.model()[event].name.clone());
        stored.process = declared.process.as_ref().map(|it| self.request(it, &effect.args[0], &declared.params[0].ty));
        Ok(stored)
    }
}
