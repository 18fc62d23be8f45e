//! What a provider may do, and what happens when it does something else.

use fromset::json::Object;
use fromset_durable::{Error, Happened, Policy, ProviderError, RunStatus, provider_fn};
use serde_json::json;

use crate::puppet::Puppet;
use crate::world::*;

fn note(n: usize) -> Object {
    object(json!({ "n": n }))
}

on_both! {
    async fn r3_of_two_answers_one_wins_and_the_other_is_told_which(world) {
        let asking = provider_fn(async |run| {
            let answer = run.ask("how many", json!("How many?")).await?;
            run.emit("Note", object(json!({ "n": answer }))).await
        });
        let (store, other, job) = (world.jobs(asking, Policy::default()).await, world.open(JOB).await, pid("Job/a"));
        store.send(start("Job/a")).await.unwrap();
        let (worker, mut log) = (spawn_worker(&store), other.subscribe(&job, 0));
        let question = loop {
            if let Happened::Asked { question, .. } = log.next().await.unwrap().unwrap().happened {
                break question;
            }
        };
        let answers = tokio::join!(store.answer(&job, &question, "1", json!(1)), other.answer(&job, &question, "2", json!(2)));
        let winner = match answers {
            (Ok(()), Err(Error::AlreadySettled { by })) if by == "1" => 1,
            (Err(Error::AlreadySettled { by }), Ok(())) if by == "2" => 2,
            answers => panic!("{answers:?}"),
        };
        worker.await.unwrap();
        store.answer(&job, &question, &winner.to_string(), json!(winner)).await.unwrap();
        assert_eq!(story(&store, "Job/a").await[1..], ["started", "asked", "answered", &format!("Note {winner}"), "succeeded"]);
    }

    async fn r7_events_from_before_the_start_follow_it_in_order(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default()).await;
        store.send(start("Job/a")).await.unwrap();
        let (worker, call) = (spawn_worker(&store), puppet.next().await);
        call.run.emit("Note", note(1)).await.unwrap();
        assert_eq!(story(&store, "Job/a").await, ["Start apply"]);
        let (started, emitted) = tokio::join!(call.run.started(json!("handle")), call.run.emit("Note", note(2)));
        started.and(emitted).and(call.run.emit("Note", note(3)).await).unwrap();
        assert_eq!(story(&store, "Job/a").await[1..], ["started", "Note 1", "Note 2", "Note 3"]);
        call.succeed();
        worker.await.unwrap();
    }

    async fn r7_no_staged_event_appears_if_the_start_fails(world) {
        let failing = provider_fn(async |run| run.emit("Note", note(1)).await.and(Err(ProviderError::fatal("no"))));
        let store = world.jobs(failing, Policy::default()).await;
        store.send(start("Job/a")).await.unwrap();
        work(&store).await;
        assert_eq!(story(&store, "Job/a").await[1..], ["failed", "WorkFailed apply"]);
    }

    async fn r8_more_than_256_staged_events_are_an_overflow_with_the_count(world) {
        let chatty = provider_fn(async |run| {
            for n in 0..run.args()["size"].as_u64().unwrap() {
                run.emit("Note", note(n as usize)).await?;
            }
            Ok(())
        });
        let store = world.jobs(chatty, Policy::default()).await;
        store.send(start("Job/fits").field("size", 256)).await.unwrap();
        store.send(start("Job/over").field("size", 300)).await.unwrap();
        work(&store).await;
        assert_eq!(row(&store, "Job/fits").await.data["notes"], 256);
        assert_eq!(story(&store, "Job/over").await[1..], ["staging_overflow", "WorkFailed apply"]);
        assert_eq!(dead_reason(&store).await, "300 events were emitted before the start, and only 256 can be staged");
    }

    async fn r9_the_fence_is_up_while_an_interrupt_awaits_the_provider(world) {
        let puppet = Puppet::holding(&["run", "interrupt"]);
        let (store, job) = (world.jobs(puppet.clone(), Policy::default()).await, pid("Job/a"));
        store.send(start("Job/a")).await.unwrap();
        let (worker, call) = (spawn_worker(&store), puppet.next().await);
        let run = call.run.clone();
        let _asking = tokio::spawn(async move { run.ask("more", json!(null)).await });
        let Happened::Asked { question, .. } = store.subscribe(&job, 2).next().await.unwrap().unwrap().happened else { panic!() };

        world.open(JOB).await.interrupt(&job, call.run.key()).await.unwrap();
        let interrupt = puppet.next().await;
        call.run.emit("Note", note(1)).await.unwrap_err();
        assert!(matches!(store.answer(&job, &question, "c1", json!(true)).await, Err(Error::Fenced)));
        call.succeed();
        interrupt.succeed();
        worker.await.unwrap();
        world.pass(HOUR, &store).await;
        assert_eq!(story(&store, "Job/a").await[3..], ["interrupting", "interrupted"]);
        assert_eq!(puppet.take_calls(), ["run", "interrupt", "close", "dispose", "release"]);
    }

    async fn r10_a_provider_that_panics_hangs_or_talks_nonsense_fails_its_own_run_alone(world) {
        let wayward = provider_fn(async |run| match run.pid().key() {
            "panics" => std::panic::resume_unwind(Box::new("oh no")),
            "hangs" => run.started(json!(null)).await.and(std::future::pending().await),
            "unknown" => run.emit("Nonsense", Object::new()).await.or(Ok(())),
            "mistyped" => run.emit("Note", object(json!({ "n": "one" }))).await,
            "deep" => run.emit("Note", object(json!({ "n": 1, "x": (0..99).fold(json!(0), |it, _| json!([it])) }))).await,
            _ => Ok(()),
        });
        let store = world.jobs(wayward, Policy::default().attempts(1)).await;
        let violators = ["Job/panics", "Job/unknown", "Job/mistyped", "Job/deep"];
        for row in violators.iter().chain(&["Job/hangs", "Job/fine"]) {
            store.send(start(row)).await.unwrap();
        }
        let worker = spawn_worker(&store);
        for row in violators {
            reaches(&store, row, RunStatus::ProviderContractViolation).await;
        }
        reaches(&store, "Job/fine", RunStatus::Succeeded).await;
        reaches(&store, "Job/hangs", RunStatus::Started).await;
        world.clock.advance(HOUR);
        worker.await.unwrap();
        assert_eq!(story(&store, "Job/hangs").await[2..], ["failed", "WorkFailed apply"]);
        assert_eq!(dead(&store).await.len(), 5);
    }

    async fn r11_every_phase_of_clean_up_is_tried_and_a_retry_does_only_what_is_left(world) {
        let puppet = Puppet::free();
        let store = world.jobs(puppet.clone(), Policy::default()).await;
        for mask in 1..8 {
            let failing: Vec<_> = (0..3).filter(|bit| mask >> bit & 1 == 1).map(|bit| ["close", "dispose", "release"][bit]).collect();
            let row = format!("Job/{mask}");
            puppet.set_failing(&failing);
            store.send(start(&row)).await.unwrap();
            work(&store).await;
            assert_eq!(puppet.take_calls(), ["run", "close", "dispose", "release"]);
            assert_eq!(story(&store, &row).await[1..], ["cleanup_failed"]);

            puppet.set_failing(&[]);
            world.pass(HOUR, &store).await;
            assert_eq!(puppet.take_calls(), failing);
            assert_eq!(story(&store, &row).await[1..], ["cleanup_failed", "succeeded"]);
        }
    }

    async fn a_clean_up_that_never_works_is_dead_but_its_effect_has_not_failed(world) {
        let puppet = Puppet::free();
        let store = world.jobs(puppet.clone(), Policy::default().attempts(1)).await;
        puppet.set_failing(&["dispose"]);
        store.send(start("Job/a")).await.unwrap();
        work(&store).await;
        assert_eq!((dead_reason(&store).await, puppet.take_calls().len()), ("dispose: it broke".to_owned(), 4));
        puppet.set_failing(&[]);
        retry_dead(&store).await;
        assert_eq!(puppet.take_calls(), ["dispose"]);
        assert_eq!(story(&store, "Job/a").await[1..], ["cleanup_failed", "succeeded"]);
    }

    async fn attempts_back_off_under_one_key_and_end_in_the_fails_event(world) {
        let puppet = Puppet::free();
        puppet.set_failing(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default().attempts(3).backoff(2 * HOUR, 9 * HOUR)).await;
        store.send(start("Job/a")).await.unwrap();
        for (hours, attempts) in [(0, 1), (1, 1), (1, 2), (2, 2), (2, 3), (99, 3)] {
            world.pass(hours * HOUR, &store).await;
            assert_eq!(puppet.runs().len(), attempts);
        }
        puppet.set_failing(&[]);
        retry_dead(&store).await;
        assert_eq!(story(&store, "Job/a").await[1..], ["retrying", "retrying", "failed", "WorkFailed apply", "succeeded"]);
        assert_eq!(puppet.runs(), [&*puppet.runs()[0]; 4]);
    }

    async fn a_rows_effects_run_in_order_unless_the_policy_says_otherwise(world) {
        for (row, policy, expected) in [("Job/a", Policy::default(), 1), ("Job/b", Policy::default().unordered(), 2)] {
            let puppet = Puppet::free();
            puppet.set_failing(&["run"]);
            let store = world.jobs(puppet.clone(), policy).await;
            store.send(start(row)).await.and(store.send(start(row)).await).unwrap();
            work(&store).await;
            assert_eq!(puppet.runs().len(), expected);
            puppet.set_failing(&[]);
            world.pass(HOUR, &store).await;
            assert_eq!(puppet.runs().len(), expected + 2);
        }
    }
}
