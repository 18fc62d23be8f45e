//! Reads an export in the background, a page or two ahead.

use std::collections::HashSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use fromset::__private::wire::{Message, ObjectReader};
use fromset::Time;
use fromset_records::{Flaw, Form, Halt, Opened, Sink, csv, objects, open};
use futures_util::StreamExt;
use reqwest::Url;
use reqwest::header::{DATE, HeaderMap};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::collect::{Collector, Dating, Page, Stopped};
use super::export::{Export, Source};
use crate::api::{Api, next_page};
use crate::db::Database;
use crate::digest::number;
use crate::shared::Shared;
use crate::{Error, ExportError, Result};

/// The most bytes of one object. A list may have any number.
const OBJECT_BYTES: usize = 4 << 20;

const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

type Out = mpsc::Sender<Page>;

pub(crate) struct Feed {
    pages: mpsc::Receiver<Page>,
    reading: Option<JoinHandle<Result<()>>>,
    /// Whether it is known to hold every object.
    pub(super) is_whole: bool,
}

impl Feed {
    pub fn start(shared: &Arc<Shared>, machine: &str, api: Option<&Api>, export: Export) -> Result<Self> {
        let (shape, now) = (&shared.machine(machine)?.shape, shared.clock.now());
        let dating = match export.as_of {
            Some(time) if time > now => return Err(ExportError::Future(time).into()),
            Some(time) => Dating::At(time),
            None => Dating::By(export.written_at.unwrap_or(now).min(now)),
        };
        let collector = Collector::new(ObjectReader::new(shape, matches!(export.source, Source::Table { .. })), dating);
        let (is_whole, (out, pages)) = (!matches!(export.source, Source::Text { .. }), mpsc::channel(1));
        let reading = match export.source {
            Source::Text { name, input } => tokio::task::spawn_blocking(move || text(name, input, collector, &out)),
            Source::Table { name, database } => {
                let name = name.map(|name| name.splitn(2, '.').map(str::to_owned).collect());
                let name = name.or(shape.object.table.clone().map(|name| vec![name]));
                let name = name.ok_or_else(|| ExportError::NoTable(machine.to_owned()))?;
                tokio::spawn(table(shared.clone(), name, database, collector, out))
            }
            Source::Sender => {
                let listed = api.and_then(|api| Some((api.clone(), api.list.clone()?)));
                let (api, url) = listed.ok_or_else(|| ExportError::NoList(machine.to_owned()))?;
                tokio::spawn(list(shared.clone(), api, url, collector, out))
            }
        };
        Ok(Self { pages, reading: Some(reading), is_whole })
    }

    pub(super) async fn next(&mut self) -> Result<Option<Page>> {
        match (self.pages.recv().await, &mut self.reading) {
            (Some(page), _) => Ok(Some(page)),
            (None, Some(reading)) => {
                let ended = reading.await.unwrap_or(Err(Error::Panicked));
                self.reading = None;
                ended.map(|()| None)
            }
            (None, None) => Ok(None),
        }
    }
}

fn stopped(name: String, stopped: Stopped) -> Error {
    match stopped {
        Stopped::Halt(Halt::Read(error)) => ExportError::Read { name, source: Arc::new(error) }.into(),
        Stopped::Halt(Halt::At(_, Flaw::NoHeader)) => ExportError::NoHeader(name).into(),
        Stopped::Halt(Halt::At(line, flaw)) => ExportError::Line { name, line, cause: flaw.to_string() }.into(),
        Stopped::Unwanted => Error::Closed,
    }
}

fn text(name: String, input: impl Read, mut collector: Collector, out: &Out) -> Result<()> {
    collector.out = Some(out.clone());
    let read =
        open(input, Path::new(&name)).map_err(Stopped::Halt).and_then(|Opened { form, input, line }| match form {
            Form::Empty => Ok(()),
            Form::Json => objects::read(input, line, OBJECT_BYTES, &mut collector),
            Form::Csv => csv::read(input, line, OBJECT_BYTES, &mut collector),
        });
    collector.flush().and(read).map_err(|error| stopped(name, error))
}

async fn send(out: &Out, collector: &mut Collector) -> Result<()> {
    for page in collector.pages() {
        out.send(page).await.map_err(|_| Error::Closed)?;
    }
    Ok(())
}

async fn table(
    shared: Arc<Shared>,
    name: Vec<String>,
    database: Option<String>,
    mut collector: Collector,
    out: Out,
) -> Result<()> {
    let label = format!("the table {:?}", name.join("."));
    let unreadable =
        |source: Arc<dyn std::error::Error + Send + Sync>| ExportError::Read { name: label.clone(), source };
    let other = match database {
        Some(address) => Some(Database::open_to_read(&address).await.map_err(|error| unreadable(Arc::new(error)))?),
        None => None,
    };
    let mut reader = other.as_ref().unwrap_or(&shared.database).reader().await?;
    let mut conn = reader.conn();
    let mut rows = conn.rows_of_table(&name);
    collector.numbers = true;
    while let Some(row) = rows.next().await {
        let row = row.map_err(|error| unreadable(Arc::new(error)))?;
        collector.take(&Message::new(&[], &row)?.textual(true), 0).map_err(|error| stopped(label.clone(), error))?;
        if collector.is_full() {
            send(&out, &mut collector).await?;
        }
    }
    send(&out, &mut collector).await
}

async fn list(shared: Arc<Shared>, api: Api, mut url: Url, mut collector: Collector, out: Out) -> Result<()> {
    let mut asked = HashSet::new();
    collector.numbers = true;
    while asked.insert(number(&url.as_str())) {
        let (at, headers, body) = get(&shared, &api, &url).await?;
        if !matches!(body.trim_ascii_start().first(), Some(b'{' | b'[')) {
            return Err(ExportError::Answer("is not a list in JSON").into());
        }
        (collector.dating, collector.list, collector.last_key) = (Dating::At(at), serde_json::Value::Null, None);
        objects::read(&body[..], 1, OBJECT_BYTES, &mut collector)
            .map_err(|error| stopped("the sender's list".to_owned(), error))?;

        send(&out, &mut collector).await?;
        let Some(next) = next_page(&url, &headers, &collector.list, collector.last_key.as_deref())? else {
            return Ok(());
        };
        url = next;
    }
    Err(ExportError::Answer("leads back to a page that it has given").into())
}

/// A page, with the time that it is as of.
async fn get(shared: &Shared, api: &Api, url: &Url) -> Result<(Time, HeaderMap, Vec<u8>), ExportError> {
    let mut attempt = 0;
    loop {
        let now = shared.clock.now();
        attempt += 1;
        match api.get(url, now).await {
            Ok((headers, body)) => {
                // If this clock is ahead, the events of those seconds would pass for older than the page.
                let theirs = headers.get(DATE).and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
                let theirs = theirs.map(|date| Time::from(date + Duration::from_secs(1)));
                return Ok((theirs.map_or(now, |theirs| theirs.min(now)), headers, body));
            }
            Err(error) => match error.pause().filter(|pause| attempt < ATTEMPTS && *pause <= LONGEST_PAUSE) {
                Some(pause) => tokio::time::sleep(pause.max(FIRST_PAUSE * (1 << (attempt - 1)))).await,
                None => return Err(error),
            },
        }
    }
}
