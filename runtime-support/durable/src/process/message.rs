//! What one process says to another. The outbox delivers each message once, in the transaction that removes it, and
//! those from one sender to one receiver in order.

use fromset::json::Object;
use fromset::{Pid, Time, Verdict};
use serde::{Deserialize, Serialize};

use super::Identity;
use crate::clock::{deadline_millis, millis};
use crate::db::args;
use crate::digest::short_digest;
use crate::outbox::{Entry, entry_columns, topic};
use crate::tx::Tx;
use crate::{Command, DeadLetter, Happened, Origin, Receipt, ReplyKind, Result};

/// The sends that follow in a lane go along with its first, which saves a claim and a commit for each.
const RUN_OF_SENDS: &str = concat!(
    "SELECT ",
    entry_columns!(),
    " FROM fromset_outbox WHERE lane = $1 AND place > $2 ORDER BY place LIMIT 64 FOR UPDATE"
);

/// The body of an entry whose `pid` is the receiver.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Message {
    Start {
        process: Identity,
        first: Option<Command>,
    },
    /// A `send` or a `call`. `account` owns the row if this makes it.
    Event {
        command: Command,
        account: String,
    },
    Reply(Reply),
    Kill {
        by: Pid,
    },
    /// To a delegated child, from itself: its next checkpoint, which was set for `at`.
    Checkpoint {
        at: Time,
    },
}

/// A `call` that waits for the outcome of its event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    /// The id of its timeout in the outbox. Whoever removes that gives the one reply.
    pub(super) id: String,
    pub(super) caller: Pid,
    pub(super) deadline: Time,
    pub(super) done: Option<String>,
    pub(super) failed: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Reply {
    pub from: Pid,
    pub kind: ReplyKind,
    /// The receiver's event for it.
    pub event: Option<String>,
    pub state: Option<String>,
    pub data: Object,
    pub reason: Option<String>,
    /// The call that it answers, and whether in time.
    pub call: Option<(String, bool)>,
    /// Whether the sender is a child that has ended.
    pub is_last: bool,
}

impl Reply {
    pub fn failure(from: &Pid, event: Option<String>, reason: String) -> Self {
        let (from, kind, data) = (from.clone(), ReplyKind::Failed, Object::new());
        Self { from, kind, event, state: None, data, reason: Some(reason), call: None, is_last: false }
    }
}

