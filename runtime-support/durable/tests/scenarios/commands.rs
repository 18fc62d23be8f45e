//! One result for each command.

use fromset::Verdict;
use fromset_durable::sqlx::{self, PgPool, SqlitePool};
use fromset_durable::{Error, Limits, Policy};
use futures_util::future::join_all;

use crate::puppet::Puppet;
use crate::world::*;

on_both! {
    async fn r1_a_command_sent_a_hundred_times_at_once_has_one_effect(world) {
        let puppet = Puppet::free();
        let stores = [world.jobs(puppet.clone(), Policy::default()).await, world.open(JOB).await];
        let sent = join_all((0..100).map(|n| stores[n % 2].send(start("Job/a").id("c1")))).await;
        let mut receipts: Vec<_> = sent.into_iter().map(Result::unwrap).collect();
        stores[0].send(command("Job/a", "Finish")).await.unwrap();
        receipts.push(stores[0].send(start("Job/a").id("c1")).await.unwrap());

        assert_eq!(receipts.iter().filter(|receipt| !receipt.repeated).count(), 1);
        for receipt in receipts {
            assert_eq!((receipt.verdict, &*receipt.from, &*receipt.to, receipt.version), (Verdict::Apply, "Idle", "Busy", 1));
        }
        work(&stores[0]).await;
        assert_eq!(puppet.runs().len(), 1);
    }

    async fn r2_an_id_with_another_payload_is_a_conflict_and_changes_nothing(world) {
        let store = world.open(JOB).await;
        store.send(start("Job/a").id("c1")).await.unwrap();
        let before = row(&store, "Job/a").await;
        for other in [start("Job/a").field("size", 2), command("Job/a", "Finish")] {
            assert_eq!(store.send(other.id("c1")).await.unwrap_err().code(), "command_id_conflict");
        }
        assert!(store.send(start("Job/a").field("undeclared", 7).id("c1")).await.unwrap().repeated);
        assert_eq!(row(&store, "Job/a").await, before);
    }

    async fn r6_a_step_that_fails_at_any_write_leaves_nothing(world) {
        let store = world.open(JOB).await;
        for table in ["fromset_instance", "fromset_log", "fromset_receipt", "fromset_outbox"] {
            world.fail(&store, "INSERT", table, "true").await;
            assert!(store.send(start("Job/a").id("c1")).await.unwrap_err().is_retryable());
            world.mend(&store).await;
            assert_eq!(store.row(&pid("Job/a")).await.unwrap(), None);
            assert_eq!((story(&store, "Job/a").await.len(), metric(&store, "outbox").await), (0, 0));
        }
        assert!(!store.send(start("Job/a").id("c1")).await.unwrap().repeated);
    }

    async fn a_bad_command_does_not_fail_those_that_share_its_commit(world) {
        let store = world.open(JOB).await;
        world.fail(&store, "INSERT", "fromset_log", "NEW.pid = 'Job/refused'").await;
        let long = format!("Job/{}", "k".repeat(5000));
        let rows = ["Job/a", "Job/refused", "Job/b", "Job/nul\0", &long, "Job/'\"\\ \u{1f980}/c"];
        let sent = join_all(rows.map(|row| store.send(start(row).id("c1")))).await;
        let codes: Vec<_> = sent.iter().map(|it| it.as_ref().map_or_else(Error::code, |_| "ok")).collect();
        assert_eq!(codes, ["ok", "unavailable", "ok", "undecodable", "undecodable", "ok"]);
        assert_eq!(story(&store, rows[5]).await, ["Start apply"]);
    }

    async fn writers_in_two_processes_lose_no_update_and_leave_no_gap(world) {
        let stores = [world.open(JOB).await, world.open(JOB).await];
        let writer = async |n: usize| {
            for turn in 0..10 {
                stores[n % 2].send(command(["Job/a", "Job/b"][turn % 2], "Note").field("n", n)).await.unwrap();
            }
        };
        join_all((0..16).map(writer)).await;
        assert_eq!(row(&stores[0], "Job/a").await.data["notes"], 80);
        let log = stores[1].log(&pid("Job/b"), 0, 1000).await.unwrap();
        assert!(log.iter().map(|entry| entry.seq).eq(1..=80));
    }

    async fn a_step_commits_or_rolls_back_with_the_callers_own_transaction(world) {
        let store = world.open(JOB).await;
        store.execute("CREATE TABLE orders (id TEXT)").await.unwrap();
        macro_rules! check {
            ($pool:expr, $begin:literal) => {{
                let pool = $pool.await.unwrap();
                for commits in [false, true] {
                    let mut tx = pool.begin_with($begin).await.unwrap();
                    sqlx::query("INSERT INTO orders VALUES ('a')").execute(&mut *tx).await.unwrap();
                    assert!(!store.send_in(&mut tx, start("Job/a").id("c1")).await.unwrap().repeated);
                    store.send_in(&mut tx, command("Job/a", "Finish").id("c1")).await.unwrap_err();
                    if commits { tx.commit().await } else { tx.rollback().await }.unwrap();
                    let orders = sqlx::query("SELECT id FROM orders").fetch_all(&pool).await.unwrap();
                    assert_eq!((orders.len(), story(&store, "Job/a").await.len()), (commits.into(), commits.into()));
                }
            }};
        }
        match world.is_postgres() {
            true => check!(PgPool::connect(&world.url), "BEGIN"),
            false => check!(SqlitePool::connect(&world.url), "BEGIN IMMEDIATE"),
        }
    }

    async fn the_log_rebuilds_a_row(world) {
        let store = world.open(JOB).await;
        store.send(start("Job/a")).await.unwrap();
        store.send(command("Job/a", "Note").field("n", 1)).await.unwrap();
        let before = row(&store, "Job/a").await;
        store.execute("DELETE FROM fromset_instance").await.unwrap();
        store.rebuild(&pid("Job/a")).await.unwrap();
        assert_eq!(row(&store, "Job/a").await, before);
        assert_eq!(store.send(start("Job/a")).await.unwrap().version, 3);
        assert_eq!(metric(&store, "outbox").await, 2);
    }

    async fn ids_outlast_a_month_of_resends_and_ended_rows_go_when_told_to(world) {
        let mut limits = Limits::default();
        limits.keep_ended = Some(24 * HOUR);
        let store = world.builder(JOB).limits(limits).open(&world.url).await.unwrap();
        for command in [start("Job/live").id("c1"), command("Job/ended", "Finish"), start("Job/owing"), command("Job/owing", "Finish")] {
            store.send(command).await.unwrap();
        }
        for (days, is_remembered) in [(34, true), (2, false)] {
            world.clock.advance(days * 24 * HOUR);
            store.sweep().await.unwrap();
            assert_eq!(store.send(start("Job/live").id("c1")).await.unwrap().repeated, is_remembered);
        }
        assert_eq!(store.row(&pid("Job/ended")).await.unwrap(), None);
        assert!(story(&store, "Job/ended").await.is_empty());
        assert!(row(&store, "Job/owing").await.ended, "its effect is still to be carried out");
    }
}

#[test]
fn a_row_that_a_caller_holds_delays_no_other_row_on_postgres() {
    let Some(world) = World::postgres() else { return };
    run(async {
        let store = world.open(JOB).await;
        let mut tx = PgPool::connect(&world.url).await.unwrap().begin().await.unwrap();
        store.send_in(&mut tx, start("Job/held")).await.unwrap();
        let (held, ()) = tokio::join!(store.send(start("Job/held")), async {
            store.send(start("Job/free")).await.unwrap();
            tx.commit().await.unwrap();
        });
        assert_eq!(held.unwrap().from, "Busy");
    });
}
