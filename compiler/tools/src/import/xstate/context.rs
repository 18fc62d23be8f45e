//! `context`, as variables.

use super::json::{Json, Value};
use crate::import::script::{Js, Kind, Start, Variables, arrow_function, constant, parse};

/// The variables, and the context itself if it is no object and no function that gives one.
pub fn variables(root: &Json) -> (Variables, Option<&Json>) {
    let mut variables = Variables::default();
    let Some(context) = root.get("context") else { return (variables, None) };
    let made = context.source().and_then(|source| parse(arrow_function(source, false)?.1));
    match (&context.value, made.map(|js| js.kind)) {
        (_, Some(Kind::Object(members))) => {
            members.iter().for_each(|(key, js)| variables.add(key, context.span, start(Some(js), js.text)));
        }
        (Value::Object(members), _) if context.source().is_none() => {
            for (key, value) in members {
                let code = value.to_string();
                variables.add(
                    key,
                    value.span,
                    start(parse(&code).as_ref().filter(|_| value.source().is_none()), &code),
                );
            }
        }
        _ => return (variables, Some(context)),
    }
    (variables, None)
}

fn start(js: Option<&Js<'_>>, code: &str) -> Start {
    match (js.map(|js| &js.kind), js.and_then(|js| constant(js, None))) {
        (Some(Kind::Null), _) => Start::Null,
        (_, Some((value, ty))) => Start::Value(value, ty),
        _ => Start::Other(code.to_owned()),
    }
}
