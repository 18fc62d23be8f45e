//! The XML under SCXML.

use std::borrow::Cow;

use roxmltree::{Document, Node as Element, ParsingOptions};

pub use crate::emit::scxml::NAMESPACE;
use crate::import::fault::{Fatal, error, too_deep};
use crate::limits;
use crate::source::Span;

/// XML allows nothing before its declaration. Blank lines there move behind it, which keeps every later offset.
pub fn declaration_first(text: &str) -> Cow<'_, str> {
    let (blank, rest) = text.split_at(text.len() - text.trim_start().len());
    match rest.split_once("?>").filter(|_| !blank.is_empty() && rest.starts_with("<?xml")) {
        Some((declaration, body)) => [declaration, "?>", blank, body].concat().into(),
        None => text.into(),
    }
}

pub fn parse(text: &str) -> Result<Document<'_>, Fatal> {
    screen(text)?;
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() }).map_err(
        |fault| {
            use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
            let at = if matches!(fault, UnclosedRootNode | UnexpectedEndOfStream) {
                text.trim_end().len()
            } else {
                let line: usize = text.split_inclusive('\n').take(fault.pos().row as usize - 1).map(str::len).sum();
                line + text[line..].chars().take(fault.pos().col as usize - 1).map(char::len_utf8).sum::<usize>()
            };
            error(Span::new(at..at), format!("the XML is malformed: {fault}")).into()
        },
    )
}

/// Refuses what would make parsing slow or large, in one pass: entities, deep nesting, and floods of attributes.
fn screen(text: &str) -> Result<(), Fatal> {
    const ATTRIBUTES: usize = 256;
    let mut at = 0;
    let mut depth = 0_usize;
    while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
        let markup = &text[start..];
        let here = Span::new(start..start + 1);
        let past = |end: &str| markup.find(end).map_or(markup.len(), |offset| offset + end.len());
        let length = if markup.starts_with("<!ENTITY") {
            let refusal =
                error(Span::new(start..start + 8), "the XML declares an entity, which could expand without bound");
            return Err(refusal.help("remove the DOCTYPE, and write the entities' text in place").into());
        } else if markup.starts_with("<!--") {
            past("-->")
        } else if markup.starts_with("<![CDATA[") {
            past("]]>")
        } else if markup.starts_with("<?") {
            past("?>")
        } else {
            let (length, values) = tag(markup);
            if values > ATTRIBUTES {
                return Err(
                    error(here, format!("the element has more attributes than the limit of {ATTRIBUTES}")).into()
                );
            } else if markup.starts_with("</") {
                depth = depth.saturating_sub(1);
            } else if !markup.starts_with("<!") && !markup[..length].ends_with("/>") {
                depth += 1;
            }
            length
        };
        if depth > limits::NESTING {
            return Err(too_deep(here));
        }
        at = start + length;
    }
    Ok(())
}

/// The length of a tag, or of a DOCTYPE up to its `[`, and how many quoted values it holds.
fn tag(markup: &str) -> (usize, usize) {
    let mut quote = None;
    let mut values = 0;
    let end = markup.bytes().position(|byte| {
        match (quote, byte) {
            (None, b'>' | b'[') => return true,
            (None, b'"' | b'\'') => (quote, values) = (Some(byte), values + 1),
            (Some(open), _) if open == byte => quote = None,
            _ => {}
        }
        false
    });
    (end.map_or(markup.len(), |end| end + 1), values)
}

pub const TAGS: [&str; 26] = [
    "scxml",
    "state",
    "parallel",
    "final",
    "history",
    "initial",
    "transition",
    "onentry",
    "onexit",
    "raise",
    "if",
    "elseif",
    "else",
    "foreach",
    "log",
    "datamodel",
    "data",
    "assign",
    "donedata",
    "content",
    "param",
    "script",
    "send",
    "cancel",
    "invoke",
    "finalize",
];

/// A document that forgot its namespace, or has a draft's in capitals, is read as if it had the right one.
pub fn is_scxml(element: Element<'_, '_>) -> bool {
    let is_ours = |namespace: &str| namespace.is_empty() || namespace.eq_ignore_ascii_case(NAMESPACE);
    element.is_element() && element.tag_name().namespace().is_none_or(is_ours)
}

/// Its SCXML children. Editors keep their layout in elements of their own namespace, which mean nothing here.
pub fn children<'a>(element: Element<'a, 'a>) -> impl Iterator<Item = Element<'a, 'a>> {
    element.children().filter(|&child| is_scxml(child))
}

/// The SCXML elements of this machine in document order, without those of a value or of a machine that it invokes.
pub fn own_elements<'a>(root: Element<'a, 'a>) -> Vec<Element<'a, 'a>> {
    let mut found = Vec::new();
    let mut waiting = vec![root];
    while let Some(element) = waiting.pop() {
        found.push(element);
        if !matches!(element.tag_name().name(), "content" | "data" | "assign") {
            waiting.extend(element.children().rev().filter(|&child| is_scxml(child)));
        }
    }
    found
}

/// Whether it is an element, and not the layout that Qt Creator keeps inside any other.
pub fn is_content(node: Element<'_, '_>) -> bool {
    node.is_element() && node.tag_name().name() != "editorinfo"
}

/// The element as it is written.
pub fn markup<'a>(element: Element<'a, 'a>) -> &'a str {
    &element.document().input_text()[element.range()]
}

pub fn text(element: Element<'_, '_>) -> String {
    element.children().filter(Element::is_text).filter_map(|child| child.text()).collect()
}

pub fn is_state(element: Element<'_, '_>) -> bool {
    matches!(element.tag_name().name(), "state" | "parallel" | "final" | "history")
}

/// Whether `child` is allowed in `parent`.
pub fn may_hold(parent: Element<'_, '_>, child: Element<'_, '_>) -> bool {
    matches!(
        (parent.tag_name().name(), child.tag_name().name()),
        ("scxml" | "state" | "parallel", "state" | "parallel")
            | ("scxml" | "state", "final" | "initial")
            | ("scxml" | "state" | "parallel" | "final", "datamodel")
            | ("scxml", "script")
            | ("state" | "parallel", "history" | "invoke")
            | ("final", "donedata")
            | ("scxml" | "state" | "parallel" | "history", "transition")
            | ("state" | "parallel" | "final", "onentry" | "onexit")
    )
}

/// The `<` and the name that open an element.
pub fn span(element: Element<'_, '_>) -> Span {
    let start = element.range().start;
    let markup = &element.document().input_text()[start..];
    Span::new(start..start + markup.find([' ', '\t', '\n', '/', '>']).unwrap_or(0))
}

pub fn attribute_span(element: Element<'_, '_>, name: &str) -> Span {
    element.attribute_node(name).map_or_else(|| span(element), |attribute| Span::new(attribute.range()))
}
