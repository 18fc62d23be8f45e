//! `Inbox` and the store hold events by one policy, so the same deliveries end the same in both.

use fastrand::Rng;
use fromset::json::{JsonMachine, Object};
use fromset::{Delivery, Inbox, Machine as _, Stamp, Time};
use fromset_compiler::interpret::Replayed;
use fromset_durable::{Record, Store};
use test_support::random;

use crate::random_events::{Sent, events, machine, stamp};
use crate::world::*;

struct Both<'a> {
    store: &'a Store,
    inbox: Inbox<Replayed>,
    pid: String,
    key: String,
    effects: Vec<String>,
}

impl<'a> Both<'a> {
    fn new(store: &'a Store, machine: Replayed, key: String) -> Self {
        Self {
            store,
            pid: format!("{}/{key}", machine.shape().name),
            inbox: Inbox::new(machine),
            key,
            effects: Vec::new(),
        }
    }

    async fn deliver(&mut self, name: &str, Sent { id, data, stamp, .. }: Sent) {
        let event = self.inbox.machine().read_event(name, &data).unwrap();
        let receipt =
            self.inbox.deliver(Delivery { key: self.key.clone(), id: Some(id.clone()), stamp, event }).unwrap();
        self.note(receipt);
        self.store.send(command(&self.pid, name).id(id).data(data).stamp(stamp)).await.unwrap();
    }

    async fn resync(&mut self, state: &str, stamp: Stamp) {
        let record = self.inbox.machine().read_record(state, &Object::new()).unwrap();
        let in_memory = self.inbox.resync(self.inbox.begin_resync(&self.key), record, stamp);
        let ticket = self.store.begin_resync(&pid(&self.pid)).await.unwrap();
        let stored = self.store.resync(ticket, Record::new(state, Object::new()).stamp(stamp)).await;
        assert_eq!(in_memory.is_ok(), stored.is_ok(), "{stored:?}");
        in_memory.into_iter().for_each(|receipt| self.note(receipt));
    }

    fn note(&mut self, receipt: fromset::inbox::Receipt<Replayed>) {
        let machine = self.inbox.machine();
        self.effects.extend(receipt.into_effects().map(|effect| machine.write_effect(&effect).unwrap().name));
    }

    /// Gives how many events both hold.
    async fn compare(&self, context: impl std::fmt::Display) -> usize {
        let ours = self.inbox.machine().write_row(self.inbox.row(&self.key).unwrap()).unwrap();
        let stored = row(self.store, &self.pid).await;
        let displaced = self.inbox.machine().displaced(self.inbox.row(&self.key).unwrap());
        assert_eq!(
            (ours.state, ours.data, ours.as_of, self.inbox.waiting(&self.key).count() + displaced, &self.effects),
            (stored.state, stored.data, stored.as_of, stored.waiting, &stored.effects),
            "{context}"
        );
        stored.waiting
    }
}

on_both! {
    async fn a_held_event_is_tried_again_when_only_a_field_has_changed(world) {
        let source = "machine Gun {
            initial state A; final state B; event Arm, Go; data armed: bool;
            on Arm from A stay { armed = true; }
            on Go from A -> B if armed else retry;
        }";
        let store = world.open(source).await;
        let mut both = Both::new(&store, interpreters(source).remove(0), "a".to_owned());
        for name in ["Go", "Arm"] {
            both.deliver(name, Sent { event: 0, id: name.to_owned(), data: Object::new(), stamp: Stamp::NONE }).await;
        }
        both.compare(source).await;
        assert_eq!(row(&store, "Gun/a").await.state, "B");
    }

    async fn an_event_that_tied_waits_for_its_record_when_only_a_field_has_changed(world) {
        let source = "machine Note {
            delivery unordered by time; initial final state Open; event Say(text: String); data text: String latest;
            on Say from Open stay { text = event.text; }
        }";
        let store = world.open(source).await;
        let mut both = Both::new(&store, interpreters(source).remove(0), "a".to_owned());
        for (text, seconds) in [("a", 5), ("b", 5), ("c", 9)] {
            let data = object(serde_json::json!({ "text": text }));
            both.deliver("Say", Sent { event: 0, id: text.to_owned(), data, stamp: fromset::Time::from_unix(seconds).into() }).await;
        }
        assert_eq!(both.compare(source).await, 1);
    }

    async fn under_replay_and_by_sequence_they_end_the_same(world) {
        let ordered = |seed| random::Machine::new(seed, &random::Options::all(random::Delivery::Ordered));
        let machines = (0..seeds(30)).map(ordered).zip(random::Machine::REORDERINGS.iter().cycle());
        let machines: Vec<_> = machines.map(|(machine, delivery)| (machine.reordered(delivery), machine)).collect();
        let store = world.open(&machines.iter().map(|(source, _)| source.as_str()).collect::<String>()).await;
        for ((source, machine), seed) in machines.iter().zip(0..) {
            let mut rng = Rng::with_seed(seed);
            for has_ties in [false, true] {
                let mut both = Both::new(&store, interpreters(source).remove(0), has_ties.to_string());
                let mut story = source.clone();
                for mut sent in events(machine, 10, &mut rng) {
                    if !has_ties {
                        let number = sent.id[2..].parse::<u64>().unwrap() * 7 % 10 + 1;
                        sent.stamp = Stamp { at: Some(Time::from_unix(number as i64)), version: Some(number) };
                    }
                    story += &format!("{sent:?}\n");
                    both.deliver(&format!("E{}", sent.event), sent).await;
                    both.compare(&story).await;
                }
            }
        }
    }

async fn random_deliveries_and_records_end_the_same(world) {
        let machines: Vec<_> = (0..seeds(40)).map(machine).collect();
        let store = world.open(&machines.iter().map(ToString::to_string).collect::<String>()).await;
        let mut held = 0;
        for (machine, seed) in machines.iter().zip(0..) {
            let mut rng = Rng::with_seed(seed);
            let mut both = Both::new(&store, interpreters(&machine.to_string()).remove(0), "a".to_owned());
            let mut story = machine.to_string();
            for sent in events(machine, 12, &mut rng) {
                story += &format!("{sent:?}\n");
                both.deliver(&format!("E{}", sent.event), sent).await;
                if rng.u8(..5) == 0 {
                    let state = format!("S{}", rng.usize(..machine.states.len()));
                    let stamp = if rng.bool() { stamp(&mut rng) } else { Stamp::NONE };
                    story += &format!("the record {state} {stamp:?}\n");
                    both.resync(&state, stamp).await;
                }
                held += both.compare(&story).await;
            }
        }
        assert!(held > 50, "only {held} times was an event held");
    }
}
