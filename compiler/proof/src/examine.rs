//! Runs the proof's parts in turn, and gives each word only as far as nothing was left unexplored.

use std::collections::BTreeSet;

use fromset_ir::{Assurance, Compiled, Proof};

use crate::counterexample::{Counterexample, Fault};
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::run::Runner;
use crate::search::{Coverage, Limits, Searched, seek};
use crate::sender::Sender;
use crate::shape::{Argument, Doubts};
use crate::source::Source;
use crate::{checks, explain};

/// What the proof found, as data.
#[derive(Debug)]
pub struct Findings {
    pub proof: Proof,
    /// `None` if there is an error.
    pub assurance: Option<Assurance>,
    /// Whether the graph's shape alone rules out every error.
    pub is_by_shape: bool,
    /// The shortest for each fault. Effects and lookups are looked at only if there is no error.
    pub counterexamples: Vec<Counterexample>,
    /// The faults of effects that were neither shown nor ruled out.
    pub open: Vec<Fault>,
    pub diagnostics: Report,
}

/// Checks the fields and commands of an unordered machine that has a matrix, and proves it.
pub fn prove(compiled: &Compiled, source: &Source, report: &mut Report) -> (Proof, Option<Assurance>) {
    if compiled.machine.reordering.is_some() {
        return (Proof::Proved, Some(crate::sorted::assure(compiled, report)));
    }
    let findings = examine(compiled, source, Limits::default());
    report.extend(findings.diagnostics);
    (findings.proof, findings.assurance)
}

/// Runs the proof on an unordered machine, and searches no further than `limits`.
pub fn examine(compiled: &Compiled, source: &Source, limits: Limits) -> Findings {
    let mut findings = Findings {
        proof: Proof::Failed,
        assurance: None,
        is_by_shape: false,
        counterexamples: Vec::new(),
        open: Vec::new(),
        diagnostics: Vec::new(),
    };
    let Some(matrix) = &compiled.matrix else { return Findings { proof: Proof::Bounded(0), ..findings } };
    let sender = Sender::new(&compiled.machine, matrix);
    checks::run(&sender, &mut findings.diagnostics);
    if findings.diagnostics.iter().any(Diagnostic::is_error) {
        return findings;
    }
    let runner = Runner::new(&sender, compiled);
    let argument = Argument::new(&runner);
    let mut examiner = Examiner { runner: &runner, argument: &argument, source, limits, findings };
    examiner.row(&argument.errors());
    if examiner.findings.proof != Proof::Failed {
        let may_look_up = compiled.can_look_up();
        let lookups = examiner.lookups(&argument.lookups(may_look_up), may_look_up);
        examiner.effects(&argument.effects(), lookups);
    }
    examiner.findings
}

struct Examiner<'a> {
    runner: &'a Runner<'a>,
    argument: &'a Argument<'a>,
    source: &'a Source,
    limits: Limits,
    findings: Findings,
}

