//! `fromset diff`.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use fromset_compiler::Compiled;
use fromset_compiler::diagnostic::printable;
use fromset_compiler::matrix::{Matrix, PositionId};
use fromset_compiler::model::{EventId, Machine, StateId};
use serde::Serialize;

use crate::input::{self, Target};
use crate::output::{self, Format};
use crate::{Error, Exit};

/// Show which pairs an edit changes, and which stored states would no longer open; exit 1 if there are any
#[derive(clap::Args)]
pub struct Args {
    /// The .fsm file as it was, or - for stdin
    old: PathBuf,
    /// The .fsm file as it is
    new: PathBuf,
    /// Compare this machine alone
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Difference {
    machine: String,
    pairs: Vec<ChangedPair>,
    /// The stored names that open in the old source, and not in the new.
    lost_states: Vec<String>,
}

/// `old` is null for a pair that was added, and `new` for one that was removed.
#[derive(Serialize)]
struct ChangedPair {
    event: String,
    state: String,
    old: Option<String>,
    new: Option<String>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let load = |file| Target { file, machine: None }.load_unproved().map(|loaded| loaded.machines);
    let (old, new) = (load(args.old)?, load(args.new)?);
    let mut names: Vec<String> = input::pick(&[&old[..], &new].concat(), args.machine.as_deref())?
        .iter()
        .map(|it| it.machine.name.clone())
        .collect();
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));

    let mut differences = Vec::new();
    for name in names {
        differences.push(compare(Side::named(&old, &name)?, Side::named(&new, &name)?, name.clone()));
    }
    let mut text = Vec::new();
    for difference in &differences {
        match args.format {
            Format::Json => writeln!(text, "{}", serde_json::to_string(difference)?)?,
            Format::Text => difference.describe(&mut text)?,
        }
    }
    output::print(&String::from_utf8(text)?)?;
    Ok(Exit::findings_if(differences.iter().any(|it| !it.pairs.is_empty() || !it.lost_states.is_empty())))
}

#[derive(Clone, Copy)]
struct Side<'a> {
    machine: &'a Machine,
    matrix: &'a Matrix,
}

impl<'a> Side<'a> {
    fn named(machines: &'a [Arc<Compiled>], name: &str) -> Result<Option<Self>, Error> {
        let compiled = machines.iter().find(|it| it.machine.name == name);
        compiled.map(|it| Ok(Self { machine: &it.machine, matrix: input::matrix_of(it)? })).transpose()
    }

    fn change(self, event: EventId, at: PositionId, old: Option<String>, new: Option<String>) -> ChangedPair {
        ChangedPair { event: self.machine[event].name.clone(), state: self.matrix[at].name.clone(), old, new }
    }
}

/// Every stored name under which a state opens.
fn stored_names(machine: &Machine) -> impl Iterator<Item = (&str, StateId)> {
    machine
        .states
        .iter()
        .flat_map(|state| [&state.stored].into_iter().chain(&state.was).map(|name| (name.as_str(), state.id)))
}

/// Where each of the old positions is in the new machine, and the stored names that are lost on the way.
fn follow(old: Side<'_>, new: Option<Side<'_>>) -> (Vec<Option<PositionId>>, Vec<String>) {
    let opens: HashMap<&str, StateId> = new.iter().flat_map(|new| stored_names(new.machine)).collect();
    let declared: HashMap<&str, StateId> =
        new.iter().flat_map(|new| &new.machine.states).map(|it| (it.name.as_str(), it.id)).collect();
    let positions: HashMap<&[StateId], PositionId> =
        new.iter().flat_map(|new| new.matrix.positions().map(|at| (new.matrix[at].leaves.as_slice(), at))).collect();
    let find = |at: PositionId, by_declared_name: bool| {
        let leaves = old.matrix[at].leaves.iter().map(|&leaf| &old.machine[leaf]);
        let leaves = leaves.map(|leaf| {
            opens.get(leaf.stored.as_str()).or(declared.get(leaf.name.as_str()).filter(|_| by_declared_name)).copied()
        });
        let mut leaves = leaves.collect::<Option<Vec<_>>>()?;
        leaves.sort_unstable();
        positions.get(leaves.as_slice()).copied()
    };
    let gone = old.matrix.positions().filter(|&at| find(at, false).is_none()).map(|at| old.matrix[at].stored.clone());
    let dropped =
        old.machine.states.iter().flat_map(|state| &state.was).filter(|name| !opens.contains_key(name.as_str()));
    (old.matrix.positions().map(|at| find(at, true)).collect(), gone.chain(dropped.cloned()).collect())
}

