//! How senders say where a list goes on.

use reqwest::Url;
use reqwest::header::{HeaderMap, LINK};
use serde_json::Value;

use crate::ExportError;

/// Where the next page's URL is, in Paddle's lists, in Twilio's and in those of common frameworks.
const NEXT: [&str; 7] = [
    "/meta/pagination/next",
    "/next_page_uri",
    "/meta/next_page_url",
    "/next_page_url",
    "/next",
    "/links/next",
    "/paging/next",
];

/// `list` is the page without its objects, of which the last has the key `last`.
pub(crate) fn next_page(
    url: &Url,
    headers: &HeaderMap,
    list: &Value,
    last: Option<&str>,
) -> Result<Option<Url>, ExportError> {
    let has_more = ["/has_more", "/meta/pagination/has_more"].iter().find_map(|at| list.pointer(at)?.as_bool());
    let links = headers.get_all(LINK).iter().filter_map(|value| value.to_str().ok()).flat_map(|value| value.split('<'));
    let linked =
        links.filter_map(|link| link.split_once('>')).find(|(_, about)| about.replace('"', "").contains("rel=next"));
    let named = || NEXT.iter().find_map(|at| list.pointer(at)?.as_str()).filter(|next| !next.is_empty());
    let next = match (has_more, linked.map(|(next, _)| next).or_else(named), last) {
        (Some(false), ..) | (None, None, _) => return Ok(None),
        (_, Some(next), _) if next.contains(['/', '?']) => url.join(next).ok(),
        (Some(true), None, Some(last)) => {
            let mut next = url.clone();
            let kept = url.query_pairs().filter(|(name, _)| name != "starting_after");
            next.query_pairs_mut().clear().extend_pairs(kept).append_pair("starting_after", last);
            Some(next)
        }
        _ => None,
    };
    match next {
        None => Err(ExportError::Answer("has more pages, and no URL for the next")),
        Some(next) if next.origin() != url.origin() => {
            Err(ExportError::Answer("goes on at another host, which does not get the token"))
        }
        next => Ok(next),
    }
}
