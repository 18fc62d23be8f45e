//! What a step sets going outside its row.

use fromset::Pid;
use fromset::json::StoredEffect;

use crate::Result;
use crate::clock::millis;
use crate::digest::timed_id;
use crate::log::Emitted;
use crate::outbox::{Entry, topic};
use crate::provider::Progress;
use crate::tx::Tx;

impl Tx<'_> {
    /// A new entry from the locked row `pid`, due now, which comes after all that the row has put in `lane` before.
    pub fn next_entry(
        &mut self,
        pid: &Pid,
        topic: String,
        lane: String,
        body: &impl serde::Serialize,
    ) -> Result<Entry> {
        let now = self.now;
        let instance = self.instance_mut(pid)?;
        instance.sent += 1;
        let id = timed_id(now, &(pid, instance.sent));
        Ok(Entry { lane, place: instance.sent, ..Entry::new(id, topic, pid, millis(now), body) })
    }

    /// Reserves a run for each effect. A row's effects share the lane that has its pid for a name.
    pub(super) async fn emit(&mut self, pid: &Pid, effects: Vec<StoredEffect>) -> Result<Vec<Emitted>> {
        let mut emitted = Vec::with_capacity(effects.len());
        for effect in effects {
            let topic = topic::effect(pid.machine(), &effect.name);
            let entry = self.next_entry(pid, topic, pid.to_string(), &Progress::new(effect.clone()))?;
            emitted.push(Emitted { run: entry.id.clone(), effect });
            self.put_entry(entry);
        }
        Ok(emitted)
    }

    /// Runs once, in the transaction in which a row reaches a final state.
    pub(super) async fn on_end(&mut self, pid: &Pid) -> Result<()> {
        tracing::debug!(pid = pid.as_str(), "a row ends");
        Ok(())
    }
}
