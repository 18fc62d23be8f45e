//! Replay, then live.

use fromset_durable::{Error, Limits, Store, Subscription};
use futures_util::future::join_all;

use crate::world::*;

async fn notes(store: &Store, count: usize) {
    let sent = join_all((0..count).map(|n| store.send(command("Job/a", "Note").field("n", n)))).await;
    assert!(sent.iter().all(Result::is_ok));
}

async fn finish(store: &Store, row: &str) {
    store.send(command(row, "Finish")).await.unwrap();
}

async fn numbers(mut subscription: Subscription) -> Vec<u64> {
    let mut seen = Vec::new();
    while let Some(entry) = subscription.next().await.unwrap() {
        seen.push(entry.seq);
    }
    seen
}

on_both! {
    async fn r13_from_any_position_there_is_no_gap_and_no_repeat_while_writers_run(world) {
        let stores = [world.open(JOB).await, world.open(JOB).await];
        let mut subscribers = Vec::new();
        for round in 0..10 {
            for after in [0, round * 3, round * 6, 55] {
                subscribers.push((after, tokio::spawn(numbers(stores[round as usize % 2].subscribe(&pid("Job/a"), after)))));
            }
            tokio::join!(notes(&stores[0], 3), notes(&stores[1], 3));
        }
        finish(&stores[0], "Job/a").await;
        for (after, subscriber) in subscribers {
            assert_eq!(subscriber.await.unwrap(), Vec::from_iter(after + 1..=61));
        }
    }

    async fn r14_a_subscriber_that_falls_behind_holds_up_no_writer_and_catches_up(world) {
        let store = world.open(JOB).await;
        let mut idle = store.subscribe(&pid("Job/a"), 0);
        notes(&store, 1).await;
        idle.next().await.unwrap();
        notes(&store, 1100).await;
        finish(&store, "Job/a").await;
        assert_eq!(numbers(idle).await, Vec::from_iter(2..=1102));
    }

    async fn r14_a_subscriber_whose_entries_were_trimmed_is_told_where_to_resume(world) {
        let mut limits = Limits::default();
        limits.keep_log = Some(10.try_into().unwrap());
        let store = world.builder(JOB).limits(limits).open(&world.url).await.unwrap();
        let mut idle = store.subscribe(&pid("Job/a"), 0);
        notes(&store, 63).await;
        finish(&store, "Job/a").await;
        assert!(matches!(idle.next().await, Err(Error::Trimmed { resume_after: 54 })));
        assert_eq!(numbers(idle).await, Vec::from_iter(55..=64));
    }

    async fn r15_subscriptions_end_with_their_rows_and_leave_nothing_in_memory(world) {
        let rows = std::env::var("FROMSET_TEST_ROWS").map_or(500, |rows| rows.parse().unwrap());
        let store = world.open(JOB).await;
        let life = async |n: usize| {
            let row = format!("Job/{n}");
            assert_eq!(tokio::join!(numbers(store.subscribe(&pid(&row), 0)), finish(&store, &row)).0, [1]);
        };
        let mut lines = Vec::new();
        for first in (0..rows).step_by(100) {
            join_all((first..first + 100).map(life)).await;
            assert_eq!(metric(&store, "subscribed_rows").await, 0);
            lines.push(store.metrics().await.lines().count());
        }
        assert_eq!(lines.first(), lines.last(), "no counter has a label for each row");
    }
}
