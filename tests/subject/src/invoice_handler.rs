//! A handler written by hand, tested as docs/testing.md shows.

use std::collections::HashMap;

use fromset::{AsyncSubject, Delivery, Subject};

use crate::invoice::{self, Event, State};

#[derive(Default)]
struct Billing {
    statuses: HashMap<String, &'static str>,
}

impl Billing {
    fn webhook(&mut self, invoice: &str, event: &Event) -> u16 {
        let status = self.statuses.entry(invoice.to_owned()).or_insert("Absent");
        *status = match (event, *status) {
            (Event::Created, "Absent") => "Draft",
            (Event::Finalized { .. }, "Draft") => "Open",
            (Event::WrittenOff, "Open") => "Uncollectible",
            (Event::Paid { .. }, "Open" | "Uncollectible") => "Paid",
            (Event::Voided, "Open" | "Uncollectible") => "Void",
            (Event::Paid { .. }, "Void") | (Event::Voided, "Paid") => return 409,
            (Event::Created, _) => return 200,
            (_, "Absent" | "Draft") => return 503,
            _ => return 200,
        };
        200
    }
}

impl Subject for Billing {
    type State = State;
    type Event = Event;

    fn reset(&mut self, key: &str, state: State) {
        self.statuses.insert(key.to_owned(), state.name());
    }

    fn deliver(&mut self, delivery: Delivery<Event>) -> u16 {
        self.webhook(&delivery.key, &delivery.event)
    }

    fn read(&mut self, key: &str) -> State {
        self.statuses[key].parse().unwrap()
    }
}

invoice::subject_tests!(Billing::default());

mod awaited {
    use super::{AsyncSubject, Billing, Delivery, Event, State, invoice};

    /// Each delivery runs in a task of its own, so this works only on a runtime.
    struct Service(Billing);

    async fn connect() -> Service {
        tokio::task::yield_now().await;
        Service(Billing::default())
    }

    impl AsyncSubject for Service {
        type State = State;
        type Event = Event;

        async fn reset(&mut self, key: &str, state: State) {
            self.0.reset(key, state).await;
        }

        async fn deliver(&mut self, delivery: Delivery<Event>) -> u16 {
            let mut billing = std::mem::take(&mut self.0);
            let task = tokio::spawn(async move { (billing.webhook(&delivery.key, &delivery.event), billing) });
            let status;
            (status, self.0) = task.await.unwrap();
            status
        }

        async fn read(&mut self, key: &str) -> State {
            self.0.read(key).await
        }
    }

    invoice::subject_tests!(
        #[tokio::test]
        connect().await
    );
}