fn compare(old: Option<Side<'_>>, new: Option<Side<'_>>, machine: String) -> Difference {
    let (moved, lost_states) = old.map(|old| follow(old, new)).unwrap_or_default();
    let events: HashMap<&str, EventId> =
        new.iter().flat_map(|new| &new.machine.events).map(|it| (it.name.as_str(), it.id)).collect();
    let mut pairs = Vec::new();
    for (old, (event, at)) in old.into_iter().flat_map(|old| old.matrix.pairs().map(move |pair| (old, pair))) {
        // Under its new name, so that a rename alone changes no pair.
        let name = |to: PositionId| {
            new.zip(moved[to.index()]).map_or(&old.matrix[to].name, |(new, to)| &new.matrix[to].name).as_str()
        };
        let before = old.matrix.describe(old.machine, event, at, name);
        match (new, events.get(old.machine[event].name.as_str()), moved[at.index()]) {
            (Some(new), Some(&event), Some(at)) => {
                let after = new.matrix.describe(new.machine, event, at, |to| &new.matrix[to].name);
                pairs.extend((after != before).then(|| new.change(event, at, Some(before), Some(after))));
            }
            _ => pairs.push(old.change(event, at, Some(before), None)),
        }
    }
    if let Some(new) = new {
        let kept: HashSet<PositionId> = moved.iter().flatten().copied().collect();
        let known: HashSet<EventId> = old
            .iter()
            .flat_map(|old| &old.machine.events)
            .filter_map(|it| events.get(it.name.as_str()).copied())
            .collect();
        for (event, at) in new.matrix.pairs().filter(|(event, at)| !known.contains(event) || !kept.contains(at)) {
            pairs.push(new.change(
                event,
                at,
                None,
                Some(new.matrix.describe(new.machine, event, at, |to| &new.matrix[to].name)),
            ));
        }
    }
    Difference { machine, pairs, lost_states }
}

impl Difference {
    fn describe(&self, out: &mut impl Write) -> std::io::Result<()> {
        let count = |has_old, has_new| {
            self.pairs.iter().filter(|it| (it.old.is_some(), it.new.is_some()) == (has_old, has_new)).count()
        };
        if self.pairs.is_empty() {
            writeln!(out, "{}: no pair changed", self.machine)?;
        } else {
            let changed = output::count(count(true, true), "pair");
            writeln!(
                out,
                "{}: {changed} changed, {} added, {} removed",
                self.machine,
                count(false, true),
                count(true, false)
            )?;
        }
        for ChangedPair { event, state, old, new } in &self.pairs {
            let line = match (old, new) {
                (Some(old), Some(new)) => format!("~ {event} in {state}: was {old}, now {new}"),
                (None, added) => format!("+ {event} in {state}: {}", added.as_deref().unwrap_or_default()),
                (Some(removed), None) => format!("- {event} in {state}: {removed}"),
            };
            writeln!(out, "  {}", printable(&line))?;
        }
        for stored in &self.lost_states {
            writeln!(
                out,
                "  ! rows stored as {stored:?} would no longer open; keep the state, or add `was {stored:?}` to its successor"
            )?;
        }
        Ok(())
    }
}
