//! Early events, `needs`, lookups and dead letters.

use fromset::json::Object;
use fromset::{ResyncError, Time, Verdict};
use fromset_durable::{Early, Error, Hooked, Limits, Policy, Record, Store};
use futures_util::future::join_all;
use serde_json::json;

use crate::puppet::Puppet;
use crate::world::*;

const PARCEL: &str = "machine Parcel {
    delivery unordered;
    initial state Absent;
    state Packed, Sent;
    final state Delivered, Lost;
    event Pack, Send(weight: u32), Deliver, Lose;
    on Pack from Absent -> Packed;
    on Send from Packed -> Sent;
    on Deliver from Sent -> Delivered;
    on Lose from Sent -> Lost;
}";

const DISPUTE: &str = "
machine Payment {
    delivery unordered;
    initial state Absent;
    final state Succeeded, Canceled;
    event Succeed, Cancel;
    on Succeed from Absent -> Succeeded;
    on Cancel from Absent -> Canceled;
}
machine Dispute {
    delivery unordered;
    initial state Absent;
    final state Open;
    event Opened(payment: String);
    on Opened from Absent -> Open needs Payment(event.payment) reached Succeeded;
}";

const LAMP: &str = "machine Lamp {
    delivery unordered by time;
    initial state Off;
    state Low, High;
    event Dim, Raise, Cut;
    on Dim from Off | High -> Low;
    on Raise from Off | Low -> High;
    on Cut from Low | High -> Off;
}";

/// Leaves a row in `Low` with a `Raise` that only the sender can place.
async fn tie(store: &Store) {
    store.send(command("Lamp/a", "Dim").stamp(Time::from_unix(5))).await.unwrap();
    let tied = store.send(command("Lamp/a", "Raise").stamp(Time::from_unix(5)).id("tied")).await.unwrap();
    assert_eq!((tied.verdict, tied.parked), (Verdict::Lookup, true));
}

async fn hook(store: &Store, body: serde_json::Value) -> Vec<Hooked> {
    store.hook(None, &[("Authorization", "hush")], body.to_string().as_bytes(), Early::Park).await.unwrap()
}

