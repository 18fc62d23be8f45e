//! Blocks as executable content. An effect is a `<send>` to the parent session, which stands for the host.

use super::Writer;
use crate::model::{EventId, Expr, ExprKind, Param, Statement, branches};

impl Writer<'_> {
    pub(super) fn block(&mut self, mut block: &[Statement], event: Option<EventId>) {
        let machine = self.machine;
        while let Some((statement, rest)) = block.split_first() {
            block = rest;
            match statement {
                Statement::If { condition, .. } => {
                    let [then, otherwise, after] = branches(rest);
                    let condition = self.script(condition, event);
                    self.element("if", &[("cond", &condition)], |writer| {
                        writer.block(then, event);
                        if !otherwise.is_empty() {
                            writer.element("else", &[], |_| {});
                            writer.block(otherwise, event);
                        }
                    });
                    block = after;
                }
                Statement::Let { span, .. } => self.refuse(*span, "`let`"),
                Statement::Run { span, .. } => self.refuse(*span, "Rust"),
                // Their `let`, or their state, has been refused.
                Statement::Set { .. } | Statement::Give { .. } | Statement::Else { .. } | Statement::EndIf { .. } => {}
                Statement::Assign { field, op, value, span } => {
                    let ty = &machine[*field].ty;
                    let expr = |kind| Expr { kind, ty: ty.clone(), span: *span, text: String::new() };
                    let updated = op.map(|op| {
                        expr(ExprKind::Binary(op, expr(ExprKind::Field(*field)).into(), value.clone().into()))
                    });
                    let value = self.script(updated.as_ref().unwrap_or(value), event);
                    let location = self.names.field(*field).to_owned();
                    self.element("assign", &[("location", &location), ("expr", &value)], |_| {});
                }
                Statement::Emit { effect, args, .. } if machine[*effect].process.is_none() => {
                    let effect = &machine[*effect];
                    self.send(&effect.name, "#_parent", effect.params.iter().zip(args), event);
                }
                Statement::Emit { span, .. } | Statement::Start { span, .. } => {
                    self.refuse(*span, "a process statement")
                }
                Statement::Raise { event: raised, args, .. } => {
                    let first = &self.names.descriptors(*raised)[0];
                    let name = if first == "*" { &machine[*raised].ident } else { first }.clone();
                    if args.is_empty() {
                        self.element("raise", &[("event", &name)], |_| {});
                    } else {
                        self.send(&name, "#_internal", machine[*raised].payload.iter().zip(args), event);
                    }
                }
            }
        }
    }

    fn send<'e>(
        &mut self,
        name: &str,
        target: &str,
        args: impl Iterator<Item = (&'e Param, &'e Expr)>,
        event: Option<EventId>,
    ) {
        self.element("send", &[("event", name), ("target", target)], |writer| {
            for (param, arg) in args {
                let value = writer.script(arg, event);
                writer.element("param", &[("name", &param.name), ("expr", &value)], |_| {});
            }
        });
    }
}
