//! What one process says to another, and how it is posted.

use fromset::json::Object;
use fromset::{Pid, Time};
use serde::{Deserialize, Serialize};

use super::Identity;
use crate::clock::{deadline_millis, millis};
use crate::digest::short_digest;
use crate::outbox::{Entry, topic};
use crate::tx::Tx;
use crate::{Command, ReplyKind, Result};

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
        self.put_message(Entry { pid: to.clone(), ..entry });
        Ok(id)
    }

    /// Has a row get a message at a time, in no lane.
    pub(super) fn post_at(&mut self, id: String, to: &Pid, at: Time, message: &Message) {
        self.put_message(Entry::new(id, topic::message(to.machine()), to, deadline_millis(at), message));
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
