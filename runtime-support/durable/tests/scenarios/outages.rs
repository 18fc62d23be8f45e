//! A database that restarts, or has no room.

use fromset_durable::Policy;
use test_support::postgres::{Cluster, Fsync};

use crate::puppet::Puppet;
use crate::world::*;

#[test]
fn r17_while_postgres_is_down_errors_are_retryable_and_afterwards_all_goes_on() {
    let Some(cluster) = Cluster::start(Fsync::Off) else { return };
    let world = World::at(cluster.database());
    run(async {
        let puppet = Puppet::holding(&["run"]);
        let store = world.jobs(puppet.clone(), Policy::default()).await;
        store.send(start("Job/a")).await.unwrap();
        let worker = tokio::spawn(fromset_durable::Worker::new(&store).run(std::future::pending(), HOUR));
        let call = puppet.next().await;

        cluster.crash();
        call.succeed();
        assert!(store.send(start("Job/b").id("c1")).await.unwrap_err().is_retryable());
        cluster.restart();
        while let Err(error) = store.send(start("Job/b").id("c1")).await {
            assert!(error.is_retryable());
        }
        assert_eq!(puppet.next().await.run.pid(), &pid("Job/b"));
        reaches(&store, "Job/a", fromset_durable::RunStatus::Succeeded).await;
        assert_eq!(puppet.runs().len(), 2);
        worker.abort();
    });
}

#[test]
fn r17_sqlite_goes_on_after_it_has_rolled_back_by_itself_as_it_does_when_a_write_fails() {
    let world = World::sqlite();
    run(async {
        let store = world.open(JOB).await;
        let fault = "CREATE TRIGGER fault BEFORE INSERT ON fromset_log WHEN NEW.pid = 'Job/a' BEGIN SELECT RAISE(ROLLBACK, 'x'); END";
        store.execute(fault).await.unwrap();
        assert!(store.send(start("Job/a")).await.unwrap_err().is_retryable());
        assert_eq!(store.send(start("Job/b")).await.unwrap().version, 1);
    });
}

on_both! {
    async fn r17_a_full_disk_is_a_retryable_error_and_never_an_acknowledgement(world) {
        let store = world.open(JOB).await;
        // SQLite really runs out of pages. PostgreSQL is made to give the error that it would.
        let (fill, free) = match world.is_postgres() {
            false => ("PRAGMA max_page_count = 1", "PRAGMA max_page_count = 1000000"),
            true => (
                "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
                CREATE TRIGGER no_room BEFORE INSERT ON fromset_log FOR EACH ROW WHEN (NEW.seq > 9) EXECUTE FUNCTION no_room()",
                "DROP FUNCTION no_room CASCADE",
            ),
        };
        store.execute(fill).await.unwrap();
        let note = |n: u64| command("Job/a", "Note").field("n", n).id(n.to_string());
        let mut acknowledged = 0;
        let error = loop {
            match store.send(note(acknowledged)).await {
                Ok(_) => acknowledged += 1,
                Err(error) => break error,
            }
        };
        assert!(error.is_retryable() && error.to_string().contains("full"), "{error}");
        assert_eq!(row(&store, "Job/a").await.data["notes"], acknowledged);

        store.execute(free).await.unwrap();
        assert_eq!(store.send(note(acknowledged)).await.unwrap().version, acknowledged + 1);
    }
}
