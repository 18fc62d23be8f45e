//! Accounts: who owns a process, and what each may use.

use fromset::Pid;
use serde::{Deserialize, Serialize};

use crate::db::args;
use crate::outbox::topic;
use crate::store::Shared;
use crate::tx::{Instance, Tx};
use crate::{Command, Error, Origin, Result, Store};

/// The account of a caller that names none, and of the rows that webhooks make.
pub(crate) const DEFAULT_ACCOUNT: &str = "default";

/// A table `[accounts.NAME]` of `fromset.toml`. Unless it is declared too, the account `default` may use everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Account {
    /// The zone of its schedules, such as `Europe/Amsterdam`.
    pub timezone: Option<String>,
    /// The other accounts that it may use: it can start processes as them, and see and steer theirs.
    pub accounts: Vec<String>,
    /// The destinations that it may use.
    pub destinations: Vec<String>,
    /// The account of the children that it delegates, in place of its own. It must be one of `accounts`.
    pub delegate_as: Option<String>,
    /// The environment variable with the bearer token that stands for it over HTTP.
    pub token_env: Option<String>,
}

/// Where the answer to an event should go. A row hands the latest one that it was given to its providers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Route {
    /// The name of a destination.
    pub destination: Option<String>,
    /// The id of a conversation there.
    pub conversation: Option<String>,
}

impl Route {
    /// Whether it names neither.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.destination.is_none() && self.conversation.is_none()
    }
}

/// Who is asking. The default is a person, with the account `default`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Caller {
    pub(crate) account: Option<String>,
    pub(crate) pid: Option<Pid>,
    pub(crate) route: Route,
}

impl Caller {
    /// Sets a person's account.
    pub fn account(self, name: impl Into<String>) -> Self {
        Self { account: Some(name.into()), ..self }
    }

    /// Makes the caller a process, as a provider is. It then has that process's account.
    pub fn pid(self, pid: Pid) -> Self {
        Self { pid: Some(pid), ..self }
    }

    /// Sets where answers should go.
    pub fn route(self, route: Route) -> Self {
        Self { route, ..self }
    }

    pub(super) fn origin(&self) -> Origin {
        self.pid.clone().map_or(Origin::Caller, Origin::Process)
    }
}

impl Shared {
    pub fn account(&self, name: &str) -> Result<&Account> {
        self.accounts.get(name).ok_or_else(|| Error::unknown("account", name, self.accounts.keys().map(String::as_str)))
    }

    pub fn check_may_use(&self, account: &str, other: &str) -> Result<()> {
        let is_allowed = account == other || self.account(account)?.accounts.iter().any(|it| it == other);
        if is_allowed { Ok(()) } else { Err(Error::not_allowed(account, "account", other)) }
    }

    pub fn check_destination(&self, account: &str, name: &str) -> Result<()> {
        if !self.providers.contains_key(&topic::destination(name)) {
            return Err(Error::unknown("destination", name, self.destinations()));
        }
        let is_allowed = self.account(account)?.destinations.iter().any(|it| it == name);
        if is_allowed { Ok(()) } else { Err(Error::not_allowed(account, "destination", name)) }
    }

    fn destinations(&self) -> impl Iterator<Item = &str> {
        self.providers.keys().filter_map(|name| topic::as_destination(name))
    }

    /// Adds the default account, and checks that the others name only what exists.
    pub fn complete_accounts(&mut self) -> Result<()> {
        let (accounts, destinations) =
            (self.accounts.keys().cloned().collect(), self.destinations().map(str::to_owned).collect());
        self.accounts.entry(DEFAULT_ACCOUNT.to_owned()).or_insert(Account {
            accounts,
            destinations,
            ..Account::default()
        });
        for (name, account) in &self.accounts {
            crate::limits::check_name("account", name)?;
            account.accounts.iter().try_for_each(|other| self.account(other).map(drop))?;
            account.destinations.iter().try_for_each(|destination| self.check_destination(name, destination))?;
            account.delegate_as.iter().try_for_each(|other| self.check_may_use(name, other))?;
        }
        Ok(())
    }
}

impl Store {
    /// The caller's account.
    ///
    /// # Errors
    /// If its account or its process does not exist, or the database fails.
    pub async fn account_of(&self, caller: &Caller) -> Result<String> {
        let name = match &caller.pid {
            Some(pid) => self.existing(pid).await?.process.account().to_owned(),
            None => caller.account.as_deref().unwrap_or(DEFAULT_ACCOUNT).to_owned(),
        };
        self.shared.account(&name)?;
        Ok(name)
    }

    /// The accounts that the caller may use, its own first.
    ///
    /// # Errors
    /// As for [`Store::account_of`].
    pub async fn agents(&self, caller: &Caller) -> Result<Vec<(String, Account)>> {
        let own = self.account_of(caller).await?;
        let usable = self.shared.accounts.iter().filter(|(name, _)| self.shared.check_may_use(&own, name).is_ok());
        let mut agents: Vec<_> = usable.map(|(name, account)| (name.clone(), account.clone())).collect();
        agents.sort_by_key(|(name, _)| *name != own);
        Ok(agents)
    }

    /// A process that exists, and that the account may use.
    pub(crate) async fn usable_process(&self, account: &str, pid: &Pid) -> Result<Instance> {
        let instance = self.existing(pid).await?;
        self.shared.check_may_use(account, instance.process.account())?;
        Ok(instance)
    }

    /// If there is no such row, the error suggests one of its neighbours in the index.
    async fn existing(&self, pid: &Pid) -> Result<Instance> {
        self.shared.machine(pid.machine())?;
        if let Some(instance) = self.instance(pid).await? {
            return Ok(instance);
        }
        let sql = "
            SELECT pid FROM (SELECT pid FROM fromset_instance WHERE pid < $1 ORDER BY pid DESC LIMIT 100) AS below
            UNION ALL SELECT pid FROM (SELECT pid FROM fromset_instance WHERE pid > $1 ORDER BY pid LIMIT 100) AS above";
        let near = self.shared.database.read(sql, args![pid.as_str()]).await?;
        Err(Error::unknown("process", pid.as_str(), near.iter().filter_map(|row| row.text(0).ok())))
    }
}

impl Tx<'_> {
    /// Refuses an event that its sender may not give to the locked row.
    pub(crate) fn admit(&self, command: &Command) -> Result<()> {
        let Ok(Instance { process, .. }) = self.instance(&command.pid) else { return Ok(()) };
        if let Some(account) = &command.account {
            self.shared.check_may_use(account, process.account())?;
        }
        if process.non_interactive && command.origin == Origin::Caller {
            return Err(Error::NotInteractive(command.pid.clone()));
        }
        Ok(())
    }
}
