//! A database, a clock, and short ways to use a store.

use std::time::Duration;

use fromset::json::Object;
use fromset::{Pid, Time};
use fromset_compiler::interpret::{Interpreter, Replayed};
use fromset_compiler::source::Source;
use fromset_durable::sqlx::{self, AssertSqlSafe, Connection as _, PgConnection, SqliteConnection};
use fromset_durable::{Builder, Clock, Command, Early, Happened, Hooked, Policy, Provider, Row, RunStatus};
use fromset_durable::{Store, Worker};
use serde_json::Value;

pub const START: Time = Time::from_unix(1_800_000_000);
pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(24 * 3600);

/// Work that reports its progress, and a row that notices when it fails.
pub const JOB: &str = "machine Job {
    initial state Idle;
    state Busy, Broken;
    final state Done;
    event Start(size: u32), Note(n: u32), Finish, WorkFailed(reason: String);
    data notes: u32;
    effect Work(size: u32) fails WorkFailed;
    on Start from Idle | Busy | Broken -> Busy { emit Work(event.size); }
    on Note from * stay { notes += 1; }
    on WorkFailed from Busy | Broken -> Broken;
    on Finish from * -> Done;
}";

pub struct World {
    pub url: String,
    pub clock: Clock,
    pub folder: tempfile::TempDir,
}

/// Runs a scenario. The limit only turns a hang into a failure.
pub fn run(scenario: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(Duration::from_secs(600), scenario).await.expect("it hangs") });
}

impl World {
    pub fn at(url: String) -> Self {
        Self { url, clock: Clock::manual(START), folder: tempfile::tempdir().unwrap() }
    }

    pub fn sqlite() -> Self {
        let world = Self::at(String::new());
        Self { url: world.folder.path().join("test.db").display().to_string(), ..world }
    }

    pub fn postgres() -> Option<Self> {
        test_support::postgres::database().map(Self::at)
    }

    pub fn is_postgres(&self) -> bool {
        self.url.starts_with("postgres")
    }

    pub fn builder(&self, source: &str) -> Builder {
        host(Store::builder().clock(self.clock.clone()), source)
    }

    pub async fn open(&self, source: &str) -> Store {
        self.builder(source).open(&self.url).await.unwrap()
    }

    /// Why the store does not start with this source.
    pub async fn refusal(&self, source: &str) -> String {
        self.builder(source).open(&self.url).await.unwrap_err().to_string()
    }

    pub async fn accepting(&self, name: &str, source: &str) -> Store {
        self.builder(source).accept(name).open(&self.url).await.unwrap()
    }

    /// The one column of a query, as an operator's own client reads it.
    pub async fn select(&self, sql: &str) -> Vec<String> {
        let sql = AssertSqlSafe(sql);
        match self.is_postgres() {
            true => sqlx::query_scalar(sql).fetch_all(&mut PgConnection::connect(&self.url).await.unwrap()).await,
            false => sqlx::query_scalar(sql).fetch_all(&mut SqliteConnection::connect(&self.url).await.unwrap()).await,
        }
        .unwrap()
    }

    /// A store of [`JOB`], whose `Work` this provider does.
    pub async fn jobs(&self, provider: impl Provider, policy: Policy) -> Store {
        self.builder(JOB).provider("Work", provider, policy).open(&self.url).await.unwrap()
    }

    /// Moves the clock on, and does what is due.
    pub async fn pass(&self, time: Duration, store: &Store) {
        self.clock.advance(time);
        work(store).await;
    }

    /// Makes every `INSERT`, `UPDATE` or `DELETE` on a table fail, or only those for which `when` holds.
    pub async fn fail(&self, store: &Store, action: &str, table: &str, when: &str) {
        let trigger = format!("CREATE TRIGGER fault BEFORE {action} ON {table} FOR EACH ROW WHEN ({when})");
        let sql = match self.is_postgres() {
            true => format!(
                "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''fault''; END';
                {trigger} EXECUTE FUNCTION fault()"
            ),
            false => format!("{trigger} BEGIN SELECT RAISE(ABORT, 'fault'); END"),
        };
        store.execute(&sql).await.unwrap();
    }

