//! Statecharts: the plan that the engine runs, and the configurations that the matrix lists.

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::Written;
use crate::model::Machine;

/// One plan for each node, which the matrix, the interpreter and the Rust back end all read.
#[derive(Debug)]
pub struct Chart;

/// Checks a statechart and plans it. `None` means that an error was reported. The macrosteps between its reachable
/// configurations come with it, unless there are too many.
pub(crate) fn plan(machine: &Machine, report: &mut Report) -> Option<(Chart, Option<Written>)> {
    report.push(Diagnostic::error(Code::Unsupported, "statecharts are not supported yet").at(machine.span));
    None
}
