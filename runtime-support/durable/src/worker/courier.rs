//! Delivers this process's messages as soon as they are committed, which saves the commit that a claim takes.
//!
//! It is only a short cut. Whatever it drops or fails at is still in the outbox, where a worker claims it.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::sync::broadcast::{self, error::RecvError};

use crate::Store;
use crate::outbox::Entry;
use crate::tx::Wants;

/// The messages that may be under way, and those that may wait behind them.
const ROOM: usize = 256;

/// Where a commit leaves its messages for the courier.
pub(crate) struct Postbox(broadcast::Sender<Entry>);

impl Default for Postbox {
    fn default() -> Self {
        Self(broadcast::Sender::new(ROOM))
    }
}

impl Postbox {
    /// Whether a courier is there to take the message.
    pub fn offer(&self, message: Entry) -> bool {
        self.0.send(message).is_ok()
    }
}

/// It takes every message from this call on, even before it is first polled.
pub(super) fn run(store: Store) -> impl Future<Output = ()> {
    let posted = store.shared.postbox.0.subscribe();
    deliver_all(store, posted)
}

async fn deliver_all(store: Store, mut posted: broadcast::Receiver<Entry>) {
    let mut under_way = FuturesUnordered::new();
    loop {
        let is_delivered = tokio::select! {
            biased;
            Some(is_delivered) = under_way.next() => is_delivered,
            message = posted.recv(), if under_way.len() < ROOM => match message {
                Ok(message) => {
                    under_way.push(deliver(&store, message));
                    continue;
                }
                Err(RecvError::Lagged(_)) => false,
                Err(RecvError::Closed) => return,
            },
        };
        if !is_delivered {
            store.shared.outbox_changed.send_replace(());
        }
    }
}

async fn deliver(store: &Store, message: Entry) -> bool {
    let wants = Wants::default().entry(&message);
    // The worker meets the same error, and reports it.
    store.write(wants, message.id, |tx, id| Box::pin(tx.receive_unclaimed(id))).await.unwrap_or(false)
}
