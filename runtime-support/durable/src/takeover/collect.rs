//! Gathers records into pages of objects.

use fromset::__private::wire::{Message, ObjectReader, SenderObject};
use fromset::Time;
use fromset_records::objects::Lists;
use fromset_records::{Flaw, Halt, Sink};
use serde_json::Value;
use tokio::sync::mpsc;

use super::finding::Finding;
use super::sorter::Sorter;

use crate::check::{check_depth, check_name};

/// PostgreSQL holds a lock for each, in a table that by default has room for about 6,000.
const PAGE: usize = 500;
const PAGE_BYTES: usize = 512 << 10;

/// The objects of one transaction.
pub(super) struct Page {
    pub objects: Vec<(usize, SenderObject)>,
    pub broken: Vec<Finding>,
    pub dating: Dating,
    /// Whether the last list so far says that it has more.
    pub has_more: bool,
}

/// When the objects were read at the sender.
#[derive(Clone, Copy)]
pub(super) enum Dating {
    At(Time),
    /// At some time up to this.
    By(Time),
}

pub(super) enum Stopped {
    Halt(Halt),
    /// Nobody waits for the pages any more.
    Unwanted,
}

impl From<Halt> for Stopped {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

pub(super) struct Collector {
    reader: ObjectReader,
    pub dating: Dating,
    sorter: Sorter,
    broken: Vec<Finding>,
    /// For a thread that may block, where the pages go whenever it is full.
    pub out: Option<mpsc::Sender<Page>>,
    pub count: usize,
    /// Whether an object goes by its number, and not by its line.
    pub numbers: bool,
    pub last_key: Option<String>,
    /// The last list, without its objects.
    pub list: Value,
}

impl Collector {
    pub fn new(reader: ObjectReader, dating: Dating) -> Self {
        let (sorter, broken) = Default::default();
        Self { reader, dating, sorter, broken, out: None, count: 0, numbers: false, last_key: None, list: Value::Null }
    }

    pub fn is_full(&self) -> bool {
        self.sorter.is_full() || self.broken.len() >= PAGE
    }

    /// All that it holds, in at least one page.
    pub fn pages(&mut self) -> impl Iterator<Item = Page> + use<> {
        let (dating, has_more) = (self.dating, self.list["has_more"] == true);
        let (mut broken, mut objects) = (Some(std::mem::take(&mut self.broken)), self.sorter.drain().peekable());
        std::iter::from_fn(move || {
            let broken = broken.take().or_else(|| objects.peek().map(|_| Vec::new()))?;
            let (mut page, mut bytes) = (Page { objects: Vec::new(), broken, dating, has_more }, 0);
            while let Some((line, object, size)) = objects.next_if(|_| page.objects.len() < PAGE && bytes < PAGE_BYTES)
            {
                page.objects.push((line, object));
                bytes += size;
            }
            Some(page)
        })
    }

    /// Sends them to `out`.
    pub fn flush(&mut self) -> Result<(), Stopped> {
        let Some(out) = self.out.clone() else { return Ok(()) };
        self.pages().try_for_each(|page| out.blocking_send(page).map_err(|_| Stopped::Unwanted))
    }

    fn add(&mut self, read: Result<SenderObject, (Option<String>, String)>, line: usize) -> Result<(), Stopped> {
        self.count += 1;
        let line = if self.numbers { self.count } else { line };
        match read {
            Ok(object) => {
                self.sorter.push(line, &object);
                self.last_key = Some(object.key);
            }
            Err((key, reason)) => {
                self.last_key.clone_from(&key);
                let key = key.map(|key| key[..key.floor_char_boundary(crate::limits::MAX_NAME_BYTES)].to_owned());
                self.broken.push(Finding::Broken { line, key, reason });
            }
        }
        if self.is_full() { self.flush() } else { Ok(()) }
    }
}

impl Sink for Collector {
    type Error = Stopped;

    // An empty cell can clear a field, so a file that was cut short must not supply one.
    const TAKES_SHORT_ROWS: bool = false;

    fn fits(&self, record: &Message<'_>) -> bool {
        self.has_key(record) && self.has_status(record)
    }

    fn take(&mut self, record: &Message<'_>, line: usize) -> Result<(), Stopped> {
        let read = self.reader.read(record).map_err(crate::Error::from);
        let read = read.and_then(|it| check_name("key", &it.key).and(check_depth(it.data.values())).map(|()| it));
        self.add(read.map_err(|error| (self.reader.key(record), error.to_string())), line)
    }

    fn broken(&mut self, flaw: Flaw, remains: Option<&Message<'_>>, line: usize) -> Result<(), Stopped> {
        self.add(Err((remains.and_then(|it| self.reader.key(it)), flaw.to_string())), line)
    }
}

impl Lists for Collector {
    fn has_key(&self, object: &Message<'_>) -> bool {
        self.reader.key(object).is_some()
    }

    fn has_status(&self, object: &Message<'_>) -> bool {
        self.reader.has_status(object)
    }

    fn around(&mut self, list: String) {
        self.list = serde_json::from_str(&list).unwrap_or_default();
    }
}
