//! Whether a row has undone an `enter` or `exit` effect since it was emitted.

use fromset::json::shape::StateShape;

use crate::record::deployed::Deployed;
use crate::record::outbox::{Entry, topic};
use crate::record::progress::Progress;
use crate::states::active;
use crate::tx::{Tx, history};
use crate::{Happened, LogEntry, Result};

/// The states whose blocks may have emitted an effect.
struct Origin<'a> {
    record: &'a Deployed,
    entered: Vec<&'a StateShape>,
    left: Vec<&'a StateShape>,
    /// Whether an `enter` block has emitted something since.
    is_superseded: bool,
    /// A state of `entered` that the row has left since.
    departed: Option<&'a StateShape>,
}

/// An `exit` effect is undone once the row is back in its state. An `enter` effect is undone once the row has left its
/// state, if that has an `exit` effect or a later state has an `enter` effect.
pub(super) async fn why_undone(tx: &mut Tx<'_>, entry: &Entry, progress: &Progress) -> Result<Option<String>> {
    let deployments = tx.deployments.clone();
    let Some(((_, effect), record)) = topic::as_effect(&entry.topic).zip(deployments.record(entry.pid.machine()))
    else {
        return Ok(None);
    };
    let with = |block: fn(&StateShape) -> &Vec<String>| -> Vec<_> {
        record.shape.states.iter().filter(|state| block(state).iter().any(|it| it == effect)).collect()
    };
    let mut origin = Origin {
        record,
        entered: with(|it| &it.enter),
        left: with(|it| &it.exit),
        is_superseded: false,
        departed: None,
    };
    if origin.entered.is_empty() && origin.left.is_empty() {
        return Ok(None);
    }
    let Some(state) = tx.lock(&entry.pid).await?.map(|instance| instance.row.state.clone()) else {
        return Ok(Some("its row has since been deleted".to_owned()));
    };
    let mut after = progress.version.map_or(0, |version| version.saturating_sub(1));
    let mut has_passed = false;
    loop {
        let page = history::page(&mut tx.sql().await?, &entry.pid, after, 256).await?;
        let Some(last) = page.last() else { return Ok(origin.sees(&state)) };
        after = last.seq;
        for logged in &page {
            if let Some(nth) = logged.effects.iter().position(|emitted| emitted.run == entry.id) {
                origin.narrow(logged, effect, nth);
                has_passed = true;
            } else if has_passed || progress.version.is_some() {
                has_passed = true;
                origin.notes(logged);
            }
            if let Some(why) = origin.sees(&logged.row.state).filter(|_| has_passed) {
                return Ok(Some(why));
            }
            if !has_passed {
                origin.departed = None;
            }
        }
    }
}

impl Origin<'_> {
    /// Keeps the states that fit the step which emitted the effect, as its `nth`.
    fn narrow(&mut self, step: &LogEntry, effect: &str, nth: usize) {
        let before = match &step.happened {
            Happened::Event { from, .. } | Happened::Timer { from, .. } | Happened::Resync { from, .. } => {
                active(&self.record.shape, from)
            }
            _ => Vec::new(),
        };
        let after = active(&self.record.shape, &step.row.state);
        // A rule's own effect is never undone. One that only blocks emit may come from leaving and entering one state.
        let by_rule = self.record.shape.effects.iter().any(|it| it.name == effect && it.by_rule);
        self.left.retain(|state| before.contains(state) && !(by_rule && after.contains(state)));
        self.entered.retain(|state| after.contains(state) && !(by_rule && before.contains(state)));
        // The same effect may stand in both kinds of block, as in `Access(true)` and `Access(false)`. Exits come first.
        if !self.left.is_empty() && !self.entered.is_empty() {
            let is_last = step.effects[nth + 1..].iter().all(|later| self.record.effect(&later.effect.name) != effect);
            if is_last { self.left.clear() } else { self.entered.clear() }
        }
    }

    fn notes(&mut self, step: &LogEntry) {
        let states = &self.record.shape.states;
        let mut effects = step.effects.iter().map(|emitted| self.record.effect(&emitted.effect.name));
        self.is_superseded |= effects.any(|effect| states.iter().flat_map(|state| &state.enter).any(|it| it == effect));
    }

    /// Takes a state that the row has been in since, and says why if the effect is undone by then.
    fn sees(&mut self, stored: &str) -> Option<String> {
        let active = active(&self.record.shape, stored);
        if let Some(state) = self.left.iter().find(|state| active.contains(state)) {
            return Some(format!("its row has since come back to {}", state.name));
        }
        if !self.entered.iter().any(|state| active.contains(state)) {
            self.departed = self.entered.first().copied();
        }
        let departed = self.departed.filter(|state| self.is_superseded || !state.exit.is_empty())?;
        Some(format!("its row has since left {}", departed.name))
    }
}
