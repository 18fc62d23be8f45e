//! The routes under `/machines/MACHINE/KEY`, but for the log.

use axum::extract::{Extension, Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use fromset::Pid;
use serde_json::Value;

use super::app::{App, Shared};
use super::auth::Bearer;
use super::body::Body;
use super::problem::{Problem, json, replayed_if, status_of};
use crate::record::command::Posted;
use crate::{Command, Error, Hooked, Record};

pub(super) async fn read(
    State(app): Shared,
    Path((machine, key)): Path<(String, String)>,
) -> Result<Response, Problem> {
    row(&app, &app.pid(&machine, &key)?).await
}

async fn row(app: &App, pid: &Pid) -> Result<Response, Problem> {
    Ok(json(StatusCode::OK, &app.store().row(pid).await?.ok_or_else(|| Error::not_found("row", pid))?))
}

pub(super) async fn command(
    State(app): Shared,
    Extension(Bearer(account)): Extension<Bearer>,
    Path((machine, key)): Path<(String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    let (pid, posted) = (app.pid(&machine, &key)?, body.json::<Posted>()?);
    let (stamp, data, early) = (posted.stamp(), posted.data.unwrap_or_default(), app.server.early);
    match (posted.event, posted.resync) {
        _ if posted.key.is_some_and(|posted| posted != key) => Err(Problem::malformed("`key` differs from the path")),
        (Some(event), None) => {
            let id = command_id(&headers).or_else(|missing| posted.id.ok_or(missing))?;
            let command = Command::new(pid.clone(), event).data(data).stamp(stamp).id(id).early(early);
            let receipt = app.store().send(Command { account: Some(account), ..command }).await?;
            Ok(replayed_if(receipt.repeated, json(status_of(&receipt, early), &Hooked::Stepped { pid, receipt })))
        }
        (None, Some(state)) => {
            app.store().resync_as(account, &pid, Record::new(state, data).stamp(stamp)).await?;
            row(&app, &pid).await
        }
        _ => Err(Problem::malformed("the body needs either `event` or `resync`")),
    }
}

pub(super) async fn answer(
    State(app): Shared,
    Path((machine, key, question)): Path<(String, String, String)>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    let answer = body.json::<Value>()?.get_mut("answer").map(Value::take);
    let answer = answer.ok_or_else(|| Problem::malformed("the body needs `answer`"))?;
    let id = command_id(&headers)?;
    app.store().answer(&app.pid(&machine, &key)?, &question, &id, answer).await?;
    Ok(json(StatusCode::OK, &serde_json::json!({ "question": question, "by": id })))
}

pub(super) async fn interrupt(
    State(app): Shared,
    Path((machine, key, run)): Path<(String, String, String)>,
) -> Result<Response, Problem> {
    app.store().interrupt(&app.pid(&machine, &key)?, &run).await?;
    Ok(json(StatusCode::ACCEPTED, &serde_json::json!({ "run": run })))
}

fn command_id(headers: &HeaderMap) -> Result<String, Problem> {
    let id = headers.get("idempotency-key").and_then(|value| str::from_utf8(value.as_bytes()).ok());
    id.filter(|id| !id.is_empty()).map(str::to_owned).ok_or_else(|| {
        let message = "a command needs the header Idempotency-Key, so that it is safe to repeat";
        Problem::new(StatusCode::BAD_REQUEST, "missing_idempotency_key", message)
    })
}
