//! One step in the making: its expressions, tests and operations. Drop it, and nothing has happened.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

use fromset_core::chart::bits;
use fromset_core::merge::Link;
use fromset_core::{Reason, Stamp};

use super::merge::Writer;
use super::programs::Programs;
use super::world::{Halt, Need, Reading, StepError, World};
use crate::chart::{Place, node};
use crate::compiled::Compiled;
use crate::matrix::DebtId;
use crate::model::{EventId, Expr, ExprKind, RuleId, StateId, Type, Value};
use crate::program::forms::{Merging, Op, Rivalry, Side, Target, Test};
use crate::program::row::{Data, Effect, Event, Record, Row, State, key_text};

pub(super) struct Step<'a> {
    pub compiled: &'a Compiled,
    pub programs: &'a Programs,
    pub world: &'a mut dyn World,
    /// As it was before the step.
    pub row: &'a Row,
    pub stamp: Stamp,
    pub record: Option<&'a Record>,
    pub data: Cow<'a, Data>,
    pub staged: Staged,
}

/// What a step has done so far, apart from the fields. A part that is `None` is as in the row.
#[derive(Default)]
pub(super) struct Staged {
    pub state: Option<State>,
    /// Where a statechart stands. It takes the place of `state`.
    pub place: Option<Place>,
    pub as_of: Option<Stamp>,
    pub moved_by: Option<Option<EventId>>,
    pub owed: Option<Vec<DebtId>>,
    /// It keeps the data of a state that was left, until the step is over.
    pub held: Option<Vec<(StateId, Vec<Value>)>>,
    pub given: Vec<(StateId, Vec<Value>)>,
    /// The newest of a name counts.
    pub locals: Vec<(Arc<str>, Value)>,
    pub effects: Vec<Effect>,
    pub raised: VecDeque<Event>,
}

/// What an expression can read, apart from the fields and the stamp.
#[derive(Clone, Copy, Default)]
pub(super) struct Scope<'a> {
    /// A timer, an `auto` rule and a resync have none.
    pub event: Option<&'a Event>,
    /// The active states, while the engine runs.
    pub active: Option<&'a [u64]>,
}

impl Scope<'_> {
    fn is_in(self, compiled: &Compiled, row: &Row, state: StateId) -> bool {
        match self.active {
            Some(active) => bits::contains(active, node(state)),
            None => row.state.leaves().iter().any(|&leaf| compiled.machine.lineage(leaf).any(|it| it == state)),
        }
    }
}