    pub async fn mend(&self, store: &Store) {
        let sql = if self.is_postgres() { "DROP FUNCTION fault CASCADE" } else { "DROP TRIGGER fault" };
        store.execute(sql).await.unwrap();
    }
}

pub fn interpreters(source: &str) -> Vec<Replayed> {
    let source = Source::read("test.fsm".into(), source.as_bytes()).unwrap();
    let analysis = fromset_compiler::analyse_without_proof(&source);
    assert!(!analysis.has_errors(), "{:#?}", analysis.diagnostics);
    analysis.machines.into_iter().map(Interpreter::new).map(Replayed).collect()
}

pub fn host(builder: Builder, source: &str) -> Builder {
    interpreters(source).into_iter().fold(builder, Builder::machine)
}

/// Posts a webhook to every machine.
pub async fn post(store: &Store, headers: &[(&str, &str)], body: Value) -> Vec<Hooked> {
    store.hook(None, headers, body.to_string().as_bytes(), Early::Park).await.unwrap()
}

pub fn pid(text: &str) -> Pid {
    Pid::parse(text).unwrap()
}

pub fn command(row: &str, event: &str) -> Command {
    Command::new(pid(row), event)
}

pub fn start(row: &str) -> Command {
    command(row, "Start").field("size", 1)
}

pub fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

pub async fn work(store: &Store) {
    Worker::new(store).run_until_idle().await.unwrap();
}

/// A worker beside the test, until it is idle. To abort it is to crash it.
pub fn spawn_worker(store: &Store) -> tokio::task::JoinHandle<()> {
    let store = store.clone();
    tokio::spawn(async move { work(&store).await })
}

/// Runs a test beside a worker that keeps going, as a server's does.
pub async fn while_serving(store: &Store, test: impl Future<Output = ()>) {
    tokio::select! {
        biased;
        _ = Worker::new(store).run(std::future::pending(), HOUR) => unreachable!("it is never told to stop"),
        () = test => {}
    }
}

/// Waits until a row's log has this many entries.
pub async fn logs(store: &Store, row: &str, entries: u64) {
    store.subscribe(&pid(row), entries - 1).next().await.unwrap();
}

pub async fn row(store: &Store, row: &str) -> Row {
    store.row(&pid(row)).await.unwrap().expect("the row exists")
}

/// A row's log, a word or two for each entry.
pub async fn story(store: &Store, row: &str) -> Vec<String> {
    let entries = store.log(&pid(row), 0, 10_000).await.unwrap();
    let tell = |happened| match happened {
        Happened::Event { event, data, verdict, .. } => match data.get("n") {
            Some(n) => format!("{event} {n}"),
            None => format!("{event} {verdict}"),
        },
        Happened::Run { status, .. } => status.name().to_owned(),
        other => serde_json::to_value(other).unwrap()["kind"].as_str().unwrap().to_owned(),
    };
    entries.into_iter().map(|entry| tell(entry.happened)).collect()
}

/// Waits until a run of the row reaches the status.
pub async fn reaches(store: &Store, row: &str, wanted: RunStatus) {
    let mut log = store.subscribe(&pid(row), 0);
    while !matches!(log.next().await.unwrap().unwrap().happened, Happened::Run { status, .. } if status == wanted) {}
}

/// The name and the code of each dead letter.
pub async fn dead(store: &Store) -> Vec<String> {
    let letters = store.dead_letters(None, 1000).await.unwrap();
    letters.iter().map(|letter| format!("{} {}", letter.name, letter.code)).collect()
}

pub async fn dead_reason(store: &Store) -> String {
    store.dead_letters(None, 1).await.unwrap().remove(0).reason
}

pub async fn retry_dead(store: &Store) {
    let ids: Vec<_> = store.dead_letters(None, 1000).await.unwrap().into_iter().map(|letter| letter.id).collect();
    store.retry_dead(&ids).await.unwrap();
    work(store).await;
}

/// The sum of a metric's samples.
pub async fn metric(store: &Store, name: &str) -> u64 {
    let text = store.metrics().await;
    let samples = text.lines().filter(|line| line.split(['{', ' ']).next() == Some(&format!("fromset_{name}")));
    samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

/// How many random cases to try. `FROMSET_TEST_CASES` asks for more.
pub fn seeds(usual: u64) -> u64 {
    std::env::var("FROMSET_TEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}
