//! The pieces of a label, before they are given a meaning.

fn depth_after(depth: usize, c: char) -> usize {
    match c {
        '(' | '[' | '{' | '（' => depth + 1,
        ')' | ']' | '}' | '）' => depth.saturating_sub(1),
        _ => depth,
    }
}

/// Where the separator stands outside brackets. A bracket that never closes is only a symbol, as in `( / push`.
pub fn separators(text: &str, separator: char) -> Vec<usize> {
    let is_balanced = text.chars().fold(0, depth_after) == 0;
    let mut depth = 0;
    let outside = text.char_indices().filter(|&(_, c)| {
        depth = depth_after(depth, c);
        c == separator && (depth == 0 || !is_balanced)
    });
    outside.map(|(at, _)| at).collect()
}

/// What lies between separators of one byte.
pub fn cut<'a>(text: &'a str, at: &[usize]) -> Vec<&'a str> {
    let starts = [0].into_iter().chain(at.iter().map(|at| at + 1));
    starts.zip(at.iter().copied().chain([text.len()])).map(|(start, end)| text[start..end].trim()).collect()
}

pub fn is_spaced(text: &str, at: usize) -> bool {
    text[..at].ends_with(' ') && text[at + 1..].starts_with(' ')
}

/// `a, b` is two names. `ACK(V,V,0)` is one, and so is a phrase such as `ready, set and go`.
pub fn list(text: &str) -> Vec<&str> {
    let names = cut(text, &separators(text, ','));
    let is_phrase = |name: &&str| name.is_empty() || !separators(name, ' ').is_empty();
    if names.iter().any(is_phrase) { vec![text.trim()] } else { names }
}

/// A label's lines, of which those are joined that plainly go on from the one before.
pub fn lines(label: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut open = 0;
    for line in label.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match lines.last_mut() {
            Some(last) if open > 0 || last.ends_with([',', '/']) || line.starts_with(['[', '/', '(']) => {
                last.extend([" ", line]);
            }
            _ => lines.push(line.to_owned()),
        }
        open = line.chars().fold(open, depth_after);
    }
    lines
}

/// The input and the output of a text that is written so, and whether no other slash could divide it.
pub fn divide(text: &str) -> Option<(&str, &str, bool)> {
    let slashes = separators(text, '/');
    let spaced: Vec<_> = slashes.iter().copied().filter(|&at| is_spaced(text, at)).collect();
    let after_guard = slashes.iter().copied().find(|&at| text[..at].trim_end().ends_with(']'));
    let at = after_guard.or(spaced.first().copied()).or(slashes.first().copied())?;
    // As in `POST /orders`.
    let starts_a_path = (at == 0 || text[..at].ends_with([' ', '.', ':'])) && text[at + 1..].starts_with(|c| c != ' ');
    let is_only = spaced.len() == 1 || (slashes.len() == 1 && !starts_a_path);
    Some((text[..at].trim(), text[at + 1..].trim(), is_only))
}

/// The inputs and the guard. `a[0]` and `list[i]` are names, and `a [ready]` and `[ready] a` have a guard.
pub fn without_guard(head: &str) -> (&str, Option<&str>) {
    let mut depth = 0;
    let mut open = None;
    for (at, c) in head.char_indices() {
        open = if depth == 0 && c == '[' { Some(at) } else { open };
        depth = depth_after(depth, c);
        let Some(start) = open.take_if(|_| depth == 0).filter(|_| c == ']') else { continue };
        let (before, guard, after) = (&head[..start], &head[start + 1..at], head[at + 1..].trim());
        let is_index = guard.len() < 2 || guard.chars().all(|c| c.is_ascii_digit());
        if before.is_empty() && (after.is_empty() || head[at + 1..].starts_with(' ')) {
            return (after, Some(guard));
        } else if after.is_empty() && (before.ends_with(' ') || !is_index) {
            return (before.trim_end(), Some(guard));
        }
    }
    (head, None)
}

/// Whether a text is only a yes or a no.
pub fn answer(text: &str) -> Option<bool> {
    const YES: [&str; 11] = ["true", "yes", "y", "ja", "oui", "si", "sí", "sim", "да", "是", "はい"];
    const NO: [&str; 10] = ["false", "no", "n", "nein", "nee", "non", "não", "нет", "否", "いいえ"];
    let word = text.trim_matches(|c: char| !c.is_alphanumeric() && !"!¬~-".contains(c)).to_lowercase();
    [(&YES[..], true), (&NO[..], false)].into_iter().find(|(words, _)| words.contains(&word.as_str())).map(|it| it.1)
}

/// Decodes characters that are written by number, as in `&#35;`, or by name, as in `&amp;`, with the given openers.
pub fn decode_entities(text: &str, numbered: &str, named: &str) -> String {
    const NAMED: [(&str, char); 6] =
        [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", ' ')];
    let mut decoded = String::new();
    let mut rest = text;
    while let Some(start) = rest.find(named) {
        decoded.push_str(&rest[..start]);
        rest = &rest[start..];
        let entity = rest[..rest.floor_char_boundary(12)].split_once(';').and_then(|(entity, _)| {
            let by_number = entity.strip_prefix(numbered).and_then(|number| char::from_u32(number.parse().ok()?));
            let by_name = || NAMED.iter().find(|(name, _)| *name == &entity[named.len()..]).map(|&(_, c)| c);
            Some((by_number.or_else(by_name)?, entity.len() + 1))
        });
        match entity {
            Some((c, _)) => decoded.push(c),
            None => decoded.push_str(named),
        }
        rest = &rest[entity.map_or(named.len(), |(_, length)| length)..];
    }
    decoded + rest
}
