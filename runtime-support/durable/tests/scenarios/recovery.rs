//! Workers that die, stall or are told to stop.

use fromset_durable::{Clock, Policy, ProviderError, RunStatus, Store, Worker};
use serde_json::json;
use tokio::sync::oneshot;

use crate::puppet::Puppet;
use crate::world::*;

async fn until_commits_have_failed(store: &Store, count: u64) {
    while metric(store, "commit_retries_total").await < count {}
}

/// A worker that runs until the sender is dropped, and then has ten seconds.
fn stoppable(store: &Store) -> (oneshot::Sender<()>, tokio::task::JoinHandle<fromset_durable::Report>) {
    let (stop, stopped) = oneshot::channel();
    (stop, tokio::spawn(Worker::new(store).run(async { drop(stopped.await) }, HOUR / 360)))
}

on_both! {
    async fn r4_an_effect_that_was_reserved_runs_after_a_restart(world) {
        let first = world.open(JOB).await;
        first.send(start("Job/a").id("c1")).await.unwrap();
        assert_eq!(first.unprovided().await.unwrap(), [("Job.Work".to_owned(), 1)]);
        drop(first);

        let puppet = Puppet::free();
        let store = world.jobs(puppet.clone(), Policy::default().at_most_once()).await;
        work(&store).await;
        assert_eq!(puppet.runs(), [&*store.log(&pid("Job/a"), 0, 1).await.unwrap()[0].effects[0].run]);
    }

    async fn r4_after_a_crash_in_a_run_the_next_worker_cleans_up_and_runs_it_again(world) {
        let puppet = Puppet::holding(&["run", "dispose"]);
        let store = world.jobs(puppet.clone(), Policy::default()).await;
        store.send(start("Job/a")).await.unwrap();
        let (worker, first) = (spawn_worker(&store), puppet.next().await);
        first.run.started(json!("container-7")).await.unwrap();
        worker.abort();
        worker.await.unwrap_err();
        work(&store).await;
        assert_eq!(puppet.take_calls(), ["run"], "the lease still holds");

        world.clock.advance(HOUR);
        let (worker, dispose) = (spawn_worker(&store), puppet.next().await);
        assert_eq!(dispose.run.handle(), "container-7");
        dispose.succeed();
        let second = puppet.next().await;
        assert_eq!((second.run.key(), second.run.attempt()), (first.run.key(), 2));
        second.succeed();
        puppet.next().await.succeed();
        worker.await.unwrap();
        assert_eq!(story(&store, "Job/a").await[1..], ["started", "retrying", "succeeded"]);
    }

    async fn a_crash_in_a_run_that_is_at_most_once_ends_in_unknown(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default().at_most_once()).await;
        store.send(start("Job/a")).await.unwrap();
        let (worker, _call) = (spawn_worker(&store), puppet.next().await);
        worker.abort();
        world.pass(HOUR, &store).await;
        assert_eq!(story(&store, "Job/a").await[1..], ["unknown", "WorkFailed apply"]);
        assert_eq!((dead(&store).await, puppet.runs().len()), (vec!["Work unknown".to_owned()], 1));
    }

    async fn r5_a_success_whose_commit_fails_is_finished_without_a_second_effect(world) {
        let puppet = Puppet::free();
        let store = world.jobs(puppet.clone(), Policy::default().concurrency(2)).await;
        for n in 0..5 {
            store.send(start(&format!("Job/{n}")).id("c1")).await.unwrap();
        }
        world.fail(&store, "DELETE", "fromset_outbox", "true").await;
        let worker = spawn_worker(&store);
        until_commits_have_failed(&store, 2).await;
        world.clock.advance(HOUR);
        assert!(store.send(start("Job/0").id("c1")).await.unwrap().repeated);
        until_commits_have_failed(&store, 8).await;
        assert_eq!(puppet.runs().len(), 2, "no more results wait in memory than runs may be under way");

        world.mend(&store).await;
        worker.await.unwrap();
        assert_eq!((puppet.runs().len(), metric(&store, "outbox").await), (5, 0));
    }

    async fn r5_a_shutdown_finishes_a_commit_that_had_failed(world) {
        let puppet = Puppet::free();
        let store = world.jobs(puppet.clone(), Policy::default()).await;
        store.send(start("Job/a")).await.unwrap();
        world.fail(&store, "DELETE", "fromset_outbox", "true").await;
        let (stop, worker) = stoppable(&store);
        until_commits_have_failed(&store, 1).await;
        drop(stop);
        world.mend(&store).await;
        let report = worker.await.unwrap();
        assert_eq!((report.unfinished.len(), report.outbox, puppet.runs().len()), (0, Some(0), 1));
    }

    async fn r12_a_shutdown_takes_nothing_new_drains_to_its_deadline_and_reports_the_rest(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default().concurrency(2)).await;
        for n in 0..4 {
            store.send(start(&format!("Job/{n}"))).await.unwrap();
        }
        let (stop, worker) = stoppable(&store);
        let (quick, slow) = (puppet.next().await, puppet.next().await);
        drop(stop);
        let finished = quick.run.pid().to_string();
        quick.succeed();
        reaches(&store, &finished, RunStatus::Succeeded).await;
        while !worker.is_finished() {
            store.row(&pid(&finished)).await.unwrap();
            world.clock.advance(HOUR / 36_000);
        }
        let report = worker.await.unwrap();
        assert_eq!((report.unfinished, report.outbox), (vec![slow.run.key().to_owned()], Some(3)));
        assert_eq!(puppet.runs().len(), 2);

        let next = Puppet::free();
        work(&world.jobs(next.clone(), Policy::default()).await).await;
        assert_eq!(next.runs().len(), 3, "what was cut off does not wait for its lease");
    }

    async fn a_worker_that_is_alive_keeps_its_run_for_longer_than_a_lease(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default().timeout(99 * HOUR)).await;
        store.send(start("Job/a")).await.unwrap();
        let mut worker = Worker::new(&store);
        let call = tokio::select! { _ = worker.run_until_idle() => unreachable!(), call = puppet.next() => call };
        world.clock.advance(HOUR);
        // The worker renews before it claims, so the start of another run shows that it has.
        store.send(start("Job/b")).await.unwrap();
        let other = tokio::select! { _ = worker.run_until_idle() => unreachable!(), call = puppet.next() => call };
        work(&store).await;
        [call, other].into_iter().for_each(crate::puppet::Call::succeed);
        worker.run_until_idle().await.unwrap();
        assert_eq!(story(&store, "Job/a").await[1..], ["succeeded"]);
    }

    async fn r16_the_result_of_a_worker_that_stalled_past_its_lease_is_refused(world) {
        let (stalling, other) = (Puppet::holding(&["run", "close"]), Puppet::holding(&["run"]));
        let frozen = world.builder(JOB).clock(Clock::manual(START));
        let stalled = frozen.provider("Work", stalling.clone(), Policy::default()).open(&world.url).await.unwrap();
        stalled.send(start("Job/a")).await.unwrap();
        let (stalled_worker, late) = (spawn_worker(&stalled), stalling.next().await);
        late.run.emit("Note", object(json!({ "n": 1 }))).await.unwrap();
        late.succeed();
        let last_step = stalling.next().await;

        world.clock.advance(HOUR);
        let store = world.jobs(other.clone(), Policy::default()).await;
        let (worker, call) = (spawn_worker(&store), other.next().await);
        last_step.succeed();
        stalled_worker.await.unwrap();
        call.fail(ProviderError::fatal("the only result that counts"));
        worker.await.unwrap();
        assert_eq!(story(&store, "Job/a").await[1..], ["retrying", "failed", "WorkFailed apply"]);
    }
}
