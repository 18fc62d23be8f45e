//! The clients: each takes invoice after invoice from its creation to its payment, and waits for every answer.

use std::time::{Duration, Instant};

use tokio::task::JoinSet;

/// Something that stores a Stripe event, and says which state its invoice is in once that is on disk.
pub trait Target: Clone + Send + 'static {
    /// A key, and the events that it is to get, each with the state that it leads to. Keys are random, as a sender's are.
    fn next_invoice() -> (String, &'static [(&'static str, &'static str)]) {
        (format!("in_{:015x}", fastrand::u64(..1 << 60)), &LIFE)
    }

    fn post(&self, client: usize, body: String) -> impl Future<Output = String> + Send;
}

pub const LIFE: [(&str, &str); 3] = [("created", "Draft"), ("finalized", "Open"), ("paid", "Paid")];
const ROUND: Duration = Duration::from_millis(500);
pub const ROUNDS: usize = 24;

pub fn event(key: &str, kind: &str) -> String {
    let (id, object) = (fastrand::u64(..), format!(r#"{{"id":"{key}","number":"N-1","amount_paid":500}}"#));
    format!(r#"{{"id":"evt_{id:016x}","type":"invoice.{kind}","created":1700000000,"data":{{"object":{object}}}}}"#)
}

/// The events of one round, and the time that they took.
pub async fn round<T: Target>(target: &T, clients: usize) -> (u32, Duration) {
    let (began, mut tasks) = (Instant::now(), JoinSet::new());
    for client in 0..clients {
        let target = target.clone();
        tasks.spawn(async move {
            let mut events = 0;
            while began.elapsed() < ROUND {
                let (key, life) = T::next_invoice();
                for &(kind, state) in life {
                    assert_eq!(target.post(client, event(&key, kind)).await, state);
                    events += 1;
                }
            }
            events
        });
    }
    (tasks.join_all().await.into_iter().sum(), began.elapsed())
}

/// Each target's events a second. Their short rounds take turns, so that noise falls on all alike.
macro_rules! rates {
    ($clients:expr; $($target:expr),+) => {{
        let mut rounds = Vec::new();
        for _ in 0..$crate::load::ROUNDS {
            rounds.push([$($crate::load::round($target, $clients).await),+]);
        }
        $crate::load::overall(&rounds)
    }};
}
pub(crate) use rates;

/// Not medians, which could leave out the rounds that pay for a checkpoint.
pub fn overall<const N: usize>(rounds: &[[(u32, Duration); N]]) -> [f64; N] {
    std::array::from_fn(|target| {
        let (events, times): (Vec<u32>, Vec<Duration>) = rounds.iter().map(|round| round[target]).unzip();
        f64::from(events.iter().sum::<u32>()) / times.iter().sum::<Duration>().as_secs_f64()
    })
}
