//! `GET /machines/MACHINE`.

use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::app::Shared;
use super::problem::{Problem, json};
use crate::Query;

const MOST_ROWS: usize = 1000;

pub(super) async fn rows(
    State(app): Shared,
    Path(machine): Path<String>,
    RawQuery(asked): RawQuery,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let mut query = Query { account: Some(app.server.check_token(&headers)?.to_owned()), ..Query::default() };
    let asked: Vec<(String, String)> =
        form_urlencoded::parse(asked.unwrap_or_default().as_bytes()).into_owned().collect();
    let mut limit = Query::PAGE;
    for (name, value) in asked.iter().cloned() {
        match (name.as_str(), value.parse::<usize>()) {
            ("state", _) if query.state.is_none() => query.state = Some(value),
            ("after", _) => query.after = Some(value),
            ("limit", Ok(rows @ 1..)) => limit = rows.min(MOST_ROWS),
            ("waiting", _) if matches!(value.as_str(), "" | "true") => query.waiting = true,
            _ => match name.strip_prefix("data.") {
                Some(field) => query.fields.push((field.to_owned(), value)),
                None => {
                    let known = "one `state`, `data.FIELD`, `waiting=true`, `after` and a `limit` above 0";
                    return Err(Problem::malformed(format!("cannot take `{name}={value}`: a query has {known}")));
                }
            },
        }
    }
    // One more tells whether there is a next page.
    query.limit = Some(limit + 1);
    let mut rows = app.store().rows(app.machine(&machine)?, &query).await?;
    let has_more = rows.len() > limit;
    rows.truncate(limit);
    let next = rows.last().filter(|_| has_more).map(|last| {
        let mut next = form_urlencoded::Serializer::new(String::new());
        next.extend_pairs(asked.iter().filter(|(name, _)| name != "after")).append_pair("after", &last.key);
        [(header::LINK, format!("<?{}>; rel=\"next\"", next.finish()))]
    });
    Ok((next, json(StatusCode::OK, &rows)).into_response())
}
