//! Messages arrive: each once, in the transaction that removes it from the outbox, and those from one sender to one
//! receiver in order.

use fromset::{Pid, Verdict};

use super::Identity;
use super::message::{Call, Message, Reply};
use crate::clock::millis;
use crate::db::args;
use crate::outbox::{Entry, entry_columns};
use crate::tx::Tx;
use crate::{Command, DeadLetter, Happened, Origin, Receipt, ReplyKind, Result};

/// The sends that follow in a lane go along with its first, which saves a claim and a commit for each.
const RUN_OF_SENDS: &str = concat!(
    "SELECT ",
    entry_columns!(),
    " FROM fromset_outbox WHERE lane = $1 AND place > $2 ORDER BY place LIMIT 64 FOR UPDATE"
);

impl Tx<'_> {
    /// Delivers a claimed message to its locked row.
    pub(crate) async fn receive(&mut self, claimed: &Entry) -> Result<()> {
        // A timeout or a checkpoint may have been withdrawn since the claim.
        let Some(entry) = self.entry(&claimed.id).await?.filter(|it| it.attempt == claimed.attempt && it.leases > 0)
        else {
            return Ok(());
        };
        let message = entry.body()?;
        let is_event = matches!(message, Message::Event { .. });
        self.open_message(&entry, message).await?;
        if is_event { self.receive_following(&entry).await } else { Ok(()) }
    }

    /// Delivers a message to its locked row without a claim, and gives `false` if it has to wait for its turn.
    pub(crate) async fn receive_unclaimed(&mut self, id: &str) -> Result<bool> {
        let Some(entry) = self.entry(id).await?.filter(|it| it.attempt == 0) else { return Ok(true) };
        if entry.due > millis(self.now) || !self.leads_its_lane(&entry).await? {
            return Ok(false);
        }
        let message = entry.body()?;
        let call = if let Message::Event { command, .. } = &message { command.call.clone() } else { None };
        self.open_message(&entry, message).await?;
        if let Some(call) = call {
            self.return_at_once(&call).await?;
        }
        Ok(true)
    }

    /// Takes the reply to a call back in the same commit, if that needs no waiting.
    async fn return_at_once(&mut self, call: &Call) -> Result<()> {
        let Some(entry) = self.last_message().filter(|it| it.pid == call.caller).cloned() else { return Ok(()) };
        let Message::Reply(reply) = entry.body()? else { return Ok(()) };
        if reply.call.as_ref().is_some_and(|(id, _)| *id == call.id)
            && self.shared.machines.contains_key(call.caller.machine())
            && self.try_lock(&call.caller).await?
            && self.leads_its_lane(&entry).await?
        {
            self.keep_last_message();
            self.open_message(&entry, Message::Reply(reply)).await?;
        }
        Ok(())
    }

    async fn open_message(&mut self, entry: &Entry, message: Message) -> Result<()> {
        let pid = &entry.pid;
        self.remove_entry(&entry.id);
        match message {
            Message::Start { process, first } => self.start_sent(pid, process, first.as_ref()).await,
            Message::Event { command, account } => self.receive_event(&command, &account).await,
            Message::Reply(reply) => self.receive_reply(entry, reply).await,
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
            tracing::info!(
                caller = pid.as_str(),
                from = from.as_str(),
                "a reply came after its timeout, and is dropped"
            );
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
}
