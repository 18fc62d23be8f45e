//! A handler that speaks JSON lines on its stdin and stdout.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use fromset_compiler::matrix::PositionId;
use fromset_compiler::model::EventId;
use fromset_core::Time;
use fromset_core::json::{Object, Value};
use fromset_core::testing::{Answer, Handler, Step};
use serde::Serialize;

use super::child::{Child, ChildError};
use super::{Broken, Reference};
use crate::Error;

pub struct Lines<'a> {
    model: &'a Reference<'a>,
    child: Child,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Request<'a> {
    Reset { key: &'a str, state: &'a str },
    Deliver { key: &'a str, event: &'a str, id: &'a str, at: Option<i64>, version: Option<u64>, data: Value },
}

#[derive(Debug, thiserror::Error)]
enum BadAnswer {
    #[error(r#"expected a line of JSON such as {{"state":"Open","status":200}}, got {0:?}; log to stderr"#)]
    Junk(String),
    #[error("the answer needs `{0}`, and is {1:?}")]
    Lacks(&'static str, String),
    #[error("the handler says that the row is then in {0:?}")]
    NotReset(String),
}

/// The start of what a program printed, for an error to quote.
pub fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().chars().take(120).collect()
}

impl<'a> Lines<'a> {
    pub fn start(model: &'a Reference, command: &[OsString], timeout: Duration) -> Result<Self, ChildError> {
        let mut program = Command::new(&command[0]);
        program.args(&command[1..]);
        Ok(Self { model, child: Child::converse(&mut program, timeout)? })
    }

    /// The answer, and an excerpt of it.
    fn ask(&mut self, request: &Request) -> Result<(Object, String), Error> {
        let line = self.child.ask(serde_json::to_string(request)?)?;
        let json = line.trim_ascii_start().strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        Ok((serde_json::from_slice(json).map_err(|_| BadAnswer::Junk(excerpt(json)))?, excerpt(json)))
    }

    fn try_reset(&mut self, key: &str, state: PositionId) -> Result<(), Error> {
        let (answer, _) = self.ask(&Request::Reset { key, state: &self.model.matrix[state].stored })?;
        match answer.get("state").and_then(Value::as_str) {
            Some(name) if self.model.state_called(Some(name)) != Ok(state) => {
                Err(BadAnswer::NotReset(excerpt(name.as_bytes())).into())
            }
            _ => Ok(()),
        }
    }

    fn try_deliver(&mut self, key: &str, id: &str, step: Step) -> Result<Answer<PositionId>, Error> {
        let (model, stamp) = (self.model, step.stamp());
        let (event, data) = (&model.machine.events[step.event].name, model.data(model.sample(step)));
        let request = Request::Deliver { key, event, id, at: stamp.at.map(Time::unix), version: stamp.version, data };
        let (answer, text) = self.ask(&request)?;
        let status = answer.get("status").and_then(Value::as_u64).filter(|status| (100..1000).contains(status));
        let state = answer.get("state").filter(|state| state.is_string() || state.is_null());
        match (status, state) {
            (Some(status), Some(state)) => {
                Ok(Answer::Status { status: status as u16, state: model.state_called(state.as_str()) })
            }
            (None, _) => Err(BadAnswer::Lacks(r#""status": an HTTP status, as a number"#, text).into()),
            (_, None) => Err(BadAnswer::Lacks(r#""state": a string, or null for no row"#, text).into()),
        }
    }
}

impl Handler<PositionId> for Lines<'_> {
    type Error = Broken;

    async fn reset(&mut self, key: &str, state: &PositionId) -> Result<(), Broken> {
        let reset = self.try_reset(key, *state);
        reset.map_err(|cause| Broken { during: format!("the reset to {}", self.model.matrix[*state].name), cause })
    }

    async fn deliver(
        &mut self,
        key: &str,
        id: &str,
        step: Step,
        from: &PositionId,
    ) -> Result<Answer<PositionId>, Broken> {
        let answer = self.try_deliver(key, id, step);
        answer.map_err(|cause| Broken { during: self.model.pair_name(EventId::new(step.event), *from), cause })
    }
}
