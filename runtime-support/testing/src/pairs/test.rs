//! The generated test: step the machine through every pair, and compare with the lock file.

use core::cmp::Ordering;
use core::fmt::{self, Display, Write};

use super::table::Probe;
use super::{Case, Entry, PROBE_TICK, Section, Specimen, System, World, stamp_at};
use fromset_core::{Order, Reason, Stamp, Verdict};

/// Pairs that one failure lists.
const LISTED: usize = 200;

/// Where a machine's lock file is, whether or not it exists. Both paths start at the package.
#[derive(Clone, Copy, Debug)]
pub struct Lock {
    /// The source file. It is empty for a machine in a macro.
    pub source: &'static str,
    /// The lock file.
    pub path: &'static str,
    /// The machines that belong in it, unless other sources may share it.
    pub machines: Option<&'static [&'static str]>,
}

/// Runs the test, or with `FROMSET_BLESS=1` writes the lock file. The error is what to tell the user.
pub fn test<S: Specimen, Y: System>(lock: Option<Lock>) -> Result<(), Y::Text> {
    let machine = S::TABLE.machine;
    let pairs = fromset_core::trace::unrecorded(step_every_pair::<S, Y>)?;
    let now = Section { machine, pairs: &pairs };
    let blessing = Y::variable("FROMSET_BLESS").is_some_and(|value| !matches!(&*value, "" | "0" | "false"));
    let Some(lock) = lock else {
        if blessing {
            Y::say(&format_args!("fromset: `{machine}` has no lock file to bless; name one with `pairs \"path\";`"));
        }
        return Ok(());
    };
    let path = Y::locate(lock.source, lock.path);
    let failed = |cause: &dyn Display| text::<Y>(format_args!("{path}:{cause}"));
    if blessing && S::TABLE.excerpt.is_none() {
        return bless::<Y>(&path, lock, now).map_err(|cause| failed(&cause));
    }
    if blessing {
        Y::say(&format_args!("fromset: `{machine}` is too large to bless from a test; use `fromset matrix --bless`"));
    }
    let Some(locked) = Y::read(&path).map_err(|error| failed(&format_args!(" {error}")))? else { return Ok(()) };
    let locked: Y::List<Entry> = super::entries(&locked).map_err(|error| failed(&error))?;
    let locked = locked.iter().copied().filter(|entry| entry.machine == machine);

    match S::TABLE.excerpt {
        Some((_, digest)) if digest == super::digest(locked.clone()) => Ok(()),
        Some(_) => Err(text::<Y>(format_args!(
            "the pairs of `{machine}` differ from {path}\n`fromset check` lists them, and `fromset matrix --bless` accepts them"
        ))),
        None => {
            let (mut locked, mut now): (Y::List<_>, Y::List<_>) = (locked.collect(), now.entries().collect());
            let mut changed = Listing::<Y>::new();
            super::changes(&mut locked, &mut now).for_each(|change| changed.push(&change));
            let help = "if that is what you meant, run `FROMSET_BLESS=1 cargo test`, and commit the file";
            changed.finish(machine, &path, help)
        }
    }
}

fn bless<Y: System>(path: &str, lock: Lock, now: Section) -> Result<(), Y::Text> {
    let stays = |section: &Section| {
        section.machine != now.machine && lock.machines.is_none_or(|machines| machines.contains(&section.machine))
    };
    let mut refusal = Ok(());
    let edited = Y::edit(path, &mut |old| {
        let others = super::sections(old).map_err(|error| refusal = Err(text::<Y>(format_args!("{error}")))).ok()?;
        let mut sections: Y::List<_> = others.filter(stays).chain([now]).collect();
        let mut new = Y::Text::default();
        super::write_file(&mut new, &mut sections).ok().map(|()| new)
    });
    edited.map_err(|error| text::<Y>(format_args!(" {error}"))).and(refusal)
}

/// Each state of a machine's table, with its declared name.
pub(crate) fn states<S: Specimen>() -> impl Iterator<Item = (&'static str, S::State)> {
    let state = |(index, name)| (name, S::listed(index, name).unwrap_or_else(|| panic!("there is no state {name}")));
    S::TABLE.states.split_whitespace().enumerate().map(state)
}

