//! Opens a store.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use fromset::__private::wire::is_alike;
use fromset::json::JsonMachine;

use super::handle::Store;
use crate::api::Api;
use crate::db::Database;
use crate::deploy::{Terms, deploy};
use crate::engine::Engine;
use crate::machine::Hosted;
use crate::provider::Registered;
use crate::provider::child::Environment;
use crate::record::account::Accounts;
use crate::record::outbox::topic;
use crate::record::progress::LOOKUP;
use crate::schedule::shell::Shell;
use crate::shared::Shared;
use crate::{Account, Clock, Error, ExportError, Limits, Lookup, Policy, Provider, Result};

/// Describes a [`Store`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    machines: Vec<Hosted>,
    providers: Vec<(String, Registered)>,
    destinations: Vec<(String, Registered)>,
    lookups: BTreeMap<String, Lookup>,
    accounts: BTreeMap<String, Account>,
    crontab_shell: Option<Shell>,
    /// The variables that hold secrets, which no crontab command gets.
    pub(crate) secret_variables: Vec<String>,
    limits: Limits,
    clock: Clock,
    must_exist: bool,
    terms: Terms,
}

impl Store {
    /// Starts to describe a store.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// Hosts a machine.
    pub fn machine(mut self, machine: impl JsonMachine + Send + Sync + 'static) -> Self {
        self.machines.push(Hosted::new(machine));
        self
    }

    /// Has `provider` carry out an effect. `name` is `Machine.Effect`, or `Effect` for that of any machine, and
    /// `Machine.lookup` or `lookup` to answer lookups. The longer form wins.
    pub fn provider(mut self, name: impl Into<String>, provider: impl Provider, policy: Policy) -> Self {
        self.providers.push((name.into(), Registered::new(provider, policy)));
        self
    }

    /// Has a sender's API answer lookups and list objects. `name` is a machine's, or `stripe` for every machine of Stripe's
    /// that has none of its own. A provider called `Machine.lookup` answers in its place.
    pub fn lookup(mut self, name: impl Into<String>, lookup: Lookup) -> Self {
        self.lookups.insert(name.into(), lookup);
        self
    }

    /// Adds a destination, to which schedules can hand a text.
    pub fn destination(mut self, name: impl AsRef<str>, provider: impl Provider, policy: Policy) -> Self {
        self.destinations.push((topic::destination(name.as_ref()), Registered::new(provider, policy)));
        self
    }

    /// Adds an account.
    pub fn account(mut self, name: impl Into<String>, account: Account) -> Self {
        self.accounts.insert(name.into(), account);
        self
    }

    /// Lets this store's workers run the commands of crontabs, in this folder. Otherwise those wait for a worker that may.
    /// They get these further variables. Whoever can write to the database can then run commands here.
    pub fn crontab_shell(
        mut self,
        folder: impl Into<PathBuf>,
        environment: impl IntoIterator<Item = (String, OsString)>,
    ) -> Self {
        let environment = Environment { set: environment.into_iter().collect(), hidden: Vec::new() };
        self.crontab_shell = Some(Shell { folder: folder.into(), environment });
        self
    }

    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the clock.
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Makes a missing SQLite file an error. By default it is created.
    pub fn must_exist(self) -> Self {
        Self { must_exist: true, ..self }
    }

    /// Leaves in charge the source that the database last started with, and carries no row over to this one. It suits a
    /// short-lived program beside a server. Where the two differ so that this one would damage a row, using the row
    /// gives [`Error::Outdated`].
    pub fn skip_row_check(mut self) -> Self {
        self.terms.is_guest = true;
        self
    }

    /// Carries the rows over to a new source as usual, but never back to one that the database has since left behind.
    pub fn never_roll_back(mut self) -> Self {
        self.terms.never_goes_back = true;
        self
    }

    /// Lets the start go on past a change that would stop it, such as `Invoice.total` for a field that is gone. The
    /// name is in the text of [`Error::Changed`].
    pub fn accept(mut self, name: impl Into<String>) -> Self {
        self.terms.accepted.push(name.into());
        self
    }

