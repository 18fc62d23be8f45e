//! Which state lies in which. A diagram declares a state by mentioning it, and may mention it in several places.

use std::collections::HashMap;

use super::statement::{Line, Statement, TERMINAL};
use crate::import::draft::{Draft, NodeId};
use crate::import::fault::{Fatal, error, quoted, too_deep};
use crate::limits;
use crate::model::StateKind;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// A state lies at the top only if nothing else mentions it.
    Mermaid,
    /// A state lies where it is first mentioned.
    PlantUml,
}

/// What one statement is about.
#[derive(Default)]
pub struct Place {
    /// The state that it names, or the ends of an arrow. `[*]` is `None`.
    pub nodes: [Option<NodeId>; 2],
    /// The state or the region in which it is written.
    pub scope: Option<NodeId>,
}

/// Adds every state to the draft, in its parent, and returns the place of each statement.
pub fn read(lines: &[Line<'_>], dialect: Dialect, draft: &mut Draft) -> Result<Vec<Place>, Fatal> {
    let mut scopes =
        Scopes { draft, dialect, ids: HashMap::new(), local: HashMap::new(), homes: HashMap::new(), open: Vec::new() };
    let mut places = Vec::new();
    for (index, &Line { span, ref statement }) in lines.iter().enumerate() {
        let mut place = Place { scope: scopes.innermost(), ..Place::default() };
        match *statement {
            Statement::State { id, opens, .. } => {
                place.nodes[0] = scopes.mention(id, span, Claim::Declared)?;
                if opens {
                    let node = place.nodes[0].filter(|&node| !scopes.draft.nodes[node].is_history());
                    let node = node.ok_or_else(|| error(span, format!("{} can hold no states", quoted(id))))?;
                    scopes.open(node, &lines[index + 1..], span)?;
                }
            }
            Statement::Description { id, .. } => place.nodes[0] = scopes.mention(id, span, Claim::Mentioned)?,
            Statement::Arrow { from, to, .. } => {
                let claim = if from == TERMINAL { Claim::Started } else { Claim::Mentioned };
                place.nodes = [scopes.mention(from, span, Claim::Mentioned)?, scopes.mention(to, span, claim)?];
            }
            Statement::Divider => {
                let Some(Open { state, region, .. }) = scopes.open.pop() else {
                    return Err(error(span, "`--` divides a composite state, and none is open").into());
                };
                scopes.open_region(state, region + 1, &lines[index + 1..], span)?;
            }
            Statement::Close if scopes.open.pop().is_none() => {
                return Err(error(span, "this `}` closes nothing").into());
            }
            Statement::Close | Statement::Title(_) | Statement::Caption(_) | Statement::Note { .. } => {}
        }
        places.push(place);
    }
    if let Some(open) = scopes.open.last() {
        return Err(error(open.span, "this `{` is never closed").into());
    }
    for (line, place) in lines.iter().zip(&mut places) {
        if let Statement::Note { id, .. } = line.statement {
            place.nodes[0] = scopes.ids.get(id).copied();
        }
    }
    scopes.adopt_all()?;
    scopes.warn_of_doubtful_homes(lines, &places);
    Ok(places)
}

/// How strongly a line says that a state lies in the scope where the line stands.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    None,
    Mentioned,
    StartedAtTop,
    Started,
    Declared,
}

struct Open {
    state: NodeId,
    /// The state itself, or its present region.
    scope: NodeId,
    /// Which region that is, from 1.
    region: usize,
    span: Span,
}

struct Scopes<'a, 'd> {
    draft: &'d mut Draft,
    dialect: Dialect,
    ids: HashMap<&'a str, NodeId>,
    /// The states that only one scope means by their id: its history, and a start whose id another scope has too.
    local: HashMap<(Option<NodeId>, &'a str), NodeId>,
    homes: HashMap<NodeId, (Claim, Option<NodeId>)>,
    open: Vec<Open>,
}

impl<'a> Scopes<'a, '_> {
    fn innermost(&self) -> Option<NodeId> {
        self.open.last().map(|open| open.scope)
    }

