//! A sender's event that is on its way while a command moves the row to where it is rejected.

use std::collections::{BTreeMap, HashSet};

use fromset_core::Reason;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::PositionId;
use crate::model::{EventId, RuleId};
use crate::proof::sender::Sender;

/// A move that starts here. A timer's has no rule.
struct Local {
    from: PositionId,
    by: Option<(EventId, RuleId)>,
}

pub(super) fn check(sender: &Sender, report: &mut Report) {
    let (machine, matrix) = (sender.machine, sender.matrix);
    let mut into: BTreeMap<PositionId, Vec<Local>> = BTreeMap::new();
    for command in machine.events.iter().filter(|it| it.is_command && !sender.allows(Code::Race, &it.name)) {
        for alternative in &matrix.written.alternatives[command.id.index()] {
            let (from, by) = (alternative.from, Some((command.id, alternative.rule)));
            if let Ok(motion) = alternative.answer {
                into.entry(motion.target(from)).or_default().push(Local { from, by });
            }
        }
    }
    for &(from, to) in &matrix.written.timed {
        into.entry(to).or_default().push(Local { from, by: None });
    }

    let mut reported = HashSet::new();
    for event in machine.events.iter().filter(|event| !event.is_command) {
        let ahead = &matrix.row(event.id).ahead;
        let races = into.iter().filter_map(|(&to, moves)| {
            let is_rejected = matrix.cell(event.id, to).decision.settled() == Some(Reason::Impossible);
            Some((to, moves.iter().find(|local| is_rejected && ahead.contains(local.from))?))
        });
        let races: Vec<_> = races.collect();
        if !races.is_empty() && reported.insert(sender.declared_name(event.id)) {
            report.push(warning(sender, event.id, &races));
        }
    }
}

fn warning(sender: &Sender, event: EventId, races: &[(PositionId, &Local)]) -> Diagnostic {
    const LISTED: usize = 8;
    let (machine, matrix) = (sender.machine, sender.matrix);
    let (name, (to, local)) = (sender.declared_name(event), races[0]);
    let (from, to) = (&matrix[local.from].name, &matrix[to].name);
    let cause = local.by.map_or("a timer".to_owned(), |(command, _)| format!("`{}`", machine[command].name));
    let targets: Vec<_> =
        races.iter().take(LISTED).map(|(to, _)| machine[matrix[*to].leaves[0]].name.as_str()).collect();
    let rule = format!("on {name} from {}", targets.join(" | "));
    let message = format!("`{name}` may be on its way when {cause} moves the row to `{to}`, where it is rejected");
    Diagnostic::warning(Code::Race, message)
        .at(local.by.map_or(machine[event].span, |(_, rule)| machine[rule].span))
        .label(format!("in `{from}`, the sender can still send `{}`", machine[event].name))
        .help(format!("say what it does there: `{rule} reject;`, or `ignore`, or a rule that undoes it"))
        .about(name)
}