impl Tx<'_> {
    /// Sends a message from the locked row `from`, and gives its id.
    pub(super) fn post(&mut self, from: &Pid, to: &Pid, message: &Message) -> Result<String> {
        let entry = self.next_entry(from, topic::message(to.machine()), short_digest(&(from, to), 32), message)?;
        let id = entry.id.clone();
        self.put_entry(Entry { pid: to.clone(), ..entry });
        Ok(id)
    }

    /// Has a row get a message at a time, in no lane.
    pub(super) fn post_at(&mut self, id: String, to: &Pid, at: Time, message: &Message) {
        self.put_entry(Entry::new(id, topic::message(to.machine()), to, deadline_millis(at), message));
    }

    /// News of the locked row `from`, with its state and data.
    pub(super) fn news(
        &self,
        from: &Pid,
        kind: ReplyKind,
        event: Option<String>,
        reason: Option<String>,
    ) -> Result<Reply> {
        let instance = self.instance(from)?;
        let (state, data) = (Some(instance.row.state.clone()), instance.row.data.clone());
        Ok(Reply { from: from.clone(), kind, event, state, data, reason, call: None, is_last: false })
    }

    /// Replies to the command, if it is a call: `Ok` with the row as it is now, or why it failed.
    pub(crate) fn answer_call(&mut self, command: &Command, outcome: Result<(), String>) -> Result<()> {
        let Some(call) = &command.call else { return Ok(()) };
        let (kind, event) =
            if outcome.is_ok() { (ReplyKind::Done, &call.done) } else { (ReplyKind::Failed, &call.failed) };
        let mut reply = match self.instance(&command.pid) {
            Ok(_) => self.news(&command.pid, kind, event.clone(), outcome.err())?,
            Err(_) => Reply::failure(&command.pid, event.clone(), outcome.err().unwrap_or_default()),
        };
        reply.call = Some((call.id.clone(), self.now <= call.deadline));
        if self.instance(&command.pid).is_ok() {
            self.post(&command.pid, &call.caller, &Message::Reply(reply))?;
        } else {
            self.post_at(format!("{}:refused", call.id), &call.caller, self.now, &Message::Reply(reply));
        }
        Ok(())
    }

    /// Delivers a claimed message to its locked row.
    pub(crate) async fn receive(&mut self, claimed: &Entry) -> Result<()> {
        // A timeout or a checkpoint may have been withdrawn since the claim.
        let Some(entry) = self.entry(&claimed.id).await?.filter(|it| it.attempt == claimed.attempt && it.leases > 0)
        else {
            return Ok(());
        };
        let pid = &entry.pid;
        self.remove_entry(&entry.id);
        match entry.body()? {
            Message::Start { process, first } => self.start_sent(pid, process, first.as_ref()).await,
            Message::Event { command, account } => {
                self.receive_event(&command, &account).await?;
                self.receive_following(&entry).await
            }
            Message::Reply(reply) => self.receive_reply(&entry, reply).await,
            Message::Kill { by } => self.kill(pid, &format!("it was killed by {by}")).await.map(drop),
            Message::Checkpoint { at } => self.checkpoint(pid, at),
        }
    }

    async fn receive_following(&mut self, first: &Entry) -> Result<()> {
        for row in self.sql().await?.fetch(RUN_OF_SENDS, args![&first.lane, first.place]).await? {
            let entry = Entry::read(&row)?;
            let Message::Event { command, account } = entry.body()? else { break };
            self.remove_entry(&entry.id);
            self.receive_event(&command, &account).await?;
        }
        Ok(())
    }

    async fn receive_event(&mut self, command: &Command, account: &str) -> Result<()> {
        // The source vouches for a rule's message, so the account only matters to a row that is new.
        let account = self.lock(&command.pid).await?.is_none().then(|| account.to_owned());
        match self.try_deliver(&Command { account, ..command.clone() }).await? {
            Ok(_) => {}
            Err(refusal) if command.call.is_some() => self.answer_call(command, Err(refusal.reason))?,
            Err(refusal) => self.bury(DeadLetter::event(command, refusal.code, refusal.reason, self.now)),
        }
        Ok(())
    }

    /// A child whose first event is refused has failed, and ends.
    async fn start_sent(&mut self, pid: &Pid, process: Identity, first: Option<&Command>) -> Result<()> {
        self.start(pid, process).await?;
        let Some(first) = first else { return Ok(()) };
        let reason = match self.try_deliver(first).await? {
            Ok(Receipt { verdict: Verdict::Reject, reason, .. }) => reason,
            Ok(_) => return Ok(()),
            Err(refusal) => refusal.reason,
        };
        self.kill(pid, &format!("its first event, {}, was refused: {reason}", first.event)).await.map(drop)
    }

    async fn receive_reply(&mut self, entry: &Entry, reply: Reply) -> Result<()> {
        let (pid, Reply { from, kind, event, state, data, reason, call, is_last }) = (&entry.pid, reply);
        if is_last {
            let sql = "DELETE FROM fromset_child WHERE parent = $1 AND child = $2";
            self.sql().await?.execute(sql, args![pid.as_str(), from.as_str()]).await?;
        }
        let is_late = match call {
            Some((timeout, true)) if self.entry(&timeout).await?.is_some() => {
                self.remove_entry(&timeout);
                false
            }
            call => call.is_some(),
        };
        let Some(receiver) = self.lock(pid).await? else { return Ok(()) };
        let dropped = is_late || receiver.process.killed;
        if is_late {
            tracing::info!(caller = ?pid.as_str(), from = ?from.as_str(), "a reply came after its timeout, and is dropped");
        }
        let mut payload = data.clone();
        payload.insert("pid".to_owned(), from.as_str().into());
        payload.extend(reason.clone().map(|reason| ("reason".to_owned(), reason.into())));
        if let Some(state) = &state {
            payload.entry("state").or_insert(state.as_str().into());
        }
        self.log(pid, Happened::Reply { from: from.clone(), reply: kind, state, data, reason, dropped }, Vec::new())?;
        if let Some(event) = event.filter(|_| !dropped) {
            let command = Command::new(pid.clone(), event).data(payload).origin(Origin::Process(from));
            // Nothing is lost with a checkpoint that comes too late to matter.
            self.deliver_or_bury(&Command { keep_rejected: kind != ReplyKind::Check, ..command }).await?;
        }
        Ok(())
    }

    /// Queues a run of a destination, with `id` as its idempotency key.
    pub(crate) async fn hand_to_destination(&mut self, name: &str, id: String, args: Object) -> Result<()> {
        if self.entry(&id).await?.is_none() {
            let progress = crate::provider::Progress::new(fromset::json::StoredEffect::new(name.to_owned(), args));
            let pid = Pid::new("fromset destination", name);
            self.put_entry(Entry::new(id, topic::destination(name), &pid, millis(self.now), &progress));
        }
        Ok(())
    }
}
