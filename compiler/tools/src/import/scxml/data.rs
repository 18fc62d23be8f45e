//! The data model.

use roxmltree::Node as Element;

use super::xml::{self, span};
use crate::emit::scxml::TYPES_NAMESPACE;
use crate::import::code::{Expr, Params, Plain, Type};
use crate::import::script::{Kind, Start, Translator, Variables, constant, convert, parse};

pub fn variables(root: Element<'_, '_>) -> Variables {
    let mut variables = Variables::default();
    for data in xml::own_elements(root).into_iter().filter(|element| element.tag_name().name() == "data") {
        if let Some(id) = data.attribute("id").or(data.attribute("name")) {
            variables.add(id.trim(), span(data), start(data));
        }
    }
    variables
}

fn start(data: Element<'_, '_>) -> Start {
    if data.has_attribute("src") || data.children().any(|child| xml::is_content(child)) {
        return Start::Other(xml::markup(data).to_owned());
    }
    let text = xml::text(data);
    let code = data.attribute("expr").unwrap_or(&text).trim();
    let declared = data.attribute((TYPES_NAMESPACE, "type")).and_then(Type::named);
    let js = parse(if code.is_empty() { "null" } else { code });
    let value = js.as_ref().and_then(|js| constant(js, declared)).and_then(|(value, from)| {
        let ty = declared.unwrap_or(from);
        Some(Start::Value(convert(value, from, ty)?, ty))
    });
    match (value, js.map(|js| js.kind)) {
        (Some(value), _) => value,
        (_, Some(Kind::Null)) => Start::Null,
        // Content that is no JSON is a string.
        _ if !data.has_attribute("expr") && !code.starts_with(['[', '{']) => {
            let words = code.split_whitespace().collect::<Vec<_>>().join(" ");
            Start::Value(Expr::Literal(format!("{words:?}")), Plain::Text.into())
        }
        _ => Start::Other(code.to_owned()),
    }
}

/// The payload that `fromset export` notes on a transition, as `name:type name:type`.
pub fn noted_payload(transition: Element<'_, '_>) -> Option<Params> {
    let fields = transition.attribute((TYPES_NAMESPACE, "payload"))?.split_whitespace().map(|field| {
        let (name, ty) = field.split_once(':')?;

        Some((name.to_owned(), Type::named(ty).filter(|_| Translator::is_payload_name(name))?))
    });
    Some(fields.flatten().take(Translator::MOST_PAYLOAD_FIELDS).collect())
}
