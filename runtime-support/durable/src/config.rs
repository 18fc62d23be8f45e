//! `fromset.toml`.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::api::LookupConfig;
use crate::duration::deserialize_some;
use crate::{
    Account, Builder, CommandProvider, HttpProvider, Limits, Policy, Provider, Sender, SenderConfig, SenderError, Store,
};

/// What `fromset.toml` says. Its paths count from its own folder.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The `.fsm` files.
    pub machines: Vec<PathBuf>,
    /// An SQLite file or a `postgres://` URL.
    pub db: Option<String>,
    /// The answer to each host guard, by its name.
    pub guards: BTreeMap<String, bool>,
    /// Whether the shell commands of crontabs run here. Whoever can write to the database can then run commands.
    pub crontab: bool,
    /// The table `[limits]`.
    pub limits: Limits,
    /// The tables `[accounts.NAME]`.
    pub accounts: BTreeMap<String, Account>,
    /// Further environment variables for the commands of providers, destinations and crontabs. The file cannot set them.
    #[serde(skip)]
    pub environment: Vec<(String, std::ffi::OsString)>,
    senders: BTreeMap<String, SenderConfig>,
    lookups: BTreeMap<String, LookupConfig>,
    providers: BTreeMap<String, ProviderConfig>,
    destinations: BTreeMap<String, ProviderConfig>,
    #[serde(skip)]
    folder: Option<PathBuf>,
}

/// A table `[providers.NAME]` or `[destinations.NAME]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProviderConfig {
    command: Vec<String>,
    asks: bool,
    close: Vec<String>,
    dispose: Vec<String>,
    release: Vec<String>,
    url: Option<String>,
    token_env: Option<String>,
    at_most_once: bool,
    ordered: Option<bool>,
    attempts: Option<NonZeroU32>,
    concurrency: Option<NonZeroUsize>,
    #[serde(deserialize_with = "deserialize_some")]
    backoff: Option<Duration>,
    #[serde(deserialize_with = "deserialize_some")]
    max_backoff: Option<Duration>,
    #[serde(deserialize_with = "deserialize_some")]
    timeout: Option<Duration>,
}

/// Why a configuration cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum ConfigError {
    /// The file cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read { path: PathBuf, source: std::io::Error },
    /// It is not TOML, or has a key or a value that does not belong. The line is not quoted, as it may hold a password.
    #[error("{}:{line}: {message}", path.display())]
    #[non_exhaustive]
    Invalid { path: PathBuf, line: usize, message: String },
    /// A provider's keys do not go together.
    #[error("the provider `{name}` {problem}")]
    #[non_exhaustive]
    Provider { name: String, problem: &'static str },
    /// A sender's settings cannot be used.
    #[error("the sender `{name}` {problem}")]
    #[non_exhaustive]
    Sender { name: String, problem: SenderError },
    /// A provider's token is not in the environment.
    #[error("the provider `{name}` takes its token from {variable}, which is not set")]
    #[non_exhaustive]
    MissingToken { name: String, variable: String },
    /// A lookup's token is not in the environment.
    #[error("the lookup `{name}` takes its token from {variable}, which is not set")]
    #[non_exhaustive]
    MissingLookupToken { name: String, variable: String },
}

