//! The compiler's matrix, as a generated test carries it.
//!
//! It is text, which rustc takes in at next to no cost however many pairs there are. The compiler of the same release
//! writes it, so it is no stored format.
//!
//! ```text
//! on Unlock 2: 2 reject, 1 retry  an event, its number of sample payloads, perhaps `command`, and the next three states
//! 1 apply 0 | event=1 | a == b    the next state: a verdict, its target if it moves, how to get there, and `when`
//! + apply | | else                another case of the same state
//! ```

use core::cmp::Ordering;

use fromset_core::{Order, Verdict};

/// A machine's names and pairs.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The machine's declared name.
    pub machine: &'static str,
    /// Its `delivery` mode.
    pub order: Order,
    /// What `by sequence` or `replay` does before a pair is decided, in words. It is empty without them.
    pub out_of_turn: &'static str,
    /// Under `by sequence`, the number of a row's first event.
    pub first_number: u64,
    /// The declared names of its host guards.
    pub guards: &'static [&'static str],
    /// Declared names, with spaces between them.
    pub states: &'static str,
    /// Which of `states` a new machine is in.
    pub initial: usize,
    /// The lines that this module describes.
    pub pairs: &'static str,
    /// A statechart with many configurations lists the pairs of its first few `states` only. This is then their number,
    /// and the [`digest`](super::digest) of all its pairs.
    pub excerpt: Option<(usize, u64)>,
}

/// One event's part of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub struct EventLines {
    /// Its declared name.
    pub name: &'static str,
    /// How many sample payloads it has.
    pub samples: usize,
    /// Whether it starts here, and so is never early or late.
    pub is_command: bool,
    runs: &'static str,
}

/// One case of a pair, and how a test gets there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    pub verdict: Verdict,
    /// `None` if the state stays as it is.
    pub to: Option<usize>,
    pub when: &'static str,
    setup: &'static str,
}

impl Table {
    /// Whether the machine has `replay`.
    #[must_use]
    pub fn replays(&self) -> bool {
        !self.out_of_turn.is_empty() && self.order != Order::BySequence
    }

    /// Each event, in source order.
    pub fn events(&self) -> impl Iterator<Item = EventLines> + use<> {
        self.pairs.split("\non ").skip(1).map(|lines| {
            let (heading, runs) = lines.split_once([':', '\n']).unwrap_or((lines, ""));
            let mut words = heading.split(' ');
            let name = words.next().unwrap_or_default();
            let samples = words.next().and_then(|count| count.parse().ok()).unwrap_or(1);
            EventLines { name, samples, is_command: words.next().is_some(), runs }
        })
    }
}

impl EventLines {
    /// The cases of each state in turn.
    pub(super) fn cells(self) -> impl Iterator<Item = impl Iterator<Item = Probe> + Clone> {
        let lines = self.runs.lines().flat_map(|line| line.split(if line.contains('|') { "\n" } else { ", " }));
        let mut lines = lines.filter_map(|line| line.trim_start().split_once(' '));
        let runs = core::iter::from_fn(move || {
            loop {
                let (count, first) = lines.next()?;
                let Ok(count) = count.parse() else { continue };
                let more = lines.clone().take_while(|(mark, _)| *mark == "+").filter_map(|(_, case)| Probe::read(case));
                return Some(core::iter::repeat_n(Probe::read(first).into_iter().chain(more), count));
            }
        });
        runs.flatten()
    }
}

impl Probe {
    fn read(line: &'static str) -> Option<Self> {
        let mut parts = line.splitn(3, '|').map(str::trim);
        let answer = parts.next()?;
        let (verdict, to) = answer.split_once(' ').unwrap_or((answer, ""));
        let verdict = Verdict::ALL.into_iter().find(|known| known.name() == verdict)?;
        let setup = parts.next().unwrap_or_default();
        let when = parts.next().unwrap_or_default();
        Some(Self { verdict, to: to.parse().ok(), when, setup })
    }

    fn settings(&self, name: &str) -> impl Iterator<Item = &'static str> {
        self.setup.split(' ').filter_map(move |setting| setting.strip_prefix(name)?.strip_prefix('='))
    }

    /// A setting that is a number: `event` and `data` are samples, and `after` is the row's last mover.
    pub fn number(&self, name: &str) -> Option<usize> {
        self.settings(name).next()?.parse().ok()
    }

    /// The event's stamp against the row's.
    pub fn stamp(&self) -> Option<Ordering> {
        self.settings("stamp").next().map(|stamp| match stamp {
            "older" => Ordering::Less,
            "same" => Ordering::Equal,
            _ => Ordering::Greater,
        })
    }

    /// The host's answer to a guard.
    pub fn guard(&self, guard: usize) -> bool {
        self.settings("guard").any(|holding| holding.parse() == Ok(guard))
    }

    /// The declared name of the state of the row that a `needs` reads.
    pub fn needed(&self) -> Option<&'static str> {
        self.settings("needed").next()
    }

    /// Whether the compiler found no way to force this case, so that the step may end in another of the same pair.
    pub fn is_open(&self) -> bool {
        self.settings("open").next().is_some()
    }
}
