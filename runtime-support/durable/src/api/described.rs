//! Where a sender's objects are, in Rust and in `fromset.toml`.

use std::collections::BTreeMap;

use base64::Engine;
use serde::Deserialize;

/// A sender's API. It answers lookups, and lists the objects for [`Export::sender`](crate::Export::sender).
///
/// ```
/// # use fromset_durable::Lookup;
/// let orders = Lookup::new("https://shop.example/orders/{key}").list("https://shop.example/orders").bearer("token");
/// let stripe = Lookup::stripe("rk_live_…");
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Lookup {
    pub(super) url: Option<String>,
    pub(super) list_url: Option<String>,
    /// For Stripe, whose addresses follow from the machine.
    pub(super) base_url: Option<String>,
    pub(super) headers: Vec<(String, String)>,
}

impl Lookup {
    /// One that gives an object at this URL, in which `{key}` stands for the row's key.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..Self::default() }
    }

    /// Stripe's, for a machine with `envelope stripe`. A restricted key that may read the objects will do.
    pub fn stripe(api_key: impl AsRef<str>) -> Self {
        Self::default().base_url(super::stripe::BASE_URL).bearer(api_key)
    }

    /// Has Stripe's API asked for at another address, such as a mock's.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Self { base_url: Some(url.into()), ..self }
    }

    /// Sets the URL of the list's first page.
    pub fn list(self, url: impl Into<String>) -> Self {
        Self { list_url: Some(url.into()), ..self }
    }

    /// Sends this bearer token.
    pub fn bearer(self, token: impl AsRef<str>) -> Self {
        self.header("Authorization", format!("Bearer {}", token.as_ref()))
    }

    /// Sends this header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

impl std::fmt::Debug for Lookup {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lookup").finish_non_exhaustive()
    }
}

/// A table `[lookups.NAME]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct LookupConfig {
    url: Option<String>,
    list_url: Option<String>,
    base_url: Option<String>,
    pub token_env: Option<String>,
    token_header: Option<String>,
    user: Option<String>,
    headers: BTreeMap<String, String>,
}

impl LookupConfig {
    pub fn lookup(&self, token: Option<&str>) -> Lookup {
        let Self { url, list_url, base_url, headers, .. } = self.clone();
        let base_url = base_url.or_else(|| url.is_none().then(|| super::stripe::BASE_URL.to_owned()));
        let lookup = Lookup { url, list_url, base_url, headers: headers.into_iter().collect() };
        match (token, &self.token_header, &self.user) {
            (None, ..) => lookup,
            (Some(token), Some(name), _) => lookup.header(name, token),
            (Some(token), _, Some(user)) => lookup.header(
                "Authorization",
                format!("Basic {}", base64::prelude::BASE64_STANDARD.encode(format!("{user}:{token}"))),
            ),
            (Some(token), ..) => lookup.bearer(token),
        }
    }
}
