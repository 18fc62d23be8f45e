//! Schedules and their firings, for people and for programs.

use fromset_durable::schedule::{Action, Firing, Schedule, Status};
use serde_json::json;

use crate::{Error, Exit, output};

const ADMITTED: &str = "`ok` means admitted, not completed";

pub fn json_line(schedule: &Schedule) -> Result<String, Error> {
    let Schedule { id, account, name, timezone, action, missed, next, disabled, firings, .. } = schedule;
    let line = json!({
        "id": id, "name": name, "account": account, "when": schedule.when(), "timezone": timezone, "action": action,
        "missed": missed, "enabled": disabled.is_none(), "disabled": disabled, "next": next,
        "status": firings.last().map(|firing| firing.status), "firings": firings,
    });
    Ok(format!("{line}\n"))
}

pub fn list(schedules: &[Schedule], json: bool) -> Result<Exit, Error> {
    if json {
        output::print(&schedules.iter().map(json_line).collect::<Result<String, _>>()?)?;
    } else if schedules.is_empty() {
        output::say("there are no schedules");
    } else {
        output::print(&format!("{}\n{ADMITTED}\n", table(schedules)))?;
    }
    Ok(Exit::Success)
}

fn table(schedules: &[Schedule]) -> String {
    let row = |it: &Schedule| {
        let next = it.next.map_or_else(
            || format!("disabled: {}", it.disabled.as_deref().unwrap_or_default()),
            |next| whole_seconds(it, next),
        );
        let target = match &it.action {
            Action::Here { pid, event, .. } => format!("{event} into {pid}"),
            Action::To { destination, message, .. } => format!("{message:?} to {destination}"),
            Action::Command { command, .. } => format!("$ {command}"),
            _ => String::new(),
        };
        let last = it.firings.last().map_or("-", |firing| firing.status.name());
        [it.id.clone(), it.name.clone(), it.when(), next, last.to_owned(), target]
    };
    output::columns(["ID", "NAME", "WHEN", "NEXT", "LAST", "WHAT"], schedules.iter().map(row))
}

fn whole_seconds(schedule: &Schedule, time: fromset::Time) -> String {
    schedule.local(fromset::Time::from_unix(time.unix()))
}

pub fn show(schedule: &Schedule, json: bool) -> Result<Exit, Error> {
    let firings = || schedule.firings.iter().map(|firing| describe(schedule, firing)).collect::<String>();
    output::print(&if json {
        json_line(schedule)?
    } else {
        format!("{}\n{}{ADMITTED}\n", table(std::slice::from_ref(schedule)), firings())
    })?;
    Ok(Exit::Success)
}

fn describe(schedule: &Schedule, firing: &Firing) -> String {
    let mut text =
        format!("firing {} for {}: {}", firing.number, whole_seconds(schedule, firing.nominal), firing.status.name());
    text.extend(firing.forced.then_some(", forced"));
    text.extend(firing.exit_status.filter(|_| firing.detail.is_none()).map(|status| format!(", exit status {status}")));
    text.extend(firing.detail.iter().map(|detail| format!("; {}", output::one_line(detail))));
    text.extend(
        firing.output.iter().flat_map(|output| output.lines()).map(|line| format!("\n    {}", output::one_line(line))),
    );
    text + "\n"
}

pub fn last_firing(schedule: &Schedule, json: bool) -> Result<Exit, Error> {
    let Some(firing) = schedule.firings.last() else { return Ok(Exit::Success) };
    output::print(&if json {
        format!("{}\n", json!(firing))
    } else {
        format!("{}{ADMITTED}\n", describe(schedule, firing))
    })?;
    Ok(Exit::findings_if(firing.status == Status::Failed))
}

pub fn upcoming(schedule: &Schedule, count: usize, json: bool) -> Result<Exit, Error> {
    let line = |time| match json {
        true => format!("{}\n", json!({"at": time, "local": schedule.local(time)})),
        false => format!("{}\n", whole_seconds(schedule, time)),
    };
    output::print(&schedule.upcoming().take(count).map(line).collect::<String>())?;
    if let Some(reason) = &schedule.disabled {
        output::say(format_args!("the schedule is disabled: {}", output::one_line(reason)));
    }
    Ok(Exit::Success)
}
