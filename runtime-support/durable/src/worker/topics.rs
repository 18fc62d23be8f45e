//! What a worker does with the entries of each topic.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::watch;

use crate::outbox::{Entry, topic};
use crate::tx::{Wants, Work};
use crate::{Result, Store};

/// Does the work of a claimed entry, and then removes it or hands it back, in a transaction that checks
/// [`Tx::held`](crate::tx::Tx::held). After an error, the worker hands it back.
pub(crate) trait Handler: Send + Sync {
    fn handle(&self, store: Store, entry: Entry, notice: Notice) -> BoxFuture<'static, Result<()>>;
}

/// Tells a run that it is interrupted, or that its lease has passed to another worker.
pub(crate) struct Notice(pub(super) watch::Receiver<bool>);

impl Notice {
    pub async fn stopped(&mut self) {
        let _ = self.0.wait_for(|stop| *stop).await;
    }
}

pub(crate) struct Topic {
    pub name: String,
    /// Whether an entry waits for those before it in its lane, of any ordered topic.
    pub ordered: bool,
    /// How many entries a worker holds at once.
    pub places: usize,
    pub handler: Arc<dyn Handler>,
}

impl Topic {
    /// A topic whose work is one transaction, with the entry's row locked.
    pub fn chore(name: String, ordered: bool, work: Work<Entry, ()>) -> Self {
        Self { name, ordered, places: 256, handler: Arc::new(Chore(work)) }
    }

    /// All that this store can serve.
    pub fn all(store: &Store) -> Vec<Self> {
        let mut topics = crate::schedule::topics(store);
        for machine in store.shared.machines.keys() {
            topics.push(Self::chore(topic::wake(machine), false, |tx, entry| Box::pin(tx.wake(entry))));
            topics.push(Self::chore(topic::message(machine), true, |tx, entry| Box::pin(tx.receive(entry))));
            topics.push(Self::chore(topic::redeliver(machine), true, |tx, entry| Box::pin(tx.redeliver_dead(entry))));
        }
        for (name, provider) in &store.shared.providers {
            let (ordered, places) = (provider.policy.ordered, provider.policy.concurrency);
            topics.push(Self { name: name.clone(), ordered, places, handler: Arc::new(provider.clone()) });
        }
        topics
    }
}

struct Chore(Work<Entry, ()>);

impl Handler for Chore {
    fn handle(&self, store: Store, entry: Entry, _: Notice) -> BoxFuture<'static, Result<()>> {
        let work = self.0;
        Box::pin(async move { store.write(Wants::default().entry(&entry), entry, work).await })
    }
}
