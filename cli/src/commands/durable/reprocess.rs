//! `fromset reprocess`.

use fromset_durable::{Note, Redone, Reprocess};

use super::exports::summary;
use super::progress::Progress;
use super::project::{Location, declared_name};
use crate::{Error, Exit, output};

/// Read the kept webhooks under today's source: apply the types that were unknown, and fill the fields that are new
///
/// If the database has not started with this source yet, its rows are first carried over, as `serve` would.
#[derive(clap::Args)]
#[command(after_help = "Exit status: 1 if a webhook of a known type cannot be taken.")]
pub struct Args {
    /// Only this machine
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Change nothing, and list what would change
    #[arg(long)]
    dry_run: bool,
    /// Have the events that are applied now emit their effects. A later run cannot make up for them
    #[arg(long)]
    effects: bool,
    /// Print one line of JSON for each change
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    location: Location,
}

pub async fn run(args: Args) -> Result<Exit, Error> {
    let mut project = args.location.project()?;
    project.config = project.config.without_tokens();
    let machines = project.machines()?;
    let mut how = Reprocess::default();
    how.machine = args.machine.as_deref().map(|name| declared_name(&machines, name)).transpose()?.map(str::to_owned);
    (how.dry_run, how.effects) = (args.dry_run, args.effects);
    let builder = project.builder(&machines)?.must_exist();
    let store = project.open(if args.dry_run { builder.skip_row_check() } else { builder.never_roll_back() }).await?;
    let mut progress = Progress::new(None);
    let done = store.reprocess(&how, |note| args.show(note, &mut progress)).await;
    store.close().await;
    progress.finish()?;
    let it = done?;
    let counts = [
        (it.events, "new event(s)"),
        (it.effects, if args.effects { "effect(s)" } else { "effect(s) left out" }),
        (it.filled, "row(s) filled"),
        (it.incomplete, "row(s) with events that cannot be read again"),
        (it.broken, "broken"),
    ];
    output::say(format_args!("{}{}", summary(&counts), if args.dry_run { "; nothing was changed" } else { "" }));
    Ok(Exit::findings_if(it.broken > 0))
}

impl Args {
    fn show(&self, note: Note<Redone>, progress: &mut Progress) {
        let redone = match note {
            Note::Found(redone) => redone,
            Note::Progress(done, total) => return progress.advance(done, total),
            _ => return,
        };
        if let Redone::Broken { machine, hook, key, reason, .. } = &redone {
            progress.say(&format!("error: webhook {hook}, for {machine}/{}: {reason}", key.as_deref().unwrap_or("?")));
        }
        let line = match &redone {
            _ if self.json => return progress.print_json(&redone),
            Redone::Event { machine, key, event, verdict, from, to, effects, .. } => {
                let word = if self.effects { "emits" } else { "without" };
                let effects =
                    if effects.is_empty() { String::new() } else { format!(", {word} {}", effects.join(" ")) };
                format!("{machine}/{key}: {event} {verdict}, {from} -> {to}{effects}")
            }
            Redone::Fields { machine, key, data, is_complete, .. } => {
                let mut parts: Vec<_> = data.iter().map(|(name, value)| format!("{name}={value}")).collect();
                parts.extend((!is_complete).then(|| "(some of its events cannot be read again)".to_owned()));
                format!("{machine}/{key}: {}", parts.join(" "))
            }
            _ => return,
        };
        progress.print(&output::one_line(&line));
    }
}