    /// Connects to a `postgres://` URL or an SQLite file, brings its tables up to date, and carries its rows over to
    /// any machine that has changed.
    ///
    /// # Errors
    /// If a provider names no effect, the database cannot be reached or is from a newer release, or what is stored
    /// cannot follow a change.
    pub async fn open(self, url: &str) -> Result<Store> {
        let mut machines = BTreeMap::new();
        for machine in self.machines {
            if let Some(repeated) = machines.insert(machine.name().to_owned(), machine) {
                return Err(Error::RepeatedMachine(repeated.name().to_owned()));
            }
        }
        let destinations = self.destinations.iter().filter_map(|(it, _)| topic::as_destination(it)).map(str::to_owned);
        let accounts = Accounts::new(self.accounts, destinations.collect())?;
        let apis = apis(&machines, &self.lookups)?;
        let answering = apis
            .iter()
            .map(|(name, api)| (format!("{name}.{LOOKUP}"), Registered::new(api.clone(), Policy::default())));
        let providers: BTreeMap<_, _> = by_topic(&machines, answering.chain(self.providers).collect())?
            .into_iter()
            .chain(self.destinations)
            .collect();
        let shared = Arc::new(Shared {
            database: Database::open(url, !self.must_exist).await?,
            headers: machines.values().flat_map(|machine| machine.shape.headers.clone()).collect(),
            machines,
            provided: providers.keys().cloned().collect(),
            accounts,
            limits: self.limits,
            clock: self.clock,
            signals: Default::default(),
            deployments: Default::default(),
            last_death: Default::default(),
        });
        if let Err(error) = deploy(&shared, &self.terms).await {
            shared.database.close().await;
            return Err(error);
        }
        let mut shell = self.crontab_shell;
        shell.iter_mut().for_each(|shell| shell.environment.hidden.clone_from(&self.secret_variables));
        Ok(Store {
            engine: Engine::start(shared.clone()),
            shared,
            providers: providers.into(),
            apis: apis.into(),
            crontab_shell: shell.map(Arc::new),
        })
    }
}

fn apis(machines: &BTreeMap<String, Hosted>, lookups: &BTreeMap<String, Lookup>) -> Result<BTreeMap<String, Api>> {
    const STRIPE: &str = "stripe";
    let names = |name: &str, machine: &Hosted| is_alike(name, machine.name());
    let covers = |name: &str, machine: &Hosted| name == STRIPE && machine.shape.object.kind.is_some();
    if let Some(name) = lookups.keys().find(|name| !machines.values().any(|it| names(name, it) || covers(name, it))) {
        return Err(match name.as_str() {
            STRIPE => ExportError::Settings {
                name: name.clone(),
                problem: "finds no machine with `envelope stripe` and Stripe's event names",
            }
            .into(),
            _ => Error::unknown("machine for the lookup", name, machines.keys().map(String::as_str)),
        });
    }
    let mut apis = BTreeMap::new();
    for machine in machines.values() {
        let own = lookups.iter().find(|(name, _)| names(name, machine));
        if let Some((name, lookup)) = own.or_else(|| lookups.iter().find(|(name, _)| covers(name, machine))) {
            apis.insert(machine.name().to_owned(), Api::new(name, lookup, &machine.shape)?);
        }
    }
    Ok(apis)
}

fn by_topic(
    machines: &BTreeMap<String, Hosted>,
    mut providers: Vec<(String, Registered)>,
) -> Result<BTreeMap<String, Registered>> {
    let mut topics = BTreeMap::new();
    providers.sort_by_key(|(name, _)| name.contains('.'));
    for (name, provider) in providers {
        let (only, effect) = name.split_once('.').map_or((None, name.as_str()), |(only, effect)| (Some(only), effect));
        let named = machines.iter().filter(|(machine, _)| only.is_none_or(|only| only == *machine));
        let served =
            named.filter_map(|(name, machine)| match machine.shape.effects.iter().any(|it| it.name == effect) {
                true => Some(topic::effect(name, effect)),
                false => (effect == LOOKUP).then(|| topic::lookup(name)),
            });
        let served: Vec<_> = served.collect();
        if served.is_empty() {
            return Err(Error::not_found("effect for the provider", name));
        }
        topics.extend(served.into_iter().map(|topic| (topic, provider.clone())));
    }
    Ok(topics)
}
