//! Reads CSV, with any usual separator, and perhaps a title above the header.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};

use crate::columns::Columns;
use crate::newlines::Newlines;
use crate::open::BUFFER;
use crate::sink::{Flaw, Halt, Sink};

/// How far down the header may be.
pub const TITLE_LINES: usize = 20;

/// How long it may be.
const HEADER_BYTES: u64 = 1 << 17;

/// A row of its own after the last, unless an open quote swallows it.
const END: &str = "\n\0end\n";

pub fn read<S: Sink>(input: impl Read, first_line: usize, limit: usize, sink: &mut S) -> Result<(), S::Error> {
    let mut input = BufReader::new(Newlines::new(input));
    let (header, separator, header_line) = find_header(&mut input, first_line, sink)?;
    let columns = Columns::new(&header);
    columns.check_distinct().map_err(|flaw| Halt::At(header_line, flaw))?;
    // Where the header is padded, so are the cells.
    let is_padded = header.iter().any(|name| name.trim() != name);

    let allowance = Cell::new(0);
    let mut reader = reader(separator, Rationed { input: input.chain(END.as_bytes()), allowance: &allowance });
    let mut bytes = ByteRecord::new();
    let mut line = header_line + 1;
    loop {
        allowance.set(limit.saturating_add(BUFFER));
        let has_row = reader.read_byte_record(&mut bytes).map_err(|error| match allowance.get() {
            0 => Halt::At(line, Flaw::TooLong(limit)),
            _ => Halt::Read(error.into()),
        })?;
        // The reader's own line for a record counts from before the blank lines above it.
        let next_line = header_line + reader.position().line() as usize;
        let newlines = bytes.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        if bytes.as_slice().ends_with(END.as_bytes()) {
            return Err(Halt::At(next_line - newlines, Flaw::OpenQuote).into());
        } else if !has_row || bytes.as_slice() == END.trim().as_bytes() {
            return Ok(());
        }
        line = next_line - 1 - newlines;
        let (mut row, flaw) = match StringRecord::from_byte_record(bytes) {
            Ok(row) if row.as_slice().len() > limit => (row, Some(Flaw::TooLong(limit))),
            Ok(row) => (row, None),
            Err(error) => (StringRecord::from_byte_record_lossy(error.into_byte_record()), Some(Flaw::NotUtf8)),
        };
        if is_padded {
            row.trim();
        }
        if !is_decoration(&row) && !columns.are_repeated_in(&row) {
            let flaw = flaw.or_else(|| columns.check_length(&row, S::TAKES_SHORT_ROWS).err());
            columns.with_message(&row, |message| match flaw {
                Some(flaw) => sink.broken(flaw, Some(message), line),
                None => sink.take(message, line),
            })?;
        }
        (bytes, line) = (row.into_byte_record(), next_line);
    }
}

/// A blank line, or the rule and the count that psql prints.
fn is_decoration(row: &StringRecord) -> bool {
    let text = row.as_slice().trim_end_matches('\u{1a}').trim();
    let count = text.strip_prefix('(').and_then(|it| it.strip_suffix(" rows)").or(it.strip_suffix(" row)")));
    let is_rule = text.contains("-+-") && text.bytes().all(|byte| matches!(byte, b'-' | b'+'));
    text.is_empty() || row.len() == 1 && (is_rule || count.is_some_and(|it| it.parse::<u64>().is_ok()))
}

fn reader<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input)
}

/// The first line that names the columns that the sink needs, with its separator and number.
fn find_header(
    input: &mut impl BufRead,
    first_line: usize,
    sink: &mut impl Sink,
) -> Result<(StringRecord, u8, usize), Halt> {
    let mut text = Vec::new();
    for line in first_line..first_line + TITLE_LINES {
        text.clear();
        input.take(HEADER_BYTES).read_until(b'\n', &mut text)?;
        let text = String::from_utf8_lossy(&text);
        let split = |separator| Some((reader(separator, text.as_bytes()).records().next()?.ok()?, separator, line));
        let fits = |(header, ..): &(StringRecord, u8, usize)| {
            let any_row = std::iter::repeat_n("?", header.len()).collect();
            Columns::new(header).with_message(&any_row, |it| sink.fits(it))
        };
        // A reader is slow to build. The comma also stands for a header of one column.
        let separators = b"|\t;,".iter().copied().filter(|it| *it == b',' || text.as_bytes().contains(it));
        let candidates = separators.filter_map(split).filter(fits);
        if let Some(found) = candidates.max_by_key(|(header, ..)| header.len()).filter(|_| !text.starts_with('{')) {
            return Ok(found);
        }
        if text.contains(char::is_alphanumeric) && !text.starts_with("sep=") {
            sink.title();
        }
    }
    Err(Halt::At(first_line, Flaw::NoHeader))
}

/// Fails once its allowance is spent, so that one endless row cannot fill the memory.
struct Rationed<'a, R> {
    input: R,
    allowance: &'a Cell<usize>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let read = self.input.read(buffer)?;
        self.allowance.set(self.allowance.get().saturating_sub(read));
        Ok(read)
    }
}