impl Step<'_> {
    pub fn eval(&mut self, expr: &Expr, scope: Scope<'_>) -> Result<Value, Halt> {
        let is_in = &|state| scope.is_in(self.compiled, self.row, state);
        match self.world.value(expr, Reading { event: scope.event, data: &self.data, is_in }) {
            Some(value) => Ok(value),
            None => self.work_out(expr, scope),
        }
    }

    fn work_out(&mut self, expr: &Expr, scope: Scope<'_>) -> Result<Value, Halt> {
        let machine = &self.compiled.machine;
        expr.evaluate(machine, &mut |leaf| {
            Ok(match (&leaf.kind, scope) {
                (ExprKind::Field(field), _) => self.data[*field].clone(),
                (ExprKind::Payload(index), Scope { event: Some(event), .. }) => event.payload[*index].clone(),
                (&ExprKind::Held(state, index), _) => {
                    let held = self.staged.held.as_deref().unwrap_or(self.row.held());
                    held.iter().find(|it| it.0 == state).ok_or(Reason::NoRule)?.1[index].clone()
                }
                (ExprKind::Local(_), _) => self.variable(&leaf.kind)?.clone(),
                (ExprKind::Rust(..), _) => self.world.ask(leaf, &[]).ok_or(StepError::NeedsRust)?,
                (ExprKind::At, _) => Value::Time(self.stamp.at.ok_or(StepError::MissingTime)?),
                (ExprKind::Version, _) => Value::UInt(self.stamp.version.ok_or(StepError::MissingVersion)?.into()),
                (ExprKind::In(state), _) => Value::Bool(scope.is_in(self.compiled, self.row, *state)),
                (ExprKind::Guard(guard, args), _) => {
                    let mut values = Vec::with_capacity(args.len());
                    for arg in args {
                        values.push(self.work_out(arg, scope)?);
                    }
                    let unanswered = || StepError::UnansweredGuard(machine[*guard].name.clone());
                    self.world.ask(leaf, &values).ok_or_else(unanswered)?
                }
                _ => unreachable!("`evaluate` works out every other kind, and only an event's rule reads a payload"),
            })
        })
    }

    fn eval_all(&mut self, exprs: &[Expr], scope: Scope<'_>) -> Result<Vec<Value>, Halt> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr, scope)?);
        }
        Ok(values)
    }

    pub fn holds(&mut self, test: &Test, scope: Scope<'_>) -> Result<bool, Halt> {
        let machine = &self.compiled.machine;
        Ok(match test {
            Test::Guard(rule) => match &machine[*rule].guard {
                Some(guard) => {
                    let is_in = &|state| scope.is_in(self.compiled, self.row, state);
                    match self.world.holds(*rule, Reading { event: scope.event, data: &self.data, is_in }) {
                        Some(holds) => holds,
                        None => self.work_out(guard, scope)?.is_true(),
                    }
                }
                None => true,
            },
            Test::Stamp(side) => machine.row_order().compare(self.stamp, self.row.as_of) == *side,
            Test::MovedBy(events) => self.row.moved_by.is_some_and(|mover| events.contains(&mover)),
            Test::Owes(debt) => self.staged.owed.as_deref().unwrap_or(&self.row.owed).contains(debt),
            Test::Not(test) => !self.holds(test, scope)?,
            Test::Any(tests) | Test::All(tests) => {
                let deciding = matches!(test, Test::Any(_));
                for test in tests {
                    if self.holds(test, scope)? == deciding {
                        return Ok(deciding);
                    }
                }
                !deciding
            }
            Test::Holds(condition) => self.eval(condition, scope)?.is_true(),
            Test::Words(_) | Test::Remembers(..) => {
                unreachable!("outlines and unrolled programs are printed, and never run")
            }
        })
    }

    /// Halts unless the rule's `needs` holds, with `pending` while it may yet.
    pub fn check_needs(&mut self, rule: RuleId, pending: Reason, scope: Scope<'_>) -> Result<(), Halt> {
        let Some(needs) = &self.compiled.machine[rule].needs else { return Ok(()) };
        let Some(key) = key_text(&self.eval(&needs.key, scope)?) else { return Ok(()) };
        match self.world.need(needs, &key) {
            Need::Met => Ok(()),
            Need::Pending => Err(pending.into()),
            Need::Impossible => Err(Reason::NeedImpossible.into()),
        }
    }

    pub fn execute(&mut self, ops: &[Op], scope: Scope<'_>) -> Result<(), Halt> {
        for op in ops {
            if !self.world.skips(op) {
                self.execute_one(op, scope)?;
            }
        }
        Ok(())
    }

    fn execute_one(&mut self, op: &Op, scope: Scope<'_>) -> Result<(), Halt> {
        let machine = &self.compiled.machine;
        match (op, self.record) {
            (Op::Write(target, value), _) => {
                let value = self.eval(value, scope)?;
                self.write(target, value, scope)?;
            }
            (Op::Emit(effect, args), _) => {
                let args = self.eval_all(args, scope)?;
                self.staged.effects.push(Effect { kind: *effect, args });
            }
            (Op::Start(effect, args, into), _) => {
                let mut args = self.eval_all(args, scope)?;
                let pid = self.world.new_pid(machine[*effect].process.as_ref().map_or("", |it| &it.machine));
                args.insert(0, pid.clone());
                self.staged.effects.push(Effect { kind: *effect, args });
                if let Some(target) = into {
                    let is_optional = matches!(machine[target.field].ty, Type::Option(_));
                    self.write(target, if is_optional { Value::Some(Box::new(pid)) } else { pid }, scope)?;
                }
            }
            (Op::Raise(event, args), _) => {
                let payload = self.eval_all(args, scope)?;
                self.staged.raised.push_back(Event { kind: *event, payload });
            }
            (Op::SetState(state), _) | (Op::TakeState, Some(Record { state, .. })) => {
                self.staged.state = Some(state.clone());
            }
            (Op::Let(name, value), _) => {
                let value = self.eval(value, scope)?;
                self.staged.locals.push((name.clone(), value));
            }
            (Op::Set(variable, value), _) => *self.variable(&variable.kind)? = self.eval(value, scope)?,
            (Op::Run(value), _) => drop(self.eval(value, scope)?),
            (Op::If(condition, then, otherwise), _) => {
                let holds = self.eval(condition, scope)?.is_true();
                self.execute(if holds { then } else { otherwise }, scope)?;
            }
            (Op::Give(state, args), _) => {
                let values = self.eval_all(args, scope)?;
                self.staged.given.push((*state, values));
            }
            (Op::Hold(state), _) if machine[*state].holds.is_empty() => {}
            (Op::Hold(state), _) => self.hold(*state, scope)?,
            (Op::Leave(_), _) => _ = self.held(),
            (Op::Remember(..) | Op::Shift(..) | Op::Reset(_) | Op::Arm, _) => {
                unreachable!("the evaluator runs the engine, and no inlined program")
            }
            (Op::RaiseStamp, _) => {
                let order = machine.row_order();
                self.staged.as_of = order.compare(self.stamp, self.row.as_of).is_gt().then(|| order.keep(self.stamp));
            }
            (Op::SetMover(event), _) => self.staged.moved_by = Some(*event),
            (Op::Take(field, taking), Some(record)) => {
                if let Some((_, value)) = record.fields.iter().rfind(|(set, _)| set == field) {
                    self.writer().take(*field, *taking, value.clone());
                }
            }
            (Op::Cross(side), Some(record)) if record.state != self.row.state => {
                let crossed = if *side == Side::Exit { &self.row.state } else { &record.state };
                self.execute(self.programs.action(self.compiled, side.action(crossed.leaves()[0])), scope)?;
            }
            (Op::Owe, Some(record)) => self.owe(&record.state),
            (Op::Discharge(debt), _) => self.owed().retain(|owed| owed != debt),
            (Op::First(arms), _) => {
                for (test, ops) in arms {
                    if self.holds(test, scope)? {
                        return self.execute(ops, scope);
                    }
                }
            }
            (Op::Take(..) | Op::Cross(_) | Op::TakeState | Op::Owe, _) => {}
        }
        Ok(())
    }

    fn held(&mut self) -> &mut Vec<(StateId, Vec<Value>)> {
        self.staged.held.get_or_insert_with(|| self.row.held().to_vec())
    }

    /// A local, or a state's datum. A row that lacks the data of its state has no rule.
    fn variable(&mut self, variable: &ExprKind) -> Result<&mut Value, Reason> {
        let found = match variable {
            &ExprKind::Held(state, index) => self.held().iter_mut().find(|it| it.0 == state).map(|it| &mut it.1[index]),
            ExprKind::Local(name) => self.staged.locals.iter_mut().rfind(|it| it.0 == *name).map(|it| &mut it.1),
            _ => None,
        };
        found.ok_or(Reason::NoRule)
    }

    fn hold(&mut self, state: StateId, scope: Scope<'_>) -> Result<(), Halt> {
        let given = self.staged.given.iter().rposition(|it| it.0 == state);
        let mut values = given.map(|index| self.staged.given.remove(index).1).unwrap_or_default();
        for datum in &self.compiled.machine[state].holds[values.len()..] {
            values.push(self.eval(datum.default.as_ref().ok_or(StepError::NeedsRust)?, scope)?);
        }
        let held = self.held();
        held.retain(|it| it.0 != state);
        held.insert(held.partition_point(|it| it.0 < state), (state, values));
        Ok(())
    }

    fn owed(&mut self) -> &mut Vec<DebtId> {
        self.staged.owed.get_or_insert_with(|| self.row.owed.to_vec())
    }

    fn owe(&mut self, recorded: &State) {
        let compiled = self.compiled;
        let (Some(matrix), Some(from), Some(to)) =
            (&compiled.matrix, self.row.state.position(compiled), recorded.position(compiled))
        else {
            return;
        };
        let before = std::mem::take(self.owed());
        for debt in &matrix.debts {
            if debt.before.contains(from) && debt.after.contains(to) || before.contains(&debt.id) {
                self.owed().push(debt.id);
            }
        }
    }

    fn write(&mut self, target: &Target, value: Value, scope: Scope<'_>) -> Result<(), Halt> {
        let mut link = None;
        if let Merging::Sent(Rivalry { link: Some(tests), .. }) = &target.merging {
            let mut holds = |index: usize| self.work_out(&tests[index], scope).map(|value| value.is_true());
            link = Some(Link { was_left: holds(0)?, is_change: holds(1)?, has_unchanged: holds(2)? });
        }
        Ok(self.writer().write(target, value, link)?)
    }
}

impl<'a> Step<'a> {
    fn writer(&mut self) -> Writer<'_, 'a> {
        let order = self.compiled.machine.order;
        Writer { order, stamp: order.keep(self.stamp), as_of: self.row.as_of, data: &mut self.data, world: self.world }
    }
}
