//! The state diagrams of Mermaid and PlantUML, which differ only in how they spell their statements.

mod mermaid;
mod plantuml;
mod scopes;
mod statement;

use std::collections::{BTreeSet, HashSet};

use scopes::Dialect;
use statement::{Line, Statement};

use super::draft::Draft;
use super::drawing::{self, Arrow, Sketch, Slash};
use super::fault::{Fatal, quoted};
use crate::model::StateKind;

pub fn read_mermaid(text: &str, draft: &mut Draft, slash: Option<Slash>) -> Result<(), Fatal> {
    let lines = mermaid::lines(text, draft)?;
    let is_own = text.contains("\n    accTitle: ") && text.contains("\n    classDef initial fill:");
    read(&lines, Dialect::Mermaid, Sketch { is_own, ..Sketch::default() }, draft, slash)
}

pub fn read_plantuml(text: &str, draft: &mut Draft, slash: Option<Slash>) -> Result<(), Fatal> {
    let text = plantuml::without_comments(text);
    let lines = plantuml::lines(&text, draft)?;
    read(&lines, Dialect::PlantUml, Sketch::default(), draft, slash)
}

fn read(
    lines: &[Line<'_>],
    dialect: Dialect,
    mut sketch: Sketch,
    draft: &mut Draft,
    slash: Option<Slash>,
) -> Result<(), Fatal> {
    draft.note_on(None);
    let places = scopes::read(lines, dialect, draft)?;
    let drawn = |text: &str| statement::drawn(text, dialect == Dialect::Mermaid);
    let mut starts = Vec::new();
    for (Line { span, statement }, place) in lines.iter().zip(&places) {
        match (statement, place.nodes[0]) {
            (Statement::Title(title), _) => draft.name = drawn(title).lines().next().map(str::to_owned),
            (Statement::Caption(text), _) | (Statement::Note { text, .. }, None) => draft.docs.push(drawn(text)),
            (Statement::Note { text, .. } | Statement::Description { text, .. }, Some(node)) => {
                drawing::describe(draft, node, &drawn(text), *span);
            }
            (Statement::State { title, stereotype, .. }, Some(node)) => {
                let title = title.map(drawn).filter(|title| !title.is_empty());
                let state = &mut draft.nodes[node];
                let is_leaf = state.children.is_empty();
                match (stereotype.unwrap_or_default().trim().to_lowercase().as_str(), title.as_deref()) {
                    ("choice" | "entrypoint" | "exitpoint" | "inputpin" | "outputpin" | "junction", _) if is_leaf => {
                        sketch.choices.insert(node, title.clone().unwrap_or_else(|| state.hint.clone()));
                    }
                    ("fork" | "join", _) if is_leaf => _ = sketch.bars.insert(node),
                    ("start", _) if is_leaf => starts.push(node),
                    ("end", _) => {
                        sketch.arrows.push(Arrow {
                            from: Some(node),
                            to: None,
                            label: "".into(),
                            span: *span,
                            scope: state.parent,
                        });
                    }
                    (kind @ ("history" | "history*"), _) | ("", Some(kind @ ("H" | "H*")))
                        if is_leaf && (state.parent.is_some() || stereotype.is_some()) =>
                    {
                        state.kind = StateKind::History { deep: kind.ends_with('*') };
                        continue;
                    }
                    (other, _) if !other.is_empty() && dialect == Dialect::Mermaid => {
                        draft.guess(*span, format!("the kind {} is passed over", quoted(other)));
                        draft.note_on(Some(node));
                    }
                    _ => {}
                }
                match title {
                    Some(title) if title.contains(char::is_whitespace) => {
                        let (name, rest) = title.split_once('\n').unwrap_or((&title, ""));
                        draft.nodes[node].docs.push(name.to_owned());
                        drawing::describe(draft, node, rest, *span);
                    }
                    Some(title) => draft.nodes[node].hint = title,
                    None => {}
                }
            }
            (Statement::Arrow { label, .. }, from) => {
                let label = drawn(label).into();
                sketch.arrows.push(Arrow { from, to: place.nodes[1], label, span: *span, scope: place.scope });
            }
            _ => {}
        }
    }
    name_the_starts(&starts, &mut sketch, draft);
    for node in 0..draft.nodes.len() {
        let state = &mut draft.nodes[node];
        if state.is_history() && (!state.enter.is_empty() || !state.exit.is_empty()) {
            (state.enter, state.exit) = (Vec::new(), Vec::new());
            let span = state.span;
            draft.untranslated(span, "an action of a history state", "it is left out");
            draft.note_on(Some(node));
        }
    }
    drawing::finish(draft, sketch, slash)
}

/// A `<<start>>` is `[*]` under a name. One that an arrow enters is a state, and the initial one.
fn name_the_starts(starts: &[usize], sketch: &mut Sketch, draft: &mut Draft) {
    let entered: HashSet<_> = sketch.arrows.iter().filter_map(|arrow| arrow.to).collect();
    for &start in starts.iter().filter(|start| entered.contains(start)) {
        let (span, scope) = (draft.nodes[start].span, draft.nodes[start].parent);
        sketch.arrows.push(Arrow { from: None, to: Some(start), label: "".into(), span, scope });
    }
    let marks: BTreeSet<_> = starts.iter().filter(|start| !entered.contains(start)).collect();
    for arrow in &mut sketch.arrows {
        if let Some(mark) = arrow.from.take_if(|from| marks.contains(&&*from)) {
            arrow.scope = draft.nodes[mark].parent;
        }
    }
    marks.into_iter().for_each(|&mark| draft.remove(mark));
}
