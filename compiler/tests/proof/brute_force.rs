//! A naive search that shares nothing with the proof: histories come from a machine's description, and the interpreter
//! gets them in every order.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use fromset_compiler::interpret::{Alone, Event, Interpreter, Record, Row, State};
use fromset_compiler::model::{FieldId, StateId, Value};
use fromset_core::{Machine as _, Reason, Stamp, Time, Verdict};
use test_support::random::{self, Delivery, Ending, Expr, Kind, Merge, Rule, Statement};

/// An effect, with its argument.
type Emission = (usize, Value);

#[derive(Clone)]
struct Sent {
    event: usize,
    n: i32,
    to: usize,
    time: u64,
    is_echo: bool,
    block: Vec<Statement>,
}

pub struct BruteForce<'a> {
    machine: &'a random::Machine,
    interpreter: Interpreter,
    rng: fastrand::Rng,
    pub steps: usize,
    /// For each code and subject, the length of the shortest history that has it.
    pub faults: BTreeMap<(&'static str, String), usize>,
}

impl<'a> BruteForce<'a> {
    pub fn new(machine: &'a random::Machine, interpreter: Interpreter, seed: u64) -> Self {
        Self { machine, interpreter, rng: fastrand::Rng::with_seed(seed), steps: 0, faults: BTreeMap::new() }
    }

    /// Tries longer and longer histories until the steps are used up, and gives the length that it got to.
    pub fn run(&mut self, steps: usize, longest: usize) -> usize {
        let mut histories = vec![Vec::new()];
        for length in 1..=longest {
            histories = histories.iter().flat_map(|history| self.extensions(history)).collect();
            self.rng.shuffle(&mut histories);
            for history in &histories {
                self.deliver_in_every_order(history, true);
                if self.machine.effects > 0 || self.machine.fields.iter().any(|field| field.merge == Merge::Sum) {
                    self.deliver_in_every_order(history, false);
                }
                if self.steps > steps {
                    return length;
                }
            }
        }
        longest
    }

    fn is_command(&self, sent: &Sent) -> bool {
        self.machine.events[sent.event].kind == Kind::Command
    }

    /// The rules that can be the sender's. Only a snapshot has several, one for each status.
    fn rules(&self, event: usize, n: i32, state: usize) -> Vec<Rule> {
        let all = self.machine.rules.iter().filter(|rule| rule.event.is_none_or(|named| named == event));
        if self.machine.events[event].kind == Kind::Snapshot {
            let again = all.clone().find(|rule| rule.ending == Ending::Move(state));
            return all.filter(|rule| rule.from.contains(&state)).chain(again).cloned().collect();
        }
        let mut rules: Vec<_> = all.filter(|rule| rule.from.contains(&state)).collect();
        rules.sort_by_key(|rule| (rule.event.is_none(), rule.is_wildcard));
        let decides = rules.into_iter().find(|rule| holds(rule, n) || rule.otherwise.is_some());
        decides.filter(|rule| holds(rule, n)).into_iter().cloned().collect()
    }

    fn extensions(&mut self, history: &[Sent]) -> Vec<Vec<Sent>> {
        let (state, time) = history.last().map_or((0, 0), |last| (last.to, last.time));
        let mut next = Vec::new();
        for event in 0..self.machine.events.len() {
            let mut numbers = [-1, 0, 1, 2, 3, 4];
            self.rng.shuffle(&mut numbers);
            let guarded = self.machine.rules.iter().filter(|rule| rule.event == Some(event));
            let mut cases = HashSet::new();
            for n in numbers
                .into_iter()
                .filter(|&n| cases.insert(guarded.clone().map(|it| holds(it, n)).collect::<Vec<_>>()))
            {
                next.extend(self.rules(event, n, state).into_iter().filter_map(|rule| {
                    let to = match rule.ending {
                        Ending::Move(to) => to,
                        Ending::Stay => state,
                        Ending::Verdict(_) => return None,
                    };
                    Some(Sent { event, n, to, time, is_echo: false, block: rule.block })
                }));
            }
        }
        next.extend(history.last().and_then(|last| self.echo(last)));
        let mut longer = Vec::new();
        for sent in next {
            let delays: &[u64] = match self.machine.delivery {
                _ if time == 0 => &[1],
                _ if self.is_command(&sent) => &[0],
                Delivery::ByTime => &[1, 0],
                _ => &[1],
            };
            longer
                .extend(delays.iter().map(|delay| [history, &[Sent { time: time + delay, ..sent.clone() }]].concat()));
        }
        longer
    }

