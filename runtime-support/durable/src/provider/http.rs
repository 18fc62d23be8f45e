//! An HTTP endpoint as a provider.

use fromset::json::DecodeError;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response, StatusCode};

use super::contract::Provider;
use super::error::ProviderError;
use super::protocol::{self, MAX_MESSAGE, Message};
use super::run::{Run, STAGING};
use crate::{Error, outbound};

/// Posts each attempt as the same JSON, with the headers `Idempotency-Key` and `Fromset-Attempt`.
///
/// A 2xx is success, whatever its body. A 408, 409, 425, 429, 5xx or a failed connection is worth another attempt, no
/// sooner than `Retry-After` says, and any other status is a failure for good. The answer may hold one message as
/// `application/json`, or many as `application/x-ndjson`.
#[derive(Clone)]
#[must_use]
pub struct HttpProvider {
    url: String,
    token: Option<String>,
    client: Result<Client, ProviderError>,
}

impl HttpProvider {
    /// The endpoint at this URL. Redirects are not followed, and no proxy is used for this host itself.
    pub fn new(url: impl Into<String>) -> Self {
        let url = url.into();
        Self { client: outbound::client(&url).map_err(failed), url, token: None }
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
        let request = self.client.clone()?.post(&self.url).header(CONTENT_TYPE, "application/json");
        let mut request = request.header("Fromset-Attempt", run.attempt());
        // A lookup must be read afresh each time.
        if !run.is_lookup() {
            request = request.header("Idempotency-Key", run.key());
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response = request.body(format!("{}\n", protocol::request(run))).send().await.map_err(failed)?;
        let status = response.status();
        let message = format!("the endpoint answered {status}");
        let failure = match status.as_u16() {
            200..300 if run.is_destination() => return Ok(()),
            200..300 => return read(response, run).await,
            _ if status == StatusCode::GATEWAY_TIMEOUT => ProviderError::unknown(message),
            status if outbound::is_worth_retrying(status) => ProviderError::retry(message),
            _ => ProviderError::fatal(message),
        };
        let wait = outbound::retry_after(response.headers(), run.0.engine.shared.clock.now());
        Err(wait.into_iter().fold(failure, ProviderError::retry_after))
    }
}

/// Takes the messages in the answer. The work is done whatever else it holds, and however it ends.
async fn read(mut response: Response, run: &Run) -> Result<(), ProviderError> {
    run.said().is_done = !run.is_lookup();
    let kind = response.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default().to_lowercase();
    if !kind.contains("json") {
        return Ok(());
    }
    let has_lines = kind.contains("ndjson") || kind.contains("jsonl");
    let mut unread = Vec::new();
    while has_lines || unread.len() <= MAX_MESSAGE {
        let chunk = match response.chunk().await {
            Ok(Some(chunk)) => chunk,
            Err(error) if run.is_lookup() => return Err(failed(error)),
            Ok(None) | Err(_) => break,
        };
        for part in chunk.split_inclusive(|byte| *byte == b'\n') {
            if unread.len() <= MAX_MESSAGE {
                unread.extend_from_slice(part);
            }
            if has_lines && part.ends_with(b"\n") {
                hear(run, &std::mem::take(&mut unread), has_lines).await?;
            }
        }
    }
    hear(run, &unread, has_lines).await
}

/// An endpoint that knows nothing of fromset may answer with any JSON, so what is no message for this row is passed over.
async fn hear(run: &Run, text: &[u8], has_lines: bool) -> Result<(), ProviderError> {
    match protocol::parse(text).and_then(|message| Message::read(run, message)) {
        message if run.is_lookup() => message?.obey(run).await,
        Ok(Message::Event(event, data, stamp)) => {
            let (event, data) = match run.read_event(&event, &data) {
                Ok(read) => (read.name, read.data),
                Err(Error::Decode(DecodeError::UnknownEvent(_))) => return Ok(()),
                Err(error @ Error::Outdated { .. }) => return Err(error.into()),
                Err(_) => (event, data),
            };
            if run.said().staged.len() == STAGING {
                run.ensure_started().await?;
            }
            run.send(event, data, stamp).await
        }
        Ok(Message::Started(handle)) if has_lines => run.started(handle).await,
        _ => Ok(()),
    }
}

fn failed(error: reqwest::Error) -> ProviderError {
    let was_sent = !error.is_connect() && !error.is_builder();
    let message = outbound::describe(error);
    if was_sent { ProviderError::unknown(message) } else { ProviderError::retry(message) }
}
