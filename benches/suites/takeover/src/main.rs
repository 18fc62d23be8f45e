//! Taking over a million subscriptions, through the real binary.
//!
//! With the argument `sqlite` or `postgres`, only that is measured. A second argument is another number of rows.

mod project;
mod served;

use test_support::postgres::{Cluster, Fsync};

use self::project::Project;
use self::served::Served;

const FEW: u64 = 10_000;
const ROUNDS: usize = 101;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let wants = |database| std::env::args().nth(1).is_none_or(|only| only == database);
    let rows = std::env::args().nth(2).map_or(1_000_000, |rows| rows.parse().expect("a number of rows"));
    println!("| database | case | figure | baseline | result | goal |\n| --- | --- | ---: | ---: | ---: | --- |");
    if wants("sqlite") {
        measure("SQLite", rows, || None).await;
    }
    if let Some(cluster) = wants("postgres").then(|| Cluster::start(Fsync::On)).flatten() {
        measure("PostgreSQL", rows, || Some(cluster.database())).await;
    }
}

async fn measure(name: &str, rows: u64, database: impl Fn() -> Option<String>) {
    let streams = |case, (rate, megabytes): (f64, f64)| {
        println!("| {name} | {case} | {rate:.0}/s | | {megabytes:.0} MB | under 100 MB |")
    };
    let [many, few] = [rows, FEW].map(|rows| Project::new(database(), rows));
    let [loading, _] = [&many, &few].map(|project| {
        project.write_export();
        project.measure("backfill Subscription export.json", &format!("{} loaded", project.rows))
    });
    streams("`backfill`", loading);
    streams("`reconcile`", many.measure("reconcile Subscription export.json", &format!("{rows} agree")));
    let servers = [&many, &few].map(Served::start);
    for query in ["state=past_due", "state=entitled", "data.price=rare"] {
        let mut times = [Vec::new(), Vec::new()];
        for round in 0..2 * ROUNDS {
            times[round % 2].push(servers[round % 2].page(query).await);
        }
        let [large, small] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
        let ratio = large.as_secs_f64() / small.as_secs_f64();
        println!(
            "| {name} | a page of `{query}`, against {FEW} rows | {large:.1?} | {small:.1?} | {ratio:.2}× | at most 2× |"
        );
    }
    drop((servers, many, few));

    let posted = Project::new(database(), rows);
    let (rate, posting) = (loading.0, Served::start(&posted).post_all(rows).await);
    println!(
        "| {name} | `backfill`, against posting | {rate:.0}/s | {posting:.0}/s | {:.1}× | at least 5× |",
        rate / posting
    );
    posted.add_field();
    streams("`reprocess`", posted.measure("reprocess", &format!("0 new event(s), {rows} row(s) filled")));
}
