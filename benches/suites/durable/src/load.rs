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
const ROUND: Duration = Duration::from_millis(1500);
pub const ROUNDS: usize = 5;

pub fn event(key: &str, kind: &str) -> String {
    let (id, object) = (fastrand::u64(..), format!(r#"{{"id":"{key}","number":"N-1","amount_paid":500}}"#));
    format!(r#"{{"id":"evt_{id:016x}","type":"invoice.{kind}","created":1700000000,"data":{{"object":{object}}}}}"#)
}

/// Events a second, over one round.
pub async fn rate<T: Target>(target: &T, clients: usize) -> f64 {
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
    f64::from(tasks.join_all().await.into_iter().sum::<u32>()) / began.elapsed().as_secs_f64()
}

/// The median rate of each target. Their rounds take turns, so that noise falls on all alike.
macro_rules! rates {
    ($clients:expr; $($target:expr),+) => {{
        let mut rounds = Vec::new();
        for _ in 0..$crate::load::ROUNDS {
            rounds.push([$($crate::load::rate($target, $clients).await),+]);
        }
        $crate::load::medians(&rounds)
    }};
}
pub(crate) use rates;

pub fn medians<const N: usize>(rounds: &[[f64; N]]) -> [f64; N] {
    std::array::from_fn(|target| {
        let mut rates: Vec<_> = rounds.iter().map(|round| round[target]).collect();
        rates.sort_by(f64::total_cmp);
        rates[rates.len() / 2]
    })
}
