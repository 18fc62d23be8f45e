//! Shows that `Subject` can fail: a right handler is broken in one pair at a time.

use std::collections::{HashMap, HashSet};

use fromset::{Delivery, Stamp, Subject, Verdict};
use fromset_testing::conformance::{Bench, block_on};
use fromset_testing::pairs::{Specimen, World};

use crate::{invoice, kettle, player, vault};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// The row ends elsewhere. For a late event, that is to apply it.
    State,
    /// An early or illegal event is acknowledged, and any other is not.
    Status,
    Panic,
    /// Its id counts as seen even if it has to come again.
    ClaimsId,
}

/// The generated machine behind a table of rows and of seen ids. It answers every host guard with no.
struct Handler<S: Specimen> {
    rows: HashMap<String, (S::State, S::Row)>,
    seen: HashSet<Option<String>>,
    kind: fn(&S) -> usize,
    broken: Option<(usize, S::State, Fault)>,
}

fn states<S: Specimen>() -> Vec<S::State> {
    S::TABLE.states.split(' ').zip(0..).map(|(name, index)| S::listed(index, name).unwrap()).collect()
}

impl<S: Specimen> Handler<S> {
    fn new(kind: fn(&S) -> usize, broken: Option<(usize, S::State, Fault)>) -> Self {
        Self { rows: HashMap::new(), seen: HashSet::new(), kind, broken }
    }
}

impl<S: Specimen> Subject for Handler<S> {
    type State = S::State;
    type Event = S;

    fn reset(&mut self, key: &str, state: S::State) {
        let row = S::row(state, 0, Stamp::NONE, None).unwrap();
        assert!(self.rows.insert(key.to_owned(), (state, row)).is_none(), "a key was used twice");
    }

    fn deliver(&mut self, Delivery { key, id, stamp, event }: Delivery<S>) -> u16 {
        if self.seen.contains(&id) {
            return 200;
        }
        let (state, row) = self.rows.get_mut(&key).unwrap();
        let fault = self.broken.filter(|it| it.0 == (self.kind)(&event) && it.1 == *state).map(|it| it.2);
        let (reason, to) = S::step(row, event, stamp, World { guard: &|_| false, state_of: &|_| None }).unwrap();
        let mut is_acknowledged = matches!(reason.verdict(), Verdict::Apply | Verdict::Ignore);
        *state = to;
        match fault {
            Some(Fault::State) => *state = states::<S>().into_iter().find(|other| *other != to).unwrap(),
            Some(Fault::Status) => is_acknowledged = !is_acknowledged,
            Some(Fault::Panic) => panic!("no such invoice"),
            Some(Fault::ClaimsId) | None => {}
        }
        self.seen.extend((is_acknowledged || fault == Some(Fault::ClaimsId)).then_some(id));
        if is_acknowledged { 204 } else { 500 }
    }

    fn read(&mut self, key: &str) -> S::State {
        self.rows[key].0
    }

    fn guard(_: &str) -> Option<bool> {
        Some(false)
    }
}

/// `kind` gives an event's place in the source.
pub fn catches_every_broken_pair<S: Specimen>(kind: fn(&S) -> usize) {
    let states = states::<S>();
    let mut right = Handler::<S>::new(kind, None);
    assert_eq!(block_on(Bench::new(&mut right).histories()), Ok(()));
    for (event, lines) in S::TABLE.events().enumerate() {
        assert_eq!(block_on(Bench::new(&mut right).pairs(event, 0..states.len())), Ok(()));
        for ((column, &state), name) in states.iter().enumerate().zip(S::TABLE.states.split(' ')) {
            // Under `replay` the row keeps an event that waits, so a handler may acknowledge it.
            let faults = if S::TABLE.out_of_turn.contains("replay") { 1 } else { 2 };
            for fault in [Fault::State, Fault::Status].into_iter().take(faults) {
                let mut broken = Handler::new(kind, Some((event, state, fault)));
                let report = block_on(Bench::new(&mut broken).pairs(event, column..column + 1));
                let pair = format!("{} in {name}\n", lines.name);
                assert!(report.is_err_and(|report| report.starts_with(&pair)), "{fault:?} of {pair}");
            }
        }
    }
}

/// The lines of the smallest failing order, for an invoice handler with this fault.
fn smallest(event: invoice::EventKind, state: invoice::State, fault: Fault) -> Vec<String> {
    let mut handler =
        Handler::new(|event: &invoice::Event| event.kind() as usize, Some((event as usize, state, fault)));
    let report = block_on(Bench::new(&mut handler).histories()).unwrap_err();
    report.lines().skip(1).map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn histories_shrink_to_the_smallest_failing_order() {
    let lines = smallest(invoice::EventKind::Paid, invoice::State::Uncollectible, Fault::State);
    let before = ["start in Absent", "Created apply -> Draft", "Finalized apply -> Open"];
    assert_eq!(lines[..3], before);
    let after = ["WrittenOff apply -> Uncollectible", "Paid expected apply (Paid and 2xx), got Absent and 204"];
    assert_eq!(lines[3..5], after);
}

#[test]
fn a_panic_is_a_wrong_answer_that_shrinks() {
    let lines = smallest(invoice::EventKind::Voided, invoice::State::Draft, Fault::Panic);
    let last = "Voided expected retry (Draft and not 2xx), got a panic: no such invoice";
    assert_eq!(lines[..3], ["start in Absent", "Created apply -> Draft", last]);
}

#[test]
fn an_id_that_is_claimed_too_soon_is_caught() {
    let lines = smallest(invoice::EventKind::Paid, invoice::State::Absent, Fault::ClaimsId);
    assert_eq!(lines[1..3], ["Paid retry", "Paid again expected retry (Absent and not 2xx), got Absent and 200"]);
}

#[test]
fn a_payload_that_cannot_be_made_up_needs_an_example() {
    struct WithToken(Handler<vault::Event<'static>>);

    impl Subject for WithToken {
        type State = vault::State;
        type Event = vault::Event<'static>;

        fn reset(&mut self, key: &str, state: vault::State) {
            self.0.reset(key, state);
        }

        fn deliver(&mut self, delivery: Delivery<Self::Event>) -> u16 {
            self.0.deliver(delivery)
        }

        fn read(&mut self, key: &str) -> vault::State {
            self.0.read(key)
        }

        fn example(event: &str) -> Option<Self::Event> {
            (event == "Feed").then_some(vault::Event::Feed { token: crate::Token })
        }
    }

    let feed = vault::EventKind::Feed as usize;
    let handler = |broken| Handler::new(|event: &vault::Event<'static>| event.kind() as usize, broken);
    assert!(block_on(Bench::new(&mut handler(None)).pairs(feed, 0..4)).unwrap_err().contains("Subject::example"));
    assert_eq!(block_on(Bench::new(&mut WithToken(handler(None))).pairs(feed, 0..4)), Ok(()));
    let mut broken = WithToken(handler(Some((feed, vault::State::Open, Fault::State))));
    assert!(block_on(Bench::new(&mut broken).pairs(feed, 0..4)).unwrap_err().starts_with("Feed in Open\n"));
}

#[test]
fn every_broken_pair_of_a_statechart_is_caught() {
    catches_every_broken_pair::<player::Event>(|event| event.kind() as usize);
    catches_every_broken_pair::<kettle::Event>(|event| event.kind() as usize);
}
