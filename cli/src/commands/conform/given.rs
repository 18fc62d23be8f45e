//! What the command line says of the handler's surroundings.

use std::sync::Arc;

use fromset_compiler::Compiled;
use fromset_compiler::model::{Event, Machine};
use fromset_core::json::{DecodeError, Object};

use crate::Error;
use crate::input::{ChoiceError, matrix_of, pick};

#[derive(clap::Args)]
pub struct Given {
    /// How the handler answers a host guard. Without it, either answer passes
    #[arg(long, value_name = "NAME=true|false", value_parser = assignment::<bool>)]
    guard: Vec<(String, bool)>,
    /// The state of the other machine's row that a `needs` reads. Without it, that row does not exist
    #[arg(long, value_name = "MACHINE=STATE", value_parser = assignment::<String>)]
    needed: Vec<(String, String)>,
    /// An event's data as a JSON object, over the made-up values. `*` stands for every event
    #[arg(long, value_name = "EVENT=JSON", value_parser = assignment::<Object>)]
    data: Vec<(String, Object)>,
}

#[derive(Debug, thiserror::Error)]
pub enum GivenError {
    #[error("expected a name, `=` and a value")]
    NoAssignment,
    #[error("--data for `{0}`: {1}")]
    Data(String, DecodeError),
}

fn assignment<T: std::str::FromStr<Err: Into<Error>>>(text: &str) -> Result<(String, T), Error> {
    let (name, value) = text.split_once('=').ok_or(GivenError::NoAssignment)?;
    Ok((name.to_owned(), value.parse().map_err(Into::into)?))
}

/// What `--data` may call an event.
fn spellings(event: &Event) -> impl Iterator<Item = &str> + Clone {
    [event.name.as_str(), "*"].into_iter().chain(event.snapshot.as_ref().map(|snapshot| snapshot.name.as_str()))
}

impl Given {
    /// What `--data` gives for an event. Of two values for one field, the later wins.
    pub fn data(&self, event: &Event) -> Object {
        let given = self.data.iter().filter(|(name, _)| spellings(event).any(|spelling| spelling == name));
        given.flat_map(|(_, data)| data.clone()).collect()
    }

    pub fn guard(&self, guard: &str) -> Option<bool> {
        self.guard.iter().rfind(|(name, _)| name == guard).map(|(_, answer)| *answer)
    }

    pub fn needed(&self, machine: &str) -> Option<&str> {
        self.needed.iter().rfind(|(name, _)| name == machine).map(|(_, state)| state.as_str())
    }

    pub fn check(&self, machine: &Machine) -> Result<(), ChoiceError> {
        fn known<'a>(
            kind: &'static str,
            name: &str,
            names: impl Iterator<Item = &'a str> + Clone,
        ) -> Result<(), ChoiceError> {
            if names.clone().any(|known| known == name) { Ok(()) } else { Err(ChoiceError::unknown(kind, name, names)) }
        }
        let needed = || machine.rules.iter().filter_map(|rule| Some(rule.needs.as_ref()?.machine.as_str()));
        self.guard.iter().try_for_each(|it| known("guard", &it.0, machine.guards.iter().map(|it| it.name.as_str())))?;
        self.needed.iter().try_for_each(|it| known("needed machine", &it.0, needed()))?;
        self.data.iter().try_for_each(|it| known("event", &it.0, machine.events.iter().flat_map(spellings)))
    }

    /// The interpreter takes the state of a needed row by its stored name.
    pub fn resolve(&mut self, machines: &[Arc<Compiled>]) -> Result<(), ChoiceError> {
        for (name, state) in &mut self.needed {
            let other = pick(machines, Some(name))?.remove(0);
            let matrix = matrix_of(&other)?;
            let names = matrix.positions().map(|id| matrix[id].name.as_str());
            let position = matrix.position_named(state).ok_or_else(|| ChoiceError::unknown("state", state, names))?;
            (*name, *state) = (other.machine.name.clone(), matrix[position].stored.clone());
        }
        Ok(())
    }
}
