//! A handler that is running behind a URL, and the command that reads its rows.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;
use std::time::Duration;

use fromset::webhook::{self as signature, Scheme};
use fromset_core::json::Value;
use fromset_ir::matrix::PositionId;
use fromset_ir::model::EventId;
use fromset_testing::conformance::{Answer, Handler, Sending, Situation};
use fromset_tools::webhook::{self, Address};
use reqwest::blocking::Client;
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Certificate, Url, redirect};

use super::child::Child;
use super::error::{Broken, HttpError, SECRET, excerpt};
use super::reference::Reference;
use super::request::serialise;

/// How much of an answer's body is waited for.
const BODY_BYTES: u64 = 10 << 20;

/// After a 202 the row is read again, with pauses that double.
const FIRST_PAUSE: Duration = Duration::from_millis(10);

/// The header that stands in for the sender's record, where the verdict is `lookup`.
const SENDER_STATE: &str = "Fromset-Sender-State";

/// Where events are posted, and how.
pub struct Endpoint {
    pub url: HookUrl,
    /// The sender whose signature each request gets.
    pub sign: Option<Scheme>,
    pub headers: Vec<Header>,
    /// A PEM file of certificates to trust, beside the system's.
    pub cacert: Option<PathBuf>,
}

/// An address as it was written, which is how Twilio signs it.
#[derive(Clone)]
pub struct HookUrl(String);

impl FromStr for HookUrl {
    type Err = HttpError;

    fn from_str(text: &str) -> Result<Self, HttpError> {
        let is_web = Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        is_web.then(|| Self(text.to_owned())).ok_or(HttpError::Url)
    }
}

#[derive(Clone)]
pub struct Header(HeaderName, HeaderValue);

impl FromStr for Header {
    type Err = HttpError;

    fn from_str(text: &str) -> Result<Self, HttpError> {
        let read = |(name, value): (&str, &str)| Some(Self(name.parse().ok()?, value.trim().parse().ok()?));
        text.split_once(':').and_then(read).ok_or(HttpError::Header)
    }
}

pub struct Http<'a> {
    model: &'a Reference<'a>,
    client: Client,
    url: &'a str,
    headers: &'a [Header],
    signer: Option<(Scheme, String)>,
    reader: &'a [OsString],
    timeout: Duration,
    /// Under which the handler keeps the last row that was posted to.
    row_key: String,
    /// The longest pause before a row is read again.
    patience: Duration,
}

impl<'a> Http<'a> {
    pub fn new(
        model: &'a Reference,
        endpoint: &'a Endpoint,
        reader: &'a [OsString],
        timeout: Duration,
    ) -> Result<Self, HttpError> {
        let url = &endpoint.url.0;
        let signer = endpoint.sign.map(|scheme| {
            let secret = std::env::var(SECRET).unwrap_or_default();
            scheme.check_secret(&secret).map(|()| (scheme, secret)).map_err(HttpError::Secret)
        });
        // Requests go to the address that was given and nowhere else: no proxy, and no redirect. No connection is
        // kept either, since a server may close one just as it is used again.
        let client = Client::builder().no_proxy().redirect(redirect::Policy::none()).pool_max_idle_per_host(0);
        let roots = endpoint.cacert.as_deref().map_or(Ok(Vec::new()), certificates)?;
        let client = roots.into_iter().fold(client, reqwest::blocking::ClientBuilder::add_root_certificate);
        let client = client.user_agent(concat!("fromset/", env!("CARGO_PKG_VERSION"))).build();
        let client = client.map_err(|error| HttpError::Post(url.clone(), error))?;
        Ok(Self {
            model,
            client,
            url,
            headers: &endpoint.headers,
            signer: signer.transpose()?,
            reader,
            timeout,
            row_key: String::new(),
            patience: timeout / 4,
        })
    }

