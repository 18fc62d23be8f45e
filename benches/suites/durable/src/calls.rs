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

async fn rate(mut once: impl AsyncFnMut()) -> f64 {
    let (began, mut count) = (Instant::now(), 0);
    while began.elapsed() < Duration::from_secs(1) {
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
    let mut log = store.subscribe(&asker, 0);
    let in_rule = rate(async || {
        store.send(Command::new(asker.clone(), "Ask")).await.unwrap();
        while !matches!(log.next().await.unwrap().unwrap().happened, Happened::Event { event, .. } if event == "Answered") {}
    })
    .await;
    worker.abort();
    for (case, rate) in [("`Store::call`", call), ("a rule's `call`, with the steps that ask and hear", in_rule)] {
        println!("| {database}, {case} | {rate:.0} | one step | {step:.0} | {:.1} steps | at most 3 |", step / rate);
    }
}
