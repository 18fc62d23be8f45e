//! Tells JSON from CSV.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::encoding::utf8;
use crate::sink::{Flaw, Halt};

/// Bytes that are read at once.
pub(crate) const BUFFER: usize = 1 << 16;

pub enum Form {
    Empty,
    Json,
    Csv,
}

pub struct Opened<'a> {
    pub form: Form,
    /// In UTF-8, from the first line that is not blank.
    pub input: BufReader<Box<dyn Read + 'a>>,
    pub line: usize,
}

pub fn open<'a>(input: impl Read + 'a, path: &Path) -> Result<Opened<'a>, Halt> {
    let mut input = BufReader::with_capacity(BUFFER, utf8(input)?);
    match input.fill_buf()? {
        [0x1f, 0x8b, ..] => return Err(Halt::At(1, Flaw::Binary("gzip"))),
        [b'P', b'K', 3, 4, ..] => return Err(Halt::At(1, Flaw::Binary("zip or spreadsheet"))),
        _ => {}
    }
    let mut line = 1;
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default().to_ascii_lowercase();
    let form = match (skip_blank_lines(&mut input, &mut line)?, extension.as_str()) {
        (None, _) => Form::Empty,
        (Some(b'{' | b'['), _) | (_, "json" | "jsonl" | "ndjson") => Form::Json,
        _ => Form::Csv,
    };
    Ok(Opened { form, input, line })
}

/// Gives the first byte that is not white space. What stands before it on its line stays, since a tab ends a cell.
fn skip_blank_lines(input: &mut impl BufRead, line: &mut usize) -> std::io::Result<Option<u8>> {
    loop {
        let buffer = input.fill_buf()?;
        let blank = buffer.len() - buffer.trim_ascii_start().len();
        let first = buffer.get(blank).copied();
        let to_last_newline = buffer[..blank].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        *line += buffer[..blank].iter().filter(|&&byte| byte == b'\n').count();
        input.consume(if first.is_some() { to_last_newline } else { blank });
        if first.is_some() || blank == 0 {
            return Ok(first);
        }
    }
}