    /// Gives the status, and the start of the body.
    fn post(&mut self, to: &Situation<'_, PositionId>, step: Sending) -> Result<(u16, String), HttpError> {
        let address = Address { key: to.key, id: to.id, stamp: step.stamp() };
        let sample = self.model.sample(step);
        let spelling = sample.spelling.expect("an event that cannot be posted has no samples");
        let (headers, body) = serialise(&self.model.sender, spelling, &sample.event, &sample.extra, address);
        self.row_key = self.model.key_in(&headers, &body).unwrap_or_else(|| address.key.to_owned());
        let mut request = self.client.post(self.url).timeout(self.timeout);
        if let Some((scheme, secret)) = &self.signer {
            let unsigned = signature::Request::new(&[], body.as_bytes()).url(self.url);
            let signed = signature::sign(*scheme, secret, address.id, &unsigned).map_err(HttpError::Secret)?;
            // The envelope may have put the id in a header that the scheme signs.
            let is_new = |name: &str| !headers.iter().any(|(other, _)| other.eq_ignore_ascii_case(name));
            request = signed.into_iter().filter(|it| is_new(it.0)).fold(request, |all, it| all.header(it.0, it.1));
        }
        request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        request = self.headers.iter().fold(request, |request, Header(name, value)| request.header(name, value));
        if let Some(record) = to.record.and_then(|&it| HeaderValue::from_str(&self.model.matrix[it].stored).ok()) {
            request = request.header(SENDER_STATE, record);
        }
        let mut response = request.body(body).send().map_err(|error| match error.is_timeout() {
            true => HttpError::Timeout(self.url.into(), self.timeout),
            false => HttpError::Post(self.url.into(), error),
        })?;
        // A handler may commit only as it ends its answer.
        let mut body = Vec::new();
        let _ = response.by_ref().take(BODY_BYTES).read_to_end(&mut body);
        Ok((response.status().as_u16(), excerpt(&body)))
    }

    fn read(&self, key: &str) -> Result<Result<PositionId, String>, HttpError> {
        let with_key =
            |word: &OsString| word.to_str().map_or_else(|| word.clone(), |it| it.replace("{key}", key).into());
        let words: Vec<_> = self.reader.iter().map(with_key).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args((words == self.reader).then_some(key)).env("FROMSET_KEY", key);
        let printed = Child::output(&mut command, self.timeout).map_err(HttpError::Read)?;

        let text = String::from_utf8_lossy(&printed);
        let text = text.trim_start_matches('\u{feff}').trim();
        let junk = || HttpError::Junk(excerpt(&printed));
        let state = match serde_json::from_str(text) {
            Ok(Value::Object(mut row)) => row.remove("state").ok_or_else(junk)?,
            Ok(state @ (Value::String(_) | Value::Null)) => state,
            _ if text.contains('\n') => return Err(junk()),
            _ => text.into(),
        };
        Ok(self.model.state_called(webhook::text(&state).as_deref()))
    }
}

fn certificates(path: &Path) -> Result<Vec<Certificate>, HttpError> {
    let parse = |pem: Vec<u8>| Certificate::from_pem_bundle(&pem).ok().filter(|all| !all.is_empty());
    let read =
        std::fs::read(path).and_then(|pem| parse(pem).ok_or_else(|| io::Error::other("it holds no PEM certificate")));
    read.map_err(|error| HttpError::Certificate(path.to_owned(), error))
}

impl Handler<PositionId> for Http<'_> {
    type Error = Broken;

    /// A new key is a row in the initial state, which is where every script starts here.
    async fn reset(&mut self, _: &str, _: &PositionId) -> Result<(), Broken> {
        Ok(())
    }

    async fn deliver(&mut self, to: Situation<'_, PositionId>, step: Sending) -> Result<Answer<PositionId>, Broken> {
        let posted = self.post(&to, step);
        posted.and_then(|(status, body)| Ok(Answer::Status { status, state: self.read(&self.row_key)?, body })).map_err(
            |cause| Broken { during: self.model.pair_name(EventId::new(step.event), *to.from), breach: cause.into() },
        )
    }

    async fn read_again(&mut self, _: &str, attempt: u32) -> Result<Option<Result<PositionId, String>>, Broken> {
        let pause = FIRST_PAUSE * 2_u32.pow(attempt);
        if pause > self.patience {
            // A handler that has let one wait run out is wrong, and the next failures need not take as long.
            self.patience /= 4;
            return Ok(None);
        }
        std::thread::sleep(pause);
        let broken =
            |cause: HttpError| Broken { during: "the wait for a parked event".to_owned(), breach: cause.into() };
        self.read(&self.row_key).map(Some).map_err(broken)
    }
}
