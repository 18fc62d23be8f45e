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

    /// Reserves a run for each effect, and posts each process statement. A row's runs share the lane that has its pid
    /// for a name.
    pub(super) async fn emit(&mut self, pid: &Pid, effects: Vec<StoredEffect>) -> Result<Vec<Emitted>> {
        let mut emitted = Vec::with_capacity(effects.len());
        for effect in effects {
            let run = match &effect.process {
                Some(request) => self.carry_out(pid, request, &effect.args).await?,
                None => self.reserve(pid, &effect)?,
            };
            emitted.push(Emitted { run, effect });
        }
        Ok(emitted)
    }

    fn reserve(&mut self, pid: &Pid, effect: &StoredEffect) -> Result<String> {
        let mut progress = Progress::new(effect.clone());
        progress.route.clone_from(&self.instance(pid)?.process.route);
        let entry = self.next_entry(pid, topic::effect(pid.machine(), &effect.name), pid.to_string(), &progress)?;
        let run = entry.id.clone();
        self.put_entry(entry);
        Ok(run)
    }
}
