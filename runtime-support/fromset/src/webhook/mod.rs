//! Verifies the signatures of webhooks, in constant time.
//!
//! ```
//! use fromset::webhook::{Request, Scheme, verify};
//!
//! let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
//! let headers = [("X-Hub-Signature-256", signature)];
//! verify(Scheme::Github, &["It's a Secret to Everybody"], &Request::new(&headers, b"Hello, World!"))?;
//! # Ok::<(), fromset::webhook::VerifyError>(())
//! ```

mod schemes;
#[cfg(test)]
mod tests;

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::time::Duration;
use std::time::SystemTime;

use crate::Time;

/// How a sender signs its webhooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// `Stripe-Signature`: HMAC-SHA256 of the attempt's time and the body.
    Stripe,
    /// `X-Hub-Signature-256`: HMAC-SHA256 of the body.
    Github,
    /// `X-Twilio-Signature`: HMAC-SHA1 of the public URL and the sorted form fields, or HMAC-SHA256 where the request
    /// says so. It needs [`Request::url`].
    Twilio,
    /// `webhook-signature` of Standard Webhooks, `v1`: HMAC-SHA256 of the id, the attempt's time and the body.
    Standard,
}

impl Scheme {
    /// Checks that a secret has the form that this scheme needs, so that a server can refuse to start without one.
    ///
    /// # Errors
    /// [`VerifyError::BadSecret`] if it is blank or, for Standard Webhooks, not base64.
    pub fn check_secret(self, secret: &str) -> Result<(), VerifyError> {
        schemes::key(self, secret).map(drop)
    }
}

/// A webhook as it arrived.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    headers: &'a [(&'a str, &'a str)],
    body: &'a [u8],
    url: Option<&'a str>,
    now: Option<Time>,
    tolerance: Duration,
}

impl<'a> Request<'a> {
    /// A request with these headers, whose names match in any letter case, and the body's bytes exactly as received.
    #[must_use]
    pub fn new(headers: &'a [(&'a str, &'a str)], body: &'a [u8]) -> Self {
        Self { headers, body, url: None, now: None, tolerance: Duration::from_secs(300) }
    }

    /// Sets the whole URL that the sender called, with its query, as it was before any proxy.
    #[must_use]
    pub fn url(self, url: &'a str) -> Self {
        Self { url: Some(url), ..self }
    }

    /// Sets the present time, in place of the system's clock.
    #[must_use]
    pub fn now(self, now: Time) -> Self {
        Self { now: Some(now), ..self }
    }

    /// Sets how far a signed time may be from the present, either way. The default is five minutes.
    #[must_use]
    pub fn tolerance(self, tolerance: Duration) -> Self {
        Self { tolerance, ..self }
    }

    fn header(&self, name: &'static str) -> Result<&'a str, VerifyError> {
        let found = self.headers.iter().find(|(header, _)| header.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.trim()).ok_or(VerifyError::MissingHeader(name))
    }

    fn unix_now(&self) -> i64 {
        self.now.unwrap_or_else(|| SystemTime::now().into()).unix()
    }

    fn is_recent(&self, signed_at: i64) -> bool {
        self.unix_now().abs_diff(signed_at) <= self.tolerance.as_secs()
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request").field("bytes", &self.body.len()).finish_non_exhaustive()
    }
}

/// Checks that one of `secrets` signed the request. Give the old and the new secret while you rotate them.
///
/// # Errors
/// If no secret signed it, or it was signed too long ago. With no secrets, every request fails.
pub fn verify(scheme: Scheme, secrets: &[impl AsRef<str>], request: &Request<'_>) -> Result<(), VerifyError> {
    let keys = secrets.iter().map(|secret| schemes::key(scheme, secret.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let claim = schemes::claim(scheme, request)?;
    if !keys.iter().any(|key| claim.is_signed_by(key)) {
        return Err(VerifyError::Mismatch);
    }
    match claim.signed_at {
        Some(signed_at) if !request.is_recent(signed_at) => Err(VerifyError::Expired),
        _ => Ok(()),
    }
}

/// The headers with which a sender would sign the request, for testing a handler. Only Standard Webhooks uses `id`.
///
/// # Errors
/// If the secret does not have the scheme's form, or the scheme signs the URL and there is none.
pub fn sign(
    scheme: Scheme,
    secret: &str,
    id: &str,
    request: &Request<'_>,
) -> Result<Vec<(&'static str, String)>, VerifyError> {
    schemes::sign(scheme, &schemes::key(scheme, secret)?, id, request)
}

/// Why a webhook is not to be trusted. It holds no secret and no signature, so it is safe to log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VerifyError {
    /// The request lacks this header.
    MissingHeader(&'static str),
    /// This header does not have the scheme's form.
    MalformedHeader(&'static str),
    /// No signature matches any secret.
    Mismatch,
    /// The signature is right, but its time is outside the tolerance.
    Expired,
    /// The scheme signs the URL, and none was given.
    MissingUrl,
    /// A secret is blank, or does not have the scheme's form.
    BadSecret,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingHeader(name) => write!(f, "the header {name} is missing"),
            Self::MalformedHeader(name) => write!(f, "the header {name} is malformed"),
            Self::Mismatch => f.write_str("the signature does not match"),
            Self::Expired => f.write_str("the signature's time is too far from the present"),
            Self::MissingUrl => f.write_str("this scheme signs the public URL, and none was given"),
            Self::BadSecret => f.write_str("a secret is blank or, for Standard Webhooks, not base64 after `whsec_`"),
        }
    }
}

impl core::error::Error for VerifyError {}
