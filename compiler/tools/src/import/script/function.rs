//! What a script calls the data and the event, which in a function its parameters say.

use super::parse::is_name_char;

/// What stands before the name of a variable, and before that of a payload field.
#[derive(Clone, Default)]
pub struct Scope {
    pub data: Option<String>,
    pub event: Option<String>,
}

/// The scope of a function that only gives a value, and that value's text.
///
/// XState 5 passes one object with `context` and `event`, and XState 4 passes those two in turn.
pub fn arrow_function(source: &str, is_version_4: bool) -> Option<(Scope, &str)> {
    let source = source.trim();
    let start = source.find(|c: char| !is_name_char(c) && !c.is_whitespace())?;
    (!source.starts_with("async")).then_some(())?;
    let (params, body) = match source[start..].strip_prefix('(') {
        Some(open) => open.split_once(')')?,
        None => source.split_at(start),
    };
    let body = body.trim_start();
    let body = body.strip_prefix("=>").unwrap_or(body).trim();
    let body = match body.strip_prefix('{') {
        Some(block) => {
            block.strip_suffix('}')?.trim().strip_prefix("return").filter(|it| !it.starts_with(is_name_char))?
        }
        None => body,
    };

    let prefix = |name: &str, member: &str| {
        let name = name.trim();
        (!name.is_empty() && name.chars().all(is_name_char)).then(|| format!("{name}.{member}"))
    };
    let first = params.split(',').next().unwrap_or_default();
    let scope = match params.trim().strip_prefix('{') {
        _ if is_version_4 => {
            let second = params.split(',').nth(1).filter(|_| !params.contains('{'));
            Scope { data: prefix(first, ""), event: second.and_then(|name| prefix(name, "")) }
        }
        Some(members) => {
            let members = members.split_once('}').filter(|(members, _)| !members.contains('{'))?.0;
            let bound = |key: &str| {
                let mut pairs = members.split(',').map(|member| member.split_once(':').unwrap_or((member, member)));
                prefix(pairs.find(|(name, _)| name.trim() == key)?.1, "")
            };
            Scope { data: bound("context"), event: bound("event") }
        }
        None => Scope { data: prefix(first, "context."), event: prefix(first, "event.") },
    };
    Some((scope, body.trim().trim_end_matches(';')))
}
