//! What all requests to other servers share.

use std::net::IpAddr;
use std::time::Duration;

use fromset::Time;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, Url, redirect};

/// It follows no redirect, and uses no proxy for this host itself.
pub(crate) fn client(url: &str) -> reqwest::Result<Client> {
    let client = Client::builder().redirect(redirect::Policy::none()).user_agent("fromset");
    if is_loopback(url) { client.no_proxy() } else { client }.build()
}

fn is_loopback(url: &str) -> bool {
    let url = Url::parse(url).ok();
    let host = url.as_ref().and_then(Url::host_str).unwrap_or_default().trim_matches(['[', ']', '.']);
    let is_own = |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    host.rsplit('.').next() == Some("localhost") || host.parse().is_ok_and(is_own)
}

pub(crate) fn is_worth_retrying(status: u16) -> bool {
    matches!(status, 408 | 409 | 425 | 429 | 500..)
}

pub(crate) fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    wait(headers.get(RETRY_AFTER)?.to_str().ok()?.trim(), now)
}

/// `Retry-After` is a number of seconds, or a date.
fn wait(text: &str, now: Time) -> Option<Duration> {
    let seconds = text.parse::<f64>().ok().or_else(|| {
        let until = Time::from(httpdate::parse_http_date(text).ok()?);
        Some((until.unix_nanos() - now.unix_nanos()) as f64 / 1e9)
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The URL is left out, as it may hold a secret.
pub(crate) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_this_host_is_loopback() {
        let own = [
            "localhost:80",
            "LOCALHOST.",
            "api.localhost",
            "127.0.0.1",
            "127.8.0.1",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "0.0.0.0",
        ];
        assert_eq!(own.map(|host| is_loopback(&format!("http://{host}/"))), [true; 8]);
        let other = ["localhost.example", "notlocalhost", "192.0.2.1"];
        assert_eq!(other.map(|host| is_loopback(&format!("http://{host}/"))), [false; 3]);
    }

    #[test]
    fn a_wait_is_seconds_or_a_date() {
        let texts = ["120", "Thu, 01 Jan 1970 00:03:00 GMT", "Thu, 01 Jan 1970 00:00:00 GMT", "-1", "soon"];
        let waits = texts.map(|text| wait(text, Time::from_unix(60)).map(|wait| wait.as_secs()));
        assert_eq!(waits, [Some(120), Some(120), None, None, None]);
    }
}
