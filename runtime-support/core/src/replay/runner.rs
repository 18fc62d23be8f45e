//! Steps a row with one kept event, and answers its questions as they were answered before.

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::rules::Rules;
use super::window::{Entry, Notes};
use crate::answers::{Answers, remembered};
use crate::chart::CATCH_UP;
use crate::{Context, Machine, Order, Pid, Reason};

pub(super) type EntryOf<M> = Entry<<M as Machine>::Row, <M as Machine>::Event>;

pub(super) struct Runner<'a, M: Rules> {
    pub rules: &'a M,
    pub order: Order,
    /// The driver's. Nothing is emitted to it.
    pub context: &'a mut dyn Context<M::Effect>,
}

/// What the rules are lent.
pub(super) struct Recalling<'a, F> {
    pub effects: &'a mut Vec<F>,
    notes: &'a mut Option<Box<Notes>>,
    driver: &'a mut dyn Context<F>,
    pids: u32,
}

fn need(machine: &str, key: &str) -> String {
    format!("needs {machine}/{key}")
}

impl<F> Context<F> for Recalling<'_, F> {
    fn emit(&mut self, effect: F) {
        self.effects.push(effect);
    }

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        self.notes.as_ref()?.answers.text(&need(machine, key)).map(Cow::Borrowed)
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.pids += 1;
        let answers = &mut self.notes.get_or_insert_default().answers;
        remembered(Some(answers), format!("pid {} of {machine}", self.pids), || self.driver.new_pid(machine))
    }

    fn answers(&mut self) -> Option<&mut Answers> {
        Some(&mut self.notes.get_or_insert_default().answers)
    }
}

impl<M: Rules> Runner<'_, M> {
    pub fn lend<'s>(
        &'s mut self,
        notes: &'s mut Option<Box<Notes>>,
        effects: &'s mut Vec<M::Effect>,
    ) -> Recalling<'s, M::Effect> {
        Recalling { effects, notes, driver: self.context, pids: 0 }
    }

    /// The pids of timers are counted apart from those of the event behind them.
    pub fn lend_to_timers<'s>(
        &'s mut self,
        notes: &'s mut Option<Box<Notes>>,
        effects: &'s mut Vec<M::Effect>,
    ) -> Recalling<'s, M::Effect> {
        Recalling { pids: 1 << 16, ..self.lend(notes, effects) }
    }

    /// Notes how the rows stand that the event needs, and tells whether that is news.
    pub fn read_needs(&self, entry: &mut EntryOf<M>) -> bool {
        let mut is_news = false;
        for needed in entry.event.as_ref().map(|event| self.rules.needs(event)).unwrap_or_default() {
            if let Some(state) = self.context.state_of(&needed.machine, &needed.key) {
                let question = need(&needed.machine, &needed.key);
                is_news |= entry.notes().answers.text(&question) != Some(&state);
                entry.notes().answers.set(question, &state.into_owned());
            }
        }
        is_news
    }

    /// Fires the timers that are due by the entry's time.
    pub fn catch_up(
        &mut self,
        row: &mut M::Row,
        entry: &mut EntryOf<M>,
        effects: &mut Vec<M::Effect>,
    ) -> Result<(), M::Error> {
        let rules = self.rules;
        let Some(at) = entry.stamp.at.filter(|_| entry.event.is_none() || rules.keeps_time()) else { return Ok(()) };
        let mut lent = self.lend_to_timers(&mut entry.notes, effects);
        for _ in 0..CATCH_UP {
            if rules.next_deadline(row).is_none() || rules.tick(row, at, &mut lent)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    pub fn step(
        &mut self,
        row: &mut M::Row,
        entry: &mut EntryOf<M>,
        effects: &mut Vec<M::Effect>,
    ) -> Result<Reason, M::Error> {
        let (rules, Some(event)) = (self.rules, entry.event.clone()) else { return Ok(Reason::Applied) };
        let stepped = rules.step(row, event, entry.stamp, &mut self.lend(&mut entry.notes, effects));
        stepped.map(|outcome| outcome.reason()).map_err(|failed| failed.error)
    }

    /// Both, to see whether the event applies. Its effects are dropped.
    pub fn try_out(&mut self, row: &mut M::Row, entry: &mut EntryOf<M>) -> Result<bool, M::Error> {
        let mut effects = Vec::new();
        self.catch_up(row, entry, &mut effects)?;
        Ok(self.step(row, entry, &mut effects)? == Reason::Applied)
    }
}
