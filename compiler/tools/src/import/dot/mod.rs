//! Graphviz DOT.

mod lexer;
mod marks;
mod parser;

use std::collections::HashMap;
use std::rc::Rc;

use marks::Role;
use parser::{Edge, Graph};

use super::draft::{Draft, NodeId};
use super::drawing::{self, Arrow, Sketch, Slash};
use super::fault::{Fatal, quoted};
use crate::model::StateKind;

pub fn read(text: &str, draft: &mut Draft, slash: Option<Slash>) -> Result<(), Fatal> {
    let mut graph = parser::parse(text)?;
    // Tools call a graph `G`, or after a path.
    let name = graph.name.as_deref().and_then(|name| name.rsplit('/').next()).map(|name| name.trim_end_matches(".dot"));
    draft.name = name.filter(|name| name.len() > 1).map(str::to_owned);
    graph.second.into_iter().for_each(|second| draft.second_model(second));
    for edge in graph.edges.iter_mut().filter(|edge| !edge.look.is_invisible) {
        if edge.look.direction.as_deref() == Some("back") {
            draft.guess(edge.span, "an edge with `dir=back` is read the way that its arrow points".to_owned());
            std::mem::swap(&mut edge.from, &mut edge.to);
            std::mem::swap(&mut edge.look.tail_cluster, &mut edge.look.head_cluster);
        } else if edge.look.direction.as_deref() == Some("none") {
            draft.guess(edge.span, "an edge with `dir=none` is read the way that it is written".to_owned());
        }
    }
    draft.note_on(None);

    let is_learned = graph.ids.get("__start0").is_some();
    let sketch = Sketch { is_own: graph.ids.get("start ").is_some(), is_learned, ..Sketch::default() };
    let mut reader =
        Reader { graph: &graph, roles: graph.roles(), draft, sketch, parents: Vec::new(), states: Vec::new() };
    reader.declare_parents()?;
    reader.declare_states()?;
    reader.add_arrows();
    let Reader { sketch, states, roles, .. } = reader;
    drawing::finish(draft, sketch, slash)?;

    for (((_, look), state), role) in graph.nodes.iter().zip(states).zip(roles) {
        let has_rings =
            look.has_two_rings || matches!(look.shape.as_deref(), Some("doublecircle" | "doubleoctagon" | "msquare"));
        let Some(state) = state.filter(|_| has_rings || role == Role::End).map(|it| &mut draft.nodes[it]) else {
            continue;
        };
        if state.transitions.is_empty() && state.kind == StateKind::Atomic {
            state.kind = StateKind::Final;
        } else {
            state.docs.push("An accepting state.".to_owned());
        }
    }
    Ok(())
}

struct Reader<'a> {
    graph: &'a Graph,
    roles: Vec<Role>,
    draft: &'a mut Draft,
    sketch: Sketch,
    /// Each cluster's state. There are none where clusters are only layout.
    parents: Vec<NodeId>,
    /// Each node's state.
    states: Vec<Option<NodeId>>,
}

