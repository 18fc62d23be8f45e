//! The passes, in order.

use std::sync::Arc;

use fromset_core::Order;
use fromset_ir::chart::Chart;
use fromset_ir::sorting::Arrange;
use fromset_ir::{Assurance, Compiled, Proof};

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::lower::{Lowered, lower};
use crate::matrix::{Matrix, Written};
use crate::model::Machine;
use crate::source::{Source, Span};
use crate::{chart, check, limits, links, needs, owning, reordering, syntax};

/// All that the compiler has to say about a source.
#[derive(Debug)]
pub struct Analysis {
    pub machines: Vec<Arc<Compiled>>,
    /// In source order, without those that an `allow` silences.
    pub diagnostics: Report,
    /// The name and the source of every machine, also of those that are not sound.
    pub extents: Vec<(String, Span)>,
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Drops every other machine, and what was found inside it.
    pub fn keep_only(&mut self, name: &str) {
        self.machines.retain(|compiled| compiled.machine.name == name);
        let others = || self.extents.iter().filter(|(other, _)| other != name);
        self.diagnostics.retain(|diagnostic| !others().any(|(_, extent)| extent.contains(diagnostic.span)));
    }
}

/// The passes of other crates, which have findings of their own.
#[derive(Clone, Copy)]
pub struct BackEnds {
    /// Finds the names that generated Rust cannot have.
    pub check_names: fn(&[&Machine], &mut Report),
    /// Without it, every `proof` is left empty.
    pub prove: Option<Prove>,
}

type Prove = fn(&Compiled, &Source, &mut Report) -> (Proof, Option<Assurance>);

/// A machine's `delivery` setting, which an unsound machine has too.
pub(crate) struct Setting {
    pub machine: String,
    pub extent: Span,
    pub order: Order,
    pub span: Span,
}

impl Setting {
    pub fn of(machine: &Machine, extent: Span) -> Option<Self> {
        let span = machine.delivery_span.filter(|_| machine.order != Order::Ordered)?;
        Some(Self { machine: machine.name.clone(), extent, order: machine.order, span })
    }
}

pub(crate) fn passes(source: &Source, back_ends: BackEnds) -> (Analysis, Vec<Setting>) {
    let mut diagnostics = Report::new();
    let file = syntax::parse(source.text(), &mut diagnostics);
    let lowered = lower(&file, source.text(), &mut diagnostics);
    drop(file);
    (back_ends.check_names)(&lowered.iter().map(|it| &it.machine).collect::<Vec<_>>(), &mut diagnostics);

    let extents = lowered.iter().map(|it| (it.machine.name.clone(), it.extent)).collect();
    let settings = lowered.iter().filter_map(|it| Setting::of(&it.machine, it.extent)).collect();
    let mut machines = Vec::new();
    let mut has_errors = Vec::new();
    for lowered in lowered {
        let mut own: Report = diagnostics.extract_if(.., |it| lowered.extent.contains(it.span)).collect();
        if let Some(compiled) = compile(lowered, &mut own) {
            machines.push(compiled);
            has_errors.push(own.iter().any(Diagnostic::is_error));
        }
        diagnostics.append(&mut own);
    }
    needs::link_needs(&mut machines, &mut diagnostics);

    for (compiled, has_errors) in machines.iter_mut().zip(has_errors) {
        if let Some(prove) = back_ends.prove
            && compiled.machine.delivery() != Order::Ordered
        {
            let mut own = Report::new();
            let (proof, assurance) = if has_errors { (Proof::Failed, None) } else { prove(compiled, source, &mut own) };
            compiled.proof = Some(proof);
            compiled.assurance = assurance;
            links::qualify(&compiled.machine, &mut own);
            diagnostics.extend(own.into_iter().filter(|diagnostic| !compiled.machine.allows(diagnostic)));
        }
        if !has_errors && links::add(&mut compiled.machine) {
            replan(compiled);
        }
    }
    let machines = machines.into_iter().map(Arc::new).collect();
    (Analysis { machines, diagnostics: tidy(diagnostics), extents }, settings)
}

