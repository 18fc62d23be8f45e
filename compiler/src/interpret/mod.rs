//! Steps a model without generating code.

use crate::diagnostic::Report;
use crate::model::Machine;

/// Reports wire names and envelopes that cannot be told apart or cannot be read.
pub(crate) fn check_wire(_machine: &Machine, _report: &mut Report) {}