impl Reader<'_> {
    fn home(&self, node: usize) -> Option<NodeId> {
        self.parents.get(self.graph.homes[node]?).copied()
    }

    /// Clusters are states if an edge ends at one, or if they have starts of their own.
    fn declare_parents(&mut self) -> Result<(), Fatal> {
        let graph = self.graph;
        let starts: Vec<_> = graph.edges.iter().filter(|edge| self.roles[edge.from] == Role::Start).collect();
        let is_nested = graph.edges.iter().any(|edge| !edge.look.is_invisible && graph.borders(edge) != [None, None])
            || starts.iter().any(|edge| graph.homes[edge.from] != graph.homes[starts[0].from]);
        for (cluster, id) in graph.clusters.iter().zip(&graph.cluster_ids.list).filter(|_| is_nested) {
            let label = cluster.label.as_deref().unwrap_or_default().trim();
            let (title, rest) = label.split_once('\n').unwrap_or((label, ""));
            let parallel = title.trim().strip_suffix(" (parallel)").filter(|_| self.sketch.is_own);
            let name = Some(parallel.unwrap_or(title).trim()).filter(|title| !title.is_empty());
            let name = name.unwrap_or(id["cluster".len()..].trim_start_matches('_'));
            let state = self.draft.add_inside(cluster.parent.map(|it| self.parents[it]), name, cluster.span)?;
            self.parents.push(state);
            if parallel.is_some() {
                self.draft.nodes[state].kind = StateKind::Parallel;
            } else if !self.sketch.is_own {
                let message = format!("the cluster {} is read as a state, with one of its own active", quoted(name));
                self.draft.guess(cluster.span, message);
            }
            drawing::describe(self.draft, state, rest, cluster.span);
        }
        Ok(())
    }

    fn declare_states(&mut self) -> Result<(), Fatal> {
        for (node, ((span, look), id)) in self.graph.nodes.iter().zip(&self.graph.ids.list).enumerate() {
            let home = self.home(node);
            let is_tab = look.shape.as_deref() == Some("tab") && self.sketch.is_own;
            if self.roles[node] == Role::Start || is_tab {
                self.states.push(home.filter(|_| is_tab));
                continue;
            }
            let mut label = look.label.as_deref().unwrap_or_default().to_owned();
            if look.shape.as_deref().is_some_and(|shape| shape.ends_with("record")) {
                label = label.replace(['{', '}', '|'], "\n");
            }
            let lines = label.lines().map(str::trim).filter(|line| !line.is_empty());
            let title = lines.clone().next();
            let hint = title.filter(|_| !id.contains(char::is_alphabetic)).unwrap_or(id);
            let state = self.draft.add_node(Some(id), hint, *span)?;
            self.states.push(Some(state));
            home.map_or(Ok(()), |home| self.draft.adopt(home, state))?;
            if home.is_some() && matches!(label.trim(), "H" | "H*") {
                self.draft.nodes[state].kind = StateKind::History { deep: label.trim() == "H*" };
                continue;
            } else if self.roles[node] == Role::Choice {
                self.sketch.choices.insert(state, title.unwrap_or(id).to_owned());
                self.draft.guess(*span, format!("{} is read as a choice, which needs no event", quoted(id)));
            }
            let lines: Vec<_> = lines.filter(|line| *line != hint).collect();
            drawing::describe(self.draft, state, &lines.join("\n"), *span);
        }
        Ok(())
    }

    fn add_arrows(&mut self) {
        // Edges of one statement share their label.
        let mut labels = HashMap::<*const u8, Rc<str>>::new();
        for edge in &self.graph.edges {
            let Some((from, to, scope)) = self.ends(edge) else { continue };
            let text = marks::label(edge);
            let label = labels.entry(text.as_ptr()).or_insert_with(|| text.into()).clone();
            let arrow = Arrow { from, to: Some(to), label, span: edge.span, scope };
            let is_mutual = edge.look.direction.as_deref() == Some("both") && from.is_some();
            self.sketch.arrows.extend(is_mutual.then(|| Arrow { from: Some(to), to: from, ..arrow.clone() }));
            self.sketch.arrows.push(arrow);
        }
    }

    /// An arrow's source, target and scope, or `None` if the edge only arranges the drawing.
    fn ends(&self, edge: &Edge) -> Option<(Option<NodeId>, NodeId, Option<NodeId>)> {
        let [tail, head] = self.graph.borders(edge).map(|cluster| self.parents.get(cluster?).copied());
        let (from, to) = (tail.or(self.states[edge.from]), head.or(self.states[edge.to])?);
        let is_start = from.is_none() && !self.graph.nodes[edge.from].1.is_invisible;
        let scope = self.home(edge.from).filter(|&home| self.draft.holds(home, to));
        (!edge.look.is_invisible || is_start).then_some((from, to, scope))
    }
}
