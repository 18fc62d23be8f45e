//! `proc history`.

use fromset::{Pid, Time};
use fromset_durable::{Caller, Happened, LogEntry, Store};
use serde_json::json;

use super::line::print;
use crate::Error;
use crate::commands::durable::caller::parse_pid;

const PAGE: u64 = 256;
const TAIL: u64 = 20;
/// Without `--full`, a line is cut to this many characters.
const WIDTH: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// The process, as Machine/key
    #[arg(long, env = "FROMSET_PID", value_parser = parse_pid)]
    pid: Pid,
    /// Show the last entries, not the first
    #[arg(long)]
    tail: bool,
    /// How many entries to show [default: all, or 20 with --tail]
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Cut nothing short, and add the row's data after each entry
    #[arg(long)]
    full: bool,
}

pub async fn run(store: &Store, caller: &Caller, args: &Args, json: bool) -> Result<(), Error> {
    let version = store.process(caller, &args.pid).await?.version;
    let mut left = args.limit.unwrap_or(if args.tail { TAIL } else { u64::MAX });
    let mut after = if args.tail { version.saturating_sub(left) } else { 0 };
    loop {
        let page = store.log(&args.pid, after, left.min(PAGE)).await?;
        let Some(last) = page.last() else { return Ok(()) };
        (after, left) = (last.seq, left - page.len() as u64);
        page.iter().try_for_each(|entry| print(json, entry, &line(entry, args.full)))?;
    }
}

fn line(entry: &LogEntry, full: bool) -> String {
    let effects: String = entry.effects.iter().flat_map(|emitted| ["  emits ", &emitted.effect.name]).collect();
    let line = format!("{:>4}  {}  {}{effects}", entry.seq, Time::from_unix(entry.at.unix()), tell(&entry.happened));
    match line.char_indices().nth(WIDTH) {
        _ if full => format!("{line}  = {}", json!(entry.row.values())),
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn tell(happened: &Happened) -> String {
    let because = |detail: &Option<String>| detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    match happened {
        Happened::Event { event, data, verdict, from, to, .. } => {
            let payload = if data.is_empty() { String::new() } else { format!("  {}", json!(data)) };
            format!("{event}  {verdict}  {from} -> {to}{payload}")
        }
        Happened::Timer { verdict, from, to, .. } => format!("timer  {verdict}  {from} -> {to}"),
        Happened::Resync { from, to, .. } => format!("resync  {from} -> {to}"),
        Happened::Backfill { from, to, .. } => format!("backfill  {from} -> {to}"),
        Happened::Reprocessed { fields, .. } => format!("reprocessed  {}", fields.join(" ")),
        Happened::Run { name, status, detail, .. } => format!("run of {name}  {}{}", status.name(), because(detail)),
        Happened::Reply { from, reply, state, data, reason, dropped, .. } => {
            let (kind, state) = (format!("{reply:?}").to_lowercase(), state.as_deref().unwrap_or("-"));
            let dropped = if *dropped { "  dropped" } else { "" };
            format!("reply from {from}{dropped}  {kind}{}  {state}  {}", because(reason), json!(data))
        }
        Happened::Killed { reason, .. } => format!("killed: {reason}"),
        Happened::Started => "started".to_owned(),
        Happened::Deployed => "carried over to a changed source".to_owned(),
        other => json!(other).to_string(),
    }
}
