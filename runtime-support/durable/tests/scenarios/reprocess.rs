//! Kept webhooks are read again under a source that knows more.

use fromset_durable::{Reprocess, Reprocessed, Store};
use serde_json::{Value, json};

use crate::backfill::brief;
use crate::world::*;

/// `more` goes into the payload of `Paid`, and `writes` into its rule.
fn source(delivery: &str, more: &str, writes: &str, items: &str) -> String {
    format!(
        "machine Order {{ {delivery} allow trap, dead_end, unreachable; initial state New; state Placed, Paid; final state Shipped;
            event Placed, Paid({more}); effect Thank, Track;
            on Placed from New -> Placed; on Paid from Placed | Paid -> Paid {{ {writes} emit Thank; }} {items} }}"
    )
}

const BY_TIME: &str = "delivery unordered by time;";
const SHIPS: &str = "event Shipped; on Shipped from Paid -> Shipped { emit Track; }";

fn knowing_more(delivery: &str, merges: [&str; 2]) -> String {
    let fields = format!("data coupon: Option<String> {}, total: i64 {};", merges[0], merges[1]);
    source(delivery, "coupon: Option<String>, amount: i64", "coupon = event.coupon; total += event.amount;", &fields)
}

fn event(key: &str, name: &str, at: i64) -> Value {
    json!({ "key": key, "event": name, "id": format!("{name}{at}"), "at": START.unix() - 100 + at, "data": { "coupon": format!("C{at}"), "amount": at } })
}

async fn post_all(world: &World, store: &Store, key: &str, events: &[(&str, i64)]) {
    for (name, at) in events {
        world.clock.advance(std::time::Duration::from_secs(1));
        post(store, &[], event(key, name, *at)).await;
    }
}

async fn reprocess(store: &Store, dry_run: bool, effects: bool) -> Reprocessed {
    let mut how = Reprocess::default();
    (how.dry_run, how.effects) = (dry_run, effects);
    store.reprocess(&how, drop).await.unwrap()
}

async fn data(store: &Store, key: &str) -> Value {
    row(store, &format!("Order/{key}")).await.data.into()
}

async fn fills(world: World, delivery: &str, merges: [&str; 2], events: &[(&str, i64)]) {
    post_all(&world, &world.open(&source(delivery, "", "", "")).await, "1", events).await;
    let store = world.open(&knowing_more(delivery, merges)).await;
    post_all(&world, &store, "1", &[("Paid", 40)]).await;
    let effects = row(&store, "Order/1").await.effects;
    assert_eq!([reprocess(&store, false, true).await.filled, reprocess(&store, false, true).await.filled], [1, 0]);
    assert_eq!(data(&store, "1").await, json!({ "coupon": "C40", "total": 45 }));
    assert_eq!(row(&store, "Order/1").await.effects, effects);
    post_all(&world, &store, "1", &[("Paid", 50)]).await;
    assert_eq!(data(&store, "1").await, json!({ "coupon": "C50", "total": 95 }));
}

on_both! {
    async fn merged_fields_are_filled_as_if_they_had_always_been_there(world) {
        fills(world, BY_TIME, ["latest", "sum"], &[("Paid", 3), ("Placed", 1), ("Paid", 2), ("Paid", 2)]).await;
    }

    async fn so_are_those_of_an_ordered_machine(world) {
        fills(world, "", ["", ""], &[("Placed", 1), ("Paid", 2), ("Paid", 3)]).await;
    }

    async fn so_are_those_under_replay(world) {
        fills(world, "delivery unordered by time; replay;", ["", ""], &[("Paid", 3), ("Placed", 1), ("Paid", 2)]).await;
    }

    async fn unknown_types_are_applied_once_and_emit_only_when_asked(world) {
        let old = world.open(&source(BY_TIME, "", "", "")).await;
        post_all(&world, &old, "1", &[("Placed", 1), ("Paid", 2), ("Shipped", 3)]).await;
        post_all(&world, &old, "early", &[("Shipped", 3)]).await;
        let new = source(BY_TIME, "", "", SHIPS);
        let guest = world.builder(&new).skip_row_check().open(&world.url).await.unwrap();
        let planned = reprocess(&guest, true, false).await;
        assert_eq!((planned.events, planned.effects, brief(&old, "Order/1").await), (2, 1, "Paid Thank".to_owned()));
        let store = world.open(&new).await;
        assert_eq!(reprocess(&store, false, false).await, planned);
        assert_eq!(reprocess(&store, false, true).await, Reprocessed::default());
        post_all(&world, &store, "early", &[("Placed", 1), ("Paid", 2)]).await;
        post_all(&world, &store, "1", &[("Shipped", 3)]).await;
        assert_eq!([brief(&store, "Order/1").await, brief(&store, "Order/early").await], ["Shipped Thank"; 2]);
        assert_eq!(old.reprocess(&Reprocess::default(), drop).await.unwrap_err().code(), "outdated");
    }

    async fn the_elements_of_a_batch_need_no_ids(world) {
        let batched = |source: String| source.replace("initial state", "envelope { each = items[*]; } initial state");
        let old = world.open(&batched(source(BY_TIME, "", "", ""))).await;
        let lives = (0..600).flat_map(|key| [("Placed", 1), ("Paid", 2), ("Seen", 3)].map(|(name, at)| event(&key.to_string(), name, at)));
        let mut items: Vec<_> = lives.collect();
        items.iter_mut().for_each(|item| item["id"] = Value::Null);
        post(&old, &[], json!({ "items": items })).await;
        let seen = "event Seen; on Seen from Paid stay { always emit Track; } data coupon";
        let store = world.open(&batched(knowing_more(BY_TIME, ["latest", "sum"]).replace("data coupon", seen))).await;
        let done = reprocess(&store, false, true).await;
        assert_eq!((done.events, done.filled), (600, 600));
        assert_eq!(reprocess(&store, false, true).await, Reprocessed::default());
        assert_eq!((brief(&store, "Order/599").await, data(&store, "599").await), ("Paid Thank Track".into(), json!({ "coupon": "C2", "total": 2 })));
    }

    async fn what_was_filled_outlasts_its_webhooks_and_what_cannot_be_is_told(world) {
        let old = world.open(&source(BY_TIME, "", "", "")).await;
        post_all(&world, &old, "lost", &[("Placed", 1), ("Paid", 2)]).await;
        world.clock.advance(30 * DAY);
        post_all(&world, &old, "kept", &[("Placed", 1), ("Paid", 2)]).await;
        post(&old, &[], json!({ "key": "kept", "event": "Shipped" })).await;
        let store = world.open(&knowing_more(BY_TIME, ["latest", "sum"]).replace("data coupon", &format!("{SHIPS} data coupon"))).await;
        world.clock.advance(10 * DAY);
        store.sweep().await.unwrap();
        let done = reprocess(&store, false, false).await;
        assert_eq!((done.filled, done.incomplete, done.broken), (1, 1, 1));
        world.clock.advance(40 * DAY);
        store.sweep().await.unwrap();
        assert_eq!(reprocess(&store, false, false).await.filled, 0);
        assert_eq!(data(&store, "kept").await, json!({ "coupon": "C2", "total": 2 }));
    }
}
