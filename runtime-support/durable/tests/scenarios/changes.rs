//! A source or a release that changes under stored rows.

use fromset_durable::{Error, Policy};
use serde_json::json;

use crate::puppet::Puppet;
use crate::world::*;

on_both! {
    async fn r19_added_states_and_fields_open_and_old_ids_still_match(world) {
        world.open(JOB).await.send(start("Job/a").id("c1")).await.unwrap();
        let grown = JOB
            .replace("data notes: u32;", "data notes: u32; data tries: u32 = 3; state Held; event Hold; on Hold from Busy -> Held;")
            .replace("Start(size: u32)", "Start(size: u32, owner: Option<String>)");
        let store = world.open(&grown).await;
        assert_eq!(row(&store, "Job/a").await.data, object(json!({ "notes": 0, "tries": 3 })));
        assert!(store.send(start("Job/a").field("owner", "x").id("c1")).await.unwrap().repeated);
        assert_eq!(store.send(command("Job/a", "Hold")).await.unwrap().to, "Held");
    }

    async fn r19_a_state_that_is_gone_stops_the_start_with_a_count_until_it_is_renamed(world) {
        let store = world.open(&format!("{JOB} {}", JOB.replace("Job", "Jobs"))).await;
        for row in ["Job/a", "Job/b", "Jobs/c"] {
            store.send(start(row)).await.unwrap();
        }
        let renamed = JOB.replace("Busy", "Working");
        let error = world.builder(&renamed).open(&world.url).await.unwrap_err();
        assert!(matches!(&error, Error::Stranded { count: 2, state, .. } if state == "Busy"), "{error}");

        let store = world.open(&renamed.replace("state Working,", "state Working was Busy,")).await;
        assert_eq!(row(&store, "Job/a").await.state, "Working");
        assert_eq!(store.send(command("Job/a", "Finish")).await.unwrap().from, "Working");
    }

    async fn a_database_from_a_newer_release_is_refused_untouched(world) {
        let store = world.open(JOB).await;
        store.execute("INSERT INTO fromset_schema VALUES (99)").await.unwrap();
        store.close().await;
        let before = std::fs::read(&world.url).ok();
        let error = world.builder(JOB).open(&world.url).await.unwrap_err();
        assert!(matches!(error, Error::NewerSchema { found: 99, .. }), "{error}");
        assert!(std::fs::read(&world.url).ok() == before);
    }

    async fn servers_that_start_together_migrate_once(world) {
        let stores = futures_util::future::join_all((0..4).map(|_| world.open(JOB))).await;
        stores[0].send(start("Job/a")).await.unwrap();
        assert_eq!(row(&stores[3], "Job/a").await.state, "Busy");
    }

    async fn a_provider_for_no_effect_stops_the_start(world) {
        let opened = world.builder(JOB).provider("Job.Wrok", Puppet::free(), Policy::default()).open(&world.url).await;
        assert_eq!(opened.unwrap_err().to_string(), r#"there is no effect for the provider "Job.Wrok""#);
    }
}