on_both! {
    async fn parked_events_land_in_the_transaction_that_makes_them_fit(world) {
        let store = world.open(PARCEL).await;
        let send = || command("Parcel/a", "Send").field("weight", 1).id("2");
        for early in [command("Parcel/a", "Deliver").id("3"), send(), send()] {
            assert!(store.send(early).await.unwrap().parked);
        }
        assert_eq!(store.send(send().field("weight", 2)).await.unwrap_err().code(), "command_id_conflict");
        assert_eq!(row(&store, "Parcel/a").await.waiting, 2);

        world.open(PARCEL).await.send(command("Parcel/a", "Pack")).await.unwrap();
        assert_eq!(story(&store, "Parcel/a").await, ["Deliver retry", "Send retry", "Pack apply", "Send apply", "Deliver apply"]);
        assert_eq!(store.send(send()).await.unwrap().verdict, Verdict::Apply);
        assert_eq!((metric(&store, "parked").await, metric(&store, "outbox").await), (0, 0));
    }

    async fn past_the_bound_or_when_told_to_an_early_event_is_refused_as_retryable(world) {
        let mut limits = Limits::default();
        limits.max_waiting = 1;
        let store = world.builder(PARCEL).limits(limits).open(&world.url).await.unwrap();
        let mut parked = Vec::new();
        for (id, early) in [("1", Early::Refuse), ("2", Early::Park), ("3", Early::Park)] {
            let receipt = store.send(command("Parcel/a", "Deliver").id(id).early(early)).await.unwrap();
            assert_eq!(receipt.verdict, Verdict::Retry);
            parked.push(receipt.parked);
        }
        assert_eq!(parked, [false, true, false]);
    }

    async fn an_event_that_waits_too_long_is_dead_until_it_is_retried(world) {
        let store = world.open(PARCEL).await;
        store.send(command("Parcel/a", "Send").field("weight", 1).id("2")).await.unwrap();
        world.pass(95 * HOUR, &store).await;
        assert_eq!(row(&store, "Parcel/a").await.waiting, 1);
        world.pass(HOUR, &store).await;
        assert_eq!(dead(&store).await, ["Send expired"]);

        store.send(command("Parcel/a", "Pack")).await.unwrap();
        retry_dead(&store).await;
        assert_eq!(row(&store, "Parcel/a").await.state, "Sent");
        assert!(dead(&store).await.is_empty());
    }

    async fn a_needed_row_wakes_the_events_that_wait_for_it(world) {
        let store = world.open(DISPUTE).await;
        for (row, payment) in [("Dispute/a", "good"), ("Dispute/b", "good"), ("Dispute/c", "bad")] {
            assert!(store.send(command(row, "Opened").field("payment", payment)).await.unwrap().parked);
        }
        store.send(command("Payment/good", "Succeed")).await.unwrap();
        store.send(command("Payment/bad", "Cancel")).await.unwrap();
        work(&store).await;
        for (dispute, state) in [("Dispute/a", "Open"), ("Dispute/b", "Open"), ("Dispute/c", "Absent")] {
            assert_eq!(row(&store, dispute).await.state, state);
        }
        assert_eq!(dead(&store).await, ["Opened rejected"]);
    }

    async fn no_wake_up_is_lost_when_the_needed_row_moves_at_the_same_moment(world) {
        let (one, other) = (world.open(DISPUTE).await, world.open(DISPUTE).await);
        for n in 0..30 {
            let opened = one.send(command(&format!("Dispute/{n}"), "Opened").field("payment", n.to_string()));
            let paid = other.send(command(&format!("Payment/{n}"), "Succeed"));
            assert!(join_all([opened, paid]).await.iter().all(Result::is_ok));
        }
        work(&one).await;
        for n in 0..30 {
            assert_eq!(row(&one, &format!("Dispute/{n}")).await.state, "Open");
        }
    }

    async fn a_provider_answers_a_lookup_and_reads_again_if_an_event_overtakes_it(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.builder(LAMP).provider("lookup", puppet.clone(), Policy::default()).open(&world.url).await.unwrap();
        tie(&store).await;
        for is_overtaken in [true, false] {
            let worker = spawn_worker(&store);
            let call = puppet.next().await;
            if is_overtaken {
                store.send(command("Lamp/a", "Cut").stamp(Time::from_unix(1))).await.unwrap();
            }
            call.run.resync(Record::new("High", Object::new()));
            call.succeed();
            worker.await.unwrap();
            let row = row(&store, "Lamp/a").await;
            assert_eq!((&*row.state, row.waiting), if is_overtaken { ("Low", 1) } else { ("High", 0) });
            world.clock.advance(HOUR);
        }
        assert_eq!(story(&store, "Lamp/a").await[2..], ["Cut ignore", "retrying", "resync", "Raise ignore", "succeeded"]);
        assert_eq!(metric(&store, "outbox").await, 0);
    }

    async fn a_record_older_than_the_row_is_refused_and_a_fresh_one_ends_the_lookup(world) {
        let store = world.open(LAMP).await;
        tie(&store).await;
        assert_eq!(store.unprovided().await.unwrap(), [("Lamp.lookup".to_owned(), 1)]);
        let (ticket, record) = (store.begin_resync(&pid("Lamp/a")).await.unwrap(), Record::new("High", Object::new()));
        let stale = store.resync(ticket.clone(), record.clone().stamp(Time::from_unix(4))).await;
        assert!(matches!(stale, Err(Error::Resync(ResyncError::Stale))));
        store.resync(ticket, record).await.unwrap();
        assert_eq!((&*row(&store, "Lamp/a").await.state, metric(&store, "outbox").await), ("High", 0));
    }

    async fn a_lookup_is_withdrawn_when_a_newer_event_breaks_the_tie(world) {
        let store = world.open(LAMP).await;
        tie(&store).await;
        store.send(command("Lamp/a", "Cut").stamp(Time::from_unix(6))).await.unwrap();
        assert_eq!((row(&store, "Lamp/a").await.waiting, metric(&store, "outbox").await), (0, 0));
    }

    async fn an_event_that_waits_too_long_is_looked_up_where_a_provider_can(world) {
        let sender = fromset_durable::provider_fn(async |run| {
            run.resync(Record::new("Delivered", Object::new()));
            Ok(())
        });
        let store = world.builder(PARCEL).provider("Parcel.lookup", sender, Policy::default()).open(&world.url).await.unwrap();
        store.send(command("Parcel/a", "Deliver")).await.unwrap();
        world.pass(96 * HOUR, &store).await;
        assert_eq!(story(&store, "Parcel/a").await, ["Deliver retry", "resync", "Deliver ignore", "succeeded"]);
    }

    async fn a_hook_that_cannot_be_decoded_is_dead_once_and_lands_under_a_mended_source(world) {
        let store = world.open(PARCEL).await;
        hook(&store, json!({"event": "Pack", "key": "a"})).await;
        for _ in 0..2 {
            let hooked = hook(&store, json!({"event": "Send", "key": "a", "id": "2", "data": {"weight": 1.5}})).await;
            assert!(matches!(hooked[..], [Hooked::Dead { .. }]));
        }
        assert_eq!(dead(&store).await, ["webhook undecodable"]);
        assert!(!store.dead_letters(None, 1).await.unwrap()[0].payload().to_string().contains("hush"));
        retry_dead(&store).await;
        assert_eq!(dead(&store).await, ["webhook undecodable"]);

        retry_dead(&world.open(&PARCEL.replace("u32", "f64")).await).await;
        assert_eq!(row(&store, "Parcel/a").await.state, "Sent");
    }

    async fn a_large_dead_hook_is_kept_whole_and_once(world) {
        let store = world.open(PARCEL).await;
        hook(&store, json!({"event": "Pack", "key": "a"})).await;
        let large = json!({"event": "Send", "key": "a", "data": {"weight": 1.5}, "note": "é\"\0".repeat(50_000)});
        hook(&store, large.clone()).await;
        hook(&store, large.clone()).await;
        assert_eq!(dead(&store).await, ["webhook undecodable"]);
        assert!(store.dead_letters(None, 1).await.unwrap()[0].payload()["body"] == large.to_string().as_str());

        retry_dead(&world.open(&PARCEL.replace("u32", "f64")).await).await;
        assert_eq!(row(&store, "Parcel/a").await.state, "Sent");
    }

    async fn a_rejected_hook_is_decided_afresh_when_it_is_retried(world) {
        let store = world.open(&JOB.replace("on Note from *", "on Note from Busy")).await;
        hook(&store, json!({"event": "Note", "key": "a", "id": "1", "data": {"n": 1}})).await;
        assert_eq!(dead(&store).await, ["Note rejected"]);
        let id = store.dead_letters(None, 1).await.unwrap().remove(0).id;
        assert_eq!(store.drop_dead(&[&id, "unknown"]).await.unwrap_err().code(), "not_found");

        store.send(start("Job/a")).await.unwrap();
        retry_dead(&store).await;
        assert_eq!(row(&store, "Job/a").await.data["notes"], 1);
    }

    async fn a_hook_for_every_machine_is_one_transaction(world) {
        let stripe = "machine Other { envelope stripe; initial state A; event E as \"e\"; on E from A stay; }";
        let store = world.open(&format!("{PARCEL} {} {stripe}", PARCEL.replace("Parcel", "Twin"))).await;
        let body = json!({"event": "Pack", "key": "a"});
        world.fail(&store, "INSERT", "fromset_log", "NEW.pid = 'Twin/a'").await;
        store.hook(None, &[], body.to_string().as_bytes(), Early::Park).await.unwrap_err();
        assert_eq!(store.row(&pid("Parcel/a")).await.unwrap(), None);
        world.mend(&store).await;
        assert!(matches!(hook(&store, body).await[..], [Hooked::Stepped { .. }, Hooked::Stepped { .. }]));
    }
}
