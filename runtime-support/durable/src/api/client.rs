//! Requests to a sender's API, for one machine.

use std::time::Duration;

use fromset::Time;
use fromset::json::Shape;
use reqwest::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};

use super::described::Lookup;
use super::stripe;
use crate::{ExportError, outbound};

const KEY: &str = "{key}";
const MOST_BYTES: usize = 32 << 20;
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Api {
    url: String,
    pub list: Option<Url>,
    headers: HeaderMap,
    client: Client,
}

impl Api {
    pub fn new(name: &str, lookup: &Lookup, machine: &Shape) -> Result<Self, ExportError> {
        let wrong = |problem| ExportError::Settings { name: name.to_owned(), problem };
        let of_stripe =
            lookup.base_url.as_ref().zip(machine.object.kind.as_ref()).map(|(base, kind)| stripe::urls(base, kind));
        let (url, list) = match (lookup.url.clone(), of_stripe) {
            (Some(url), _) => (url, lookup.list_url.clone()),
            (None, Some((url, list))) => (url, lookup.list_url.clone().or(Some(list))),
            (None, None) => return Err(wrong("needs `url`, since the machine's events name no object of Stripe's")),
        };
        let parse = |url: &str| {
            let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            url.ok_or(wrong("needs http:// or https:// URLs"))
        };
        // A key comes from outside, and must not choose where the token goes.
        if !url.contains(KEY) || parse(&url.replace(KEY, "1"))?.origin() != parse(&url.replace(KEY, "2"))?.origin() {
            return Err(wrong("needs `{key}` in the path or the query of its `url`"));
        }
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        for (name, value) in &lookup.headers {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.ok_or(wrong("has a token or a header that HTTP cannot carry"))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let client = outbound::client(&url).map_err(unreachable)?;
        Ok(Self { list: list.as_deref().map(parse).transpose()?, url, headers, client })
    }

    /// `None` for a key that would name another path.
    pub fn url_of(&self, key: &str) -> Option<Url> {
        let encoded: String = form_urlencoded::byte_serialize(key.as_bytes()).collect();
        let url = self.url.replace(KEY, &encoded.replace('+', "%20"));
        Url::parse(&url).ok().filter(|_| !matches!(key, "" | "." | ".."))
    }

    pub async fn get(&self, url: &Url, now: Time) -> Result<(HeaderMap, Vec<u8>), ExportError> {
        let request = self.client.get(url.clone()).headers(self.headers.clone()).timeout(TIMEOUT);
        let mut response = request.send().await.map_err(unreachable)?;
        if !response.status().is_success() {
            return Err(ExportError::Status {
                status: response.status().as_u16(),
                wait: outbound::retry_after(response.headers(), now),
            });
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > MOST_BYTES {
                return Err(ExportError::Answer("is over the limit of 32 MiB"));
            }
        }
        Ok((std::mem::take(response.headers_mut()), body))
    }
}

fn unreachable(error: reqwest::Error) -> ExportError {
    ExportError::Unreachable(outbound::describe(error))
}

impl ExportError {
    /// Whether asking again may help, and if so the least pause.
    pub(crate) fn pause(&self) -> Option<Duration> {
        match self {
            Self::Unreachable(_) => Some(Duration::ZERO),
            Self::Status { status, wait } if outbound::is_worth_retrying(*status) => Some(wait.unwrap_or_default()),
            _ => None,
        }
    }
}
