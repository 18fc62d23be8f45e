//! Text as people save it.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use encoding_rs_rw::{DecodingReader, MalformedError};

/// The text as UTF-8 without a byte order mark, also if it was saved as UTF-16.
pub fn utf8<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    let unmarked = if matches!(head[..], [1..=127, 0, 1..=127, 0]) { UTF_16LE } else { UTF_8 };
    let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((unmarked, 0));
    let rest = Cursor::new(head.split_off(mark)).chain(input);
    // The readers check UTF-8 themselves, since they can name the line.
    if encoding == UTF_8 {
        return Ok(Box::new(rest));
    }
    Ok(Box::new(Utf16(DecodingReader::new(BufReader::new(rest), encoding.new_decoder_without_bom_handling()))))
}

#[derive(Debug, thiserror::Error)]
#[error("it starts as UTF-16, and holds half a character; is the file cut short?")]
struct Malformed;

/// Says what is wrong in the user's terms.
struct Utf16<R: io::BufRead>(DecodingReader<R>);

impl<R: io::BufRead> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match MalformedError::wrapped_in(&error) {
            Some(_) => io::Error::new(error.kind(), Malformed),
            None => error,
        })
    }
}
