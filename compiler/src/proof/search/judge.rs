//! What is wrong with the effects of a finished delivery.

use super::row::Row;
use crate::model::Merge;
use crate::proof::Fault;
use crate::proof::sender::{Runs, Sender};

pub fn effects(record: &Row, row: &Row) -> Vec<Fault> {
    let (Some(expected), Some(actual)) = (&record.emitted, &row.emitted) else { return Vec::new() };
    if expected == actual {
        return Vec::new();
    }
    let mut faults = Vec::new();
    for effect in expected.iter().map(|emission| emission.0) {
        let [wanted, got] = [expected, actual].map(|all| all.iter().filter(|emission| emission.0 == effect).count());
        faults.extend((got < wanted).then_some(Fault::Lost(effect)));
    }

    // Apart from what it emits once too often, the delivery must keep to a part of the sender's sequence.
    let mut rest = expected.as_slice();
    for (index, emission) in actual.iter().enumerate() {
        let [wanted, so_far] = [expected, &actual[..index]].map(|all| all.iter().filter(|it| *it == emission).count());
        match rest.iter().position(|next| next == emission) {
            _ if wanted > 0 && so_far >= wanted => {}
            Some(place) => rest = &rest[place + 1..],
            None if expected.iter().any(|other| other.0 == emission.0) => faults.push(Fault::Reordered(emission.0)),
            None => {}
        }
    }
    faults
}

/// What a duplicate does wrong by running these statements again.
pub fn repeats<'a>(sender: &'a Sender, runs: Runs) -> impl Iterator<Item = Fault> + 'a {
    sender.statements(runs).filter_map(|statement| {
        let sum = statement.field().filter(|&field| sender.machine[field].merge == Some(Merge::Sum));
        statement.effect().map(Fault::EmittedTwice).or(sum.map(Fault::CountedTwice))
    })
}
