//! The guards and the actions in a drawing's words.

use super::text::{cut, divide, list, separators, without_guard};
use crate::import::code::{Action, Expr};
use crate::import::draft::{Draft, NodeId};
use crate::import::fault::quoted;
use crate::import::script::{Js, Kind, parse};
use crate::source::Span;

/// Outputs are effects, but for the `raise` that `fromset diagram` writes.
pub fn actions(draft: &mut Draft, outputs: &str) -> Vec<Action> {
    let mut between = separators(outputs, ';');
    if outputs.contains("raise ") {
        between = separators(outputs, ',');
    }
    let outputs = cut(outputs, &between).into_iter().flat_map(list).filter(|output| !matches!(*output, "" | "-"));
    let action = |output: &str| match output.strip_prefix("raise ").filter(|event| draft.events.get(event).is_some()) {
        Some(event) => Action::Raise(draft.events.add(event), Vec::new()),
        None => draft.emit(output, Vec::new(), None),
    };
    outputs.map(action).collect()
}

/// A drawing's guard is prose as often as code, so whatever it says, the host answers it. `else` is no guard.
pub fn guard(draft: &mut Draft, text: &str, state: &dyn Fn(&str) -> Option<NodeId>) -> Option<Expr> {
    let text = text.trim();
    if ["", "else", "otherwise"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return None;
    }
    Some(match parse(text) {
        Some(js) => condition(draft, &js, state),
        None => draft.ask(text, Vec::new(), None),
    })
}

fn condition(draft: &mut Draft, js: &Js<'_>, state: &dyn Fn(&str) -> Option<NodeId>) -> Expr {
    match &js.kind {
        Kind::Not(inner) => condition(draft, inner, state).negated(),
        Kind::Binary(op @ ("&&" | "||"), left, right) => {
            let parts = vec![condition(draft, left, state), condition(draft, right, state)];
            if *op == "&&" { Expr::All(parts) } else { Expr::Any(parts) }
        }
        Kind::In(id) => state(id).map_or_else(|| draft.ask(js.text, Vec::new(), None), Expr::In),
        Kind::Call(name, arguments) if arguments.is_empty() => draft.ask(name, Vec::new(), None),
        _ => draft.ask(js.text, Vec::new(), None),
    }
}

/// `entry / A`, `exit / A` and `do / A` are actions, and any other line describes the state.
pub fn describe(draft: &mut Draft, node: NodeId, text: &str, span: Span) {
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (head, outputs) = line.split_once(['/', ':']).unwrap_or((line, ""));
        let when = head.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
        let when = when.strip_prefix("on").unwrap_or(&when);
        if !matches!(when, "enter" | "entry" | "exit" | "do") || outputs.trim().is_empty() {
            let has_one_input = |(head, _, is_only)| is_only && !without_guard(head).0.contains(' ');
            if line.contains("/ ") && divide(line).is_some_and(has_one_input) {
                draft.guess(span, format!("{} is read as a description, and not as a transition", quoted(line)));
            }
            draft.nodes[node].docs.push(line.to_owned());
            continue;
        }
        if when == "do" {
            draft.guess(span, format!("{} is read as an effect on entry, which nothing stops", quoted(line)));
        } else if line[head.len()..].starts_with(':') {
            draft.guess(span, format!("{} is read as an action", quoted(line)));
        }
        let actions = actions(draft, outputs);
        let state = &mut draft.nodes[node];
        if when == "exit" { &mut state.exit } else { &mut state.enter }.extend(actions);
    }
    draft.note_on(Some(node));
}
