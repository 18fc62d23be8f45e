//! From flags and `fromset.toml` to an open store.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fromset_compiler::Compiled;
use fromset_compiler::interpret::{Interpreter, Replayed};
use fromset_durable::{Builder, Config, Store};

use crate::Error;
use crate::input::{ChoiceError, Target};

const CONFIG: &str = "fromset.toml";
const MACHINES: &str = "FROMSET_MACHINES";

/// Where the database and the settings are.
#[derive(clap::Args)]
pub struct Location {
    /// An SQLite file or a postgres:// URL [default: `db` in fromset.toml, else fromset.db]
    #[arg(long, value_name = "URL", env = "FROMSET_DB", hide_env_values = true, global = true)]
    db: Option<String>,
    /// The settings [default: fromset.toml, if there is one]
    #[arg(long, value_name = "FILE", env = "FROMSET_CONFIG", global = true)]
    config: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum ProjectError {
    #[error(
        "there are no machines: list the .fsm files in {CONFIG}, as `machines = [\"order.fsm\"]`, or give them to `serve`"
    )]
    NoMachines,
    #[error("`{machine}` has the host guard `{guard}`; answer it with `{guard} = true` under [guards] in {CONFIG}")]
    Unanswered { machine: String, guard: String },
    #[error("cannot open {place}: {source}")]
    Open { place: String, source: Box<fromset_durable::Error> },
}

pub struct Project {
    pub config: Config,
    pub db: String,
    config_file: Option<PathBuf>,
}

impl Location {
    pub fn project(&self) -> Result<Project, Error> {
        let path = self.config.as_deref().or(Some(Path::new(CONFIG)).filter(|path| path.exists()));
        let mut config = path.map(Config::load).transpose()?.unwrap_or_default();
        if let Some(machines) = std::env::var_os(MACHINES) {
            config.machines = std::env::split_paths(&machines).collect();
        }
        let beside = || path.unwrap_or(Path::new("")).with_file_name("fromset.db").to_string_lossy().into_owned();
        Ok(Project {
            db: self.db.clone().or(config.db.clone()).unwrap_or_else(beside),
            config,
            config_file: path.map(Path::to_owned),
        })
    }
}

/// The declared name of the machine that a person has named.
pub fn declared_name<'m>(machines: &'m [Arc<Compiled>], name: &str) -> Result<&'m str, ChoiceError> {
    let found = machines.iter().map(|it| &it.machine).find(|it| it.name == name || it.snake_name() == name);
    let known = machines.iter().map(|it| it.machine.name.as_str());
    Ok(&found.ok_or_else(|| ChoiceError::unknown("machine", name, known))?.name)
}

impl Project {
    /// Lets `fromset` find this project when a provider or a crontab runs it, from any folder.
    pub fn pass_on(&mut self) -> Result<(), Error> {
        let db = match self.db.starts_with("postgres") && self.db.contains("://") {
            true => self.db.clone().into(),
            false => std::path::absolute(self.db.trim_start_matches("sqlite://").trim_start_matches("sqlite:"))?
                .into_os_string(),
        };
        let machines = self.config.machines.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
        self.config.environment.push(("FROMSET_DB".to_owned(), db));
        // A path with the list's separator in it cannot be passed on. The settings then have to name it.
        self.config.environment.extend(std::env::join_paths(machines).map(|list| (MACHINES.to_owned(), list)));
        if let Some(file) = &self.config_file {
            self.config.environment.push(("FROMSET_CONFIG".to_owned(), std::path::absolute(file)?.into()));
        }
        Ok(())
    }

    /// Compiles the sources. Any error stops it, the proof's too.
    pub fn machines(&self) -> Result<Vec<Arc<Compiled>>, Error> {
        let mut machines = Vec::new();
        for file in &self.config.machines {
            machines.extend(Target { file: file.clone(), machine: None }.load()?.runnable_by("`serve`")?.machines);
        }
        if machines.is_empty() { Err(ProjectError::NoMachines.into()) } else { Ok(machines) }
    }

    /// A builder with these machines, and the providers and limits of the settings.
    pub fn builder(&self, machines: &[Arc<Compiled>]) -> Result<Builder, Error> {
        let guards = machines.iter().flat_map(|it| &it.machine.guards).map(|guard| guard.name.as_str());
        if let Some(name) = self.config.guards.keys().find(|name| !guards.clone().any(|known| known == *name)) {
            return Err(ChoiceError::unknown("guard", name, guards).into());
        }
        machines
            .iter()
            .try_fold(self.config.builder()?, |builder, it| Ok(builder.machine(Replayed(self.interpreter(it)?))))
    }

    fn interpreter(&self, compiled: &Arc<Compiled>) -> Result<Interpreter, ProjectError> {
        compiled
            .machine
            .guards
            .iter()
            .filter(|it| it.returns.as_ref().is_none_or(|ty| *ty == fromset_compiler::model::Type::Bool))
            .try_fold(Interpreter::new(compiled.clone()), |interpreter, guard| {
                let unanswered =
                    || ProjectError::Unanswered { machine: compiled.machine.name.clone(), guard: guard.name.clone() };
                Ok(interpreter.with_guard(&guard.name, *self.config.guards.get(&guard.name).ok_or_else(unanswered)?))
            })
    }

    pub async fn open(&self, builder: Builder) -> Result<Store, Error> {
        use fromset_durable::Error::{Database, NewerSchema};
        builder.open(&self.db).await.map_err(|source| match source {
            Database(_) | NewerSchema { .. } => {
                ProjectError::Open { place: self.place(), source: source.into() }.into()
            }
            // An address that is refused is not quoted, as nobody knows where its password is.
            other => other.into(),
        })
    }

    /// The database, without the parts of a URL that may hold a password.
    pub fn place(&self) -> String {
        let Some((scheme, rest)) = self.db.split_once("://") else { return self.db.clone() };
        let rest = rest.rsplit('@').next().unwrap_or(rest);
        let has_at_in_query = self.db.split_once('?').is_some_and(|(_, query)| query.contains('@'));
        format!("{scheme}://{}", if has_at_in_query { "…" } else { rest.split('?').next().unwrap_or(rest) })
    }
}
