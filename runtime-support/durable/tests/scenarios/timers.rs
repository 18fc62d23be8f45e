//! Timers, which outlive the process that set them.

use fromset::Verdict;

use crate::world::*;

const SESSION: &str = "machine Session {
    initial state Away;
    state Active, Counting;
    final state Expired;
    event Enter, Leave, Count;
    data ticks: u32;
    on Enter from Away -> Active;
    on Leave from Active | Counting -> Away;
    on Count from Away -> Counting;
    after 3h from Active -> Expired;
    every 1h from Counting stay { ticks += 1; }
}";

on_both! {
    async fn r18_a_timer_does_nothing_once_its_state_was_left_and_entered_again(world) {
        let store = world.open(SESSION).await;
        store.send(command("Session/a", "Enter")).await.unwrap();
        store.execute("CREATE TABLE old AS SELECT * FROM fromset_outbox").await.unwrap();
        world.pass(2 * HOUR, &store).await;
        store.send(command("Session/a", "Leave")).await.and(store.send(command("Session/a", "Enter")).await).unwrap();
        // As if a worker had claimed the old alarm just before the row moved.
        store.execute("DELETE FROM fromset_outbox; INSERT INTO fromset_outbox SELECT * FROM old").await.unwrap();

        world.pass(2 * HOUR, &store).await;
        assert_eq!(row(&store, "Session/a").await.state, "Active");
        world.pass(HOUR, &world.open(SESSION).await).await;
        assert_eq!(story(&store, "Session/a").await, ["Enter apply", "Leave apply", "Enter apply", "timer"]);
        assert_eq!(metric(&store, "outbox").await, 0);
    }

    async fn a_timer_that_is_due_fires_before_a_later_event_even_with_no_worker(world) {
        let store = world.open(SESSION).await;
        store.send(command("Session/a", "Enter")).await.unwrap();
        world.clock.advance(4 * HOUR);
        let late = store.send(command("Session/a", "Leave")).await.unwrap();
        assert_eq!((late.verdict, &*late.from), (Verdict::Reject, "Expired"));
    }

    async fn with_two_workers_each_missed_repeat_fires_once(world) {
        let stores = [world.open(SESSION).await, world.open(SESSION).await];
        stores[0].send(command("Session/a", "Count")).await.unwrap();
        world.clock.advance(600 * HOUR);
        tokio::join!(work(&stores[0]), work(&stores[1]));
        assert_eq!(row(&stores[0], "Session/a").await.data["ticks"], 600);
    }
}
