//! Drives a handler in any language through every pair of a machine, and through shuffled histories.

mod child;
mod error;
mod given;
mod http;
mod junit;
mod lines;
mod reference;
mod report;
mod request;

pub use error::{Broken, SetupError};
pub use fromset_testing::conformance::HISTORIES;
pub use given::Given;
pub use http::{Endpoint, Header, HookUrl};
pub use junit::junit;
pub use reference::Reference;
pub use report::Report;

use std::ffi::OsString;
use std::time::Duration;

use fromset_ir::matrix::PositionId;
use fromset_ir::model::{Event, EventId, Machine};
use fromset_testing::conformance::{Handler, Tester, Tried, block_on};

use crate::choice::ChoiceError;
use error::Breach;

/// What is tested, and how hard.
pub struct Trial {
    /// The handler, or with an endpoint the command that reads a row. It is not empty.
    pub command: Vec<OsString>,
    pub endpoint: Option<Endpoint>,
    /// The events whose pairs are tested. With none, all are.
    pub events: Vec<String>,
    pub histories: usize,
    pub seed: u64,
    /// Whether a handler may leave a `lookup` to the sender's retries.
    pub allows_unsettled: bool,
    /// For one answer.
    pub timeout: Duration,
}

impl Trial {
    /// `progress` is told how many parts are done, and how many there are.
    pub fn run<'a>(&self, model: &'a Reference, progress: &dyn Fn(usize, usize)) -> Result<Report<'a>, SetupError> {
        let report = Report::new(model, chosen(model.machine, &self.events)?, self.histories, self.seed);
        let tester = Tester::new(model).must_settle(!self.allows_unsettled);
        Ok(match &self.endpoint {
            Some(endpoint) => {
                let handler = http::Http::new(model, endpoint, &self.command, self.timeout)?;
                drive(tester.without_resets(), handler, report, progress)
            }
            None => drive(tester, lines::Lines::start(model, &self.command, self.timeout)?, report, progress),
        })
    }
}

/// The events of these names, or else all of them.
fn chosen(machine: &Machine, names: &[String]) -> Result<Vec<EventId>, ChoiceError> {
    if let Some(name) = names.iter().find(|name| machine.event_named(name).is_none()) {
        return Err(ChoiceError::unknown("event", name, machine.events.iter().map(|event| event.name.as_str())));
    }
    let is_chosen =
        |event: &&Event| names.contains(&event.name) || names.is_empty() && machine.unknown_event() != Some(event.id);
    Ok(machine.events.iter().filter(is_chosen).map(|it| it.id).collect())
}

fn drive<'a>(
    tester: Tester<Reference>,
    mut handler: impl Handler<PositionId, Error = Broken>,
    mut report: Report<'a>,
    progress: &dyn Fn(usize, usize),
) -> Report<'a> {
    let model = report.model;
    let pairs: Vec<_> = report.planned().collect();
    let mut run = async || {
        for &(event, at) in &pairs {
            let tried = tester.pair(&mut handler, event.index(), &at).await.map_err(|broken| {
                let pair = model.pair_name(event, at);
                let is_on_the_way = broken.during != pair;
                Broken { during: if is_on_the_way { format!("{pair}, at {}", broken.during) } else { pair }, ..broken }
            })?;
            report.pairs.push(tried);
            progress(report.pairs.len(), pairs.len() + 1);
        }
        if !report.pairs.is_empty() && report.pairs.iter().all(|tried| matches!(tried, Tried::Skipped)) {
            return Err(Broken { during: model.machine.name.clone(), breach: Breach::Untestable });
        }
        report.shuffled = Some(tester.histories(&mut handler, report.histories, report.seed).await?);
        Ok(())
    };
    let ended = block_on(run());
    report.broken = ended.err();
    report.has_looked_up = tester.has_looked_up();
    report
}