/// The lines of the lock file, once the generated code was seen to do what each of them says.
fn step_every_pair<S: Specimen, Y: System>() -> Result<Y::Text, Y::Text> {
    let states: Y::List<_> = states::<S>().collect();
    let mut lines = Y::Text::default();
    let mut wrong = Listing::<Y>::new();
    if !S::TABLE.out_of_turn.is_empty() {
        let _ = writeln!(lines, "{}: {}", super::EVERY_PAIR, S::TABLE.out_of_turn);
    }
    for (kind, event) in S::TABLE.events().enumerate() {
        for (&(name, state), probes) in states.iter().zip(event.cells()) {
            let end = |probe: &Probe| probe.to.map_or((name, state), |to| states[to]);
            let case = |probe: Probe| {
                let to = (probe.verdict == Verdict::Apply).then(|| end(&probe).0);
                Case { verdict: probe.verdict, to, when: probe.when }
            };
            for probe in probes.clone() {
                let (verdict, to) = match step::<S>(state, kind, &probe) {
                    Stepped::Gave(Verdict::Reject, to) if S::TABLE.replays() && !event.is_command => {
                        (Verdict::Retry, to)
                    }
                    Stepped::Gave(verdict, to) => (verdict, to),
                    Stepped::Untold => continue,
                    Stepped::Failed => {
                        wrong.push(&format_args!("{} in {name}: the step failed", event.name));
                        continue;
                    }
                };
                let fits = |probe: &Probe| (probe.verdict, end(probe).1) == (verdict, to);
                let fits_another = || probes.clone().any(|other| other.stamp() == probe.stamp() && fits(&other));
                if !(fits(&probe) || probe.is_open() && fits_another()) {
                    let event = event.name;
                    let case = case(probe);
                    wrong.push(&format_args!("{event} in {name}: should be `{case}`, but gave {verdict}, in {to}"));
                }
            }
            let _ = super::write_pair(&mut lines, event.name, name, probes.map(case));
        }
    }
    let help = "generate the code again; if it was not edited, this is a bug in fromset";
    wrong.finish(S::TABLE.machine, "the compiler's matrix", help).map(|()| lines)
}

enum Stepped<S> {
    Gave(Verdict, S),
    /// The values that the test could make say nothing about this case.
    Untold,
    Failed,
}

fn step<S: Specimen>(state: S::State, kind: usize, probe: &Probe) -> Stepped<S::State> {
    let stamp = stamp_at(PROBE_TICK);
    let as_of = match probe.stamp() {
        None if S::TABLE.order == Order::BySequence => stamp_at(PROBE_TICK - 1),
        None => Stamp::NONE,
        Some(Ordering::Less) => stamp_at(PROBE_TICK + 1),
        Some(Ordering::Equal) => stamp,
        Some(Ordering::Greater) => stamp_at(PROBE_TICK - 1),
    };
    let row = || S::row(state, probe.number("data").unwrap_or(0), S::TABLE.order.keep(as_of), probe.number("after"));
    let row = S::UNRUN.binary_search(&kind).is_err().then(row).flatten();
    let Some((mut row, event)) = row.zip(S::event(kind, probe.number("event").unwrap_or(0))) else {
        return S::decided(state, kind).map_or(Stepped::Untold, |(verdict, to)| Stepped::Gave(verdict, to));
    };
    let world = World { guard: &|guard| probe.guard(guard), state_of: &|_| probe.needed() };
    match S::step_in_order(&mut row, event, stamp, world) {
        // The matrix does not list what a block's arithmetic rejects.
        Some((Reason::Overflow | Reason::DivisionByZero | Reason::Runaway, to)) if to == state => Stepped::Untold,
        Some((reason, to)) => Stepped::Gave(reason.verdict(), to),
        None => Stepped::Failed,
    }
}

fn text<Y: System>(arguments: fmt::Arguments) -> Y::Text {
    let mut text = Y::Text::default();
    let _ = text.write_fmt(arguments);
    text
}

/// The pairs that differ from something.
struct Listing<Y: System> {
    lines: Y::Text,
    count: usize,
}

impl<Y: System> Listing<Y> {
    fn new() -> Self {
        Self { lines: Y::Text::default(), count: 0 }
    }

    fn push(&mut self, line: &dyn Display) {
        self.count += 1;
        if self.count <= LISTED {
            let _ = writeln!(self.lines, "    {line}");
        }
    }

    fn finish(mut self, machine: &str, from: &str, help: &str) -> Result<(), Y::Text> {
        if self.count > LISTED {
            let _ = writeln!(self.lines, "    and {} more", self.count - LISTED);
        }
        let Self { lines, count } = self;
        match count {
            0 => Ok(()),
            1 => Err(text::<Y>(format_args!("1 pair of `{machine}` differs from {from}\n{lines}help: {help}"))),
            _ => Err(text::<Y>(format_args!("{count} pairs of `{machine}` differ from {from}\n{lines}help: {help}"))),
        }
    }
}
