//! The nodes of a graph that are no states.

use super::parser::{Edge, Graph};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    State,
    /// The tail of the arrow that points out an initial state. Without one, it is a caption or holds a place.
    Start,
    /// A dot at which arrows end.
    End,
    /// A diamond with a yes or a no, or a dot that arrows pass through.
    Choice,
}

impl Graph {
    /// The clusters at whose borders an edge starts and ends.
    pub fn borders(&self, edge: &Edge) -> [Option<usize>; 2] {
        [&edge.look.tail_cluster, &edge.look.head_cluster].map(|id| self.cluster_ids.get(id.as_deref()?))
    }

    pub fn roles(&self) -> Vec<Role> {
        let flags = || vec![false; self.nodes.len()];
        let (mut is_entered, mut is_left, mut has_input, mut has_answer) = (flags(), flags(), flags(), flags());
        for edge in self.edges.iter().filter(|edge| !edge.look.is_invisible) {
            let [tail, head] = self.borders(edge);
            is_entered[edge.to] |= head.is_none();
            if tail.is_none() {
                is_left[edge.from] = true;
                has_input[edge.from] |= !label(edge).is_empty();
                has_answer[edge.from] |=
                    crate::import::drawing::answer(label(edge)).is_some_and(|_| label(edge).len() > 1);
            }
        }
        let roles = self.nodes.iter().zip(&self.ids.list).enumerate().map(|(node, ((_, look), id))| {
            let shape = look.shape.as_deref().unwrap_or_default();
            let is_blank = look.label.as_deref().unwrap_or(id).trim().is_empty();
            let has_no_outline = matches!(shape, "none" | "plaintext" | "plain");
            let is_unseen = look.is_invisible || shape == "point" || (is_blank && has_no_outline);
            // Some graphs draw every state without an outline.
            let name = look.label.as_deref().unwrap_or(id).trim().to_lowercase();
            let is_word = !is_left[node] || ["start", "init", "initial", "begin", "entry"].contains(&name.as_str());
            let is_mark = is_unseen
                || id.starts_with("__start")
                || ((is_blank || (has_no_outline && is_word)) && !has_input[node]);
            match (is_entered[node], is_left[node]) {
                (false, is_left) if is_mark || (shape == "note" && !is_left) => Role::Start,
                (true, false) if is_unseen => Role::End,
                (true, true) if (is_unseen && !has_input[node]) || (shape == "diamond" && has_answer[node]) => {
                    Role::Choice
                }
                _ => Role::State,
            }
        });
        roles.collect()
    }
}

pub fn label(edge: &Edge) -> &str {
    let labels = [&edge.look.label, &edge.look.outside_label].into_iter().flatten();
    labels.map(|label| label.trim()).find(|label| !label.is_empty()).unwrap_or_default()
}
