//! Rows are listed, and read through their view.

use fromset_durable::{Query, Store};

use crate::world::*;

const PLAN: &str = "machine SeatPlan {
    initial state New;
    state Live { initial state Trial; state PastDue; }
    event Begin(plan: String, seats: u32), Lapse;
    data plan: Option<String>, seats: u32, state: bool = true, since: Option<Time>;
    on Begin from New -> Live { plan = Some(event.plan); seats = event.seats; since = Some(event.at); }
    on Lapse from Trial -> PastDue;
}";

async fn filled(world: &World) -> Store {
    let store = world.open(PLAN).await;
    for (key, plan, seats) in [("a", "pro", 5), ("b", "nul\0 \\u0000", 7), ("c", "pro", 7)] {
        store
            .send(command(&format!("SeatPlan/{key}"), "Begin").field("plan", plan).field("seats", seats))
            .await
            .unwrap();
    }
    store.send(command("SeatPlan/c", "Lapse")).await.unwrap();
    store
}

on_both! {
    async fn rows_are_picked_by_state_and_field(world) {
        let store = filled(&world).await;
        let keys = async |state: Option<&str>, field: Option<(&str, &str)>, after: Option<&str>| {
            let mut query = Query::default();
            (query.state, query.after) = (state.map(String::from), after.map(String::from));
            query.fields.extend(field.map(|(name, value)| (name.to_owned(), value.to_owned())));
            store.rows("SeatPlan", &query).await.unwrap().into_iter().map(|row| row.key).collect::<String>()
        };
        assert_eq!(keys(Some("past_due"), None, None).await, "c");
        assert_eq!(keys(Some("Live"), None, Some("a")).await, "bc");
        assert_eq!(keys(Some("Trial"), Some(("seats", "7")), None).await, "b");
        assert_eq!(keys(None, Some(("plan", "pro")), None).await, "ac");
    }

    async fn the_users_grants_and_views_outlast_a_change(world) {
        let store = filled(&world).await;
        let grant = if world.is_postgres() { "GRANT SELECT ON fromset_rows_seat_plan TO PUBLIC" } else { "" };
        store.execute(&format!("CREATE VIEW mine AS SELECT key FROM fromset_rows_seat_plan; {grant}")).await.unwrap();
        let added = PLAN.replace("data plan", "data note: String; data plan");
        let store = world.open(&added).await;
        assert_eq!(world.select("SELECT key FROM mine").await.len(), 3);
        if world.is_postgres() {
            let retyped = added.replace("note: String", "note: bool");
            assert!(world.refusal(&retyped).await.contains("view mine depends on"));
            store.execute("DROP VIEW mine").await.unwrap();
            world.open(&retyped).await;
            assert!(world.select("SELECT relacl::text FROM pg_class WHERE relname = 'fromset_rows_seat_plan'").await[0].contains(",=r/"));
        }
    }

    async fn an_index_finds_what_a_scan_does_and_follows_the_source(world) {
        let long = "é".repeat(3000);
        filled(&world).await.send(command("SeatPlan/d", "Begin").field("plan", &*long).field("seats", 1)).await.unwrap();
        let source = PLAN.replace("data plan", "index plan, seats, state, since, note; data note: String = \"it's\"; data plan");
        let store = world.open(&source).await;
        store.send(command("SeatPlan/e", "Lapse")).await.unwrap();
        let cases = [
            (None, "plan", "pro", "ac"),
            (Some("Trial"), "plan", "pro", "a"),
            (Some("Live"), "seats", "7", "bc"),
            (None, "plan", "nul\0 \\u0000", "b"),
            (None, "plan", &long, "d"),
            (None, "plan", &long[2..], ""),
            (None, "plan", "null", "e"),
            (None, "state", "true", "abcde"),
            (None, "since", "1800000000", "abcd"),
            (None, "note", "it's", "abcde"),
        ];
        for (state, field, value, expected) in cases {
            let mut query = Query::default();
            (query.state, query.fields) = (state.map(String::from), vec![(field.to_owned(), value.to_owned())]);
            let rows = store.rows("SeatPlan", &query).await.unwrap();
            assert_eq!(rows.into_iter().map(|row| row.key).collect::<String>(), expected, "{field}");
        }
        let names = if world.is_postgres() { "SELECT indexname::text FROM pg_indexes WHERE indexname" } else { "SELECT name FROM sqlite_master WHERE name" };
        let indexes = async || world.select(&format!("{names} LIKE 'fromset_field%'")).await.len();
        assert_eq!(indexes().await, 5);
        world.open(&source.replace("index plan, seats, state,", "index")).await;
        assert_eq!(indexes().await, 2);
    }

    async fn the_view_has_typed_columns_and_follows_the_source(world) {
        filled(&world).await;
        let view = |condition| format!("SELECT key || ' ' || state FROM fromset_rows_seat_plan WHERE {condition} ORDER BY key");
        let typed = view("seats + 1 = 8 AND data_state AND since = changed_at AND plan LIKE 'nul%'");
        assert_eq!(world.select( &typed).await, ["b Trial"]);
        world.open(&PLAN.replace("data plan", "data note: String = \"it's\"; data plan")).await;
        assert_eq!(world.select( &view("note = 'it''s' AND plan = 'pro'")).await, ["a Trial", "c PastDue"]);
    }
}
