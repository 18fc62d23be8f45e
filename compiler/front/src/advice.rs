//! Tries a machine with `replay` and `by sequence`, or without, so that advice to change one line is known to work.

use fromset_core::Order;
use fromset_core::replay::KEPT_EVENTS;
use fromset_ir::Proof;

use crate::analysis::{Analysis, BackEnds, Setting, passes};
use crate::diagnostic::{Code, Diagnostic, Fix, Level};
use crate::model::Machine;
use crate::source::{Source, Span};

const OF_ROW: &[Code] = &[
    Code::Ambiguous,
    Code::TwoWriters,
    Code::OrderDependent,
    Code::Race,
    Code::Diverges,
    Code::Stuck,
    Code::Rejected,
    Code::Unproven,
];
const OF_EFFECTS: &[Code] = &[Code::LostEffect, Code::PhantomEffect, Code::ReorderedEffect];

impl Setting {
    fn with_replay(&self, source: &Source) -> (Fix, String) {
        let line = source.text()[..self.span.range().start].rsplit('\n').next().unwrap_or_default();
        let gap = if line.trim().is_empty() { format!("\n{line}") } else { " ".to_owned() };
        let cost =
            format!("each row then keeps its last 35 days of events, up to {KEPT_EVENTS}, and `sql` cannot do that");
        match self.order {
            Order::Unordered => (
                Fix { span: self.span, replacement: format!("delivery unordered by time;{gap}replay;") },
                format!("if the sender gives times, `by time` with `replay;` mends this: {cost}"),
            ),
            _ => (
                Fix { span: Span { start: self.span.end, ..self.span }, replacement: format!("{gap}replay;") },
                format!("`replay;` mends this, by sorting the events and applying the rules in order: {cost}"),
            ),
        }
    }

    fn by_sequence(&self, _: &Source) -> (Fix, String) {
        let help = "if the sender numbers each row's events with no gap, `delivery unordered by sequence;` mends this: \
                    an event then waits for all before it";
        (Fix { span: self.span, replacement: "delivery unordered by sequence;".to_owned() }, help.to_owned())
    }

    fn is_at_fault(&self, finding: &Diagnostic) -> bool {
        let is_of_effects = OF_EFFECTS.contains(&finding.code) && finding.level != Level::Note;
        self.extent.contains(finding.span) && (OF_ROW.contains(&finding.code) || is_of_effects)
    }
}

/// Runs every pass on a source, and adds the advice.
pub fn analyse(source: &Source, back_ends: BackEnds) -> Analysis {
    let (mut analysis, settings) = passes(source, back_ends);
    if back_ends.prove.is_some() {
        offer_mends(source, back_ends, settings, &mut analysis);
    }
    analysis
}

/// Gives the findings that one line would mend their fixes, and the first of each machine the help too.
fn offer_mends(source: &Source, back_ends: BackEnds, mut settings: Vec<Setting>, analysis: &mut Analysis) {
    settings.retain(|setting| analysis.diagnostics.iter().any(|finding| setting.is_at_fault(finding)));
    if settings.is_empty() {
        return;
    }
    for mend in [Setting::with_replay, Setting::by_sequence] {
        let mends: Vec<(Fix, String)> = settings.iter().map(|setting| mend(setting, source)).collect();
        let tried = try_with(source, back_ends, mends.iter().map(|(fix, _)| fix));
        for (setting, (fix, help)) in settings.iter().zip(mends) {
            let Some(effects) = proved(&tried, &setting.machine) else { continue };
            let mut help = Some(help);
            for finding in analysis.diagnostics.iter_mut().filter(|finding| setting.is_at_fault(finding)) {
                let is_of_effects = OF_EFFECTS.contains(&finding.code) || finding.message.starts_with("the effects of");
                if *effects == Proof::Proved || !is_of_effects {
                    finding.notes.extend(help.take().map(|help| ("help", help)));
                    finding.fixes.push(fix.clone());
                }
            }
        }
    }
}

/// Adds a note for each machine that would be proved without its `replay`, effects and all.
pub fn note_needless_replay(source: &Source, back_ends: BackEnds, analysis: &mut Analysis) {
    let removal = |machine: &Machine| Some(Fix { span: machine.replay_span?, replacement: String::new() });
    let removals: Vec<_> = analysis.machines.iter().filter_map(|it| Some((it, removal(&it.machine)?))).collect();
    if removals.is_empty() {
        return;
    }
    let tried = try_with(source, back_ends, removals.iter().map(|(_, fix)| fix));
    for (compiled, fix) in removals {
        let machine = &compiled.machine;
        let without = tried.machines.iter().find(|it| it.machine.name == machine.name);
        let help = match without.is_some_and(|it| it.needs_lookups()) {
            true => "without it a row keeps no events, and `sql` works, but more ties may need a lookup",
            false => "without it a row keeps no events, and `sql` works",
        };
        let note = Diagnostic::note(Code::NeedlessReplay, format!("`{}` is proved without `replay` too", machine.name));
        let note = note.at(fix.span).about(&machine.name).help(help).fix(fix.span, "");
        if proved(&tried, &machine.name) == Some(&Proof::Proved) && !machine.allows(&note) {
            analysis.diagnostics.push(note);
        }
    }
}

/// The edits are in source order.
fn try_with<'f>(source: &Source, back_ends: BackEnds, edits: impl DoubleEndedIterator<Item = &'f Fix>) -> Analysis {
    let mut text = source.text().to_owned();
    edits.rev().for_each(|edit| text.replace_range(edit.span.range(), &edit.replacement));
    passes(&Source::new(source.name.clone(), text), back_ends).0
}

/// The word for the effects of a machine that is proved.
fn proved<'a>(analysis: &'a Analysis, name: &str) -> Option<&'a Proof> {
    let compiled = analysis.machines.iter().find(|compiled| compiled.machine.name == name)?;
    compiled.effects().filter(|_| compiled.proof == Some(Proof::Proved))
}
