//! The step: everything that happens to a row inside one transaction.

mod deliver;
mod effects;
pub(crate) mod hook;
mod parked;
pub(crate) mod resync;
mod timers;

use fromset::Pid;

use crate::Result;
use crate::clock::millis;
use crate::log::Happened;
use crate::machine::{Decision, Input, Scene};
use crate::process::Identity;
use crate::tx::{Instance, Tx};

impl Tx<'_> {
    /// Asks the machine, after locking the row and those that the event needs. Nothing changes.
    async fn decide(&mut self, pid: &Pid, input: Input<'_>) -> Result<Decision> {
        let mut needed = Vec::new();
        if let Input::Step(event, _) | Input::Settle(event, _) = input {
            for need in &event.needs {
                needed.extend(self.state_of(need).await?.map(|state| (need.clone(), state)));
            }
        }
        let (machine, now) = (self.shared.machine(pid.machine())?, self.now);
        let instance = self.lock(pid).await?;
        let (row, version) = (instance.map(|it| &it.row), instance.map_or(0, |it| it.version));
        machine.decide(&Scene { pid, row, version, now, needed: &needed }, input)
    }

    /// The state of a row under today's source, if the row exists.
    async fn state_of(&mut self, pid: &Pid) -> Result<Option<String>> {
        let machine = self.shared.machine(pid.machine())?;
        let Some(instance) = self.lock(pid).await? else { return Ok(None) };
        let row =
            machine.reopen(&instance.row).map_err(|cause| crate::Error::Unreadable { pid: pid.clone(), cause })?;
        Ok(Some(row.state))
    }

    /// Locks a row, makes it if it is new, and fires the timers that are due. Call [`Tx::rest`] when done with it.
    pub async fn open(&mut self, pid: &Pid) -> Result<()> {
        match self.lock(pid).await? {
            None => self.create(pid, Identity::default()).await?,
            Some(instance) if instance.process.killed => return Err(crate::Error::Killed(pid.clone())),
            Some(_) => {}
        }
        self.fire_timers(pid).await
    }

    /// Makes a locked row that does not exist.
    pub async fn create(&mut self, pid: &Pid, process: Identity) -> Result<()> {
        let decision = self.decide(pid, Input::Open).await?;
        self.put_instance(pid, Instance { born: millis(self.now), process, ..Instance::default() });
        let happened = (!decision.effects.is_empty()).then_some(Happened::Started);
        self.take(pid, decision, happened).await.map(drop)
    }

    /// Works out again what follows from a row that was set whole.
    pub async fn refresh(&mut self, pid: &Pid) -> Result<()> {
        let decision = self.decide(pid, Input::Open).await?;
        self.instance_mut(pid)?.ended |= decision.is_final;
        self.take(pid, decision, None).await?;
        self.rest(pid).await
    }

    /// Stores a decision's row and effects, logs it, and gives the row's version.
    async fn take(&mut self, pid: &Pid, decision: Decision, happened: Option<Happened>) -> Result<u64> {
        let Decision { from, row, effects, is_final, deadline, .. } = decision;
        let moved = from != row.state;
        let instance = self.instance_mut(pid)?;
        let (is_final, deadline) = if instance.process.killed { (true, None) } else { (is_final, deadline) };
        let ends = is_final && !instance.ended;
        (instance.row, instance.deadline, instance.ended) = (row, deadline, is_final);
        let emitted = self.emit(pid, effects).await?;
        if let Some(happened) = happened {
            self.log(pid, happened, emitted)?;
        }
        if moved {
            self.wake_watchers(pid).await?;
        }
        if ends {
            self.on_end(pid, None).await?;
        }
        Ok(self.instance(pid)?.version)
    }
}
