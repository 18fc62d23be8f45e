//! Gathers records into pages of objects.

use fromset::__private::wire::{Message, ObjectReader, SenderObject};
use fromset::Time;
use fromset_records::objects::Lists;
use fromset_records::{Flaw, Halt, Sink};
use serde_json::Value;
use tokio::sync::mpsc;

use super::finding::Finding;

use crate::check::{check_depth, check_name};

/// PostgreSQL holds a lock for each, in a table that by default has room for about 6,000.
const PAGE: usize = 1000;
const PAGE_BYTES: usize = 2 << 20;

/// The objects of one transaction.
#[derive(Default)]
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

impl Default for Dating {
    fn default() -> Self {
        Self::By(Time::MAX)
    }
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
    pub page: Page,
    bytes: usize,
    /// For a thread that may block, where each page goes once it is full.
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
        let page = Page { dating, ..Page::default() };
        Self { reader, page, bytes: 0, out: None, count: 0, numbers: false, last_key: None, list: Value::Null }
    }

    pub fn is_full(&self) -> bool {
        self.page.objects.len() + self.page.broken.len() >= PAGE || self.bytes >= PAGE_BYTES
    }

    pub fn turn_page(&mut self) -> Page {
        self.bytes = 0;
        let next = Page { dating: self.page.dating, ..Page::default() };
        Page { has_more: self.list["has_more"] == true, ..std::mem::replace(&mut self.page, next) }
    }

    /// Takes off the first of a sender's objects, if it has sent more than fit in a page.
    pub fn surplus(&mut self) -> Option<Page> {
        let objects = (self.page.objects.len() > PAGE).then(|| self.page.objects.drain(..PAGE).collect())?;
        Some(Page { objects, dating: self.page.dating, ..Page::default() })
    }

    fn add(&mut self, read: Result<SenderObject, (Option<String>, String)>, line: usize) -> Result<(), Stopped> {
        self.count += 1;
        let line = if self.numbers { self.count } else { line };
        match read {
            Ok(object) => {
                self.bytes += object.data.values().map(weight).sum::<usize>();
                self.last_key = self.numbers.then(|| object.key.clone());
                self.page.objects.push((line, object));
            }
            Err((key, reason)) => {
                self.last_key.clone_from(&key);
                let key = key.map(|key| key[..key.floor_char_boundary(crate::limits::MAX_NAME_BYTES)].to_owned());
                self.page.broken.push(Finding::Broken { line, key, reason });
            }
        }
        match self.out.clone().filter(|_| self.is_full()) {
            Some(out) => out.blocking_send(self.turn_page()).map_err(|_| Stopped::Unwanted),
            None => Ok(()),
        }
    }
}

/// About the bytes of its memory.
fn weight(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(members) => members.iter().map(|(name, value)| 64 + name.len() + weight(value)).sum(),
        _ => 0,
    }
}

impl Sink for Collector {
    type Error = Stopped;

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