/// After the rules have gained statements. There is nothing new to find.
fn replan(compiled: &mut Compiled) {
    let machine = &compiled.machine;
    let mut written = compiled.matrix.take().map(|matrix| matrix.written);
    if let Some((chart, positions)) = machine.is_chart.then(|| chart::plan(machine, &mut Report::new())).flatten() {
        (compiled.chart, written) = (Some(chart), positions);
    }
    compiled.matrix = written.map(|written| Matrix::new(machine, written));
    if let Some(assurance) = &mut compiled.assurance {
        assurance.provisos.push("each change of status names the status before it".to_owned());
    }
}

/// Runs every check that can run, and returns the machine if back ends can read it.
fn compile(mut lowered: Lowered, report: &mut Report) -> Option<Compiled> {
    let planned = plan(&mut lowered, report);
    // A rule with a misspelt name was read with the likeliest one, which is too weak a ground to fault it on.
    let guesses: Vec<Span> =
        report.iter().filter(|it| it.code == Code::UnknownName).map(|it| it.span).take(limits::DIAGNOSTICS).collect();
    let rests_on_guess = |it: &Diagnostic| {
        let mut spans = it.related.iter().map(|(span, _)| span).chain([&it.span]);
        matches!(it.code, Code::Shadowed | Code::LeavesFinal)
            && spans.any(|span| guesses.iter().any(|&guess| span.contains(guess)))
    };
    report.retain(|diagnostic| !lowered.machine.allows(diagnostic) && !rests_on_guess(diagnostic));
    let (chart, matrix) = planned.filter(|_| lowered.is_sound)?;
    let compiled = Compiled { machine: lowered.machine, matrix, chart, unrolled: None, proof: None, assurance: None };
    let compiled = Compiled { unrolled: owning::plan(&compiled, report).ok()?, ..compiled };
    reordering::check(&compiled, report).then_some(compiled)
}

fn plan(lowered: &mut Lowered, report: &mut Report) -> Option<(Option<Chart>, Option<Matrix>)> {
    let is_within_limits = check::rules(lowered, report);
    if !is_within_limits || !lowered.is_whole || lowered.machine.states.is_empty() {
        return None;
    }
    check::wire(lowered, report);
    reordering::add_unknown_event(&mut lowered.machine);
    let machine = &lowered.machine;
    let (chart, written) = if machine.is_chart {
        let (chart, written) = lowered.is_sound.then(|| chart::plan(machine, report))??;
        (Some(chart), written)
    } else {
        let (states, events) = (machine.states.len(), machine.events.len());
        if states * events > limits::PAIRS {
            let message = format!("{states} states and {events} events make more than the limit of 16 million pairs");
            report.push(Diagnostic::error(Code::Limit, message).at(machine.span));
            return None;
        }
        (None, Some(Written::flat(machine)))
    };
    let matrix = written.map(|written| Matrix::new(machine, written));
    if let Some(matrix) = &matrix {
        check::graph(lowered, matrix, report);
    }
    Some((chart, matrix))
}

/// Sorts by place, and drops the repeats that come of a rule being spelt out for each event.
fn tidy(mut diagnostics: Report) -> Report {
    if diagnostics.len() > limits::DIAGNOSTICS {
        diagnostics.arrange_by_key(|it| (it.level, it.span));
        diagnostics.dedup();
    }
    let omitted = diagnostics.split_off(diagnostics.len().min(limits::DIAGNOSTICS));
    diagnostics.arrange_by(|a, b| (a.span, a.level, a.code, &a.message).cmp(&(b.span, b.level, b.code, &b.message)));
    diagnostics.dedup();
    if let Some(first) = omitted.first() {
        let message =
            format!("{} more findings are not shown, past the limit of {}", omitted.len(), limits::DIAGNOSTICS);
        diagnostics.push(Diagnostic::note(Code::Limit, message).at(first.span));
    }
    diagnostics
}
