//! How long one `call` takes, against one step. There is one client, so a rate is the inverse of a latency.

use std::time::{Duration, Instant};

use fromset::{Pid, Verdict};
use fromset_compiler::interpret::Interpreter;
use fromset_compiler::source::Source;
use fromset_durable::{Caller, Command, Happened, Store, Worker};

const SOURCE: &str = "machine Peer {
    initial state Up;
    event Ping, Ask, Answered;
    on Ping | Answered from Up stay;
    on Ask from Up stay { call Peer(\"callee\") Ping { done => Answered }; }
}";

const TIME: Duration = Duration::from_secs(3);

async fn rate(mut once: impl AsyncFnMut()) -> f64 {
    let (began, mut count) = (Instant::now(), 0);
    while began.elapsed() < TIME {
        once().await;
        count += 1;
    }
    f64::from(count) / began.elapsed().as_secs_f64()
}

pub async fn measure(database: &str, url: &str) {
    let source = Source::read("peer.fsm".into(), SOURCE.as_bytes()).unwrap();
    let machine = Interpreter::new(fromset_compiler::analyse(&source).machines.remove(0));
    let store = Store::builder().machine(machine).open(url).await.unwrap();
    let worker = tokio::spawn(Worker::new(&store).run(std::future::pending(), Duration::ZERO));
    let (caller, asker) = (Caller::default(), Pid::new("Peer", "caller"));
    let ping = || Command::new(Pid::new("Peer", "callee"), "Ping").id(fastrand::u64(..).to_string());

    let step = rate(async || assert_eq!(store.send(ping()).await.unwrap().verdict, Verdict::Apply)).await;
    let call = rate(async || {
        let called = store.call(&caller, ping(), Duration::from_secs(60)).await.unwrap();
        assert_eq!(called.receipt.verdict, Verdict::Apply);
    })
    .await;
    let (mut log, mut asking) = (store.subscribe(&asker, 0), Duration::ZERO);
    let round_trip = rate(async || {
        let began = Instant::now();
        store.send(Command::new(asker.clone(), "Ask")).await.unwrap();
        asking += began.elapsed();
        while !matches!(log.next().await.unwrap().unwrap().happened, Happened::Event { event, .. } if event == "Answered") {}
    })
    .await;
    worker.abort();
    for (case, rate, goal) in [
        ("`Store::call`", call, "at most 3"),
        (
            "a rule's `call`, from its step's commit until the reply has been applied",
            round_trip / (1.0 - asking.div_duration_f64(TIME)),
            "at most 3",
        ),
        ("the same, with the step that calls", round_trip, ""),
    ] {
        println!("| {database}, {case} | {rate:.0} | one step | {step:.0} | {:.1} steps | {goal} |", step / rate);
    }
}
