//! The timed loops. Each is compiled in the crate that holds its machine, so that every library's step can be inlined.

use std::hint::black_box;
use std::time::Duration;

use bench_usage::thread_time;

/// One library's form of a machine.
pub trait Contender {
    type Machine;
    type Event;

    fn start() -> Self::Machine;
    fn event(number: usize) -> Self::Event;
    fn state(machine: &Self::Machine) -> usize;
    /// Whether the event applied.
    fn step(machine: &mut Self::Machine, event: Self::Event) -> bool;

    fn events(numbers: &[usize]) -> Vec<Self::Event> {
        numbers.iter().map(|&number| Self::event(number)).collect()
    }
}

/// One timed run.
pub struct Run {
    pub time: Duration,
    /// What every contender must agree on.
    pub result: Vec<usize>,
}

/// A contender's loops.
pub struct Entry {
    pub name: &'static str,
    /// One machine takes every event. The result is its last state, and how many events applied.
    pub steps: fn(&[usize]) -> Run,
    /// The same, with no look at the verdicts. The result is the last state.
    pub fold: fn(&[usize]) -> Run,
    /// Many machines take one event each from every column, and the last column is timed. The result is their states.
    pub rows: fn(&[Vec<usize>]) -> Run,
}

impl Entry {
    pub fn of<C: Contender>(name: &'static str) -> Self {
        Self { name, steps: steps::<C>, fold: fold::<C>, rows: rows::<C> }
    }
}

/// The time of `work`, which the optimiser cannot move out from between the two readings of the clock.
#[inline(never)]
pub fn timed<I, O>(input: I, work: impl FnOnce(I) -> O) -> (Duration, O) {
    let start = thread_time();
    let output = black_box(work(black_box(input)));
    (thread_time() - start, output)
}

fn steps<C: Contender>(numbers: &[usize]) -> Run {
    let (time, (machine, applied)) = timed(&mut C::events(numbers), |events| {
        let mut machine = black_box(C::start());
        let applied: usize = events.drain(..).map(|event| usize::from(C::step(&mut machine, event))).sum();
        (machine, applied)
    });
    Run { time, result: vec![C::state(&machine), applied] }
}

fn fold<C: Contender>(numbers: &[usize]) -> Run {
    let (time, machine) = timed(&mut C::events(numbers), |events| {
        let mut machine = black_box(C::start());
        events.drain(..).for_each(|event| _ = C::step(&mut machine, event));
        machine
    });
    Run { time, result: vec![C::state(&machine)] }
}

fn rows<C: Contender>(columns: &[Vec<usize>]) -> Run {
    let mut machines: Vec<_> = columns[0].iter().map(|_| C::start()).collect();
    let mut time = Duration::ZERO;
    for column in columns {
        (time, ()) = timed((&mut machines, &mut C::events(column)), |(machines, events)| {
            machines.iter_mut().zip(events.drain(..)).for_each(|(machine, event)| _ = C::step(machine, event));
        });
    }
    Run { time, result: machines.iter().map(C::state).collect() }
}
