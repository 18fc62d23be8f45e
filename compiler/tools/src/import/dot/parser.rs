//! DOT's statements, with default attributes applied and subgraphs flattened.

use std::rc::Rc;

use super::lexer::{Lexer, Token};
use crate::diagnostic::{Code, Diagnostic};
use crate::import::draft::Names;
use crate::import::fault::{Fatal, error, too_deep};
use crate::limits;
use crate::source::Span;

#[derive(Default)]
pub struct Graph {
    pub name: Option<String>,
    pub ids: Names,
    /// For each id, where it first stands and how it looks.
    pub nodes: Vec<(Span, Look)>,
    pub edges: Vec<Edge>,
    /// Outer ones first.
    pub clusters: Vec<Cluster>,
    pub cluster_ids: Names,
    /// For each node, the innermost cluster that holds it.
    pub homes: Vec<Option<usize>>,
    /// Where another graph follows.
    pub second: Option<Span>,
}

pub struct Cluster {
    pub span: Span,
    pub label: Option<String>,
    pub parent: Option<usize>,
}

pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub span: Span,
    pub look: Look,
}

/// The attributes that bear on a drawing's meaning.
#[derive(Clone, Default)]
pub struct Look {
    pub label: Option<Rc<str>>,
    pub outside_label: Option<Rc<str>>,
    pub shape: Option<Rc<str>>,
    pub has_two_rings: bool,
    pub is_invisible: bool,
    /// The clusters at whose borders an edge starts and ends.
    pub tail_cluster: Option<Rc<str>>,
    pub head_cluster: Option<Rc<str>>,
    pub direction: Option<Rc<str>>,
}

impl Look {
    fn apply(&mut self, attributes: &[(String, String)]) {
        for (key, value) in attributes {
            match key.as_str() {
                "label" => self.label = Some(value.as_str().into()),
                "xlabel" | "headlabel" | "taillabel" => self.outside_label = Some(value.as_str().into()),
                "shape" => self.shape = Some(value.to_ascii_lowercase().into()),
                "peripheries" => self.has_two_rings = value.parse().is_ok_and(|rings: u32| rings > 1),
                "style" => self.is_invisible = value.contains("invis"),
                "ltail" => self.tail_cluster = Some(value.as_str().into()),
                "lhead" => self.head_cluster = Some(value.as_str().into()),
                "dir" => self.direction = Some(value.as_str().into()),
                _ => {}
            }
        }
    }
}

/// The looks that `node [...]` and `edge [...]` have set, and the cluster that is open.
#[derive(Clone, Default)]
struct Defaults {
    node: Look,
    edge: Look,
    cluster: Option<usize>,
}

pub fn parse(text: &str) -> Result<Graph, Fatal> {
    let mut lexer = Lexer::new(text);
    let (token, span) = lexer.next()?;
    let mut parser = Parser { lexer, token, span, graph: Graph::default() };
    parser.keyword("strict")?;
    if !parser.keyword("digraph")? {
        return Err(parser.expected("`digraph`, since a machine's edges have a direction"));
    }
    if parser.token != Token::Sign("{") {
        parser.graph.name = Some(parser.id()?);
    }
    parser.block(Defaults::default(), 0)?;
    parser.eat(";")?;
    if parser.is_keyword("digraph") || parser.is_keyword("strict") {
        parser.graph.second = Some(parser.span);
    } else if parser.token != Token::End {
        return Err(parser.expected("the end of the file after the graph"));
    }
    Ok(parser.graph)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token,
    span: Span,
    graph: Graph,
}

