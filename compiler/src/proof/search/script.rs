//! One history with real payloads and stamps, and the sender's record after each of its steps.

use std::cmp::Ordering;

use fromset_core::{Order, Reason, Stamp, Time};

use super::row::{Row, Ties};
use crate::model::{Expr, ExprKind, FieldId, Merge, Value};
use crate::proof::Happening;
use crate::proof::sender::{Filling, Kind, Sender, Step};

pub struct Script<'a> {
    pub sender: &'a Sender<'a>,
    pub messages: Vec<Message<'a>>,
    /// The sender's own row after each message.
    pub records: Vec<Row>,
    /// For each place in the history and its end, the first command or timer from there on, or else the end.
    pub next_local: Vec<usize>,
}

#[derive(Clone)]
pub struct Message<'a> {
    pub step: Step,
    pub is_local: bool,
    /// Its place among the history's stamps, from 1. It is its time and its version too.
    pub rank: u32,
    payload: Vec<Value>,
    witness: &'a [Value],
}

/// How payloads are chosen. Which write wins a field is all that values decide, so a few choices show every outcome.
#[derive(Clone, Copy, PartialEq)]
pub enum Payloads {
    Distinct,
    /// Equal values need no `lookup` to break their tie.
    Alike,
    /// One message's write stands out from all others on this side, so that it is missed if it is lost.
    Outlier {
        index: usize,
        field: FieldId,
        side: Ordering,
    },
}

impl<'a> Script<'a> {
    /// `is_tied` says whether a step shares the stamp before it. There is no script if every payload overflows.
    pub fn new(
        sender: &'a Sender<'a>,
        history: &[Step],
        is_tied: impl Fn(usize) -> bool,
        payloads: Payloads,
    ) -> Option<Self> {
        let mut next_local = vec![history.len(); history.len() + 1];
        for (index, step) in history.iter().enumerate().rev() {
            next_local[index] = if sender.is_local(step) { index } else { next_local[index + 1] };
        }
        let mut script = Self { sender, messages: Vec::new(), records: Vec::new(), next_local };
        for (index, &step) in history.iter().enumerate() {
            let (before, is_local) = (script.messages.last(), sender.is_local(&step));
            let rank = before.map_or(1, |before| before.rank + u32::from(!is_local && !is_tied(index)));
            let blank = Message { step, is_local, rank, payload: Vec::new(), witness: &[] };
            let message = match (before, step.kind) {
                (Some(before), _) if step.is_echo => Message { step, rank, ..before.clone() },
                (_, Some(kind)) => fill(sender, blank, kind, index, payloads)?,
                (_, None) => blank,
            };
            let mut record = script.records.last().cloned().unwrap_or_else(|| Row::new(sender));
            record.position = step.to;
            record.run(sender, &message, step.runs, Ties::InOrder, true).ok()?;
            script.messages.push(message);
            script.records.push(record);
        }
        Some(script)
    }

    pub fn last_record(&self) -> &Row {
        self.records.last().expect("a history has a step")
    }

    pub fn history(&self) -> Vec<Happening> {
        let happening = |message: &Message| {
            let Step { kind, from, to, runs, is_echo } = message.step;
            let inputs = kind.map_or(&[][..], |kind| &self.sender.cases[kind.event.index()].inputs);
            let answers = inputs.iter().zip(message.witness).filter_map(|(input, value)| match input.kind {
                ExprKind::Guard(guard, _) => Some((guard, value.is_true())),
                _ => None,
            });
            let (event, payload, stamp) = (kind.map(|kind| kind.event), message.payload.clone(), message.stamp());
            Happening { event, payload, answers: answers.collect(), stamp, is_echo, rule: runs.rule(), from, to }
        };
        self.messages.iter().map(happening).collect()
    }
}

fn fill<'a>(
    sender: &'a Sender,
    blank: Message<'a>,
    kind: Kind,
    index: usize,
    payloads: Payloads,
) -> Option<Message<'a>> {
    let (cases, runs) = (&sender.cases[kind.event.index()], blank.step.runs);
    let witnesses = &cases.cases[kind.case].witnesses;
    let nth = if payloads == Payloads::Alike { 0 } else { index };
    // The first few witnesses are the plain ones.
    let witnesses = witnesses.iter().cycle().skip(nth % witnesses.len().clamp(1, 4)).take(witnesses.len());
    let fillings = [Filling::Nth(nth)].into_iter().chain(Filling::EXTREMES);
    let filled = witnesses.flat_map(|witness| fillings.clone().map(move |filling| (witness, filling))).map(
        |(witness, filling)| Message {
            payload: cases.payload(&sender.machine[kind.event], witness, filling),
            witness,
            ..blank.clone()
        },
    );
    let sound = filled.filter(|message| {
        let mut values = sender.statements(runs).flat_map(|statement| statement.exprs());
        values.all(|value| {
            value.reads_beyond_event(sender.machine).is_some() || message.eval(sender, value, None).is_ok()
        })
    });

    // To add nothing to a sum would hide that it is added twice.
    let adds_nothing = |message: &Message, (field, value): (FieldId, &Expr)| {
        sender.machine[field].merge == Some(Merge::Sum)
            && message.eval(sender, value, None) == Ok(Value::default_of(&value.ty))
    };
    let plain = || {
        let telling = sound.clone().find(|message| !sender.writes(runs).any(|write| adds_nothing(message, write)));
        telling.or_else(|| sound.clone().next())
    };
    let Payloads::Outlier { index: outlier, field, side } = payloads else { return plain() };
    let Some((_, written)) = sender.writes(runs).find(|write| write.0 == field) else { return plain() };
    let side = if index == outlier { side } else { side.reverse() };
    let valued = sound.filter_map(|message| Some((message.eval(sender, written, None).ok()?, message)));
    valued.reduce(|best, next| if next.0.compare(&best.0) == Some(side) { next } else { best }).map(|best| best.1)
}

impl Message<'_> {
    pub fn stamp(&self) -> Stamp {
        Stamp { at: Some(Time::from_unix(self.rank.into())), version: Some(self.rank.into()) }
    }

    /// The rank, as far as the machine's order counts it.
    pub fn age(&self, order: Order) -> u32 {
        if order.has_stamps() { self.rank } else { 0 }
    }

    /// What is local reads the same in every delivery, so any value stands for it.
    pub fn eval(&self, sender: &Sender, expr: &Expr, row: Option<&Row>) -> Result<Value, Reason> {
        expr.evaluate(sender.machine, &mut |leaf| {
            Ok(match (&leaf.kind, row) {
                (ExprKind::Payload(index), _) => self.payload[*index].clone(),
                (ExprKind::At, _) => Value::Time(Time::from_unix(self.rank.into())),
                (ExprKind::Version, _) => Value::UInt(self.rank.into()),
                (ExprKind::Field(field), Some(row)) => row.value(sender.machine, *field),
                _ => {
                    let answered =
                        self.step.kind.and_then(|kind| sender.cases[kind.event.index()].read(self.witness, leaf));
                    answered.unwrap_or_else(|| Value::default_of(&leaf.ty))
                }
            })
        })
    }
}
