//! Rows that start, call and kill other rows.

use fromset::{Pid, Verdict};
use fromset_durable::{
    Account, Caller, Command, Error, Happened, Limits, Policy, ProcessStatus, Replies, Route, Start, Store, provider_fn,
};
use futures_util::future::join_all;
use serde_json::json;

use crate::puppet::Puppet;
use crate::world::*;

const FAMILY: &str = r#"
machine Boss {
    initial state Ready;
    event Hire, Botch, Found, Fire, Chain;
    event Done(score: u32, pid: Pid), Failed(reason: String), Slow;
    data child: Option<Pid>;
    data score: u32;
    data reason: String;
    on Hire from Ready stay { child = delegate Hand Begin label "Help" check_after 1h { done => Done, failed => Failed, check => Slow }; }
    on Botch from Ready stay { child = delegate Hand Finish(1) { failed => Failed }; }
    on Found from Ready stay { child = spawn Hand Begin; }
    on Fire from Ready stay { kill child; }
    on Chain from Ready stay { spawn Boss Chain; }
    on Done from Ready stay { score = event.score; }
    on Failed from Ready stay { reason = event.reason; }
    on Slow from Ready stay;
}
machine Hand {
    initial state New;
    state Busy;
    final state Finished;
    event Begin, Finish(score: u32), Subcontract, Toil;
    data score: u32;
    effect Work;
    on Begin from New -> Busy;
    on Toil from Busy stay { emit Work; }
    on Subcontract from Busy stay { delegate Hand Begin; }
    on Finish from Busy -> Finished { score = event.score; }
}"#;

const PEERS: &str = "machine Peer {
    initial state Awake;
    state Asleep;
    event Ask(other: String), Tell(other: String, value: u32), Ping, Note(n: u32), Sleep, Wake;
    event Answered(pings: u32), Unanswered(reason: String);
    data pings: u32;
    data heard: u32;
    on Ask from Awake stay { call Peer(event.other) Ping timeout 1h { done => Answered, failed => Unanswered }; }
    on Tell from Awake stay { send Peer(event.other) Note(event.value); }
    on Ping from Awake stay { pings += 1; }
    on Ping from Asleep retry;
    on Answered from Awake stay { heard = event.pings; }
    on Note | Unanswered from Awake stay;
    on Sleep from Awake -> Asleep;
    on Wake from Asleep -> Awake;
}";

fn person() -> Caller {
    Caller::default()
}

/// Gives a row an event, does the work that follows, and gives the child that the row then names.
async fn order(store: &Store, boss: &str, event: &str) -> Pid {
    store.send(command(boss, event)).await.unwrap();
    work(store).await;
    pid(row(store, boss).await.data["child"].as_str().unwrap())
}

async fn status(store: &Store, pid: &Pid) -> ProcessStatus {
    store.process(&person(), pid).await.unwrap().status
}

async fn count(store: &Store, row: &str, line: &str) -> usize {
    story(store, row).await.iter().filter(|it| *it == line).count()
}

fn finish(child: &Pid) -> Command {
    Command::new(child.clone(), "Finish").field("score", 7)
}

