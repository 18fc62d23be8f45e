//! Generated machines, on the same rows as interpreted ones.

use fromset::{Delivery, Time};
use fromset_durable::{Command, Store};
use serde_json::json;

use crate::world::*;

macro_rules! both_ways {
    ($($source:tt)*) => {
        fromset::state_machine! { $($source)* }
        const SOURCE: &str = stringify!($($source)*);
    };
}

both_ways! {
    machine Ticket {
        delivery unordered by time;
        initial state Absent;
        state Open;
        final state Closed;
        event Opened(title: String), Closed(title: String);
        data title: String latest;
        effect Thank(title: String);
        on Opened from Absent -> Open { title = event.title; }
        on Closed from Open -> Closed { title = event.title; emit Thank(event.title); }
    }
}

on_both! {
    async fn a_generated_machine_and_an_interpreted_one_share_rows_receipts_and_parked_events(world) {
        let generated = Store::builder().clock(world.clock.clone()).machine(ticket::Definition).open(&world.url).await.unwrap();
        let interpreted = world.open(SOURCE).await;
        for (key, first, second) in [("a", &generated, &interpreted), ("b", &interpreted, &generated)] {
            let (event, stamp) = (ticket::Event::Closed { title: "new".into() }, Time::from_unix(2).into());
            let closed = Command::typed(&ticket::Definition, Delivery { key: key.into(), id: Some("2".into()), stamp, event }).unwrap();
            let name = format!("Ticket/{key}");
            assert!(first.send(closed.clone()).await.unwrap().parked);
            second.send(command(&name, "Opened").field("title", "old").stamp(Time::from_unix(1))).await.unwrap();
            assert!(first.send(closed).await.unwrap().repeated);

            let row = row(first, &name).await;
            assert_eq!(json!([row.state, row.data, row.effects]), json!(["Closed", { "title": "new" }, ["Thank"]]));
        }
    }
}
