//! An HTTP endpoint as a provider.

use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response, StatusCode, redirect};

use super::protocol::{self, MAX_MESSAGE};
use super::{Provider, ProviderError, Run};

/// Posts each attempt as JSON, with the header `Idempotency-Key`.
///
/// A 2xx is success. A 408, 409, 425, 429, 5xx or a failed connection is worth another attempt, and any other status is
/// a failure for good. The answer may hold one message as `application/json`, or many as `application/x-ndjson`.
#[derive(Clone)]
#[must_use]
pub struct HttpProvider {
    url: String,
    token: Option<String>,
    client: Result<Client, ProviderError>,
}

impl HttpProvider {
    /// The endpoint at this URL. Redirects are not followed.
    pub fn new(url: impl Into<String>) -> Self {
        let client = Client::builder().redirect(redirect::Policy::none()).user_agent("fromset").build();
        Self { url: url.into(), token: None, client: client.map_err(failed) }
    }

    /// Sends this bearer token.
    pub fn bearer(self, token: impl Into<String>) -> Self {
        Self { token: Some(token.into()), ..self }
    }
}

impl std::fmt::Debug for HttpProvider {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("HttpProvider").finish_non_exhaustive()
    }
}

impl Provider for HttpProvider {
    async fn run(&self, run: &Run) -> Result<(), ProviderError> {
        let mut request = self.client.clone()?.post(&self.url).header(CONTENT_TYPE, "application/json");
        // A lookup must be read afresh each time.
        if !run.is_lookup() {
            request = request.header("Idempotency-Key", run.key());
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request.body(protocol::request(run)).send().await.map_err(failed)?;
        let status = response.status();
        let message = || format!("the endpoint answered {status}");
        match status.as_u16() {
            200..300 if run.is_destination() => Ok(()),
            200..300 => read(response, run).await,
            _ if status == StatusCode::GATEWAY_TIMEOUT => Err(ProviderError::unknown(message())),
            408 | 409 | 425 | 429 | 500.. => Err(ProviderError::retry(message())),
            _ => Err(ProviderError::fatal(message())),
        }
    }
}

async fn read(mut response: Response, run: &Run) -> Result<(), ProviderError> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default().to_lowercase();
    if !kind.contains("json") {
        return Ok(());
    }
    let (has_lines, mut unread) = (kind.contains("ndjson") || kind.contains("jsonl"), Vec::new());
    while unread.len() <= MAX_MESSAGE
        && let Some(chunk) = response.chunk().await.map_err(failed)?
    {
        for part in chunk.split_inclusive(|byte| *byte == b'\n') {
            unread.extend_from_slice(part);
            if has_lines && part.ends_with(b"\n") {
                protocol::obey(run, protocol::parse(&std::mem::take(&mut unread))?).await?;
            }
        }
    }
    let last = protocol::parse(&unread)?;
    // An endpoint that knows nothing of fromset may answer with any JSON.
    let is_for_us = has_lines || last.get("event").or(last.get("resync")).is_some();
    if is_for_us { protocol::obey(run, last).await } else { Ok(()) }
}

/// The URL is left out, as it may hold a secret.
fn failed(error: reqwest::Error) -> ProviderError {
    let (was_sent, error) = (!error.is_connect() && !error.is_builder(), error.without_url());
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
    if was_sent { ProviderError::unknown(message) } else { ProviderError::retry(message) }
}
