//! `<raise>`, `<send>` and `<cancel>`, where they are no part of a timer.

use std::time::Duration;

use roxmltree::Node as Element;

use super::reader::Reader;
use super::xml::{self, children, span};
use crate::import::code::{Action, Expr, Plain};
use crate::import::fault::{error, quoted};
use crate::import::script::{Js, Kind, parse};

#[derive(PartialEq, Eq)]
pub enum Route {
    /// To the machine's internal queue.
    Internal,
    /// To its external one.
    Own,
    Parent,
    Elsewhere,
}

pub fn route(element: Element<'_, '_>) -> Route {
    const PROCESSOR: &str = "http://www.w3.org/TR/scxml/#SCXMLEventProcessor";
    let is_scxml = matches!(element.attribute("type"), None | Some("scxml" | PROCESSOR));
    match element.attribute("target").filter(|target| !target.is_empty()) {
        _ if element.tag_name().name() == "raise" => Route::Internal,
        _ if !is_scxml || element.has_attribute("targetexpr") || element.has_attribute("typeexpr") => Route::Elsewhere,
        Some("#_internal" | "_internal") => Route::Internal,
        Some("#_parent") => Route::Parent,
        Some(_) => Route::Elsewhere,
        None => Route::Own,
    }
}

pub fn event<'a>(element: Element<'a, 'a>) -> Option<&'a str> {
    element.attribute("event").map(str::trim).filter(|name| !name.is_empty())
}

pub fn is_delayed(send: Element<'_, '_>) -> bool {
    send.has_attribute("delayexpr") || send.attribute("delay").is_some_and(|it| css_time(it) != Some(Duration::ZERO))
}

/// Such as `1.5s` or `200ms`, if that is a whole number of milliseconds.
fn css_time(text: &str) -> Option<Duration> {
    let text = text.trim();
    let (number, millis) = text.strip_suffix("ms").zip(Some(1.0)).or(text.strip_suffix('s').zip(Some(1000.0)))?;
    let exact = number.parse::<f64>().ok()? * millis;
    (exact >= 0.0 && (exact - exact.round()).abs() < 1e-6).then(|| Duration::from_millis(exact.round() as u64))
}

impl<'a> Reader<'a, '_> {
    fn is_awaited(&self, event: &str) -> bool {
        self.awaited.contains(event) || self.has_wider_descriptor(event)
    }

    /// The event that an element raises at once, if it does.
    pub(super) fn raised_by(&self, element: Element<'a, 'a>) -> Option<&'a str> {
        let is_now = matches!(element.tag_name().name(), "raise" | "send") && !is_delayed(element);
        event(element).filter(|event| {
            is_now
                && !self.timer_parts.contains(&element.id())
                && match route(element) {
                    Route::Internal => true,
                    Route::Own => self.is_awaited(event),
                    Route::Parent | Route::Elsewhere => false,
                }
        })
    }

    pub(super) fn delay_of(&mut self, send: Element<'a, 'a>) -> Option<Expr> {
        let Some(code) = send.attribute("delayexpr") else {
            return css_time(send.attribute("delay")?).map(Expr::duration);
        };
        let js = parse(code)?;
        let (count, unit) = match &js.kind {
            Kind::Text(time) => return css_time(time).map(Expr::duration),
            Kind::Binary("+", count, unit) => match &**unit {
                Js { kind: Kind::Text(unit), .. } => (count, css_time(&format!("1{unit}"))?),
                _ => return None,
            },
            _ => return None,
        };
        self.translate(span(send), |translator| translator.delay(count, unit))
    }

    pub(super) fn send(&mut self, element: Element<'a, 'a>) -> Option<Action> {
        let (span, markup) = (span(element), xml::markup(element));
        element.attribute("idlocation").into_iter().for_each(|location| self.variables.give_up(location));
        let Some(name) = event(element) else {
            if element.tag_name().name() == "send" && (element.attributes().len() > 0 || element.has_children()) {
                return Some(
                    self.stand_in(element, &format!("send {}", element.attribute("eventexpr").unwrap_or_default())),
                );
            }
            self.draft.errors.push(error(span, format!("`<{}>` needs an `event`", element.tag_name().name())));
            return None;
        };
        let listed = element.attribute("namelist").unwrap_or_default().split_whitespace().map(|name| (name, name));
        let given = children(element).map(|child| {
            let code = child.attribute("expr").or(child.attribute("location")).unwrap_or(xml::markup(child));
            (child.attribute("name").unwrap_or("content"), code)
        });
        let given: Vec<_> = listed.chain(given).collect();
        let route = route(element);
        if self.raised_by(element).is_some() {
            // The external queue differs only in coming after the internal one, so one can stand for either.
            if route == Route::Own && self.raises {
                let what = format!("the wait of {} in the external queue", quoted(name));
                self.draft.untranslated(span, &what, "it is raised, and may overtake internal events");
            }
            let event = self.draft.events.add(name);
            return Some(self.translate(span, |translator| translator.raise(event, &given)));
        }
        let mut arguments = self.translate(span, |translator| translator.arguments(&given));
        if is_delayed(element) {
            let delay = self.delay_of(element).map(|delay| ("delay".to_owned(), delay, Plain::Duration.into()));
            arguments.extend(delay);
            let what = format!("the delay of {}", quoted(name));
            self.draft.untranslated(span, &what, "an effect asks the host to deliver the event later");
            return Some(self.draft.emit(&format!("schedule {name}"), arguments, Some(markup)));
        }
        let is_signal = element.attribute("type") == Some("qt:signal");
        if route == Route::Own {
            self.draft.guess(span, format!("no transition waits for {}, so it is read as an effect", quoted(name)));
        } else if route == Route::Elsewhere && !is_signal {
            self.draft.untranslated(span, &format!("the destination of {}", quoted(name)), "it is an effect");
            return Some(self.draft.emit(name, arguments, Some(markup)));
        }
        Some(self.draft.emit(name, arguments, None))
    }
}
