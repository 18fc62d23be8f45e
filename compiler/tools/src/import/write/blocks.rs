//! Blocks of statements.

use super::{WIDTH, Writer};
use crate::import::code::{Action, Expr};

impl Writer<'_> {
    /// Writes `head;`, or `head` and a block.
    pub(super) fn statement(&mut self, depth: usize, head: &str, actions: &[Action]) {
        let last_line = 4 * depth + head.lines().last().unwrap_or_default().len();
        let short = actions.iter().map(|action| self.simple(action)).collect::<Option<Vec<_>>>();
        match short.filter(|code| code.len() <= 2).map(|code| code.join(" ")) {
            Some(code) if code.is_empty() => self.line(depth, &format!("{head};")),
            Some(code) if last_line + code.len() <= WIDTH => self.line(depth, &format!("{head} {{ {code} }}")),
            _ => {
                self.line(depth, &format!("{head} {{"));
                self.block(depth + 1, actions);
                self.line(depth, "}");
            }
        }
    }

    fn block(&mut self, depth: usize, actions: &[Action]) {
        for action in actions {
            match action {
                Action::Comment(text) => self.docs(depth, "//", std::slice::from_ref(text)),
                Action::If(branches) => {
                    for (index, (test, actions)) in branches.iter().enumerate() {
                        let test = test.as_ref().map(|test| format!("if {} ", self.names.expr(test)));
                        let before = if index == 0 { "" } else { "} else " };
                        self.line(depth, &format!("{before}{}{{", test.unwrap_or_default()));
                        self.block(depth + 1, actions);
                    }
                    self.line(depth, "}");
                }
                _ => self.line(depth, &self.simple(action).unwrap_or_default()),
            }
        }
    }

    /// An action that takes one line.
    fn simple(&self, action: &Action) -> Option<String> {
        let names = &self.names;
        let given =
            |values: &[Expr]| if values.is_empty() { String::new() } else { format!("({})", names.values(values)) };
        Some(match action {
            Action::Emit(effect, values) => format!("emit {}{};", names.effects[*effect], given(values)),
            Action::Raise(event, values) => {
                let payload = self.draft.payloads.get(event).into_iter().flatten().map(|(name, ty)| {
                    values.iter().find(|(known, _)| known == name).map_or_else(|| ty.zero(), |(_, value)| value.clone())
                });
                format!("raise {}{};", names.events[*event], given(&payload.collect::<Vec<_>>()))
            }
            Action::Assign(field, value) => format!("{} = {};", names.fields[*field], names.expr(value)),
            Action::If(_) | Action::Comment(_) => return None,
        })
    }
}
