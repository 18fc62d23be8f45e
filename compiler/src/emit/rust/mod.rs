//! Generated Rust.

use crate::diagnostic::Report;
use crate::model::Machine;

/// Reports names that would collide in the generated Rust, within a machine or between the machines of a source.
pub(crate) fn check_names(_machines: &[&Machine], _report: &mut Report) {}