on_both! {
    async fn p1_only_a_process_can_delegate(world) {
        let store = world.open(FAMILY).await;
        let hand = || Start::new("Hand").event("Begin", object(json!({}))).id("once");
        let refusal = store.delegate(&person(), hand(), Replies::default()).await.unwrap_err();
        assert!(matches!(refusal, Error::NoCallingProcess) && refusal.to_string().contains("`spawn`"));

        let boss = store.spawn(&person(), Start::new("Boss")).await.unwrap();
        let (caller, replies) = (person().pid(boss.clone()), Replies::default().done("Done"));
        let child = store.delegate(&caller, hand(), replies.clone()).await.unwrap();
        assert_eq!(store.delegate(&caller, hand(), replies).await.unwrap(), child);
        store.send(finish(&child)).await.unwrap();
        work(&store).await;
        assert_eq!(story(&store, boss.as_str()).await, ["reply", "Done apply"]);
        assert_eq!(row(&store, boss.as_str()).await.data["score"], 7);
    }

    async fn p2_a_checkpoint_comes_at_each_interval_and_the_child_runs_on(world) {
        let store = world.open(FAMILY).await;
        let child = order(&store, "Boss/a", "Hire").await;
        for (minutes, checks) in [(59, 0), (11, 1), (50, 2), (600, 3), (59, 3), (1, 4)] {
            world.pass(minutes * HOUR / 60, &store).await;
            assert_eq!(count(&store, "Boss/a", "Slow apply").await, checks);
        }
        assert_eq!(store.send(finish(&child)).await.unwrap().verdict, Verdict::Apply);
        world.pass(9 * HOUR, &store).await;
        assert_eq!((count(&store, "Boss/a", "Slow apply").await, metric(&store, "outbox").await), (4, 0));
    }

    async fn p3_a_result_reaches_its_parent_once_though_its_delivery_fails_and_workers_compete(world) {
        let store = world.open(FAMILY).await;
        let child = order(&store, "Boss/a", "Hire").await;
        store.send(finish(&child)).await.unwrap();
        world.fail(&store, "INSERT", "fromset_log", "true").await;
        fromset_durable::Worker::new(&store).run_until_idle().await.unwrap_err();
        world.mend(&store).await;
        drop(store);

        let (one, other) = (world.open(FAMILY).await, world.open(FAMILY).await);
        world.clock.advance(HOUR);
        tokio::join!(work(&one), work(&other));
        assert!(!one.kill(&person(), &child).await.unwrap());
        work(&one).await;
        assert_eq!(story(&one, "Boss/a").await, ["Hire apply", "reply", "Done apply"]);
    }

    async fn p3_a_childs_failure_or_its_being_killed_reaches_its_parent_once(world) {
        let failing = provider_fn(async |_| Err(fromset_durable::ProviderError::fatal("no tools")));
        let store = world.builder(FAMILY).provider("Work", failing, Policy::default()).open(&world.url).await.unwrap();
        order(&store, "Boss/kills", "Hire").await;
        order(&store, "Boss/kills", "Fire").await;
        order(&store, "Boss/botches", "Botch").await;
        let child = order(&store, "Boss/waits", "Hire").await;
        store.send(Command::new(child.clone(), "Toil")).await.unwrap();
        work(&store).await;
        store.send(finish(&child)).await.unwrap();
        world.pass(9 * HOUR, &store).await;
        for (boss, reason) in [
            ("Boss/kills", "it was killed by Boss/kills"),
            ("Boss/botches", "its first event, Finish, was refused: no rule covers the event in this state"),
            ("Boss/waits", "its effect Work failed: no tools"),
        ] {
            assert_eq!((count(&store, boss, "reply").await, &row(&store, boss).await.data["reason"]), (1, &json!(reason)));
        }
    }

    async fn p3_a_kill_takes_delegated_descendants_and_their_runs_but_not_spawned_children(world) {
        let puppet = Puppet::holding(&["run"]);
        let store = world.builder(FAMILY).provider("Work", puppet.clone(), Policy::default()).open(&world.url).await.unwrap();
        let (child, spawned) = (order(&store, "Boss/a", "Hire").await, order(&store, "Boss/a", "Found").await);
        for event in ["Subcontract", "Toil", "Toil"] {
            store.send(Command::new(child.clone(), event)).await.unwrap();
        }
        let (worker, _call) = (spawn_worker(&store), puppet.next().await);
        // This child is killed before any worker has started it.
        store.send(command("Boss/a", "Hire")).await.unwrap();
        assert!(store.kill(&person(), &pid("Boss/a")).await.unwrap());
        worker.await.unwrap();
        world.pass(9 * HOUR, &store).await;

        let live = store.processes(&person(), false, 99).await.unwrap();
        assert_eq!(Vec::from_iter(live.iter().map(|it| &it.pid)), [&spawned]);
        assert_eq!((store.processes(&person(), true, 99).await.unwrap().len(), status(&store, &child).await), (5, ProcessStatus::Killed));
        assert_eq!(puppet.take_calls(), ["run", "interrupt", "close", "dispose", "release"]);
        assert!(matches!(store.send(finish(&child)).await, Err(Error::Killed(_))));
        assert_eq!((count(&store, "Boss/a", "Failed apply").await, metric(&store, "outbox").await), (0, 0));
    }

    async fn p4_a_child_has_its_parents_account_and_anothers_account_is_refused(world) {
        let mut shop = Account::default();
        shop.accounts = vec!["depot".into()];
        let builder = world.builder(FAMILY).account("depot", Account::default()).account("rival", Account::default());
        let store = builder.account("shop", shop).open(&world.url).await.unwrap();
        let boss = store.spawn(&person().account("shop"), Start::new("Boss")).await.unwrap();
        let child = order(&store, boss.as_str(), "Hire").await;
        assert_eq!(store.process(&person(), &child).await.unwrap().account, "shop");

        let as_boss = person().account("rival").pid(boss.clone());
        let delegate = async |account| store.delegate(&as_boss, Start::new("Hand").account(account), Replies::default()).await;
        assert_eq!(store.process(&as_boss, &delegate("depot").await.unwrap()).await.unwrap().account, "depot");
        assert_eq!(delegate("rival").await.unwrap_err().code(), "not_allowed");
        assert_eq!(delegate("depo").await.unwrap_err().to_string(), r#"there is no account "depo"; did you mean "depot"?"#);

        let rival = person().account("rival");
        assert!(store.processes(&rival, true, 99).await.unwrap().is_empty());
        assert_eq!(store.kill(&rival, &boss).await.unwrap_err().code(), "not_allowed");
        assert_eq!(store.send_as(&rival, finish(&child)).await.unwrap_err().code(), "not_allowed");
        assert_eq!(Vec::from_iter(store.agents(&as_boss).await.unwrap().into_iter().map(|it| it.0)), ["shop", "depot"]);
    }

    async fn p5_two_processes_can_call_each_other(world) {
        let stores = [world.open(PEERS).await, world.open(PEERS).await];
        let asked = [("Peer/a", "b"), ("Peer/b", "a")].map(|(row, other)| stores[0].send(command(row, "Ask").field("other", other)));
        assert!(join_all(asked).await.iter().all(Result::is_ok));
        tokio::join!(work(&stores[0]), work(&stores[1]));
        world.pass(9 * HOUR, &stores[0]).await;
        for peer in ["Peer/a", "Peer/b"] {
            assert_eq!((count(&stores[0], peer, "reply").await, &row(&stores[0], peer).await.data["heard"]), (1, &json!(1)));
        }
    }

    async fn p5_a_reply_after_the_timeout_is_dropped_and_logged(world) {
        let store = world.open(PEERS).await;
        store.send(command("Peer/b", "Sleep")).await.and(store.send(command("Peer/a", "Ask").field("other", "b")).await).unwrap();
        work(&store).await;
        world.pass(2 * HOUR, &store).await;
        store.send(command("Peer/b", "Wake")).await.unwrap();
        work(&store).await;
        assert_eq!(story(&store, "Peer/a").await, ["Ask apply", "reply", "Unanswered apply", "reply"]);
        assert!(matches!(store.log(&pid("Peer/a"), 3, 1).await.unwrap()[0].happened, Happened::Reply { dropped: true, .. }));
    }

    async fn p5_a_persons_call_waits_without_a_lock_until_its_event_lands_or_its_time_is_up(world) {
        let (store, person) = (world.open(PEERS).await, person());
        for is_woken in [true, false] {
            let version = store.send(command("Peer/a", "Sleep")).await.unwrap().version;
            let (called, ()) = tokio::join!(store.call(&person, command("Peer/a", "Ping"), HOUR), async {
                store.subscribe(&pid("Peer/a"), version).next().await.unwrap();
                if is_woken { drop(store.send(command("Peer/a", "Wake")).await) } else { world.clock.advance(HOUR) }
            });
            let outcome = called.map(|it| (it.receipt.verdict, it.data["pings"].clone())).map_err(|error| error.code());
            assert_eq!(outcome, if is_woken { Ok((Verdict::Apply, json!(1))) } else { Err("timed_out") });
        }
    }

    async fn p6_messages_from_one_process_to_another_arrive_once_each_in_order(world) {
        let stores = [world.open(PEERS).await, world.open(PEERS).await];
        for n in 0..150 {
            stores[n % 2].send(command("Peer/a", "Tell").field("other", "b").field("value", n)).await.unwrap();
            if n % 80 == 5 {
                spawn_worker(&stores[1]);
            }
        }
        while metric(&stores[0], "outbox").await > 0 {
            tokio::join!(work(&stores[0]), work(&stores[1]));
        }
        assert_eq!(story(&stores[0], "Peer/b").await, Vec::from_iter((0..150).map(|n| format!("Note {n}"))));
    }

    async fn p6_messages_stay_in_order_when_each_server_delivers_its_own(world) {
        let stores = [world.open(PEERS).await, world.open(PEERS).await];
        while_serving(&stores[0], while_serving(&stores[1], async {
            for n in 0..60 {
                stores[n / 3 % 2].send(command("Peer/a", "Tell").field("other", "b").field("value", n)).await.unwrap();
            }
            logs(&stores[0], "Peer/b", 60).await;
        }))
        .await;
        assert_eq!(story(&stores[0], "Peer/b").await, Vec::from_iter((0..60).map(|n| format!("Note {n}"))));
        assert_eq!(metric(&stores[0], "outbox").await, 0);
    }

    async fn a_local_call_and_its_reply_need_no_claim(world) {
        let store = world.open(PEERS).await;
        world.fail(&store, "UPDATE", "fromset_outbox", "true").await;
        while_serving(&store, async {
            store.send(command("Peer/a", "Ask").field("other", "b")).await.unwrap();
            logs(&store, "Peer/a", 3).await;
        })
        .await;
        assert_eq!(story(&store, "Peer/a").await, ["Ask apply", "reply", "Answered apply"]);
        assert_eq!((&row(&store, "Peer/a").await.data["heard"], metric(&store, "outbox").await), (&json!(1), 0));
    }

    async fn a_reply_does_not_overtake_what_the_callee_sent_before_it(world) {
        let store = world.open(&PEERS.replace("{ pings += 1; }", r#"{ send Peer("a") Note(7); }"#)).await;
        while_serving(&store, async {
            store.send(command("Peer/a", "Ask").field("other", "b")).await.unwrap();
            logs(&store, "Peer/a", 4).await;
        })
        .await;
        assert_eq!(story(&store, "Peer/a").await, ["Ask apply", "Note 7", "reply", "Answered apply"]);
    }

    async fn a_reply_that_cannot_be_stored_yet_does_not_hold_up_the_callee(world) {
        let store = world.open(PEERS).await;
        world.fail(&store, "INSERT", "fromset_log", "NEW.pid = 'Peer/a' AND NEW.seq > 1").await;
        while_serving(&store, async {
            store.send(command("Peer/a", "Ask").field("other", "b")).await.unwrap();
            logs(&store, "Peer/b", 1).await;
        })
        .await;
        world.mend(&store).await;
        // The reply may be claimed by the worker that has gone, or be waiting to be tried again.
        while count(&store, "Peer/a", "Answered apply").await == 0 {
            world.pass(HOUR / 60, &store).await;
        }
        assert_eq!(story(&store, "Peer/a").await, ["Ask apply", "reply", "Answered apply"]);
        assert_eq!(story(&store, "Peer/b").await, ["Ping apply"]);
    }

    async fn p7_a_non_interactive_process_takes_events_from_processes_and_providers_but_not_from_a_person(world) {
        let finishing = provider_fn(async |run| {
            assert_eq!(run.route().conversation.as_deref(), Some("thread-1"));
            run.emit("Finish", object(json!({ "score": 1 }))).await
        });
        let store = world.builder(FAMILY).provider("Work", finishing, Policy::default()).open(&world.url).await.unwrap();
        let hand = store.spawn(&person(), Start::new("Hand").event("Begin", object(json!({}))).non_interactive()).await.unwrap();
        let toil = || Command::new(hand.clone(), "Toil");
        let refusals = [store.send(toil()).await.map(drop), store.call(&person(), toil(), HOUR).await.map(drop)];
        assert_eq!(refusals.map(|it| it.unwrap_err().code()), ["not_interactive"; 2]);

        let mut route = Route::default();
        route.conversation = Some("thread-1".into());
        let boss = store.spawn(&person(), Start::new("Boss")).await.unwrap();
        store.send_as(&person().pid(boss).route(route), toil()).await.unwrap();
        work(&store).await;
        assert_eq!(status(&store, &hand).await, ProcessStatus::Ended);
    }

    async fn a_runaway_chain_of_spawns_stops_at_the_stated_depth(world) {
        let store = world.open(FAMILY).await;
        store.send(command("Boss/root", "Chain")).await.unwrap();
        work(&store).await;
        assert_eq!(store.processes(&person(), true, 999).await.unwrap().len(), Limits::default().max_depth as usize + 1);
    }

    async fn a_spawn_whose_first_event_is_rejected_starts_nothing(world) {
        let store = world.open(FAMILY).await;
        let refusal = store.spawn(&person(), Start::new("Hand").event("Toil", object(json!({})))).await.unwrap_err();
        assert_eq!(refusal.code(), "rejected");
        assert!(store.processes(&person(), true, 9).await.unwrap().is_empty() && dead(&store).await.is_empty());
    }
}
