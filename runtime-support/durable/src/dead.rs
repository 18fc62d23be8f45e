//! What was rejected, expired or ran out of attempts.

use fromset::{Pid, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::clock::{from_millis, millis};
use crate::db::{self, Fetched, args};
use crate::digest::{short_digest, timed_id};
use crate::limits::check_name;
use crate::outbox::{Entry, topic};
use crate::provider::Progress;
use crate::step::hook::RawHook;
use crate::tx::{Tx, Wants};
use crate::{Command, Error, Origin, Result, Store};

/// Something that the store gave up on, kept until a person retries or drops it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeadLetter {
    /// Its id. The same thing dying twice is one letter.
    pub id: String,
    /// When it first died.
    pub at: Time,
    /// The machine's name.
    pub machine: String,
    /// The row's key, unless the webhook could not be read that far.
    pub key: Option<String>,
    /// The name of the event or the effect, or `webhook`.
    pub name: String,
    /// The kind of fault: `rejected`, `expired`, `full`, an [`Error::code`], or a [`RunStatus`](crate::RunStatus).
    pub code: String,
    /// The cause, as a sentence.
    pub reason: String,
    /// What it takes to try again.
    remains: Remains,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Remains {
    Event(Box<Command>),
    Hook(RawHook),
    /// The run of an effect or a lookup.
    Run(Entry),
    /// Any other entry of the outbox.
    Work(Entry),
}

impl DeadLetter {
    fn new(
        identity: &impl Serialize,
        pid: &Pid,
        name: &str,
        code: &str,
        reason: String,
        at: Time,
        remains: Remains,
    ) -> Self {
        let (machine, key) = (pid.machine().to_owned(), Some(pid.key().to_owned()));
        Self {
            id: short_digest(identity, 16),
            at,
            machine,
            key,
            name: name.to_owned(),
            code: code.to_owned(),
            reason,
            remains,
        }
    }

    pub(crate) fn event(command: &Command, code: &str, reason: String, at: Time) -> Self {
        // Without an id, two equal events are still two.
        let occasion = command.id.is_none().then(|| fastrand::u64(..));
        let identity = (&command.pid, &command.id, &command.event, &command.data, occasion);
        Self::new(&identity, &command.pid, &command.event, code, reason, at, Remains::Event(command.clone().into()))
    }

    pub(crate) fn hook(
        machine: &str,
        key: Option<String>,
        hook: &RawHook,
        code: &str,
        reason: String,
        at: Time,
    ) -> Self {
        let (pid, remains) = (Pid::new(machine, ""), Remains::Hook(hook.clone()));
        Self { key, ..Self::new(&(machine, &hook.body), &pid, "webhook", code, reason, at, remains) }
    }

    pub(crate) fn run(entry: &Entry, name: &str, code: &str, reason: String, at: Time) -> Self {
        Self::new(&entry.id, &entry.pid, name, code, reason, at, Remains::Run(entry.clone()))
    }

    pub(crate) fn work(entry: &Entry, error: &Error, at: Time) -> Self {
        Self::new(
            &entry.id,
            &entry.pid,
            &entry.topic,
            error.code(),
            error.to_string(),
            at,
            Remains::Work(entry.clone()),
        )
    }

    /// What died, for a person to read: the event, the webhook's headers and body, or the effect and its key.
    #[must_use]
    pub fn payload(&self) -> Value {
        match &self.remains {
            Remains::Event(it) => json!({"event": it.event, "id": it.id, "data": it.data, "stamp": it.stamp}),
            Remains::Hook(hook) => json!(hook),
            Remains::Run(it) => json!({"run": it.id, "args": it.body::<Progress>().ok().map(|it| it.effect.args)}),
            Remains::Work(it) => it.body().unwrap_or_default(),
        }
    }

    pub(crate) fn stored(&self) -> String {
        db::json(self)
    }

    fn read(row: &Fetched) -> Result<Self> {
        Ok(Self { at: from_millis(row.int(0)?), ..row.json(1)? })
    }
}

impl Store {
    /// Up to `limit` dead letters, oldest first. Pass the last of one page to get the next.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn dead_letters(&self, after: Option<&DeadLetter>, limit: u64) -> Result<Vec<DeadLetter>> {
        let (at, id) = after.map_or((i64::MIN, ""), |letter| (millis(letter.at), &letter.id));
        let sql = "SELECT at, body FROM fromset_dead WHERE (at, id) > ($1, $2) ORDER BY at, id LIMIT $3";
        self.shared.database.read(sql, args![at, id, limit]).await?.iter().map(DeadLetter::read).collect()
    }

    /// Moves dead letters to the outbox, all or none, where a worker takes them up. An effect keeps its idempotency
    /// key. What fails again is dead again.
    ///
    /// # Errors
    /// If an id is unknown, or the database fails.
    pub async fn retry_dead(&self, ids: &[impl AsRef<str>]) -> Result<()> {
        self.write(Wants::default(), owned(ids), |tx, ids| Box::pin(tx.retry_dead(ids))).await
    }

    /// Deletes dead letters, all or none.
    ///
    /// # Errors
    /// If an id is unknown, or the database fails.
    pub async fn drop_dead(&self, ids: &[impl AsRef<str>]) -> Result<()> {
        self.write(Wants::default(), owned(ids), |tx, ids| Box::pin(async { tx.exhume(ids).await.map(drop) })).await
    }
}

