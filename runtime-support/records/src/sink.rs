//! What takes the records, and what can be wrong with them.

use std::io;

use fromset_core::wire::Message;

/// What is wrong at one place of a file.
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("broken JSON: {0}")]
    Json(String),
    #[error("expected a JSON object, found {0:?}")]
    NotAnObject(String),
    #[error("the array that starts here is never closed; is the file cut short?")]
    OpenArray,
    #[error(
        "the array that starts here is cut short, or has a stray quote or bracket; the objects after that place were not read"
    )]
    LostArray,
    #[error("this is not UTF-8 text; save the file as UTF-8")]
    NotUtf8,
    #[error("this is a {0} file, not text; give the records as JSON or CSV")]
    Binary(&'static str),
    #[error("the record is over the limit of {0} bytes")]
    TooLong(usize),
    #[error("no CSV header is found")]
    NoHeader,
    #[error("the header has the column {0:?} twice")]
    ColumnTwice(String),
    #[error("the row has {found} cells, and the header {expected}; quote a cell that holds the separator")]
    ExtraCells { found: usize, expected: usize },
    #[error("the row has {found} cell(s), and the header {expected}; is it cut short?")]
    MissingCells { found: usize, expected: usize },
    #[error("a quote in this row is never closed")]
    OpenQuote,
}

/// Why the rest of a file cannot be read.
#[derive(Debug)]
pub enum Halt {
    Read(io::Error),
    At(usize, Flaw),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Read(error)
    }
}

pub trait Sink {
    type Error: From<Halt>;

    /// Whether a row of CSV may stop before its last columns, which then count as empty.
    const TAKES_SHORT_ROWS: bool = true;

    /// Whether a record with these members is one of those wanted. It is how a CSV's header is found.
    fn fits(&self, record: &Message<'_>) -> bool;

    /// Notes a line of text above the header.
    fn title(&mut self) {}

    fn take(&mut self, record: &Message<'_>, line: usize) -> Result<(), Self::Error>;

    /// Takes a record that cannot be read, with as much of it as can. After `Ok`, reading goes on.
    fn broken(&mut self, flaw: Flaw, _remains: Option<&Message<'_>>, line: usize) -> Result<(), Self::Error> {
        Err(Halt::At(line, flaw).into())
    }
}