impl Config {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, or is not a valid configuration.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let path = path.as_ref();
        let unreadable = |source| ConfigError::Read { path: path.to_owned(), source };
        let text = std::fs::read_to_string(path).map_err(unreadable)?;
        let mut config: Self = toml::from_str(&text).map_err(|error| ConfigError::Invalid {
            path: path.to_owned(),
            line: text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count()
                + 1,
            message: error.message().to_owned(),
        })?;
        let folder = path.parent().unwrap_or(Path::new(""));
        config.machines.iter_mut().for_each(|machine| *machine = folder.join(&machine));
        if let Some(db) = config.db.as_mut().filter(|db| !db.contains("://") && !db.starts_with("sqlite:")) {
            *db = folder.join(&db).to_string_lossy().into_owned();
        }
        config.folder = Some(std::path::absolute(folder.join(".")).map_err(unreadable)?);
        Ok(config)
    }

    /// The same settings for a program that runs no worker, and so needs no provider's token.
    #[doc(hidden)]
    #[must_use]
    pub fn without_tokens(mut self) -> Self {
        self.lookups.values_mut().for_each(|it| it.token_env = None);
        self.without_provider_tokens()
    }

    /// The same for one that pages through a sender's list.
    #[doc(hidden)]
    #[must_use]
    pub fn without_provider_tokens(mut self) -> Self {
        self.providers.values_mut().chain(self.destinations.values_mut()).for_each(|it| it.token_env = None);
        self
    }

    /// The tables `[senders.NAME]`, with their secrets, for [`Server::sender`](crate::Server::sender).
    ///
    /// # Errors
    /// If one is not described in full, or its secret is missing.
    pub fn senders(&self) -> Result<Vec<Sender>, ConfigError> {
        let read = |(name, it): (&String, &SenderConfig)| {
            it.sender(self.folder()).map_err(|problem| ConfigError::Sender { name: name.clone(), problem })
        };
        self.senders.iter().map(read).collect()
    }

    /// The file's folder, where commands run.
    #[must_use]
    pub fn folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new("."))
    }

    /// A builder with these limits, providers, destinations and accounts. The caller adds the machines.
    ///
    /// # Errors
    /// If a provider is not described in full.
    pub fn builder(&self) -> Result<Builder, ConfigError> {
        let mut builder = Store::builder().limits(self.limits.clone());
        builder.secret_variables = self.secret_variables().cloned().collect();
        if self.crontab {
            builder = builder.crontab_shell(self.folder(), self.environment.clone());
        }
        for (name, lookup) in &self.lookups {
            let missing =
                |variable: &String| ConfigError::MissingLookupToken { name: name.clone(), variable: variable.clone() };
            let token = lookup
                .token_env
                .as_ref()
                .map(|variable| token_in(variable).ok_or_else(|| missing(variable)))
                .transpose()?;
            builder = builder.lookup(name, lookup.lookup(token.as_deref().map(str::trim)));
        }
        let builder =
            self.accounts.iter().fold(builder, |builder, (name, account)| builder.account(name, account.clone()));
        let providers = self.providers.iter().map(|it| (Role::Provider, it));
        let mut all = providers.chain(self.destinations.iter().map(|it| (Role::Destination, it)));
        all.try_fold(builder, |builder, (role, (name, provider))| provider.add(name, role, self, builder))
    }

    /// Each is for one account or one endpoint, so no command gets it.
    fn secret_variables(&self) -> impl Iterator<Item = &String> {
        let endpoints = self.providers.values().chain(self.destinations.values()).map(|it| &it.token_env);
        let senders = self.senders.values().flat_map(|it| [&it.secret_env, &it.verify_token_env]);
        endpoints
            .chain(senders)
            .chain(self.lookups.values().map(|it| &it.token_env))
            .chain(self.accounts.values().map(|account| &account.token_env))
            .flatten()
    }
}

fn token_in(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|token| !token.is_empty())
}

#[derive(Clone, Copy)]
enum Role {
    Provider,
    Destination,
}

impl Role {
    fn add(self, builder: Builder, name: &str, provider: impl Provider, policy: Policy) -> Builder {
        match self {
            Self::Provider => builder.provider(name, provider, policy),
            Self::Destination => builder.destination(name, provider, policy),
        }
    }
}

impl ProviderConfig {
    fn add(&self, name: &str, role: Role, config: &Config, builder: Builder) -> Result<Builder, ConfigError> {
        let wrong = |problem| Err(ConfigError::Provider { name: name.to_owned(), problem });
        let cleans_up = [&self.close, &self.dispose, &self.release].iter().any(|command| !command.is_empty());
        match (&self.url, self.command.is_empty()) {
            (None, true) | (Some(_), false) => wrong("needs either `command` or `url`"),
            (None, _) if self.token_env.is_some() => wrong("has `token_env`, which goes with `url`"),
            (Some(_), _) if self.asks || cleans_up => wrong("has `asks` or a clean-up, which go with `command`"),
            (Some(url), _) if !reqwest::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) => {
                wrong("needs an http:// or https:// URL")
            }
            (Some(url), _) => {
                let mut provider = HttpProvider::new(url);
                if let Some(variable) = self.token_env.clone() {
                    let token = token_in(&variable);
                    provider =
                        provider.bearer(token.ok_or(ConfigError::MissingToken { name: name.to_owned(), variable })?);
                }
                Ok(role.add(builder, name, provider, self.policy()))
            }
            (None, _) => {
                let provider = CommandProvider::new(&self.command).folder(config.folder());
                let provider =
                    config.environment.iter().fold(provider, |provider, (name, value)| provider.env(name, value));
                let provider = config.secret_variables().fold(provider, CommandProvider::env_remove);
                let provider = provider.on_close(&self.close).on_dispose(&self.dispose).on_release(&self.release);
                Ok(role.add(builder, name, if self.asks { provider.asks() } else { provider }, self.policy()))
            }
        }
    }

    fn policy(&self) -> Policy {
        let default = Policy::default();
        Policy {
            at_most_once: self.at_most_once,
            attempts: self.attempts.map_or(default.attempts, |attempts| attempts.get().into()),
            backoff: self.backoff.unwrap_or(default.backoff),
            max_backoff: self.max_backoff.unwrap_or(default.max_backoff),
            timeout: self.timeout.unwrap_or(default.timeout),
            concurrency: self.concurrency.map_or(default.concurrency, NonZeroUsize::get),
            ordered: self.ordered.unwrap_or(default.ordered),
        }
    }
}