    /// The second name of an event does what a repeat does where it lands, but never moves the sender.
    fn echo(&self, last: &Sent) -> Option<Sent> {
        let block = match self.rules(last.event, last.n, last.to).pop() {
            Some(rule) if [Ending::Stay, Ending::Move(last.to), Ending::Verdict("ignore")].contains(&rule.ending) => {
                rule.block
            }
            _ => last.block.iter().filter(|it| !matches!(it, Statement::Emit(..))).cloned().collect(),
        };
        (self.machine.events[last.event].has_two_names && !last.is_echo).then(|| Sent {
            is_echo: true,
            block,
            ..last.clone()
        })
    }

    /// The sender's fields and effects.
    fn fold(&self, history: &[Sent]) -> (BTreeMap<usize, Value>, Vec<Emission>) {
        let (mut fields, mut effects) = (BTreeMap::<usize, Value>::new(), Vec::new());
        for (sent, statement) in history.iter().flat_map(|sent| sent.block.iter().map(move |it| (sent, it))) {
            match statement {
                Statement::Emit(effect, arg) | Statement::AlwaysEmit(effect, arg) => {
                    effects.push((*effect, value(arg, sent)))
                }
                Statement::Set(field, expr) | Statement::Add(field, expr) => {
                    let new = value(expr, sent);
                    let kept = match (self.machine.fields[*field].merge, fields.remove(field), new) {
                        (Merge::Sum, Some(Value::Int(old)), Value::Int(new)) => Value::Int(old + new),
                        (Merge::Earliest, Some(old), _) => old,
                        (Merge::Max, Some(old), new) if old.compare(&new).unwrap().is_gt() => old,
                        (Merge::Min, Some(old), new) if old.compare(&new).unwrap().is_lt() => old,
                        (.., new) => new,
                    };
                    fields.insert(*field, kept);
                }
            }
        }
        (fields, effects)
    }

    fn event(&self, sent: &Sent) -> (Event, Stamp) {
        let declared = &self.machine.events[sent.event];
        let name = if declared.kind == Kind::Snapshot {
            format!("E{}(S{})", sent.event, sent.to)
        } else {
            format!("E{}", sent.event)
        };
        let payload = if declared.has_payload { vec![Value::Int(sent.n.into()), text(sent)] } else { Vec::new() };
        let stamp = Stamp { at: Some(Time::from_unix(sent.time as i64)), version: Some(sent.time) };
        (Event { kind: self.interpreter.model().event_named(&name).unwrap().id, payload }, stamp)
    }

    fn deliver_in_every_order(&mut self, history: &[Sent], with_duplicates: bool) {
        let events: Vec<_> = history.iter().map(|sent| self.event(sent)).collect();
        let start = self.interpreter.start(&mut Alone::default()).unwrap();
        let mut stack = vec![(start, vec![false; history.len()], Vec::new(), 0)];
        let mut seen = HashSet::new();
        while let Some((row, settled, emitted, reached)) = stack.pop() {
            let open = settled.iter().position(|&settled| !settled);
            let command = (0..history.len()).find(|&index| !settled[index] && self.is_command(&history[index]));
            let mut is_stuck = open.is_some();
            for index in 0..history.len() {
                let is_skipped = if self.is_command(&history[index]) {
                    open != Some(index)
                } else {
                    settled[index] && !with_duplicates && open.is_some()
                };
                if is_skipped {
                    continue;
                }
                let reached = index.max(reached);
                let (reason, results) =
                    self.deliver(history, &events, index, &row, reached..command.unwrap_or(history.len()));
                if command.is_some_and(|command| index > command)
                    && !matches!(reason, Reason::RuleIgnores | Reason::RuleRejects | Reason::GuardFailed)
                {
                    continue;
                }
                let is_retried = reason.verdict() == Verdict::Retry;
                is_stuck &= is_retried || settled[index];
                if self.is_command(&history[index])
                    && row.state != state(index.checked_sub(1).map_or(0, |it| history[it].to))
                {
                    // The row has diverged already, so nobody would give this command.
                    is_stuck = false;
                    continue;
                }
                if reason.verdict() == Verdict::Reject || is_retried && open.is_none() {
                    self.found(if is_retried { "stuck" } else { "rejected" }, "", history);
                }
                for (mut next, effects, reached) in results {
                    let mut next_settled = settled.clone();
                    if std::mem::replace(&mut next_settled[index], true) {
                        self.drop_by_id(&row, &mut next, &effects, history);
                    }
                    let emitted = if with_duplicates { Vec::new() } else { [emitted.clone(), effects].concat() };
                    let node = (next, next_settled, emitted, reached);
                    if (with_duplicates || !settled[index]) && seen.insert(node.clone()) {
                        stack.push(node);
                    }
                }
            }
            if is_stuck {
                self.found("stuck", "", history);
            }
            if open.is_none() {
                self.judge(history, &row, (!with_duplicates).then_some(&emitted));
            }
        }
    }

