//! A handler that speaks JSON lines on its stdin and stdout.

use std::ffi::OsString;
use std::process::Command;
use std::time::Duration;

use fromset_core::Time;
use fromset_core::json::{Object, Value};
use fromset_ir::matrix::PositionId;
use fromset_ir::model::EventId;
use fromset_testing::conformance::{Answer, Handler, Sending, Situation};
use fromset_tools::webhook;
use serde::Serialize;

use super::child::Child;
use super::error::{Breach, Broken, ChildError, excerpt};
use super::reference::Reference;

pub struct Lines<'a> {
    model: &'a Reference<'a>,
    child: Child,
}

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Request<'a> {
    Reset {
        key: &'a str,
        state: &'a str,
    },
    Deliver {
        key: &'a str,
        event: &'a str,
        id: &'a str,
        at: Option<i64>,
        version: Option<u64>,
        data: Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        sender_state: Option<&'a str>,
    },
}

impl<'a> Lines<'a> {
    pub fn start(model: &'a Reference, command: &[OsString], timeout: Duration) -> Result<Self, ChildError> {
        let mut program = Command::new(&command[0]);
        program.args(&command[1..]);
        Ok(Self { model, child: Child::converse(&mut program, timeout)? })
    }

    /// The answer, and an excerpt of it.
    fn ask(&mut self, request: &Request) -> Result<(Object, String), Breach> {
        let line = self.child.ask(serde_json::to_string(request).expect("a request is JSON"))?;
        let json = line.trim_ascii_start().strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        Ok((serde_json::from_slice(json).map_err(|_| Breach::Junk(excerpt(json)))?, excerpt(json)))
    }

    fn try_reset(&mut self, key: &str, state: PositionId) -> Result<(), Breach> {
        let (answer, _) = self.ask(&Request::Reset { key, state: &self.model.matrix[state].stored })?;
        match answer.get("state").and_then(Value::as_str) {
            Some(name) if self.model.state_called(Some(name)) != Ok(state) => {
                Err(Breach::NotReset(excerpt(name.as_bytes())))
            }
            _ => Ok(()),
        }
    }

    fn try_deliver(&mut self, to: &Situation<'_, PositionId>, step: Sending) -> Result<Answer<PositionId>, Breach> {
        let (Situation { key, id, .. }, sender_state) =
            (to, to.record.map(|&it| self.model.matrix[it].stored.as_str()));
        let model = self.model;
        let stamp = step.stamp();
        let event = &model.machine.events[step.event].name;
        let data = model.data(model.sample(step));
        let request = Request::Deliver {
            key,
            event,
            id,
            at: stamp.at.map(Time::unix),
            version: stamp.version,
            data,
            sender_state,
        };
        let (answer, text) = self.ask(&request)?;
        let status = answer.get("status").and_then(Value::as_u64).filter(|status| (100..1000).contains(status));
        let state = answer.get("state").filter(|state| state.is_string() || state.is_null());
        match (status, state) {
            (Some(status), Some(state)) => {
                let body =
                    answer.get("body").and_then(webhook::text).map(|it| excerpt(it.as_bytes())).unwrap_or_default();
                Ok(Answer::Status { status: status as u16, state: model.state_called(state.as_str()), body })
            }
            (None, _) => Err(Breach::Lacks(r#""status": an HTTP status, as a number"#, text)),
            (_, None) => Err(Breach::Lacks(r#""state": a string, or null for no row"#, text)),
        }
    }
}

impl Handler<PositionId> for Lines<'_> {
    type Error = Broken;

    async fn reset(&mut self, key: &str, state: &PositionId) -> Result<(), Broken> {
        let reset = self.try_reset(key, *state);
        reset.map_err(|breach| Broken { during: format!("the reset to {}", self.model.matrix[*state].name), breach })
    }

    async fn deliver(&mut self, to: Situation<'_, PositionId>, step: Sending) -> Result<Answer<PositionId>, Broken> {
        let answer = self.try_deliver(&to, step);
        answer.map_err(|breach| Broken { during: self.model.pair_name(EventId::new(step.event), *to.from), breach })
    }
}
