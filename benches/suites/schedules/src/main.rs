//! What schedules cost while they wait, and when many fall due together. It reads CPU time from Linux's /proc.

use std::time::{Duration, Instant};

use fromset::{Pid, Time};
use fromset_durable::schedule::{NewSchedule, Status, When};
use fromset_durable::{Clock, Command, Store, Worker};
use test_support::postgres::{Cluster, Fsync};
use tokio::task::JoinSet;

fromset::state_machine! {
    machine Plant {
        allow dead_end;
        initial state Growing;
        event Sow, Water;
        data waterings: u32;
        on Sow from Growing stay;
        on Water from Growing stay { waterings += 1; }
    }
}

const HOUR: Duration = Duration::from_secs(3600);
const IDLE: Duration = Duration::from_secs(10);

#[tokio::main]
async fn main() {
    println!("| case | result | goal |\n| --- | ---: | --- |");
    let folder = tempfile::tempdir().unwrap();
    idle("SQLite", &folder.path().join("idle.db").display().to_string()).await;
    if let Some(cluster) = Cluster::start(Fsync::On) {
        idle("PostgreSQL", &cluster.database()).await;
        burst(&cluster.database()).await;
    }
}

async fn open(url: &str, clock: &Clock) -> Store {
    Store::builder().machine(plant::Definition).clock(clock.clone()).open(url).await.unwrap()
}

fn plant(index: usize) -> Pid {
    Pid::new("Plant", &index.to_string())
}

/// Adds hourly schedules, spread over `plants` processes.
async fn fill(store: &Store, plants: usize, schedules: usize) {
    const CLIENTS: usize = 250;
    let mut clients = JoinSet::new();
    for first in 0..CLIENTS {
        let store = store.clone();
        clients.spawn(async move {
            for index in (first..plants).step_by(CLIENTS) {
                store.send(Command::new(plant(index), "Sow")).await.unwrap();
            }
            let own = store.schedules("default").unwrap();
            for index in (first..schedules).step_by(CLIENTS) {
                own.add(NewSchedule::here("water", When::Every(HOUR), plant(index % plants), "Water")).await.unwrap();
            }
        });
    }
    clients.join_all().await;
}

/// The CPU time of this process's threads and of every PostgreSQL process, so run no other server meanwhile.
fn cpu() -> Duration {
    let entries = |folder: &str| std::fs::read_dir(folder).unwrap().flatten().map(|entry| entry.path());
    let servers = entries("/proc")
        .filter(|it| std::fs::read_to_string(it.join("comm")).is_ok_and(|name| name.trim() == "postgres"));
    let nanos = |task: std::path::PathBuf| {
        std::fs::read_to_string(task.join("schedstat")).ok()?.split(' ').next()?.parse::<u64>().ok()
    };
    Duration::from_nanos(entries("/proc/self/task").chain(servers).filter_map(nanos).sum())
}

async fn idle(database: &str, url: &str) {
    let store = open(url, &Clock::system()).await;
    fill(&store, 1_000, 100_000).await;
    let worker = tokio::spawn(Worker::new(&store).run(std::future::pending(), HOUR));
    // Threads that the filling started go away meanwhile, and take their CPU time with them.
    tokio::time::sleep(IDLE + Duration::from_secs(2)).await;
    let before = cpu();
    tokio::time::sleep(IDLE).await;
    let share = cpu().checked_sub(before).expect("no thread ended meanwhile").as_secs_f64() / IDLE.as_secs_f64();
    worker.abort();
    assert_eq!(store.schedules("default").unwrap().list(false).await.unwrap().len(), 100_000);
    println!(
        "| {database}: an idle worker and its database, 100,000 schedules | {:.2}% of a core | under 1% |",
        share * 100.0
    );
    store.close().await;
}

async fn burst(url: &str) {
    const DUE: usize = 10_000;
    let clock = Clock::manual(Time::from_unix(1_800_000_000));
    let stores = [open(url, &clock).await, open(url, &clock).await];
    fill(&stores[0], DUE, DUE).await;
    clock.advance(HOUR);
    let began = Instant::now();
    let workers: JoinSet<_> = stores
        .iter()
        .map(Worker::new)
        .map(|mut worker| async move { worker.run_until_idle().await.unwrap() })
        .collect();
    workers.join_all().await;
    let took = began.elapsed();

    let all = stores[0].schedules("default").unwrap().list(false).await.unwrap();
    assert!(all.len() == DUE && all.iter().all(|it| it.firings.len() == 1 && it.firings[0].status == Status::Ok));
    for index in 0..DUE {
        assert_eq!(stores[0].row(&plant(index)).await.unwrap().unwrap().data["waterings"], 1);
    }
    println!("| PostgreSQL, two workers: 10,000 fall due together, each admitted once | {took:.2?} | within 5 s |");
}