fn owned(ids: &[impl AsRef<str>]) -> Vec<String> {
    ids.iter().map(|id| id.as_ref().to_owned()).collect()
}

impl Tx<'_> {
    async fn exhume(&mut self, ids: &[String]) -> Result<Vec<DeadLetter>> {
        ids.iter().try_for_each(|id| check_name("id", id))?;
        let sql = "DELETE FROM fromset_dead WHERE id IN {SELECT value FROM LIST($1)} RETURNING at, body";
        let rows = self.sql().await?.fetch(sql, args![&db::json(ids)]).await?;
        let mut letters = rows.iter().map(DeadLetter::read).collect::<Result<Vec<_>>>()?;
        letters.sort_by_key(|letter| letter.at);
        match ids.iter().find(|id| letters.iter().all(|letter| letter.id != **id)) {
            Some(unknown) => Err(Error::not_found("dead letter", unknown)),
            None => Ok(letters),
        }
    }

    async fn retry_dead(&mut self, ids: &[String]) -> Result<()> {
        let due = millis(self.now);
        for (letter, place) in self.exhume(ids).await?.into_iter().zip(0..) {
            let entry = match &letter.remains {
                Remains::Run(entry) => {
                    let body = db::json(&entry.body::<Progress>()?.counting_from(entry.attempt));
                    Entry { body, ..entry.clone().released(due) }
                }
                Remains::Work(entry) => entry.clone().released(due),
                Remains::Event(_) | Remains::Hook(_) => {
                    // One row's events go back in the order in which they died.
                    let lane = short_digest(&("dead", &letter.machine, &letter.key), 32);
                    let (id, pid) = (timed_id(self.now, &letter.id), Pid::new(&letter.machine, ""));
                    Entry {
                        lane,
                        place,
                        ..Entry::new(id, topic::redeliver(&letter.machine), &pid, due, &letter.remains)
                    }
                }
            };
            if self.entry(&entry.id).await?.is_none() {
                self.put_entry(entry);
            }
        }
        Ok(())
    }

    /// Delivers an event or a webhook that `retry_dead` put in the outbox.
    pub(crate) async fn redeliver_dead(&mut self, claimed: &Entry) -> Result<()> {
        match self.held(claimed).await?.body()? {
            Remains::Event(command) => {
                self.forget_rejection(&command).await?;
                // Its caller is long gone, so a second rejection must be kept too.
                let origin = if command.origin == Origin::Caller { Origin::Runtime } else { command.origin.clone() };
                self.deliver_or_bury(&command.origin(origin)).await?;
            }
            Remains::Hook(hook) => self.rehook(claimed.pid.machine(), &hook).await?,
            Remains::Run(_) | Remains::Work(_) => {}
        }
        self.remove_entry(&claimed.id);
        Ok(())
    }

    async fn forget_rejection(&mut self, command: &Command) -> Result<()> {
        let (pid, Some(id)) = (&command.pid, &command.id) else { return Ok(()) };
        if check_name("key", pid.key()).and(check_name("id", id)).is_ok()
            && self.receipt(pid, id).await?.is_some_and(|kept| kept.receipt.verdict == fromset::Verdict::Reject)
        {
            let (sql, born) =
                ("DELETE FROM fromset_receipt WHERE born = $1 AND pid = $2 AND id = $3", self.instance(pid)?.born);
            self.sql().await?.execute(sql, args![born, pid.as_str(), id]).await?;
        }
        Ok(())
    }
}