impl Parser<'_> {
    fn advance(&mut self) -> Result<Token, Fatal> {
        let token;
        (token, self.span) = self.lexer.next()?;
        Ok(std::mem::replace(&mut self.token, token))
    }

    fn eat(&mut self, sign: &'static str) -> Result<bool, Fatal> {
        Ok(self.token == Token::Sign(sign) && self.advance().map(|_| true)?)
    }

    fn is_keyword(&self, keyword: &str) -> bool {
        matches!(&self.token, Token::Word(word) if word.eq_ignore_ascii_case(keyword))
    }

    fn keyword(&mut self, keyword: &str) -> Result<bool, Fatal> {
        Ok(self.is_keyword(keyword) && self.advance().map(|_| true)?)
    }

    fn expected(&self, what: &str) -> Fatal {
        let ending = if self.token == Token::End { ", but the file ends" } else { "" };
        error(self.span, format!("expected {what}{ending}")).into()
    }

    fn value(&mut self) -> Result<Token, Fatal> {
        if matches!(self.token, Token::Sign(_) | Token::End) {
            return Err(self.expected("a name or a quoted string"));
        }
        let mut value = self.advance()?;
        while let Token::Quoted(text) = &mut value
            && self.eat("+")?
        {
            let Token::Quoted(more) = &self.token else { return Err(self.expected("a quoted string")) };
            text.push_str(more);
            self.advance()?;
        }
        Ok(value)
    }

    fn id(&mut self) -> Result<String, Fatal> {
        Ok(match self.value()? {
            Token::Word(id) | Token::Quoted(id) | Token::Html(id) => id,
            Token::Sign(_) | Token::End => String::new(),
        })
    }

    /// Reads `{ … }`, and returns the nodes that it mentions.
    fn block(&mut self, mut defaults: Defaults, depth: usize) -> Result<Vec<usize>, Fatal> {
        if depth == limits::NESTING {
            return Err(too_deep(self.span));
        }
        if !self.eat("{")? {
            return Err(self.expected("`{`"));
        }
        let mut mentioned = Vec::new();
        while !self.eat("}")? {
            if self.token == Token::End {
                return Err(self.expected("`}`"));
            } else if self.keyword("node")? {
                defaults.node.apply(&self.attributes()?);
            } else if self.keyword("edge")? {
                defaults.edge.apply(&self.attributes()?);
            } else if self.keyword("graph")? {
                for (key, value) in self.attributes()? {
                    self.set_for_cluster(&defaults, &key, value);
                }
            } else if !self.eat(";")? {
                mentioned.extend(self.statement(&defaults, depth)?);
            }
        }
        mentioned.sort_unstable();
        mentioned.dedup();
        Ok(mentioned)
    }

    /// Nodes with attributes, or a chain of edges.
    fn statement(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<usize>, Fatal> {
        let span = self.span;
        let mut ends = vec![self.end(defaults, depth)?];
        while self.eat("->")? {
            ends.push(self.end(defaults, depth)?);
        }
        if self.token == Token::Sign("--") {
            return Err(self.expected("`->`, since a machine's edges have a direction"));
        }
        let attributes = self.attributes()?;
        if let [nodes] = ends.as_slice() {
            nodes.iter().for_each(|&node| self.graph.nodes[node].1.apply(&attributes));
        }
        let mut look = defaults.edge.clone();
        look.apply(&attributes);
        for pair in ends.windows(2) {
            // Each takes several bytes to write, so more could never fit in a source.
            const EDGES: usize = limits::SOURCE_BYTES / 8;
            if self.graph.edges.len() + pair[0].len() * pair[1].len() > EDGES {
                let message = format!("the graph has more edges than the limit of {EDGES}");
                return Err(Diagnostic::error(Code::Limit, message).at(span).into());
            }
            for &from in &pair[0] {
                self.graph.edges.extend(pair[1].iter().map(|&to| Edge { from, to, span, look: look.clone() }));
            }
        }
        Ok(ends.concat())
    }

    /// The nodes at one end of an edge. `key = value` stands where they might, and gives none.
    fn end(&mut self, defaults: &Defaults, depth: usize) -> Result<Vec<usize>, Fatal> {
        if self.keyword("subgraph")? || self.token == Token::Sign("{") {
            let (span, mut inner) = (self.span, defaults.clone());
            let id = if self.token == Token::Sign("{") { String::new() } else { self.id()? };
            if id.to_ascii_lowercase().starts_with("cluster") {
                inner.cluster = Some(self.graph.cluster_ids.add(&id));
                if self.graph.clusters.len() < self.graph.cluster_ids.list.len() {
                    self.graph.clusters.push(Cluster { span, label: None, parent: defaults.cluster });
                }
            }
            return self.block(inner, depth + 1);
        }
        let mut nodes = Vec::new();
        loop {
            let span = self.span;
            let id = self.id()?;
            if self.eat("=")? {
                let value = self.value()?.drawn();
                self.set_for_cluster(defaults, &id, value);
                return Ok(nodes);
            }
            // Ports only say where the line touches the node.
            while self.eat(":")? {
                self.id()?;
            }
            let node = self.graph.ids.add(&id);
            nodes.push(node);
            if self.graph.nodes.len() == node {
                self.graph.nodes.push((span, defaults.node.clone()));
                self.graph.homes.push(None);
            }
            let home = &mut self.graph.homes[node];
            let around = std::iter::successors(defaults.cluster, |&it| self.graph.clusters[it].parent);
            if home.is_none() || around.take(limits::NESTING).any(|cluster| Some(cluster) == *home) {
                *home = defaults.cluster;
            }
            if !self.eat(",")? {
                return Ok(nodes);
            }
        }
    }

    fn set_for_cluster(&mut self, defaults: &Defaults, key: &str, value: String) {
        if let Some(cluster) = defaults.cluster.filter(|_| key == "label") {
            self.graph.clusters[cluster].label = Some(value);
        }
    }

    fn attributes(&mut self) -> Result<Vec<(String, String)>, Fatal> {
        let mut attributes = Vec::new();
        while self.eat("[")? {
            while !self.eat("]")? {
                let key = self.id()?;
                if !self.eat("=")? {
                    return Err(self.expected("`=`"));
                }
                // Graphviz writes out the default label, which is the node's id.
                match self.value()? {
                    Token::Quoted(text) if text == "\\N" => {}
                    value => attributes.push((key, value.drawn())),
                }
                let _ = self.eat(",")? || self.eat(";")?;
            }
        }
        Ok(attributes)
    }
}
