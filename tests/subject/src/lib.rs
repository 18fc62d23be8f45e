//! Every example machine, and some awkward ones. Including them runs their generated pair tests.

#![cfg(test)]

mod broken;
mod invoice_handler;

/// A payload that is neither `Default` nor `Clone`.
pub struct Token;

fromset::include_machine!("awkward");
fromset::include_machine!("player");

include!(concat!(env!("OUT_DIR"), "/each_example.rs"));

#[test]
fn every_broken_pair_of_a_statechart_is_caught() {
    broken::catches_every_broken_pair::<player::Event>(|event| event.kind() as usize);
    broken::catches_every_broken_pair::<kettle::Event>(|event| event.kind() as usize);
}
