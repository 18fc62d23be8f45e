//! Commands, webhooks and records.

use std::sync::Arc;

use fromset::Pid;

use super::handle::Store;
use crate::db::CallerTransaction;
use crate::machine::Event;
use crate::record::hook::Hook;
use crate::step::deliver::deliver_read;
use crate::step::hook::{Arrival, take_hook};
use crate::step::resync::{resync, resync_as};
use crate::tx::{Tx, Wants};
use crate::{Command, Early, Hooked, Receipt, Record, Result, Ticket};

impl Store {
    /// Delivers an event. A rejected one is no error: see [`Receipt::verdict`].
    ///
    /// # Errors
    /// If the event does not fit the machine, its id came before with another payload, or the database fails.
    pub async fn send(&self, command: Command) -> Result<Receipt> {
        let event = self.event_of(&command)?;
        let wants = Wants::default().event(&command, &event);
        let sent = self
            .engine
            .write(wants, (command, event), |tx, (command, event)| Box::pin(deliver_read(tx, command, event)));
        sent.await.inspect(|receipt| self.shared.signals.metrics.count_unlogged(receipt))
    }

    /// Delivers an event inside the caller's own transaction, so that both commit or neither does. The row stays
    /// locked until then. On SQLite, begin with `BEGIN IMMEDIATE`.
    ///
    /// # Errors
    /// As for [`Store::send`]. The transaction is as it was, and can go on.
    pub async fn send_in<'c>(
        &self,
        transaction: impl Into<CallerTransaction<'c>>,
        command: Command,
    ) -> Result<Receipt> {
        let event = self.event_of(&command)?;
        let mut savepoint = transaction.into().savepoint().await?;
        let mut tx = Tx::new(savepoint.conn(), &self.shared);
        tx.load(&Wants::default().event(&command, &event)).await?;
        let receipt = deliver_read(&mut tx, &command, &event).await?;
        let news = tx.finish().await?;
        savepoint.commit().await?;
        news.log_deaths();
        Ok(receipt)
    }

    /// Takes a webhook whose signature has been checked, for one machine or, with `None`, for all in one transaction.
    /// A batch gives a result for each element. It is kept as it came, without its credentials, unless the answer is that its sender must bring it again.
    ///
    /// # Errors
    /// If the body is malformed or too deep, the machine is unknown, or the database fails.
    pub async fn hook(
        &self,
        machine: Option<&str>,
        headers: &[(&str, &str)],
        body: &[u8],
        early: Early,
    ) -> Result<Vec<Hooked>> {
        self.hook_for(machine.as_ref().map(std::slice::from_ref), headers, body, early).await
    }

    pub(crate) async fn hook_for(
        &self,
        names: Option<&[&str]>,
        headers: &[(&str, &str)],
        body: &[u8],
        early: Early,
    ) -> Result<Vec<Hooked>> {
        let machines = match names {
            Some(names) => names.iter().map(|name| self.shared.machine(name)).collect::<Result<Vec<_>>>()?,
            None => self.shared.machines.values().collect(),
        };
        let hook = Arc::new(Hook::new(
            names.map(|names| names.join(" ")).as_deref(),
            headers,
            body,
            &self.shared.headers,
            self.now(),
        ));
        let arrival = Arrival::read(&machines, hook, early)?;
        let hooked =
            self.engine.write(arrival.wants(), arrival, |tx, arrival| Box::pin(take_hook(tx, arrival))).await?;
        self.shared.signals.metrics.count_hook(&hooked);
        Ok(hooked)
    }

    /// Marks the start of a read of the sender's record, for [`Store::resync`].
    ///
    /// # Errors
    /// If the database fails.
    pub async fn begin_resync(&self, pid: &Pid) -> Result<Ticket> {
        Ok(Ticket::new(pid, self.engine.instance(pid).await?.as_ref()))
    }

    /// Takes the sender's record, and settles the lookups that were waiting when the ticket was made.
    ///
    /// # Errors
    /// [`Error::Resync`](crate::Error::Resync) if an event has landed since, or the record is older than the row: take
    /// a new ticket, and read the record again.
    pub async fn resync(&self, ticket: Ticket, record: Record) -> Result<()> {
        let wants = Wants::default().row(&ticket.pid);
        self.engine.write(wants, (ticket, record), |tx, (ticket, record)| Box::pin(resync(tx, ticket, record))).await
    }

    /// Takes a record that was read just now, and makes its row if there is none.
    pub(crate) async fn resync_as(&self, account: String, pid: &Pid, record: Record) -> Result<()> {
        let input = (account, self.begin_resync(pid).await?, record);
        let wants = Wants::default().row(pid);
        self.engine
            .write(wants, input, |tx, (account, ticket, record)| Box::pin(resync_as(tx, account, ticket, record)))
            .await
    }

    fn event_of(&self, command: &Command) -> Result<Event> {
        let machine = self.shared.machine(command.pid.machine())?;
        let event = self.shared.read_event(machine, &command.event, &command.data);
        event.map_err(|cause| self.shared.deployments().excuse(machine.name(), cause.into()))
    }
}
