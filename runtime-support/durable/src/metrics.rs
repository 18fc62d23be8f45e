//! Counters, in Prometheus's text format. Labels come from the machines' sources alone, so their number is bounded.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fromset::Pid;

use crate::log::Happened;
use crate::{Hooked, LogEntry, Receipt, Result, Store};

struct Family {
    name: &'static str,
    help: &'static str,
    labels: &'static [&'static str],
}

const fn family(name: &'static str, help: &'static str, labels: &'static [&'static str]) -> Family {
    Family { name, help, labels }
}

const EVENTS: Family =
    family("events_total", "Events decided, by pair and verdict.", &["machine", "event", "state", "verdict"]);
const REPEATS: Family = family("repeats_total", "Deliveries of an id that was seen before.", &[]);
const REFUSED: Family = family("refused_total", "Early events that were not parked.", &[]);
const UNKNOWN: Family = family("unknown_events_total", "Webhooks of a type that the machine lacks.", &["machine"]);
const RUNS: Family = family("runs_total", "Runs that reached a status.", &["machine", "effect", "status"]);
const COMMIT_RETRIES: Family = family("commit_retries_total", "Failed tries to store what a provider did.", &[]);
const REQUESTS: Family = family("http_requests_total", "HTTP requests answered.", &["status"]);
const OUTBOX: Family = family("outbox", "Entries in the outbox.", &["topic"]);
const PARKED: Family = family("parked", "Events that are parked.", &[]);
const DEAD: Family = family("dead", "Dead letters.", &[]);
const SUBSCRIBED: Family = family("subscribed_rows", "Rows with a subscriber in this process.", &[]);

/// For each family's name, its values by their labels, which are joined with NUL.
type Counters = BTreeMap<&'static str, BTreeMap<String, u64>>;

#[derive(Default)]
pub(crate) struct Metrics(Mutex<Counters>);

impl Metrics {
    fn lock(&self) -> MutexGuard<'_, Counters> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn count(&self, family: &Family, labels: &[&str]) {
        *self.lock().entry(family.name).or_default().entry(labels.join("\0")).or_default() += 1;
    }

    pub fn count_log(&self, log: &[(Pid, LogEntry)]) {
        for (pid, entry) in log {
            match &entry.happened {
                Happened::Event { event, from, verdict, .. } => {
                    self.count(&EVENTS, &[pid.machine(), event, from, verdict.name()]);
                }
                Happened::Run { name, status, .. } => self.count(&RUNS, &[pid.machine(), name, status.name()]),
                _ => {}
            }
        }
    }

    /// Counts an outcome that left no log entry.
    pub fn count_unlogged(&self, receipt: &Receipt) {
        if receipt.repeated {
            self.count(&REPEATS, &[]);
        } else if !receipt.verdict.is_final() && !receipt.parked {
            self.count(&REFUSED, &[]);
        }
    }

    pub fn count_hook(&self, hooked: &[Hooked]) {
        for hooked in hooked {
            match hooked {
                Hooked::Stepped { receipt, .. } => self.count_unlogged(receipt),
                Hooked::Unknown { machine, .. } => self.count(&UNKNOWN, &[machine]),
                Hooked::Dead { .. } => {}
            }
        }
    }

    pub fn count_commit_retry(&self) {
        self.count(&COMMIT_RETRIES, &[]);
    }

    pub fn count_request(&self, status: &str) {
        self.count(&REQUESTS, &[status]);
    }
}

impl Family {
    fn write(&self, text: &mut String, values: impl IntoIterator<Item = (String, u64)>) {
        let Self { name, help, labels } = self;
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        let _ = writeln!(text, "# HELP fromset_{name} {help}\n# TYPE fromset_{name} {kind}");
        for (joined, value) in values {
            let joined = joined.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            let pairs: Vec<_> =
                labels.iter().zip(joined.split('\0')).map(|(label, it)| format!("{label}=\"{it}\"")).collect();
            let pairs = if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) };
            let _ = writeln!(text, "fromset_{name}{pairs} {value}");
        }
    }
}

impl Store {
    /// This process's counters and the database's gauges, in Prometheus's text format. While the database is down,
    /// its gauges are left out.
    pub async fn metrics(&self) -> String {
        let (mut text, mut counters) = (String::new(), self.shared.metrics.lock().clone());
        for family in [EVENTS, REPEATS, REFUSED, UNKNOWN, RUNS, COMMIT_RETRIES, REQUESTS] {
            family.write(&mut text, counters.remove(family.name).unwrap_or_default());
        }
        SUBSCRIBED.write(&mut text, [(String::new(), self.shared.subscribers.rows() as u64)]);
        if let Err(error) = self.write_gauges(&mut text).await {
            tracing::warn!(%error, "the gauges cannot be read");
        }
        text
    }

    async fn write_gauges(&self, text: &mut String) -> Result<()> {
        OUTBOX.write(text, self.outbox_sizes().await?);
        let sql = "SELECT (SELECT COUNT(*) FROM fromset_parked), (SELECT COUNT(*) FROM fromset_dead)";
        for row in self.shared.database.read(sql, &[]).await? {
            PARKED.write(text, [(String::new(), row.count(0)?)]);
            DEAD.write(text, [(String::new(), row.count(1)?)]);
        }
        Ok(())
    }
}