    /// The verdict, and each row that the delivery can leave once it is settled, with how far the sender has then got.
    fn deliver(
        &mut self,
        history: &[Sent],
        events: &[(Event, Stamp)],
        index: usize,
        row: &Row,
        sender_at: Range<usize>,
    ) -> (Reason, Vec<(Row, Vec<Emission>, usize)>) {
        self.steps += 1;
        let ((event, stamp), mut next, mut world) = (&events[index], row.clone(), Alone::default());
        let reason = self.interpreter.step(&mut next, event.clone(), *stamp, &mut world).unwrap().reason();
        let emissions =
            |world: Alone| world.effects.into_iter().map(|it| (it.kind.index(), it.args[0].clone())).collect();

        let resynced = |read: usize| {
            let (mut next, mut world) = (row.clone(), Alone::default());
            let fields = self.fold(&history[..=read]).0.into_iter().map(|(field, value)| (FieldId::new(field), value));
            let record = Record { state: state(history[read].to), fields: fields.collect() };
            self.interpreter.resync(&mut next, record, events[read].1, &mut world).unwrap();
            let _ = self.interpreter.settle(&mut next, event.clone(), *stamp, &mut world).unwrap();
            (next, emissions(world), read)
        };
        let results = match reason.verdict() {
            Verdict::Apply | Verdict::Ignore => vec![(next, emissions(world), sender_at.start)],
            Verdict::Lookup => sender_at.map(resynced).collect(),
            Verdict::Retry | Verdict::Reject => Vec::new(),
        };
        (reason, results)
    }

    /// Notes what a duplicate did again, and takes it back out of the sums.
    fn drop_by_id(&mut self, before: &Row, after: &mut Row, effects: &[Emission], history: &[Sent]) {
        effects.iter().for_each(|(effect, _)| self.found("needs_ids", &format!("Fx{effect}"), history));
        for field in (0..self.machine.fields.len()).filter(|&field| self.machine.fields[field].merge == Merge::Sum) {
            if after.data.values[field] != before.data.values[field] {
                self.found("needs_ids", &format!("f{field}"), history);
                after.data.values[field] = before.data.values[field].clone();
            }
        }
    }

    fn judge(&mut self, history: &[Sent], row: &Row, emitted: Option<&Vec<Emission>>) {
        let (fields, effects) = self.fold(history);
        let default = |field: usize| Value::default_of(&self.interpreter.model().fields[field].ty);
        let mut values = row.data.values.iter().enumerate();
        let has_data =
            values.all(|(field, value)| *value == fields.get(&field).cloned().unwrap_or_else(|| default(field)));
        if !has_data || row.state != state(history[history.len() - 1].to) {
            self.found("diverges", "", history);
        }
        let Some(emitted) = emitted else { return };
        for effect in 0..self.machine.effects {
            let count = |all: &[Emission]| all.iter().filter(|emission| emission.0 == effect).count();
            if count(emitted) < count(&effects) {
                self.found("lost_effect", &format!("Fx{effect}"), history);
            }
        }
        // Only swaps that admit no other reading: the sender emitted each of the two just once.
        let place = |emission: &Emission| {
            let is_single = |all: &[Emission]| all.iter().filter(|other| *other == emission).count() == 1;
            effects.iter().position(|other| other == emission).filter(|_| is_single(&effects) && is_single(emitted))
        };
        for pair in emitted.windows(2) {
            if place(&pair[0]).zip(place(&pair[1])).is_some_and(|(first, second)| second < first) {
                self.found("reordered_effect", &format!("Fx{}", pair[1].0), history);
            }
        }
    }

    fn found(&mut self, code: &'static str, subject: &str, history: &[Sent]) {
        self.faults.entry((code, subject.to_owned())).or_insert(history.len());
    }
}

fn state(index: usize) -> State {
    StateId::new(index).into()
}

fn holds(rule: &Rule, n: i32) -> bool {
    rule.guard.as_ref().is_none_or(|guard| match guard.op {
        "==" => n == guard.right,
        "!=" => n != guard.right,
        "<" => n < guard.right,
        _ => n > guard.right,
    })
}

fn text(sent: &Sent) -> Value {
    Value::String(sent.n.to_string().into())
}

fn value(expr: &Expr, sent: &Sent) -> Value {
    match expr {
        Expr::Int(value) => Value::Int((*value).into()),
        Expr::N => Value::Int(sent.n.into()),
        Expr::Text => Value::Some(Box::new(text(sent))),
        Expr::At => Value::Some(Box::new(Value::Time(Time::from_unix(sent.time as i64)))),
        Expr::Field(_) | Expr::Binary(..) => unreachable!("these machines do no arithmetic"),
    }
}