    fn mention(&mut self, id: &'a str, span: Span, claim: Claim) -> Result<Option<NodeId>, Fatal> {
        let scope = self.innermost();
        if id == TERMINAL {
            return Ok(None);
        } else if let Some(mark) = ["[H]", "[H*]"].into_iter().find(|mark| id.ends_with(mark)) {
            let owner = &id[..id.len() - mark.len()];
            let is_named = !owner.is_empty() && !owner.ends_with(']');
            let owner = if is_named { self.mention(owner, span, Claim::Mentioned)? } else { scope };
            let history = self.local(owner, mark, "history", span)?;
            self.draft.nodes[history].kind = StateKind::History { deep: mark == "[H*]" };
            return Ok(Some(history));
        } else if let Some(&node) = self.open.iter().rev().find_map(|open| self.local.get(&(Some(open.scope), id))) {
            return Ok(Some(node));
        }
        let node = match self.known(id) {
            Some(node) => node,
            None => self.draft.add_node(Some(id), id, span)?,
        };
        self.ids.insert(id, node);
        let claim = match (scope, claim, self.dialect) {
            (Some(_), ..) => claim,
            (None, Claim::Started, _) => Claim::StartedAtTop,
            (None, _, Dialect::Mermaid) => Claim::None,
            (None, _, Dialect::PlantUml) => Claim::Mentioned,
        };
        if self.open.iter().any(|open| open.state == node) {
            return Ok(Some(node));
        }
        let home = self.homes.entry(node).or_insert((claim, scope));
        if claim == Claim::Started && home.0 >= Claim::Started && home.1 != scope && self.is_closed(self.homes[&node].1)
        {
            let copy = self.local(scope, id, id, span)?;
            self.draft.guess(span, format!("{} lies in another state already, so this one gets its own", quoted(id)));
            self.draft.note_on(Some(copy));
            return Ok(Some(copy));
        }
        self.homes.entry(node).and_modify(|home| *home = if claim > home.0 { (claim, scope) } else { *home });
        Ok(Some(node))
    }

    /// Whether a scope lies apart from the open ones: neither around the innermost, nor inside it.
    fn is_closed(&self, scope: Option<NodeId>) -> bool {
        let mut around = std::iter::successors(scope, |scope| self.homes.get(scope)?.1).take(limits::NESTING);
        !around.any(|it| Some(it) == self.innermost()) && self.open.iter().all(|open| Some(open.scope) != scope)
    }

    /// In PlantUML, `Outer.Inner` also names a state that was declared as `Inner`.
    fn known(&self, id: &str) -> Option<NodeId> {
        self.ids.get(id).copied().or_else(|| {
            let (outer, inner) = id.rsplit_once('.').filter(|_| self.dialect == Dialect::PlantUml)?;
            let (outer, inner) = (self.ids.get(outer.rsplit('.').next()?)?, self.ids.get(inner)?);
            (self.homes.get(inner)?.1 == Some(*outer)).then_some(*inner)
        })
    }

    fn local(&mut self, scope: Option<NodeId>, id: &'a str, word: &str, span: Span) -> Result<NodeId, Fatal> {
        if let Some(&node) = self.local.get(&(scope, id)) {
            return Ok(node);
        }
        let hint = format!("{} {word}", scope.map_or("", |scope| &self.draft.nodes[scope].hint));
        let node = self.draft.add_node(None, hint.trim(), span)?;
        self.local.insert((scope, id), node);
        self.homes.insert(node, (Claim::Declared, scope));
        Ok(node)
    }

    fn adopt_all(&mut self) -> Result<(), Fatal> {
        for node in 0..self.draft.nodes.len() {
            match self.homes.get(&node) {
                // Two parents that each mention the other.
                Some(&(_, Some(home))) if home == node || self.draft.holds(node, home) => {
                    let state = &self.draft.nodes[node];
                    self.draft.guess(
                        state.span,
                        format!("{} would lie inside itself, so it lies at the top", quoted(&state.hint)),
                    );
                    self.draft.note_on(Some(node));
                }
                Some(&(_, Some(home))) => self.draft.adopt(home, node)?,
                _ => {}
            }
        }
        // Parents may have been adopted after their children, so only now is each depth known.
        let draft = &*self.draft;
        let too_low = (0..draft.nodes.len()).find(|&node| draft.ancestors(node).nth(limits::NESTING).is_some());
        too_low.map_or(Ok(()), |node| Err(too_deep(draft.nodes[node].span)))
    }

