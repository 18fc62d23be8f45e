//! Statecharts: a nested machine against statig, and the cost of many regions.

mod ours;
mod regions;
mod theirs;

use std::hint::black_box;
use std::time::Instant;

use ours::{blinky, phone};
use statig::prelude::*;

const EVENTS: usize = 4_000_000;
const ROUNDS: usize = 15;

/// Where a machine ends: its state, and its counts.
type End = (String, [u64; 3]);

fn name(state: &impl std::fmt::Debug) -> String {
    format!("{state:?}").trim_end_matches([' ', '{', '}']).to_owned()
}

#[inline(never)]
fn our_phone(events: &[phone::Event]) -> End {
    let mut machine = phone::Phone::new();
    events.iter().for_each(|&event| _ = machine.step(event));
    let data = machine.data();
    (name(&machine.state()), [data.entries, data.exits, data.digits])
}

#[inline(never)]
fn their_phone(events: &[phone::Event]) -> End {
    let mut machine = theirs::phone::Phone::default().uninitialized_state_machine().init();
    events.iter().for_each(|event| machine.handle(event));
    (name(machine.state()), [machine.entries, machine.exits, machine.digits])
}

#[inline(never)]
fn our_blinky(events: &[blinky::Event]) -> End {
    let mut machine = blinky::Blinky::new();
    events.iter().for_each(|&event| _ = machine.step(event));
    (name(&machine.state()), [0; 3])
}

#[inline(never)]
fn their_blinky(events: &[blinky::Event]) -> End {
    let mut machine = theirs::blinky::Blinky.uninitialized_state_machine().init();
    events.iter().for_each(|event| machine.handle(event));
    (name(machine.state()), [0; 3])
}

/// Prints the best time of each, in turns so that both meet the same noise.
fn compare<E>(label: &str, events: &[E], machines: [fn(&[E]) -> End; 2]) {
    let mut best = [f64::MAX; 2];
    for _ in 0..ROUNDS {
        let [ours, theirs] = [0, 1].map(|side| {
            let start = Instant::now();
            let end = machines[side](black_box(events));
            best[side] = best[side].min(start.elapsed().as_secs_f64() * 1e9 / events.len() as f64);
            end
        });
        assert_eq!(ours, theirs, "{label}");
    }
    println!("| {label} | {:.2} ns | {:.2} ns | {:.2}× | at least 1× |", best[0], best[1], best[1] / best[0]);
}

/// The events of `round` at random, and then in their order.
fn streams<E: Copy>(round: &[E]) -> [Vec<E>; 2] {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = (0..EVENTS).map(|_| round[rng.usize(..round.len())]).collect();
    [random, round.iter().copied().cycle().take(EVENTS).collect()]
}

fn main() {
    use blinky::Event::{ButtonPressed, TimerElapsed};
    use phone::Event::{Answer, Digit, HangUp, Hold, Lift, Redial};

    println!("| per event | fromset | statig | speed | goal |\n| --- | --- | --- | --- | --- |");
    let [random, repeated] = streams(&[Lift, Digit, Answer, Hold, Hold, Redial, Digit, Answer, HangUp]);
    compare("three levels with `enter` and `exit`, random events", &random, [our_phone, their_phone]);
    compare("three levels with `enter` and `exit`, a repeated round", &repeated, [our_phone, their_phone]);
    let [random, repeated] = streams(&[TimerElapsed, TimerElapsed, ButtonPressed, TimerElapsed, ButtonPressed]);
    compare("two levels without code, random events", &random, [our_blinky, their_blinky]);
    compare("two levels without code, a repeated round", &repeated, [our_blinky, their_blinky]);
    regions::report();
}
