//! `fromset sched`.

use std::time::Duration;

use fromset_durable::parse_duration;
use fromset_durable::schedule::{Missed, NewSchedule, Schedules, When};

use super::caller::{Scope, parse_pid};
use super::schedule_listing as listing;
use crate::{Error, Exit, output};

/// Wake a process later, or hand a text to a destination; `fromset serve` does the firing
#[derive(clap::Args)]
#[command(after_help = "A firing's status `ok` means admitted, not completed. An ID may also be a schedule's name.")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    #[command(flatten)]
    scope: Scope,
    /// Print one line of JSON for each schedule or time
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Verb {
    /// Add a schedule, and print its id
    Add(Box<Add>),
    /// List this account's schedules, with their last firing
    List {
        /// Also those that are disabled
        #[arg(long)]
        all: bool,
    },
    /// Show one schedule, with its last 20 firings
    Show { id: String },
    /// Print a schedule's coming times
    Next {
        id: String,
        /// How many
        #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        count: u32,
    },
    /// Fire a schedule now
    Run {
        id: String,
        /// Even if it is disabled or not due; it keeps its next time
        #[arg(long)]
        force: bool,
    },
    /// Let a schedule fire again, from now on
    Enable { id: String },
    /// Stop a schedule from firing
    Disable { id: String },
    /// Delete a schedule
    Remove { id: String },
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true), group = clap::ArgGroup::new("time").required(true))]
struct Add {
    /// Deliver the message, an event, into a process. Choose this when a machine should act on it
    #[arg(long, group = "target")]
    here: bool,
    /// That process [default: the caller, from FROMSET_PID]
    #[arg(long, value_name = "PID", env = "FROMSET_PID", hide_env = true, value_parser = parse_pid)]
    pid: Option<fromset::Pid>,
    /// Hand the text to a destination from fromset.toml. No machine is stepped, and nothing replies
    #[arg(long, value_name = "DESTINATION", group = "target")]
    to: Option<String>,
    /// What to call it
    #[arg(long)]
    name: String,
    /// Fire at each multiple of a period, such as 10m or "2 days"
    #[arg(long, value_name = "DURATION", group = "time", value_parser = parse_duration)]
    every: Option<Duration>,
    /// Fire by five cron fields, or a word such as @daily
    #[arg(long, value_name = "EXPR", group = "time")]
    cron: Option<String>,
    /// Fire once, this long from now
    #[arg(long, value_name = "DURATION", group = "time", value_parser = parse_duration)]
    after: Option<Duration>,
    /// Fire once, at a time such as 2027-10-26T10:00; a Z or an offset is taken as given
    #[arg(long, value_name = "TIME", group = "time")]
    at: Option<String>,
    /// The zone of --cron or --at, such as Europe/Amsterdam [default: the account's, else UTC]
    #[arg(long, value_name = "ZONE", conflicts_with_all = ["every", "after"])]
    timezone: Option<String>,
    /// With --here the event's name, and with --to the text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    message: String,
    /// The event's payload
    #[arg(long, value_name = "JSON", conflicts_with = "to", value_parser = |text: &str| serde_json::from_str::<fromset::json::Object>(text))]
    data: Option<fromset::json::Object>,
    /// The destination for the process's answer
    #[arg(long, value_name = "DESTINATION", env = "FROMSET_REPLY_TO")]
    reply_to: Option<String>,
    /// The conversation that the message, or its answer, belongs to
    #[arg(long, value_name = "ID", env = "FROMSET_CONVERSATION")]
    conversation: Option<String>,
    /// What to do about firings that fell due while no server ran
    #[arg(long, value_enum, default_value_t)]
    missed: AfterDowntime,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum AfterDowntime {
    /// Fire once in all
    #[default]
    Once,
    /// Fire each
    All,
    /// Fire none that is more than a minute late
    Skip,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "--here needs a process: give --pid Machine/key, or call this from a provider command; to send a text, use --to"
)]
struct NoProcess;

pub async fn run(args: Args) -> Result<Exit, Error> {
    let (store, caller) = args.scope.open().await?;
    let done = async { act(&store.schedules(&store.account_of(&caller).await?)?, args.verb, args.json).await }.await;
    store.close().await;
    done
}

async fn act(schedules: &Schedules, verb: Verb, json: bool) -> Result<Exit, Error> {
    let (schedule, done) = match verb {
        Verb::List { all } => return listing::list(&schedules.list(all).await?, json),
        Verb::Show { id } => return listing::show(&schedules.get(&id).await?, json),
        Verb::Next { id, count } => return listing::upcoming(&schedules.get(&id).await?, count as usize, json),
        Verb::Run { id, force } => return listing::last_firing(&schedules.run(&id, force).await?, json),
        Verb::Add(add) => (schedules.add(add.describe()?).await?, "added"),
        Verb::Enable { id } => (schedules.enable(&id).await?, "enabled"),
        Verb::Disable { id } => (schedules.disable(&id).await?, "disabled"),
        Verb::Remove { id } => (schedules.remove(&id).await?, "removed"),
    };
    output::print(&if json { listing::json_line(&schedule)? } else { format!("{}\n", schedule.id) })?;
    let next =
        schedule.next.filter(|_| done != "removed").map(|next| format!("; it next fires at {}", schedule.local(next)));
    output::say(format_args!("{done} {:?}{}", schedule.name, next.unwrap_or_default()));
    Ok(Exit::Success)
}

impl Add {
    fn describe(self) -> Result<NewSchedule, Error> {
        let times = [self.every.map(When::Every), self.cron.map(When::Cron), self.after.map(When::After)];
        let when = times.into_iter().flatten().next().unwrap_or_else(|| When::At(self.at.unwrap_or_default()));
        let new = match self.to {
            Some(destination) => NewSchedule::to(self.name, when, destination, self.message),
            None => NewSchedule::here(self.name, when, self.pid.ok_or(NoProcess)?, self.message),
        };
        let new = new.data(self.data.unwrap_or_default()).missed(match self.missed {
            AfterDowntime::Once => Missed::Once,
            AfterDowntime::All => Missed::All,
            AfterDowntime::Skip => Missed::Skip,
        });
        let new = self.timezone.into_iter().fold(new, NewSchedule::timezone);
        let new = self.reply_to.into_iter().filter(|it| !it.is_empty()).fold(new, NewSchedule::reply_to);
        Ok(self.conversation.into_iter().filter(|it| !it.is_empty()).fold(new, NewSchedule::conversation))
    }
}
