//! `fromset rows`, `fromset waiting` and `fromset lookup`: what an operator asks of a running store.

use std::io::Write;

use fromset::Pid;
use fromset_durable::{Query, Row, Store, Waiting};

use super::project::{Location, declared_name};
use crate::{Error, Exit, output};

const PAGE: usize = 1000;

/// List a machine's stored rows
#[derive(clap::Args)]
pub struct Rows {
    /// The machine's name
    machine: String,
    /// Only those in this state, or in one inside it
    #[arg(long)]
    state: Option<String>,
    /// Only those whose field has this value
    #[arg(long = "where", value_name = "FIELD=VALUE", value_parser = condition)]
    fields: Vec<(String, String)>,
    /// Only those in which an event waits
    #[arg(long)]
    waiting: bool,
    /// Print one line of JSON for each
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    location: Location,
}

#[derive(clap::Args)]
struct One {
    /// The machine's name
    machine: String,
    /// The row's key
    key: String,
    #[command(flatten)]
    location: Location,
}

/// Show what waits in a row, for what and since when, with its webhook
#[derive(clap::Args)]
pub struct Stuck {
    #[command(flatten)]
    row: One,
    /// Print one line of JSON for each event
    #[arg(long)]
    json: bool,
}

/// Have `fromset serve` read the sender's record for a row now
#[derive(clap::Args)]
pub struct Lookup {
    #[command(flatten)]
    row: One,
}

#[derive(Debug, thiserror::Error)]
enum RowsError {
    #[error("write it as FIELD=VALUE")]
    NoValue,
    #[error("nothing can look up `{0}`: add [lookups.{0}] to fromset.toml, or post the record as a `resync`")]
    NoProvider(String),
}

fn condition(text: &str) -> Result<(String, String), RowsError> {
    text.split_once('=').map(|(field, value)| (field.to_owned(), value.to_owned())).ok_or(RowsError::NoValue)
}

/// Lends the store and the machine's declared name.
async fn with_store(
    location: &Location,
    machine: &str,
    act: impl AsyncFnOnce(&Store, &str) -> Result<(), Error>,
) -> Result<Exit, Error> {
    let mut project = location.project()?;
    project.config = project.config.without_tokens();
    let machines = project.machines()?;
    let name = declared_name(&machines, machine)?;

    let store = project.open(project.builder(&machines)?.must_exist().skip_row_check()).await?;
    let done = act(&store, name).await;
    store.close().await;
    done.map(|()| Exit::Success)
}

impl Rows {
    pub async fn run(self) -> Result<Exit, Error> {
        let mut query = Query::default();
        (query.state, query.fields, query.waiting, query.limit) = (self.state, self.fields, self.waiting, Some(PAGE));
        with_store(&self.location, &self.machine, async |store, machine| {
            let mut out = output::stdout();
            loop {
                let page = store.rows(machine, &query).await?;
                match (self.json, &query.after) {
                    (true, _) => page.iter().try_for_each(|row| writeln!(out, "{}", serde_json::to_string(row)?))?,
                    (false, None) if page.is_empty() => output::say("no row fits"),
                    (false, after) => {
                        let header = ["MACHINE", "KEY", "STATE", "WAITING", "DATA", "EFFECTS"];
                        let table = output::columns(header, page.iter().map(cells));
                        table.lines().skip(after.is_some().into()).try_for_each(|line| writeln!(out, "{line}"))?;
                    }
                }
                let Some(last) = page.get(PAGE - 1) else { return Ok(out.flush()?) };
                query.after = Some(last.key.clone());
            }
        })
        .await
    }
}

fn cells(Row { machine, key, state, waiting, data, effects, .. }: &Row) -> [String; 6] {
    let data: Vec<_> = data.iter().map(|(name, value)| format!("{name}={value}")).collect();
    [machine, key, state, &waiting.to_string(), &data.join(" "), &effects.join(" ")]
        .map(|it| output::one_line(it).to_string())
}

impl Stuck {
    pub async fn run(self) -> Result<Exit, Error> {
        with_store(&self.row.location, &self.row.machine, async |store, machine| {
            let pid = Pid::new(machine, &self.row.key);
            let all = store.waiting(&pid).await?;
            let state = store.row(&pid).await?.map(|row| row.state).unwrap_or_default();
            let mut text = String::new();
            for waiting in &all {
                text += &if self.json { serde_json::to_string(waiting)? + "\n" } else { describe(waiting, &state) };
            }
            if all.is_empty() && !self.json {
                output::say("nothing waits");
            }
            Ok(output::print(&text)?)
        })
        .await
    }
}

fn describe(waiting: &Waiting, state: &str) -> String {
    let Waiting { event, id, verdict, reason, needs, fits_in, lookup_failure, since, expires, headers, body, .. } =
        waiting;
    let id = id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
    let mut lines = vec![format!("{event}{id}: {verdict} in {state}: {reason}")];
    lines.extend((!fits_in.is_empty()).then(|| format!("  until the row is in {}", fits_in.join(" or "))));
    lines.extend(lookup_failure.iter().map(|cause| format!("  the last lookup failed: {cause}")));
    lines.extend(needs.iter().map(|pid| format!("  needs {pid}")));
    let times = [("since", since), ("at most until", expires)].into_iter();
    lines.extend(
        times.filter_map(|(word, time)| Some(format!("  {word} {}", fromset::Time::from_unix((*time)?.unix())))),
    );
    lines.extend(headers.iter().map(|(name, value)| format!("  {name}: {value}")));
    lines.extend(body.iter().flat_map(|body| body.lines()).map(|line| format!("  {line}")));
    lines.iter().map(|line| format!("{}\n", output::one_line(line))).collect()
}

impl Lookup {
    pub async fn run(self) -> Result<Exit, Error> {
        with_store(&self.row.location, &self.row.machine, async |store, machine| {
            if !store.can_look_up(machine) {
                return Err(RowsError::NoProvider(machine.to_owned()).into());
            }
            store.look_up(&Pid::new(machine, &self.row.key)).await?;
            output::say("asked for; `fromset serve` takes it from here");
            Ok(())
        })
        .await
    }
}
