//! `replay` and `by sequence` in the store, and under a source that changes.

use fromset::{Stamp, Time, Verdict};
use fromset_durable::Store;
use serde_json::json;

use crate::world::*;

fn lamp(delivery: &str) -> String {
    format!(
        "machine Lamp {{
            delivery unordered {delivery}
            initial state Off; state On; event Up, Down;
            on Up from Off -> On; on Down from On -> Off;
        }}"
    )
}

async fn send(store: &Store, event: &str, second: i64) -> Verdict {
    let command = command("Lamp/a", event).id(format!("{event}{second}")).stamp(Stamp::from(Time::from_unix(second)));
    store.send(command).await.unwrap().verdict
}

async fn stands(store: &Store) -> (String, usize) {
    let row = row(store, "Lamp/a").await;
    (row.state, row.waiting)
}

on_both! {
    async fn kept_events_follow_a_rename(world) {
        let store = world.open(&lamp("by time; replay;")).await;
        assert_eq!([send(&store, "Up", 1).await, send(&store, "Up", 3).await], [Verdict::Apply, Verdict::Retry]);
        let renamed = lamp("by time; replay;").replace("Up", "Rise").replace("event Rise", "event Rise was Up");
        let store = world.open(&renamed.replace("Off", "Dark").replace("state Dark", "state Dark was Off")).await;
        assert_eq!(send(&store, "Down", 2).await, Verdict::Apply);
        assert_eq!(stands(&store).await, ("On".to_owned(), 0));
    }

    async fn a_row_that_gains_replay_looks_up_what_is_older_than_it(world) {
        send(&world.open(&lamp("by time;")).await, "Up", 5).await;
        let store = world.open(&lamp("by time; replay;")).await;
        assert_eq!([send(&store, "Down", 6).await, send(&store, "Down", 4).await], [Verdict::Apply, Verdict::Lookup]);
        assert_eq!(stands(&store).await, ("Off".to_owned(), 1));
    }

    async fn replay_is_not_dropped_under_an_acknowledged_event_that_waits(world) {
        let store = world.open(&lamp("by time; replay;")).await;
        assert_eq!([send(&store, "Up", 3).await, send(&store, "Up", 1).await], [Verdict::Apply; 2]);
        assert_eq!(stands(&store).await, ("On".to_owned(), 1));
        let refusal = world.refusal(&lamp("by time;")).await;
        assert!(refusal.contains("no longer has `replay`") && refusal.contains("--accept Lamp.delivery"), "{refusal}");
    }

    async fn an_unknown_hook_takes_its_number(world) {
        let store = world.open(&lamp("by sequence;")).await;
        for (event, version) in [("Down", 3), ("Up", 1), ("Dusted", 2)] {
            post(&store, &[], json!({ "event": event, "key": "a", "id": event, "version": version })).await;
        }
        assert_eq!(stands(&store).await, ("Off".to_owned(), 0));
        assert_eq!(row(&store, "Lamp/a").await.as_of.version, Some(3));
    }
}
