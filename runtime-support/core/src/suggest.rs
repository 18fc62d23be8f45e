//! The name that was probably meant, for the compiler's messages and the store's.

/// The candidate that `name` is most likely a misspelling of, if any is within `max_edits` and a third of its length.
///
/// The caller brings the `distance`: a dependency here would have a macro user build this crate twice.
pub fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    max_edits: usize,
    distance: fn(&str, &str) -> usize,
) -> Option<&'a str> {
    const LONGEST_NAME: usize = 128;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let fold = |text: &str| text.replace('_', "").to_lowercase();
    let wanted = fold(name);
    let tolerance = ((wanted.chars().count() + 1) / 3).min(max_edits);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance + 3)
        .map(|candidate| (distance(&wanted, &fold(candidate)), candidate))
        .filter(|&(edits, _)| edits <= tolerance)
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, candidate)| candidate)
}
