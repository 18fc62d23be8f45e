//! A machine's schema and statements.

use fromset_ir::program::Lowering;

use super::layout::Layout;
use super::options::Options;
use super::settle::{self, Settle};
use super::target::{Statement, Target};
use super::{existing, own, support, takeover, upgrade};
use crate::Compiled;
use crate::diagnostic::{Code, Diagnostic, Report};

/// The SQL of one machine.
#[derive(Clone, Debug)]
pub struct Script {
    /// What must have run before the statements can, each part ending in a semicolon.
    pub schema: String,
    /// In the order of the events.
    pub statements: Vec<Statement>,
    pub settle: Settle,
}

/// Writes a machine's SQL, or names everything in it that SQL cannot do.
pub fn generate(compiled: &Compiled, options: &Options) -> Result<Script, Report> {
    let machine = &compiled.machine;
    let Some(matrix) = &compiled.matrix else {
        let message = format!("`{}` has too many configurations to list in SQL", machine.name);
        return Err(vec![Diagnostic::error(Code::Unsupported, message).at(machine.span)]);
    };
    let mut report = Report::new();
    support::check(machine, matrix, options, &mut report);
    let layout = Layout::new(machine, matrix, options, &mut report);
    let target = Target { compiled, machine, matrix, dialect: options.dialect, layout };
    let is_own = !target.layout.exists;

    let mut statements = Vec::new();
    if report.is_empty() {
        let statement = if is_own { own::statement } else { existing::statement };
        for event in &machine.events {
            let lowering = Lowering(compiled);
            let programs = match machine.effects.is_empty() {
                true => Some(lowering.outlines(matrix, event.id)),
                false => lowering.outlines_in_full(matrix, event.id),
            };
            match programs {
                Some(programs) => statements.push(statement(&target, event, &programs, &mut report)),
                None => {
                    let message = format!(
                        "SQL cannot tell the effects of `{}`: they depend on a history, or on too many guards",
                        event.name
                    );
                    report.push(Diagnostic::error(Code::Unsupported, message).at(event.span));
                }
            }
        }
    }
    if !report.is_empty() {
        report.sort_by(|a, b| (a.span.start, &a.message).cmp(&(b.span.start, &b.message)));
        report.dedup();
        return Err(report);
    }
    let schema = if is_own { own::schema(&target) } else { existing::schema(&target, options.alter) };
    let upgrade = if is_own || options.alter { upgrade::from_jsonb(&target) } else { String::new() };
    let seed = if options.alter { takeover::seed(&target) } else { String::new() };
    Ok(Script { schema: schema + &upgrade + &seed, statements, settle: settle::statement(&target) })
}
