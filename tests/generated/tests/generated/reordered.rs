//! Under `replay` and `by sequence`, any shuffle of a history, with repeats, ends as the ordered machine does.

use fastrand::Rng;
use fromset::json::{JsonMachine, Object};
use fromset::{Delivery, Inbox, Machine as _, Order, Stamp, Time, Verdict};
use fromset_compiler::analyse_without_proof;
use fromset_compiler::interpret::{Alone, Interpreter, Replayed};
use fromset_compiler::source::Source;
use generated_tests::made_up;
use serde_json::{Value, json};
use test_support::random::{self, Options};
use test_support::random_chart::{self, Chart};

fn interpreter(source: &str) -> Option<Interpreter> {
    let mut analysis = analyse_without_proof(&Source::new("test", source));
    (!analysis.has_errors()).then(|| Interpreter::new(analysis.machines.remove(0)))
}

fn random_machine(seed: u64) -> random::Machine {
    random::Machine::new(seed, &Options::all(random::Delivery::Ordered))
}

/// What the sender sent, where its row ended, and the effects that it had.
struct History {
    events: Vec<(String, Object)>,
    end: Value,
    effects: Vec<Value>,
}

fn end_of<M: JsonMachine>(machine: &M, row: &M::Row) -> Value {
    let stored = machine.write_row(row).unwrap();
    json!([stored.state, stored.data, stored.history])
}

/// A sender that numbers its events may also send those that the machine rejects.
fn history(ordered: &Interpreter, order: Order, rng: &mut Rng) -> History {
    let mut context = Alone::default();
    let mut row = ordered.start(&mut context).unwrap();
    let mut events = Vec::new();
    for _ in 0..24 {
        let declared = rng.choice(&ordered.model().events).unwrap();
        let values = [("n".to_owned(), json!(rng.i32(0..4))), ("s".to_owned(), json!(rng.alphabetic()))];
        let payload: Object = values.into_iter().take(declared.payload.len()).collect();
        let event = ordered.read_event(&declared.name, &payload).unwrap();
        let verdict = ordered.step(&mut row, event, Stamp::NONE, &mut context).unwrap().verdict();
        if matches!(verdict, Verdict::Apply | Verdict::Ignore) || verdict.is_final() && order == Order::BySequence {
            events.push((declared.name.clone(), payload));
        }
    }
    let effects = context.effects.iter().map(|effect| json!(ordered.write_effect(effect).unwrap())).collect();
    History { events, end: end_of(ordered, &row), effects }
}

/// Gives how many events were delivered.
fn shuffle<M: JsonMachine>(make: impl Fn() -> M, ordered: &Interpreter, seeds: std::ops::Range<u64>) -> usize {
    let mut delivered = 0;
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let mut inbox = Inbox::new(make());
        let order = inbox.machine().order();
        let History { events, end, effects } = history(ordered, order, &mut rng);
        let mut arrivals: Vec<_> = (0..events.len()).flat_map(|index| vec![index; rng.usize(1..3)]).collect();
        rng.shuffle(&mut arrivals);
        let mut emitted = Vec::new();
        for &index in &arrivals {
            let (name, payload) = &events[index];
            let stamp = Stamp { at: Some(Time::from_unix(index as i64)), version: Some(index as u64 + 1) };
            let event = inbox.machine().read_event(name, payload).unwrap();
            // Without an id, the machine alone has to know a repeat.
            let id = seed.is_multiple_of(2).then(|| index.to_string());
            let receipt = inbox.deliver(Delivery { key: "a".to_owned(), id, stamp, event }).unwrap();
            emitted.extend(receipt.into_effects().map(|effect| json!(inbox.machine().write_effect(&effect).unwrap())));
        }
        let Some(row) = inbox.row("a") else { continue };
        let story = format!("{} {order:?}, seed {seed}: {events:?} as {arrivals:?}", inbox.machine().name());
        assert_eq!(end_of(inbox.machine(), row), end, "{story}");
        assert_eq!((inbox.waiting("a").count(), inbox.machine().displaced(row)), (0, 0), "{story}");
        assert!(order != Order::BySequence || emitted == effects, "{story}: {emitted:?}, and not {effects:?}");
        delivered += arrivals.len();
    }
    delivered
}

#[test]
fn in_the_interpreter() {
    let mut delivered = 0;
    for machine in (0..150).map(random_machine) {
        let ordered = interpreter(&machine.to_string()).unwrap();
        for delivery in random::Machine::REORDERINGS {
            let reordered = interpreter(&machine.reordered(delivery)).unwrap();
            delivered += shuffle(|| Replayed(reordered.clone()), &ordered, 0..4);
        }
    }
    assert!(delivered > 5000, "{delivered}");
}

#[test]
fn in_random_statecharts() {
    let mut delivered = 0;
    for seed in 0..80 {
        let [regions, follow_ups] = [1, 2].map(|bit| seed & bit != 0);
        let source = Chart::new(seed, random_chart::Options { regions, follow_ups, ..Default::default() }).to_string();
        let Some(ordered) = interpreter(&source) else { continue };
        for delivery in random::Machine::REORDERINGS {
            let reordered = interpreter(&source.replacen('{', &format!("{{ delivery {delivery}"), 1)).unwrap();
            delivered += shuffle(|| Replayed(reordered.clone()), &ordered, 0..2);
        }
    }
    assert!(delivered > 1000, "{delivered}");
}

macro_rules! shuffle_for {
    ($($module:ident)*) => {
        #[test]
        fn in_generated_code() {
            let ordered = |module: &str| interpreter(&random_machine(module[1..].parse().unwrap()).to_string()).unwrap();
            let delivered = [$(shuffle(made_up::$module::Definition::new, &ordered(stringify!($module)), 0..40)),*];
            assert!(delivered.iter().sum::<usize>() > 1000, "{delivered:?}");
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/reordered_list.rs"));
