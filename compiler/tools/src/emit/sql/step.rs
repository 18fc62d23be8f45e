//! Prints an event's programs as a tree whose leaves say what becomes of each column.

use std::cmp::Ordering;
use std::collections::HashMap;

use fromset_core::{Reason, Verdict};
use fromset_ir::program::{EventPrograms, Lowering, Op, Program, Test};

use super::emitted::Emitted;
use super::expr::Writer;
use super::layout::{ColumnId, STATE};
use super::params::Param;
use super::plan::{Action, Plan, Tree};
use super::row::{Cell, Row};
use super::target::Target;
use super::text::{Sql, all, any, case, infix};
use crate::matrix::{Position, PositionId};
use crate::model::{Expr, ExprKind, Type};

/// When a step stops short, and with what verdict.
type Halt = (Sql, Tree);

impl<'a> Writer<'a, '_> {
    /// What the event does to a row that does not exist yet.
    pub fn on_new_row(mut self, programs: &EventPrograms) -> Plan<'a> {
        let Target { compiled, machine, matrix, layout, .. } = self.target;
        let mut row: Row = layout.columns.iter().map(|it| Cell::of(self.dialect.literal(&it.default))).collect();
        // A statechart's start writes nothing: `support` has seen to that.
        match Lowering(compiled).start() {
            Program::End(ops, _) => drop(self.run(&ops, &mut row)),
            _ if machine.effects.is_empty() => {}
            _ => drop(self.run(&Lowering(compiled).whole_start().unwrap_or_default(), &mut row)),
        }
        let of_start = self.emitted.array("", self.dialect);
        let tree = self.program(programs.at(matrix.initial()), &row);
        let tree = self.in_turn(tree, &row).emitting(of_start.as_ref(), |_| true);
        let tree = self.owing(tree, &row);
        Plan::new(self.dialect, tree, row, self.params)
    }

    /// What it does to the row `r`, or with `is_absent` to no row. A state that no arm lists is rejected.
    pub fn on_stored_row(mut self, programs: &EventPrograms, is_absent: Sql) -> Plan<'a> {
        let row = self.target.stored_row();
        let tree = self.by_state(programs, &row, &|tree| tree);
        let tree = self.in_turn(tree, &row);
        let tree = self.owing(tree, &row);
        let taken_over = self.before_takeover(&row, |writer, row, change| writer.by_state(programs, row, change));
        let tree = Tree::case([(is_absent, Tree::refuse(Verdict::Retry))].into_iter().chain(taken_over), tree);
        Plan::new(self.dialect, tree, row, self.params)
    }

    /// Gives each `lookup` what the event emits once that is settled.
    fn owing(&mut self, tree: Tree, row: &Row) -> Tree {
        if self.target.machine.effects.is_empty() || !tree.looks_up() {
            return tree;
        }
        let outer = (std::mem::take(&mut self.emitted), std::mem::replace(&mut self.params.is_aside, true));
        self.is_late = true;
        let owed = self.effects_of(&Lowering(self.target.compiled).settle(self.event.id), row).array("?", self.dialect);
        (self.emitted, self.params.is_aside) = outer;
        tree.emitting(owed.as_ref(), |verdict| verdict == Verdict::Lookup)
    }

    fn effects_of(&mut self, program: &Program, row: &Row) -> Emitted {
        let mut emitted = Emitted::default();
        match program {
            Program::End(ops, _) if ops.iter().any(Op::emits) => {
                let (halts, own) = self.emitted_by(ops, &mut row.clone());
                let overflows = halts.into_iter().filter(|it| it.1 == Tree::refuse(Verdict::Reject)).map(|it| it.0);
                emitted.choose(vec![(any(overflows), Emitted::default())], &own, self.dialect);
            }
            Program::If(test, then, otherwise) => {
                let arm = (self.test(test, row), self.effects_of(then, row));
                emitted.choose(vec![arm], &self.effects_of(otherwise, row), self.dialect);
                self.failures.clear();
            }
            _ => {}
        }
        emitted
    }

    /// Runs operations, and keeps their effects apart.
    pub fn emitted_by(&mut self, ops: &[Op], row: &mut Row) -> (Vec<Halt>, Emitted) {
        let outer = std::mem::take(&mut self.emitted);
        let halts = self.run(ops, row);
        (halts, std::mem::replace(&mut self.emitted, outer))
    }

    /// Each known state's program, after a `change`.
    fn by_state(&mut self, programs: &EventPrograms, row: &Row, change: &dyn Fn(Tree) -> Tree) -> Tree {
        let target = self.target;
        let mut arms: Vec<(Vec<PositionId>, Tree)> = Vec::new();
        let mut arm_of_tree = HashMap::new();
        let mut arm_of_program = Vec::new();
        for program in &programs.programs {
            arm_of_program.push(*arm_of_tree.entry(change(self.program(program, row))).or_insert_with_key(|tree| {
                arms.push((Vec::new(), tree.clone()));
                arms.len() - 1
            }));
        }
        for (position, &program) in target.matrix.positions().zip(&programs.program_of) {
            arms[arm_of_program[program as usize]].0.push(position);
        }
        let rejected = Tree::refuse(Verdict::Reject);
        let listed = arms.into_iter().filter(|(_, tree)| *tree != rejected);
        let listed = listed.map(|(positions, tree)| (target.is_in(&row[STATE].value, &positions), tree));
        Tree::case(listed.collect::<Vec<_>>(), rejected)
    }

    /// Under `by sequence`, only the row's next number gets to `tree`.
    fn in_turn(&mut self, tree: Tree, row: &Row) -> Tree {
        let Target { machine, layout, .. } = self.target;
        let Some((first, as_of)) = machine.numbers(self.event.id).zip(layout.as_of) else { return tree };
        let number = self.params.read(Param::Version);
        let last = row[as_of].value.or_else(&Sql::number(i128::from(first) - 1));
        let late = (number.compare("<=", &last), Tree::refuse(Verdict::Ignore));
        let early = (infix!("{number} - 1").compare(">", &last), Tree::refuse(Verdict::Retry));
        Tree::case([late, early], tree.taking(&(as_of, number)))
    }

    fn program(&mut self, program: &Program, row: &Row) -> Tree {
        match program {
            Program::End(ops, reason) => {
                let mut after = row.clone();
                self.is_late = reason.verdict() == Verdict::Ignore;
                let (halts, own) = self.emitted_by(ops, &mut after);
                let mut emitted = self.emitted.clone();
                emitted.append(own);
                Tree::case(
                    halts,
                    Tree::Do(Action::between(reason.verdict(), row, &after, emitted.array("", self.dialect))),
                )
            }
            Program::If(test, then, otherwise) => {
                let then = self.program(then, row);
                let otherwise = self.program(otherwise, row);
                let holds = self.test(test, row);
                Tree::case([self.take_failures(), (holds, then)], otherwise)
            }
            Program::Needs { .. } | Program::Plan(_) => {
                unreachable!("`support` refuses a need, and outlines have no plan")
            }
        }
    }

    fn test(&mut self, test: &Test, row: &Row) -> Sql {
        let Target { machine, layout, .. } = self.target;
        let read = |column: Option<ColumnId>| column.map_or_else(Sql::null, |column| row[column].value.clone());
        match test {
            Test::Guard(rule) => machine[*rule].guard.as_ref().map_or(Sql::bool(true), |guard| self.expr(guard, row)),
            Test::Stamp(side) => {
                let stamp = self.params.read(self.stamp_param());
                match side {
                    Ordering::Greater => self.dialect.less(&read(layout.as_of), &stamp, &Type::Time),
                    Ordering::Equal => stamp.compare("=", &read(layout.as_of)),
                    Ordering::Less => stamp.compare("<", &read(layout.as_of)),
                }
            }
            Test::MovedBy(events) => {
                let names: Vec<&str> = events.iter().map(|&event| machine[event].name.as_str()).collect();
                self.dialect.one_of(&read(layout.moved_by), &names)
            }
            Test::Any(tests) => any(tests.iter().map(|test| self.test(test, row))),
            Test::All(tests) => all(tests.iter().map(|test| self.test(test, row))),
            Test::Not(test) => self.test(test, row).not(),
            Test::Owes(_) => Sql::bool(false),
            Test::Holds(condition) => self.expr(condition, row),
            Test::Words(_) | Test::Remembers(..) => {
                unreachable!("`support` refuses what only the engine can tell")
            }
        }
    }

    fn take_failures(&mut self) -> Halt {
        (any(std::mem::take(&mut self.failures)), Tree::refuse(Verdict::Reject))
    }

    /// Runs operations on `row`, and gives what can stop them, in order.
    fn run(&mut self, ops: &[Op], row: &mut Row) -> Vec<Halt> {
        let Target { machine, layout, .. } = self.target;
        let mut halts = Vec::new();
        for op in ops {
            match op {
                Op::Write(..) if self.is_without_event => {}
                Op::Write(target, value) => {
                    let columns = layout.fields[target.field.index()];
                    let new = match param_in(value) {
                        Some(param) => self.bound(param, columns.value),
                        None => Cell::of(self.expr(value, row)),
                    };
                    halts.push(self.take_failures());
                    halts.push((self.write(target, new, row), Tree::refuse(Reason::Tie.verdict())));
                    for column in [Some(columns.value), columns.stamp, columns.tied].into_iter().flatten() {
                        let Cell { value: read, stored } = row[column].clone();
                        let stored = self.bounded(stored, value.span);
                        row[column] = Cell { value: self.bounded(read, value.span), stored };
                    }
                }
                // An argument that overflows rejects the event.
                Op::Emit(_, args) | Op::Raise(_, args) => {
                    args.iter().filter(|arg| arg.can_fail()).for_each(|arg| drop(self.expr(arg, row)));
                    halts.push(self.take_failures());
                    if let Op::Emit(effect, _) = op {
                        self.emit(*effect, args, row);
                    }
                }
                Op::SetState(state) => {
                    row[STATE] = Cell::of(self.dialect.string(&Position::of(machine, state.leaves().to_vec()).stored));
                }
                Op::RaiseStamp => {
                    let Some(as_of) = layout.as_of else { continue };
                    let stamp = self.bound(self.stamp_param(), as_of);
                    let is_higher = self.dialect.less(&row[as_of].value, &stamp.value, &Type::Time);
                    row[as_of].set_if(&is_higher, stamp);
                }
                Op::SetMover(event) => {
                    let Some(moved_by) = layout.moved_by else { continue };
                    row[moved_by] = Cell::of(event.map_or_else(Sql::null, |it| self.dialect.string(&machine[it].name)));
                }
                Op::Let(name, value) | Op::Set(Expr { kind: ExprKind::Local(name), .. }, value) => {
                    let value = self.expr(value, row);
                    self.locals.insert(name.clone(), value);
                    halts.push(self.take_failures());
                }
                Op::If(condition, then, otherwise) => halts.append(&mut self.branch(condition, then, otherwise, row)),
                Op::Hold(_) | Op::Leave(_) => {}
                // Only a resync makes a debt.
                Op::Discharge(_) => {}
                Op::First(arms) => {
                    let mut open = Vec::new();
                    for (test, ops) in arms.iter().filter(|(test, _)| !needs_a_debt(test)) {
                        let (holds, (own, emitted)) = (self.test(test, row), self.emitted_by(ops, row));
                        let is_taken =
                            all(open.iter().map(|(earlier, _): &(Sql, _)| earlier.not()).chain([holds.clone()]));
                        halts.extend(own.into_iter().map(|(when, end)| (all([is_taken.clone(), when]), end)));
                        open.push((holds, emitted));
                    }
                    self.emitted.choose(open, &Emitted::default(), self.dialect);
                }
                _ => {
                    unreachable!(
                        "`support` refuses processes, Rust and states' data, and SQL has no engine and no resync"
                    )
                }
            }
        }
        halts
    }

    /// Runs both branches, and lets the condition choose for each column and each local.
    fn branch(&mut self, condition: &Expr, then: &[Op], otherwise: &[Op], row: &mut Row) -> Vec<Halt> {
        let holds = self.expr(condition, row);
        let mut halts = vec![self.take_failures()];
        let (mut taken, outer) = (row.clone(), self.locals.clone());
        let (of_then, emitted) = self.emitted_by(then, &mut taken);
        halts.extend(of_then.into_iter().map(|(when, end)| (all([holds.clone(), when]), end)));
        let locals = std::mem::replace(&mut self.locals, outer);
        let (of_otherwise, or_else) = self.emitted_by(otherwise, row);
        self.emitted.choose(vec![(holds.clone(), emitted)], &or_else, self.dialect);
        halts.extend(of_otherwise.into_iter().map(|(when, end)| (all([holds.not(), when]), end)));
        for (cell, taken) in row.iter_mut().zip(taken).filter(|(cell, taken)| cell.stored != taken.stored) {
            cell.set_if(&holds, taken);
            cell.value = self.bounded(cell.value.clone(), condition.span);
            cell.stored = self.bounded(cell.stored.clone(), condition.span);
        }
        for (name, taken) in locals {
            let Some(other) = self.locals.get(&name).filter(|other| **other != taken) else { continue };
            let chosen = self.bounded(case([(holds.clone(), taken)], other.clone()), condition.span);
            self.locals.insert(name, chosen);
        }
        halts
    }

    /// A bound value on its way into a column.
    pub fn bound(&mut self, param: Param, column: ColumnId) -> Cell {
        let value = self.params.read(param);
        let stored = if self.target.keeps_form(column) { self.params.read_as_bound(param) } else { value.clone() };
        Cell { value, stored }
    }
}

fn needs_a_debt(test: &Test) -> bool {
    matches!(test, Test::Owes(_)) || matches!(test, Test::All(tests) if tests.iter().any(needs_a_debt))
}

/// The bound value that an expression passes on unchanged.
fn param_in(expr: &Expr) -> Option<Param> {
    match &expr.kind {
        ExprKind::Some(inner) => param_in(inner),
        ExprKind::Payload(index) => Some(Param::Payload(*index)),
        ExprKind::At => Some(Param::At),
        _ => None,
    }
}
