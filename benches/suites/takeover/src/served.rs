//! `fromset serve`, which is posted to and asked for pages.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use fromset::webhook::{Request, Scheme, sign};
use tokio::task::JoinSet;

use crate::project::{Project, object};

const SECRET: &str = "whsec_bench";
const CLIENTS: u64 = 64;

/// It is killed when dropped.
pub struct Served {
    child: Child,
    client: reqwest::Client,
    url: String,
}

impl Served {
    pub fn start(project: &Project) -> Self {
        let mut command = project.command("serve --verify stripe --listen 127.0.0.1:0 --log-level error");
        command.env("FROMSET_HOOK_SECRET", SECRET).env("FROMSET_TOKEN", SECRET).stdout(Stdio::piped());
        let (mut child, mut line) = (command.spawn().expect("fromset is built"), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let url = line.split_whitespace().last().expect("the server starts").to_owned();
        Self { child, client: reqwest::Client::builder().no_proxy().build().unwrap(), url }
    }

    /// Posts each object as a signed webhook, and gives the rows a second.
    pub async fn post_all(&self, rows: u64) -> f64 {
        let (began, mut clients) = (Instant::now(), JoinSet::new());
        for first in 0..CLIENTS {
            let (client, url) = (self.client.clone(), format!("{}/hooks", self.url));
            clients.spawn(async move {
                for n in (first..rows).step_by(CLIENTS as usize) {
                    let body = format!(
                        r#"{{"id":"evt_{n}","type":"customer.subscription.created","created":1700000000,"data":{{"object":{}}}}}"#,
                        object(n, rows)
                    );
                    let (name, signature) = sign(Scheme::Stripe, SECRET, "", &Request::new(&[], body.as_bytes())).unwrap().remove(0);
                    let answer = client.post(&url).header(name, signature).body(body).send().await.unwrap();
                    assert_eq!(answer.status(), 200);
                    answer.bytes().await.unwrap();
                }
            });
        }
        clients.join_all().await;
        rows as f64 / began.elapsed().as_secs_f64()
    }

    /// The time of one page of a hundred.
    pub async fn page(&self, query: &str) -> Duration {
        let began = Instant::now();
        let request = self.client.get(format!("{}/machines/Subscription?{query}", self.url)).bearer_auth(SECRET);
        let body = request.send().await.unwrap().bytes().await.unwrap();
        let time = began.elapsed();
        assert_eq!(serde_json::from_slice::<Vec<serde_json::Value>>(&body).unwrap().len(), 100);
        time
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
