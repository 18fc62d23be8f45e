//! Statecharts: the plan that the engine runs, and the configurations that the matrix lists.

mod explore;
mod gate;
mod known;
mod paths;
mod reach;
mod structure;
mod tables;
mod written;

pub use gate::Gate;
pub use tables::{Chart, Place, node, state};

use std::collections::HashSet;

use fromset_core::Order;
use fromset_core::chart::{Action, ROOT};

use crate::Compiled;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::Written;
use crate::model::{Block, EventId, Machine, RuleId, Statement};
use explore::Stop;

impl Compiled {
    /// Whether several leaves can be active at once.
    pub fn has_regions(&self) -> bool {
        self.chart.as_ref().is_some_and(Chart::has_regions)
    }
}

/// Checks a statechart and plans it. `None` means that an error was reported. The macrosteps between its reachable
/// configurations come with it, unless there are too many.
pub(crate) fn plan(machine: &Machine, report: &mut Report) -> Option<(Chart, Option<Written>)> {
    if !structure::check(machine, report) {
        return None;
    }
    let chart = Chart::new(machine);
    let explored = explore::explore(machine, &chart);
    reach::check(machine, explored.as_ref().ok(), report);
    match explored {
        Ok(explored) => Some((chart, Some(written::written(machine, explored)))),
        Err(Stop::Endless(diagnostic)) => {
            report.push(*diagnostic);
            None
        }
        Err(Stop::Limit(limit)) if machine.order == Order::Ordered && !machine.typestate => {
            let message = format!("`{}` has no matrix: it has more than {limit}", machine.name);
            let help = "it still compiles and runs; only the matrix, its pair tests and SQL list configurations";
            report.push(Diagnostic::note(Code::NoMatrix, message).at(machine.span).about(&machine.name).help(help));
            Some((chart, None))
        }
        Err(Stop::Limit(limit)) => {
            let message = format!("`{}` has more than {limit}", machine.name);
            let help =
                "unordered delivery and `typestate` need the matrix; give independent parts machines of their own";
            report.push(Diagnostic::error(Code::Limit, message).at(machine.span).help(help));
            None
        }
    }
}

/// The statements that an action runs.
pub fn block_of(machine: &Machine, action: Action) -> &Block {
    static EMPTY: Block = Vec::new();
    match action {
        Action::Exit(node) => &machine[state(node)].exit,
        Action::Fire(rule) => &machine[RuleId(rule)].block,
        Action::Enter(node) => &machine[state(node)].enter,
        Action::Default(ROOT) => &machine.initial.block,
        Action::Default(node) => &machine[state(node)].initial.block,
        Action::Test(_) | Action::Take(_) => &EMPTY,
    }
}

/// The events that some block raises.
pub fn raised_events(machine: &Machine) -> HashSet<EventId> {
    let raised =
        |statement: &Statement| if let Statement::Raise { event, .. } = statement { Some(*event) } else { None };
    machine.blocks().flatten().filter_map(raised).collect()
}
