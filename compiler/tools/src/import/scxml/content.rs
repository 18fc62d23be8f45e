//! Executable content.

use roxmltree::Node as Element;

use super::reader::Reader;
use super::xml::{self, attribute_span, span};
use crate::import::code::{Action, Expr};
use crate::import::fault::error;
use crate::import::script::parse;

impl<'a> Reader<'a, '_> {
    pub(super) fn content(&mut self, block: Element<'a, 'a>) -> Vec<Action> {
        block.children().filter(|&child| xml::is_content(child)).flat_map(|element| self.action(element)).collect()
    }

    /// What an element does, after the comments for its warnings.
    pub(super) fn action(&mut self, element: Element<'a, 'a>) -> Vec<Action> {
        let tag = element.tag_name().name();
        let named = |attributes: &[&str]| {
            format!("{tag} {}", attributes.iter().find_map(|&name| element.attribute(name)).unwrap_or_default())
        };
        let actions = match tag {
            _ if self.timer_parts.contains(&element.id()) => Vec::new(),
            _ if !xml::is_scxml(element) => {
                self.variables.give_up(xml::markup(element));
                vec![self.stand_in(element, tag)]
            }
            "log" => {
                let parts: Vec<_> = ["label", "expr"].iter().filter_map(|&name| element.attribute(name)).collect();
                vec![Action::Comment(format!("log {}", parts.join(": ")))]
            }
            "raise" | "send" => self.send(element).into_iter().collect(),
            "assign" => vec![self.assign(element)],
            "if" => return self.branches(element),
            "script" if !element.has_attribute("src") => {
                let code = xml::text(element);
                let is_global = element.parent_element().is_some_and(|parent| parent.tag_name().name() == "scxml");
                let first_line = code.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//"));
                let name = if is_global { "load script" } else { first_line.unwrap_or_default() };
                self.translate(span(element), |translator| translator.script(code.trim(), name))
            }
            "script" => vec![self.stand_in(element, &format!("load {}", element.attribute("src").unwrap_or_default()))],
            "else" | "elseif" | "transition" | "state" | "parallel" | "final" | "history" | "onentry" | "onexit" => {
                self.misplaced(element);
                Vec::new()
            }
            _ => vec![self.stand_in(element, &named(&["id", "sendid", "array", "src", "name"]))],
        };
        self.draft.noted(actions)
    }

    fn assign(&mut self, element: Element<'a, 'a>) -> Action {
        let Some(location) = element.attribute("location").or(element.attribute("name")).map(str::trim) else {
            return self.stand_in(element, "assign");
        };
        let text = xml::text(element);
        let is_markup = element.children().any(xml::is_content);
        let value = element.attribute("expr").unwrap_or(if is_markup { xml::markup(element) } else { &text }).trim();
        let code = format!("{location} = {value}");
        self.translate(span(element), |translator| translator.assign(location, parse(value).as_ref(), &code))
    }

    fn branches(&mut self, element: Element<'a, 'a>) -> Vec<Action> {
        let mut branches = vec![(Some(self.branch_condition(element)), Vec::new())];
        let mut actions = self.draft.noted([]);
        for child in element.children().filter(|&child| xml::is_content(child)) {
            let is_open = branches.last().is_some_and(|(test, _)| test.is_some());
            match child.tag_name().name() {
                tag @ ("elseif" | "else") if is_open && xml::is_scxml(child) => {
                    let test = (tag == "elseif").then(|| self.branch_condition(child));
                    actions.extend(self.draft.noted([]));
                    // Some put a branch's actions inside it.
                    branches.push((test, self.content(child)));
                }
                _ => {
                    let own = self.action(child);
                    branches.last_mut().into_iter().for_each(|(_, actions)| actions.extend_from_slice(&own));
                }
            }
        }
        actions.push(Action::If(branches));
        actions
    }

    fn branch_condition(&mut self, element: Element<'a, 'a>) -> Expr {
        self.condition(element).unwrap_or_else(|| {
            self.draft.errors.push(error(span(element), format!("`<{}>` needs a `cond`", element.tag_name().name())));
            Expr::literal(false)
        })
    }

    pub(super) fn condition(&mut self, element: Element<'a, 'a>) -> Option<Expr> {
        let text = element.attribute("cond").filter(|text| !text.trim().is_empty())?;
        Some(self.translate(attribute_span(element, "cond"), |translator| translator.condition(text)))
    }

    /// An effect in place of an element. The variables that it may write go to the host with it.
    pub(super) fn stand_in(&mut self, element: Element<'a, 'a>, name: &str) -> Action {
        for inner in xml::own_elements(element) {
            match inner.tag_name().name() {
                "script" => self.variables.give_up(&xml::text(inner)),
                "param" => {}
                _ => {
                    let written =
                        ["location", "item", "index", "idlocation"].into_iter().filter_map(|it| inner.attribute(it));
                    written.for_each(|location| self.variables.give_up(location));
                }
            }
        }
        self.translate(span(element), |translator| translator.host_effect(name, xml::markup(element)))
    }

    pub(super) fn misplaced(&mut self, element: Element<'a, 'a>) {
        let parent = element.parent_element().map_or("", |parent| parent.tag_name().name());
        let message = format!("SCXML allows no `<{}>` in `<{parent}>`", element.tag_name().name());
        self.draft.errors.push(error(span(element), message));
    }
}
