//! The delays of `after`: milliseconds, or a name.

use std::time::Duration;

use super::json::Json;
use super::reader::Reader;
use crate::import::code::{Expr, Field, Plain};
use crate::import::fault::quoted;
use crate::import::script::parse;
use crate::source::Span;

fn millis(text: &str) -> Option<Expr> {
    let millis = text.parse::<f64>().ok().filter(|millis| (0.0..1e15).contains(millis))?;
    Some(Expr::duration(Duration::from_millis(millis.round() as u64)))
}

impl<'a> Reader<'a, '_> {
    /// A named delay is a constant where the recipe found its number, and otherwise a field for the author to set.
    pub(super) fn delay(&mut self, name: &'a str, span: Span) -> usize {
        if let Some(delay) = millis(name) {
            return self.draft.delay(delay);
        } else if let Some(&known) = self.named_delays.get(name) {
            return known;
        }
        let (scope, code) = self.implementation("delays", name).map(|it| self.code(it)).unwrap_or_default();
        let computed = parse(&code).filter(|_| millis(&code).is_none());
        let computed =
            computed.and_then(|js| self.translate(scope, span, |it| it.delay(&js, Duration::from_millis(1))));
        let delay = computed.unwrap_or_else(|| {
            let known = millis(&code);
            let outcome = "it is a field that starts at 1s; give it its value";
            match (&known, code.is_empty()) {
                (Some(_), _) => {}
                (None, true) => self
                    .draft
                    .guess(span, format!("the JSON has no value for the delay {}, so {outcome}", quoted(name))),
                (None, false) => self.draft.untranslated(span, &format!("the delay {}", quoted(&code)), outcome),
            }
            let (is_constant, start) = (known.is_some(), known.unwrap_or_else(|| Expr::literal("1s")));
            self.draft.fields.push(Field { name: name.to_owned(), ty: Plain::Duration.into(), start, is_constant });
            Expr::Field(self.draft.fields.len() - 1)
        });
        let delay = self.draft.delay(delay);
        self.named_delays.insert(name.to_owned(), delay);
        delay
    }

    /// The delay that a transition of version 4 names for itself.
    pub(super) fn own_delay(&mut self, transition: &'a Json) -> usize {
        let delay = transition.get("delay");
        self.delay(delay.and_then(Json::scalar).unwrap_or("delay"), transition.span)
    }
}
