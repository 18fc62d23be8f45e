//! States, events, fields, guards and effects.

use super::Writer;
use super::names::{params, variable};
use crate::import::code::Signature;
use crate::import::descriptor::ANY;
use crate::import::draft::{Initial, NodeId};
use crate::model::StateKind;
use crate::source::Span;

/// A name with what follows it, under a comment that starts with the given marker.
type Item = (Option<(&'static str, String)>, String);

impl Writer<'_> {
    pub(super) fn declarations(&mut self) {
        let draft = self.draft;
        self.states(1, &draft.roots(), &draft.initial);
        self.comes_from(Span::default());
        self.gap();

        let events = draft.events.list.iter().zip(&self.names.events).enumerate().map(|(event, (original, name))| {
            let wire_names = draft.wire_names.get(&event).map_or(std::slice::from_ref(original), Vec::as_slice);
            let quoted: Vec<_> = wire_names.iter().map(|wire_name| format!("{wire_name:?}")).collect();
            let is_plain = wire_names.is_empty() || wire_names == [name.as_str()];
            let doc = (original == ANY).then(|| ("///", "Any event that has no name of its own here.".to_owned()));
            let payload = draft.payloads.get(&event).into_iter().flatten().map(|(key, ty)| match variable(key) {
                name if name == *key => format!("{name}: {ty}"),
                name => format!("{name}: {ty} = {key}"),
            });
            let head = format!("{name}{}", bracketed(payload.collect()));
            (doc, if is_plain { head } else { format!("{head} as {}", quoted.join(" | ")) })
        });
        self.documented("event", events.collect());
        self.gap();

        for (field, name) in draft.fields.iter().zip(self.names.fields.clone()) {
            let keyword = if field.is_constant { "const" } else { "data" };
            let is_default = !field.is_constant && field.start == field.ty.zero();
            let start = if is_default { String::new() } else { format!(" = {}", self.names.expr(&field.start)) };
            self.line(1, &format!("{keyword} {name}: {}{start};", field.ty));
        }
        self.gap();

        self.documented("guard", draft.guards.list.iter().zip(&self.names.guards).map(signature).collect());
        self.documented("effect", draft.effects.list.iter().zip(&self.names.effects).map(signature).collect());
    }

    /// Neighbours without a comment share a statement.
    fn documented(&mut self, keyword: &str, items: Vec<Item>) {
        let is_short = |(doc, text): &Item| doc.is_none() && !text.contains([' ', '(']);
        for run in items.chunk_by(|a, b| is_short(a) && is_short(b)) {
            if let Some((marker, text)) = &run[0].0 {
                self.docs(1, marker, std::slice::from_ref(text));
            }
            self.list(1, keyword, &run.iter().map(|(_, text)| text.clone()).collect::<Vec<_>>());
        }
    }

    fn states(&mut self, depth: usize, siblings: &[NodeId], initial: &Initial) {
        let nodes = &self.draft.nodes;
        let marked = match initial.targets[..] {
            [only] if initial.actions.is_empty() && siblings.contains(&only) && !nodes[only].is_history() => Some(only),
            _ => None,
        };
        if marked.is_none() && !initial.targets.is_empty() {
            self.statement(depth, &format!("initial -> {}", self.targets(&initial.targets)), &initial.actions);
        }
        let is_bare = |node: NodeId| {
            let state = &nodes[node];
            let has_body = !(state.children.is_empty() && state.enter.is_empty() && state.exit.is_empty());
            !has_body && state.docs.is_empty() && state.notes.is_empty() && !state.is_history() && marked != Some(node)
        };
        for run in siblings.chunk_by(|&a, &b| is_bare(a) && is_bare(b) && nodes[a].kind == nodes[b].kind) {
            let first = &nodes[run[0]];
            self.comes_from(first.span);
            let start = self.out.len();
            self.docs(depth, "//", &first.notes);
            self.docs(depth, "///", &first.docs);
            let keyword = match first.kind {
                StateKind::Atomic | StateKind::Compound => "state",
                StateKind::Final => "final state",
                StateKind::Parallel => "parallel state",
                StateKind::History { deep: false } => "history state",
                StateKind::History { deep: true } => "deep history state",
            };
            if is_bare(run[0]) {
                let names: Vec<_> = run.iter().map(|&node| self.state_name(node)).collect();
                self.list(depth, keyword, &names);
                let mut at = start;
                for (&node, name) in run.iter().zip(&names) {
                    at += self.out[at..].find(name.as_str()).unwrap_or(0);
                    self.origins.push((at, nodes[node].span));
                    at += name.len();
                }
            } else {
                let mark = if marked == Some(run[0]) { "initial " } else { "" };
                self.state(depth, &format!("{mark}{keyword} {}", self.state_name(run[0])), run[0]);
            }
        }
    }

    fn state(&mut self, depth: usize, head: &str, node: NodeId) {
        let state = &self.draft.nodes[node];
        if state.is_history() {
            let head = format!("{head} -> {}", self.targets(&state.initial.targets));
            return self.statement(depth, &head, &state.initial.actions);
        }
        if state.children.is_empty() && state.enter.is_empty() && state.exit.is_empty() {
            return self.line(depth, &format!("{head};"));
        }
        self.line(depth, &format!("{head} {{"));
        for (keyword, actions) in [("enter", &state.enter), ("exit", &state.exit)] {
            if !actions.is_empty() {
                self.statement(depth + 1, keyword, actions);
            }
        }
        self.states(depth + 1, &state.children, &state.initial);
        self.line(depth, "}");
    }

    fn state_name(&self, node: NodeId) -> String {
        let name = &self.names.states[node];
        match &self.draft.nodes[node].id {
            Some(id) if id != name => format!("{name} as {id:?}"),
            _ => name.clone(),
        }
    }
}

/// A guard or an effect has no stored name, so the model's own spelling goes in its doc comment.
fn signature((signature, name): (&Signature, &String)) -> Item {
    let bare = |text: &str| text.to_lowercase().replace(['_', ' ', '-'], "");
    let spelt =
        (bare(&signature.name) != bare(name)).then(|| format!("`{}`", signature.name.replace(['`', '\n'], " ")));
    // Code is no Markdown, so it stays out of the generated documentation.
    let comment = signature.original.clone().map(|code| ("//", code)).or(spelt.map(|spelt| ("///", spelt)));
    let params = params(&signature.params).into_iter().zip(&signature.params);
    (comment, format!("{name}{}", bracketed(params.map(|(name, (_, ty))| format!("{name}: {ty}")).collect())))
}

fn bracketed(items: Vec<String>) -> String {
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}
