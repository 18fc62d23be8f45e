//! What `backfill` and `reconcile` share: which objects, which store, and how a finding reads.

use std::path::PathBuf;

use fromset::Time;
use fromset_durable::{Builder, Export, Finding, Mend, Note, Store};

use super::progress::Progress;
use super::project::{Location, declared_name};
use crate::Error;
use crate::output::{is_dash, one_line};

#[derive(clap::Args)]
pub struct Objects {
    /// The machine's name
    machine: String,
    /// A Stripe list, a JSON array, JSON Lines or CSV, or - for stdin [default: the sender's list, from [lookups] in fromset.toml]
    file: Option<PathBuf>,
    /// Read a table or a view of your own instead [default: the one in the machine's `table` block]
    #[arg(long, value_name = "NAME", num_args = 0..=1, conflicts_with = "file")]
    table: Option<Option<String>>,
    /// The database that has the table, if it is not fromset's
    #[arg(long, value_name = "URL", env = "FROMSET_TABLE_DB", hide_env_values = true)]
    table_db: Option<String>,
    /// When the export was begun, as RFC 3339 or Unix seconds. It tells which is newer, an object or its row
    #[arg(long, value_name = "TIME")]
    as_of: Option<Time>,
    /// Print one line of JSON for each finding
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    location: Location,
}

pub struct Opened {
    pub store: Store,
    pub machine: String,
    pub export: Export,
    pub progress: Progress,
}

impl Objects {
    /// The export comes first, so that a wrong call leaves no database behind.
    pub async fn open(&self, adjust: fn(Builder) -> Builder) -> Result<Opened, Error> {
        let (export, size) = match (&self.file, &self.table) {
            (Some(path), _) if is_dash(path) => (Export::text("<stdin>", std::io::stdin()), None),
            (Some(path), _) => (Export::file(path)?, path.metadata().ok().filter(|it| it.is_file()).map(|it| it.len())),
            (None, Some(name)) => (Export::table(name.as_deref(), self.table_db.as_deref()), None),
            (None, None) => (Export::sender(), None),
        };
        let progress = Progress::new(size);
        let export = if size.is_some() { export.through(|input| progress.bar.wrap_read(input)) } else { export };
        let mut project = self.location.project()?;
        let asks_sender = self.file.is_none() && self.table.is_none();
        project.config =
            if asks_sender { project.config.without_provider_tokens() } else { project.config.without_tokens() };
        let machines = project.machines()?;
        let machine = declared_name(&machines, &self.machine)?.to_owned();
        let store = project.open(adjust(project.builder(&machines)?.skip_row_check())).await?;
        Ok(Opened { store, machine, export: self.as_of.into_iter().fold(export, Export::as_of), progress })
    }

    pub fn show(&self, note: Note<Finding>, progress: &mut Progress) {
        match note {
            Note::Progress(done, total) => progress.advance(done, total),
            Note::Found(finding) => {
                if let Finding::Broken { line, key, reason, .. } = &finding {
                    let place = match &self.file {
                        Some(path) if is_dash(path) => format!("<stdin>, line {line}"),
                        Some(path) => format!("{}, line {line}", path.display()),
                        None => format!("object {line}"),
                    };
                    progress.say(&format!(
                        "error: {place}{}: {reason}",
                        key.as_ref().map(|key| format!(", id {key}")).unwrap_or_default()
                    ));
                }
                match describe(&finding) {
                    _ if self.json => progress.print_json(&finding),
                    Some(line) => progress.print(&one_line(&line)),
                    None => {}
                }
            }
            _ => {}
        }
    }
}

fn describe(finding: &Finding) -> Option<String> {
    let remark = |mend: &Mend| match mend {
        Mend::Fixed => " (fixed)",
        Mend::RowIsNewer => " (the row is newer, and stays)",
        _ => "",
    };
    Some(match finding {
        Finding::Differs { key, differences, mend, .. } => {
            let each: Vec<_> =
                differences.iter().map(|it| format!("{} is {} here, {} there", it.field, it.row, it.export)).collect();
            format!("{key}: {}{}", each.join("; "), remark(mend))
        }
        Finding::Missing { key, state, mend, .. } => format!("{key}: no row here, {state:?} there{}", remark(mend)),
        Finding::Extra { key, state, .. } => format!("{key}: {state:?} here, no object there"),
        _ => return None,
    })
}

/// Such as `3 loaded, 1 broken`. Only the first is shown when it is zero.
pub fn summary(counts: &[(u64, &str)]) -> String {
    let shown = counts.iter().enumerate().filter(|(place, (count, _))| *place == 0 || *count > 0);
    shown.map(|(_, (count, what))| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
}