    /// A state that is mentioned on both sides of a border, and declared on neither, could lie on either.
    fn warn_of_doubtful_homes(&mut self, lines: &[Line<'_>], places: &[Place]) {
        let mut is_settled = vec![false; self.draft.nodes.len()];
        let mut elsewhere = vec![None; self.draft.nodes.len()];
        for (line, place) in lines.iter().zip(places) {
            for (end, node) in place.nodes.iter().enumerate().filter_map(|(end, node)| Some((end, (*node)?))) {
                let (claim, home) = self.homes.get(&node).copied().unwrap_or((Claim::Declared, None));
                let is_inside =
                    |outer: NodeId| place.scope.is_some_and(|it| it == outer || self.draft.holds(outer, it));
                let is_arrow = matches!(line.statement, Statement::Arrow { .. });
                match home {
                    _ if claim >= Claim::Started => {}
                    _ if place.scope == home => is_settled[node] |= end == 0 && home.is_some(),
                    // It leaves the state in which this is written, though it lies outside.
                    None if is_arrow && end == 0 && !is_inside(node) => elsewhere[node] = Some(line.span),
                    Some(home) if !is_inside(home) && (end == 0 || place.scope.is_some()) => {
                        is_settled[node] &= place.scope.is_none();
                        elsewhere[node] = Some(line.span);
                    }
                    _ => {}
                }
            }
        }
        for (node, span) in elsewhere.into_iter().enumerate().filter(|&(node, _)| !is_settled[node]) {
            let Some(span) = span else { continue };
            let state = &self.draft.nodes[node];
            let place =
                state.parent.map_or("at the top".to_owned(), |it| format!("in {}", quoted(&self.draft.nodes[it].hint)));
            self.draft.guess(
                span,
                format!("{} is mentioned in several states, and is taken to lie {place}", quoted(&state.hint)),
            );
            self.draft.note_on(Some(node));
        }
    }

    fn open(&mut self, state: NodeId, body: &[Line<'_>], span: Span) -> Result<(), Fatal> {
        if self.open.len() == limits::NESTING {
            return Err(too_deep(span));
        }
        if region(body).last().is_some_and(|last| matches!(last, Statement::Divider)) {
            self.draft.nodes[state].kind = StateKind::Parallel;
            return self.open_region(state, 1, body, span);
        }
        self.open.push(Open { state, scope: state, region: 1, span });
        Ok(())
    }

    /// A region gets a state of its own, unless it is one state already.
    fn open_region(&mut self, state: NodeId, number: usize, body: &[Line<'_>], span: Span) -> Result<(), Fatal> {
        let mut ids = region(body).flat_map(|statement| match *statement {
            Statement::State { id, .. } => vec![id],
            Statement::Arrow { from, to, .. } => vec![from, to, ""],
            _ => Vec::new(),
        });
        let first = ids.next();
        let mut scope = state;
        if ids.any(|id| Some(id) != first) {
            scope = self.draft.add_node(None, &format!("{} region {number}", self.draft.nodes[state].hint), span)?;
            self.homes.insert(scope, (Claim::Declared, Some(state)));
        }
        self.open.push(Open { state, scope, region: number, span });
        Ok(())
    }
}

/// The statements of this depth, up to and with the `--` or `}` that ends the region.
fn region<'s, 'a>(body: &'s [Line<'a>]) -> impl Iterator<Item = &'s Statement<'a>> {
    let mut depth = 0_usize;
    let mut ended = false;
    let statements = body.iter().map_while(move |Line { statement, .. }| {
        (!ended).then_some(())?;
        let is_ours = depth == 0;
        match statement {
            Statement::State { opens: true, .. } => depth += 1,
            Statement::Close | Statement::Divider if is_ours => ended = true,
            Statement::Close => depth -= 1,
            _ => {}
        }
        Some(is_ours.then_some(statement))
    });
    statements.flatten()
}