impl Examiner<'_> {
    fn tell(&mut self, found: Counterexample) {
        self.findings.diagnostics.push(explain::finding(self.runner.sender, self.source, &found));
        self.findings.counterexamples.push(found);
    }

    fn row(&mut self, doubts: &Doubts) {
        let sender = self.runner.sender;
        self.findings.is_by_shape = doubts.faults.is_empty();
        let Searched { found, unshown, coverage } = seek(self.runner, doubts, self.limits);
        if !found.is_empty() {
            return found.into_values().for_each(|found| self.tell(found));
        }
        let unshown =
            unshown.into_iter().next().map(|(fault, unshown)| explain::unshown(sender, fault, unshown.supposed));
        let blind_spot = self.runner.blind_spot().or_else(|| self.argument.timer_of_row());
        self.findings.proof = match (blind_spot.or(unshown), coverage) {
            (Some(spot), _) => {
                self.findings.diagnostics.push(explain::unproven(sender.machine, &spot, false));
                Proof::Unproven(spot.name)
            }
            (None, Coverage::All) => Proof::Proved,
            (None, Coverage::UpTo(events)) => Proof::Bounded(events),
        };
    }

    /// Whether the sender's record may be needed.
    fn lookups(&mut self, doubts: &Doubts, may_look_up: bool) -> bool {
        let sender = self.runner.sender;
        let Searched { found, unshown, coverage } = seek(self.runner, doubts, self.limits);
        if let Some(found) = found.into_values().next() {
            self.tell(found);
            return true;
        }
        let is_blind = may_look_up && matches!(self.findings.proof, Proof::Unproven(_));
        let is_open = coverage != Coverage::All || !unshown.is_empty() || is_blind || !self.runner.asks_at.is_empty();
        self.findings
            .diagnostics
            .extend(is_open.then(|| explain::open_lookup(sender, !self.runner.asks_at.is_empty())));
        is_open
    }

    fn effects(&mut self, doubts: &Doubts, lookups: bool) {
        let sender = self.runner.sender;
        let machine = sender.machine;
        let Searched { mut found, unshown, coverage } = seek(self.runner, doubts, self.limits);
        let twice = checks::counted_twice::check(self.runner);
        let mut wrong_effects = BTreeSet::new();
        // What a second wire name emits again has a warning of its own, and ids are not enough for it.
        let is_told = |fault: Fault| {
            matches!(fault, Fault::Phantom(_) | Fault::EmittedTwice(_) | Fault::CountedTwice(_))
                && twice.iter().any(|it| it.0.subject(machine) == fault.subject(machine))
        };
        wrong_effects.extend(twice.iter().filter_map(|it| it.0.effect()));
        let reordered: Vec<Fault> = found.keys().copied().filter(|it| matches!(it, Fault::Reordered(_))).collect();
        let is_told = |fault: Fault| {
            is_told(fault) || matches!(fault, Fault::Overdue(effect) if reordered.contains(&Fault::Reordered(effect)))
        };
        found.retain(|&fault, _| !is_told(fault));
        let is_open = |fault: &Fault| {
            let is_unexplored = coverage != Coverage::All || unshown.contains_key(fault);
            is_unexplored && !found.contains_key(fault) && !is_told(*fault)
        };
        let open: BTreeSet<Fault> = doubts.faults.iter().map(|it| it.0).filter(is_open).collect();
        let all: Vec<Fault> = found.keys().chain(&open).copied().collect();
        wrong_effects.extend(found.keys().filter(|fault| fault.spoils_an_effect()).filter_map(|fault| fault.effect()));

        let blind_spot = self.runner.blind_spot_of_effects().or_else(|| self.argument.timer_of_effects());
        let blind_spot = blind_spot.filter(|_| !matches!(self.findings.proof, Proof::Unproven(_)));
        self.findings.diagnostics.extend(blind_spot.iter().map(|spot| explain::unproven(machine, spot, true)));
        let unshown = unshown.iter().find(|it| it.0.spoils_an_effect() && open.contains(it.0));
        let unshown = unshown.map(|(&fault, unshown)| explain::unshown(sender, fault, unshown.supposed));
        let bound = if let Coverage::UpTo(events) = coverage { Some(events) } else { None };
        let own_bound = bound.filter(|_| open.iter().any(|fault| fault.spoils_an_effect()));
        let effects = match (&self.findings.proof, blind_spot.or(unshown), own_bound) {
            _ if !wrong_effects.is_empty() => Proof::Failed,
            (Proof::Proved | Proof::Bounded(_), Some(spot), _) => Proof::Unproven(spot.name),
            (Proof::Proved, _, Some(events)) => Proof::Bounded(events),
            (&Proof::Bounded(row), _, Some(events)) => Proof::Bounded(row.min(events)),
            (row, ..) => row.clone(),
        };
        self.findings.assurance = Some(Assurance {
            effects,
            wrong_effects: wrong_effects.into_iter().map(|effect| machine[effect].name.clone()).collect(),
            lookups,
            needs_ids: !twice.is_empty() || all.iter().any(|fault| fault.code() == Code::NeedsIds),
            needs_short_waits: all.iter().any(|fault| matches!(fault, Fault::Overdue(_))),
            provisos: explain::provisos(sender, self.argument.has_resyncs()),
        });

        let (overdue, others): (Vec<_>, Vec<_>) =
            found.into_values().partition(|it| matches!(it.fault, Fault::Overdue(_)));
        others.into_iter().for_each(|found| self.tell(found));
        self.findings.diagnostics.extend(explain::overdue(sender, self.source, &overdue));
        self.findings.counterexamples.extend(overdue);
        self.findings.diagnostics.extend(twice.into_iter().map(|it| it.1));
        // Where the row's own word is lower, it has said already that not everything was tried.
        let has_route = |fault: &Fault| doubts.faults.iter().any(|it| it.0 == *fault && !it.1.route.is_empty());
        let is_named = |fault: &Fault| self.findings.proof == Proof::Proved || has_route(fault);
        let named: Vec<Fault> = open.iter().copied().filter(is_named).collect();
        self.findings.diagnostics.extend(explain::open_faults(sender, &named, bound));
        self.findings.open = open.into_iter().collect();
    }
}
