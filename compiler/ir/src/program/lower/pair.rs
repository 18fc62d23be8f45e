//! The program of each pair, and those of the start and of a resync.

use std::cmp::Ordering;
use std::collections::HashMap;

use fromset_core::Reason;

use super::block::Lowering;
use crate::matrix::{self, Apply, ByStamp, Decision, Matrix, Motion, PositionId};
use crate::model::{EventId, StateId};
use crate::program::forms::{Op, Opening, Program, Side, Test};
use crate::program::row::State;
use crate::program::unrolled::EventPrograms;

impl Lowering<'_> {
    /// What an event does in each position. A statechart's programs leave its rules to the engine.
    pub fn pairs(self, matrix: &Matrix, event: EventId) -> EventPrograms {
        if self.0.chart.is_none() {
            return self.outlines(matrix, event);
        }
        self.each_pair(matrix, event, &|decision, from| match decision {
            Decision::Stamp(by) => {
                self.by_stamp(matrix, event, from, by, &|decision| self.gate(matrix, event, decision))
            }
            _ => self.gate(matrix, event, decision),
        })
    }

    /// The same for a back end that has no engine. Of a statechart's step, it then has only the first rule's block.
    pub fn outlines(self, matrix: &Matrix, event: EventId) -> EventPrograms {
        self.each_pair(matrix, event, &|decision, from| {
            self.decision(matrix, event, decision, from, &|apply| self.applied(matrix, event, apply, Some(from)))
        })
    }

    /// The same with every block of a statechart's step. `None` if a step cannot be spelt out.
    pub fn outlines_in_full(self, matrix: &Matrix, event: EventId) -> Option<EventPrograms> {
        if self.0.chart.is_none() {
            return Some(self.outlines(matrix, event));
        }
        let is_whole = std::cell::Cell::new(true);
        let mut programs = EventPrograms { programs: Vec::new(), program_of: Vec::new() };
        let mut numbers = HashMap::new();
        for from in matrix.positions() {
            let in_full = |apply: Apply| {
                let whole = self.whole_step(matrix, event, apply, from);
                is_whole.set(is_whole.get() && whole.is_some());
                self.ending(matrix, event, apply, whole.unwrap_or_default())
            };
            let program = self.decision(matrix, event, &matrix.cell(event, from).decision, from, &in_full);
            programs.program_of.push(*numbers.entry(program).or_insert_with_key(|program| {
                programs.programs.push(Program::clone(program));
                programs.programs.len() as u32 - 1
            }));
        }
        is_whole.get().then_some(programs)
    }

    pub fn start(self) -> Program {
        let machine = &self.0.machine;
        match (&self.0.chart, machine.initial.targets.first()) {
            (None, Some(&initial)) => {
                let ops = [self.block(&machine.initial.block, None), self.entering(initial, None)];
                Program::End(ops.concat(), Reason::Applied)
            }
            _ => Self::plan(Opening::Start, Vec::new(), Reason::Applied, None),
        }
    }

    /// Takes the sender's record. One that is older than the row is `Reason::Late`.
    pub fn resync(self) -> Program {
        let mut noted = self.note(true, None);
        noted.extend(self.0.machine.first_number().map(|_| Op::RaiseStamp));
        noted.extend(self.0.matrix.as_ref().filter(|matrix| !matrix.debts.is_empty()).map(|_| Op::Owe));
        let taken = if self.0.chart.is_some() {
            Self::plan(Opening::Record, noted, Reason::Applied, None)
        } else {
            let entered = vec![Op::Cross(Side::Enter), Op::TakeState];
            Program::End([vec![Op::Cross(Side::Exit)], self.record_fields(), entered, noted].concat(), Reason::Applied)
        };
        if !self.0.machine.row_order().has_stamps() {
            return taken;
        }
        Program::branch(Test::Stamp(Ordering::Less), Program::verdict(Reason::Late), taken)
    }

    /// Pairs that share a cell share a program, unless an `exit` block or a state's data sets one apart.
    fn each_pair(
        self,
        matrix: &Matrix,
        event: EventId,
        lower: &dyn Fn(&Decision, PositionId) -> Program,
    ) -> EventPrograms {
        let row = matrix.row(event);
        let mut programs = Vec::new();
        let mut numbers = HashMap::new();
        let mut of_cell = vec![None; row.cells.len()];
        let mut program_of = Vec::with_capacity(row.cell_of.len());
        for (at, &cell) in matrix.positions().zip(&row.cell_of) {
            let mut number = || {
                *numbers.entry(lower(&row.cells[cell as usize].decision, at)).or_insert_with_key(|program| {
                    programs.push(Program::clone(program));
                    programs.len() as u32 - 1
                })
            };
            let is_apart = |state: &crate::model::State| !state.exit.is_empty() || !state.holds.is_empty();
            let has_exit = self.0.chart.is_none() && is_apart(&self.0.machine.states[at.index()]);
            program_of.push(if has_exit || self.is_linked(event) {
                number()
            } else {
                *of_cell[cell as usize].get_or_insert_with(number)
            });
        }
        EventPrograms { programs, program_of }
    }

    fn decision(
        self,
        matrix: &Matrix,
        event: EventId,
        decision: &Decision,
        from: PositionId,
        applied: &dyn Fn(Apply) -> Program,
    ) -> Program {
        let lower = |decision: &Decision| self.decision(matrix, event, decision, from, applied);
        match decision {
            Decision::Apply(apply) => applied(*apply),
            Decision::Refuse(reason) => self.refusal(event, *reason),
            Decision::If { test, then, otherwise } => {
                let test = match test {
                    matrix::Test::Guard(rule) => Test::Guard(*rule),
                    matrix::Test::Chart(words) => Test::Words(words.clone()),
                };
                Program::branch(test, lower(then), lower(otherwise))
            }
            Decision::Needs { rule, met, pending } => {
                Program::Needs { rule: *rule, met: Box::new(lower(met)), pending: *pending }
            }
            Decision::Stamp(by) => self.by_stamp(matrix, event, from, by, &lower),
        }
    }

    /// One outcome of a pair. `from` matters only for its `exit` block.
    pub fn applied(self, matrix: &Matrix, event: EventId, apply: Apply, from: Option<PositionId>) -> Program {
        let mut ops = self.rule(apply.rule);
        if let (Motion::Move(to) | Motion::Jump(to), None) = (apply.motion, &self.0.chart) {
            ops.splice(..0, from.map_or_else(Vec::new, |from| self.leaving(StateId(from.0), Some(event))));
            ops.extend(self.entering(StateId(to.0), Some(event)));
        }
        self.ending(matrix, event, apply, ops)
    }

    /// Adds to a step's blocks where the row ends.
    fn ending(self, matrix: &Matrix, event: EventId, apply: Apply, mut ops: Vec<Op>) -> Program {
        if let Motion::Move(to) | Motion::Jump(to) = apply.motion {
            ops.push(Op::SetState(State::of(&matrix[to].leaves)));
        }
        if apply.motion != Motion::Stay {
            ops.extend(self.note_move(Some(event)));
        }
        Program::End(ops, apply.reason())
    }
    /// An equal stamp counts as newer after a mover that can never follow the event.
    fn by_stamp(
        self,
        matrix: &Matrix,
        event: EventId,
        from: PositionId,
        by: &ByStamp,
        lower: &dyn Fn(&Decision) -> Program,
    ) -> Program {
        let mut is_newer = Test::Stamp(Ordering::Greater);
        if !by.same_after.is_empty() {
            let follows = Test::All(vec![Test::Stamp(Ordering::Equal), Test::MovedBy(by.same_after.clone())]);
            is_newer = Test::Any(vec![is_newer, follows]);
        }
        let mut rest = lower(&by.same);
        if self.is_linked(event) && by.older != by.same {
            rest = self.linked(matrix, event, from, [lower(&by.newer), lower(&by.older), rest]);
        }
        if by.older != by.same {
            rest = Program::branch(Test::Stamp(Ordering::Less), lower(&by.older), rest);
        }
        Program::branch(is_newer, lower(&by.newer), rest)
    }
}
