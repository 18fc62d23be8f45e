//! A webhook as it came.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use fromset::__private::wire::ELEMENT;
use fromset::Time;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::clock::millis;
use crate::db::Fetched;
use crate::digest::{bytes_digest, time_prefix};

/// Parts of the names of headers that hold a credential, or the URL that may.
const SECRET: &str = "-sig- -sign- assertion auth bearer cookie credential forwarded-uri hash hmac jwt key oidc original-ur \
    passw pwd secret session signature token";
/// Parts that only look like one of those.
const HARMLESS: &str = "author- idempotency-token session-id-";
/// What a key that is no credential is the key of.
const KEYED: &str = "aggregate business correlation customer dedup deduplication document entity event group idempotency \
    issue item message object order ordering partition project record resource routing row shard subject";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hook {
    /// Empty in a dead letter of schema 1.
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub at: i64,
    /// The machines that it could reach, between spaces, unless it was for all.
    #[serde(default)]
    pub machine: Option<String>,
    /// In lower case. Of two with one name, an envelope reads the first.
    pub headers: BTreeMap<String, String>,
    /// Whether the body is given in hex, because a database takes no such text.
    #[serde(default)]
    pub is_hex: bool,
    pub body: Arc<str>,
    /// Set once the machines have read it.
    #[serde(skip)]
    pub taken: OnceLock<Taken>,
}

/// The machines that knew a webhook's type, each with the elements of a batch whose types it did not know.
pub(crate) type Taken = BTreeMap<String, Vec<usize>>;

impl Hook {
    /// Leaves out every header that may hold a credential, unless an envelope reads it.
    pub fn new(machine: Option<&str>, headers: &[(&str, &str)], body: &[u8], read: &[String], now: Time) -> Self {
        let named = headers.iter().rev().map(|(name, value)| (name.to_ascii_lowercase(), (*value).to_owned()));
        let is_kept = |name: &String| !is_secret(name) || read.contains(name) && !is_login(name);
        let text = str::from_utf8(body).ok().filter(|_| !body.contains(&0));
        Self {
            id: format!("{}{:020x}", time_prefix(millis(now)), fastrand::u128(..1 << 80)),
            at: millis(now),
            machine: machine.map(str::to_owned),
            headers: named.filter(|(name, _)| is_kept(name)).collect(),
            is_hex: text.is_none(),
            body: text.map_or_else(|| hex::encode(body).into(), Arc::from),
            taken: OnceLock::new(),
        }
    }

    /// The request as it would be with one element of its batch, which is then parked or buried by itself.
    pub fn element(&self, machine: &str, position: usize, body: String) -> Self {
        let mut headers = self.headers.clone();
        headers.insert(ELEMENT.to_owned(), position.to_string());
        let id = format!("{}.{machine}.{position}", self.id);
        Self {
            id,
            at: self.at,
            machine: Some(machine.to_owned()),
            headers,
            is_hex: false,
            body: body.into(),
            taken: OnceLock::new(),
        }
    }

    pub fn read(row: &Fetched) -> Result<Self> {
        Ok(Self {
            id: row.text(0)?.to_owned(),
            at: row.int(1)?,
            machine: row.maybe_text(2)?.map(str::to_owned),
            headers: row.json(3)?,
            is_hex: row.int(4)? != 0,
            body: row.text(5)?.into(),
            taken: OnceLock::new(),
        })
    }

    /// For the id of an element, that of its batch and its position there.
    pub fn batch_of(id: &str) -> Option<(&str, usize)> {
        Some((id.split_once('.')?.0, id.rsplit_once('.')?.1.parse().ok()?))
    }

    pub fn header_list(&self) -> Vec<(&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        if self.is_hex { hex::decode(&*self.body).unwrap_or_default().into() } else { self.body.as_bytes().into() }
    }
}

fn is_secret(name: &str) -> bool {
    let looks_secret = |name: &str| SECRET.split(' ').any(|part| name.contains(part));
    let mut name = format!("-{}-", name.replace('_', "-").replace("-key", "key"));
    if !looks_secret(&name) {
        return false;
    }
    for harmless in KEYED.split(' ').map(|thing| format!("{thing}key")).chain(HARMLESS.split(' ').map(String::from)) {
        name = name.replace(&harmless, "-");
    }
    looks_secret(&name)
}

fn is_login(name: &str) -> bool {
    matches!(name, "authorization" | "proxy-authorization" | "cookie")
}

/// What an event remembers of its webhook.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeptHook {
    /// In `fromset_hook`.
    pub id: String,
    /// Of the body, by which a repeat is known whatever the source now makes of it.
    pub digest: String,
    /// The webhook itself, until it has to be fetched.
    #[serde(skip)]
    pub at_hand: Option<Arc<Hook>>,
}

impl KeptHook {
    pub fn of(hook: &Arc<Hook>) -> Self {
        Self { id: hook.id.clone(), digest: bytes_digest(hook.body.as_bytes()), at_hand: Some(hook.clone()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_left_out_and_what_an_envelope_may_read_is_not() {
        let kept = [
            "ce-partitionkey",
            "i-twilio-idempotency-token",
            "idempotency-key",
            "x-author",
            "x-event-key",
            "x-github-event",
            "x-order-key",
            "x-session-id",
            "x-shop-key",
        ];
        let dropped = [
            "Authorization",
            "Cookie",
            "Verif-Hash",
            "X-Session-Token",
            "X-Webhook-Sig",
            "Stripe-Signature",
            "X-Api-Key",
            "X-Gitlab-Token",
            "X-Shopify-Hmac-Sha256",
        ];
        let headers: Vec<_> = kept.iter().chain(&dropped).map(|name| (*name, "x")).collect();
        let hook = Hook::new(None, &headers, b"{}", &["x-shop-key".into(), "authorization".into()], Time::EPOCH);
        assert_eq!(hook.headers.keys().collect::<Vec<_>>(), kept);
    }
}
