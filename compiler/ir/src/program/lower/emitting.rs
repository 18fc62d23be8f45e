//! All the blocks of a statechart's step whose end is known, for a back end that has no engine and must name its effects.

use std::collections::VecDeque;

use fromset_core::chart::{Action, Kind, Opening, Run, bits};

use super::block::Lowering;
use crate::chart::{block_of, node};
use crate::matrix::{Apply, Matrix, Motion, PositionId};
use crate::model::{EventId, Expr, ExprKind, RuleId, Value};
use crate::program::forms::Op;

/// The most guards, beyond those that the matrix has settled, on one way through a step.
const GUARDS: usize = 8;

#[derive(Clone, Copy)]
struct Step<'a> {
    from: Option<&'a [crate::model::StateId]>,
    opening: Opening<'a>,
    /// The guards that the matrix has asked, with their answers.
    asked: &'a [(RuleId, bool)],
}

impl Lowering<'_> {
    /// `None` if a history's block or too many guards lie on the way.
    pub fn whole_step(self, matrix: &Matrix, event: EventId, apply: Apply, from: PositionId) -> Option<Vec<Op>> {
        let goal = match apply.motion {
            Motion::Jump(to) => self.0.chart.as_ref()?.place_of(&matrix[to].leaves),
            _ => None,
        };
        let opening = goal.as_ref().map_or(Opening::Trigger(event.0), |goal| Opening::Jump(&goal.active, apply.rule.0));
        let failed = matrix.alternatives(event, from).iter().map(|it| it.rule).take_while(|rule| *rule != apply.rule);
        let asked: Vec<_> = failed.map(|rule| (rule, false)).chain([(apply.rule, true)]).collect();
        self.after_answers(Step { from: Some(&matrix[from].leaves), opening, asked: &asked }, &[])
    }

    pub fn whole_start(self) -> Option<Vec<Op>> {
        self.after_answers(Step { from: None, opening: Opening::Start, asked: &[] }, &[])
    }

    /// What runs once the open guards so far have had these answers.
    fn after_answers(self, step: Step<'_>, answers: &[bool]) -> Option<Vec<Op>> {
        let (machine, chart) = (&self.0.machine, self.0.chart.as_ref().filter(|_| answers.len() <= GUARDS)?);
        let plan = chart.plan();
        let mut place = step.from.map_or_else(|| Some(chart.nowhere()), |leaves| chart.place_of(leaves))?;
        let mut scratch = vec![0; plan.scratch()];
        let mut run = Run::new(&plan, place.lend(), &mut scratch, step.opening);
        let (mut ops, mut left, mut is_first) = (Vec::new(), answers.iter(), true);
        let (mut raised, mut payload) = (VecDeque::<Vec<Expr>>::new(), None::<Vec<Expr>>);
        while let Some(action) = run.next() {
            let active = run.active().to_vec();
            let mut settle = |part: &mut Expr| {
                match (&part.kind, &payload) {
                    (ExprKind::In(state), _) => {
                        part.kind = ExprKind::Value(Value::Bool(bits::contains(&active, node(*state))))
                    }
                    (ExprKind::Payload(index), Some(payload)) => *part = payload[*index].clone(),
                    _ => return true,
                }
                false
            };
            match action {
                Action::Test(rule) => {
                    let rule = &machine[RuleId(rule)];
                    let mut guard = rule.guard.as_deref().cloned();
                    guard.iter_mut().for_each(|guard| guard.rewrite(&mut settle));
                    let known = match (&guard, step.asked.iter().find(|it| is_first && it.0 == rule.id)) {
                        (None, _) => Some(true),
                        (_, Some((_, answer))) => Some(*answer),
                        (Some(guard), _) => guard
                            .evaluate(machine, &mut |_| Err(fromset_core::Reason::NoRule))
                            .ok()
                            .map(|it| it.is_true()),
                    };
                    let Some(answer) = known.or_else(|| left.next().copied()) else {
                        let branch = |answer| self.after_answers(step, &[answers, &[answer]].concat());
                        ops.push(Op::If(guard?, branch(true)?, branch(false)?));
                        break;
                    };
                    ops.retain(|_| known.is_some());
                    run.answer(answer);
                }
                // Whether its block runs depends on what the history remembers.
                Action::Default(node)
                    if step.from.is_some()
                        && matches!(plan.node(node).kind, Kind::History { .. })
                        && !block_of(machine, action).is_empty() =>
                {
                    return None;
                }
                Action::Take(trigger) => payload = raised.pop_front_if(|_| trigger < plan.events),
                _ => {
                    is_first = false;
                    for mut op in self.action(action) {
                        op.rewrite(&mut settle);
                        if let Op::Raise(event, args) = &op {
                            run.raise(event.0);
                            raised.push_back(args.clone());
                        }
                        ops.push(op);
                    }
                }
            }
        }
        Some(ops)
    }
}
