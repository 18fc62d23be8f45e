//! Readers that turn other spellings of text into UTF-8 with `\n`.

use std::collections::VecDeque;
use std::io::{self, BufReader, Cursor, Read};

/// The text as UTF-8 without a byte order mark, also if it was saved as UTF-16.
pub fn utf8<'a>(mut input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    input.by_ref().take(4).read_to_end(&mut head)?;
    let after = |mark: usize| Cursor::new(head[mark..].to_vec()).chain(input);
    Ok(match head[..] {
        [0xef, 0xbb, 0xbf, ..] => Box::new(after(3)),
        [0xff, 0xfe, ..] => Box::new(Utf16::new(after(2), u16::from_le_bytes)),
        [0xfe, 0xff, ..] => Box::new(Utf16::new(after(2), u16::from_be_bytes)),
        [1..=127, 0, 1..=127, 0] => Box::new(Utf16::new(after(0), u16::from_le_bytes)),
        _ => Box::new(after(0)),
    })
}

/// UTF-16, as PowerShell and spreadsheets write it.
struct Utf16<R> {
    input: BufReader<R>,
    from_bytes: fn([u8; 2]) -> u16,
    decoded: VecDeque<u8>,
}

impl<R: Read> Utf16<R> {
    fn new(input: R, from_bytes: fn([u8; 2]) -> u16) -> Self {
        Self { input: BufReader::new(input), from_bytes, decoded: VecDeque::new() }
    }

    fn unit(&mut self) -> io::Result<Option<u16>> {
        let mut bytes = [0; 2];
        if self.input.read(&mut bytes[..1])? == 0 {
            return Ok(None);
        }
        self.input.read_exact(&mut bytes[1..])?;
        Ok(Some((self.from_bytes)(bytes)))
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoded.len() < buffer.len()
            && let Some(first) = self.unit()?
        {
            let second = if (0xd800..0xdc00).contains(&first) { self.unit()? } else { None };
            for letter in char::decode_utf16([first].into_iter().chain(second)) {
                let letter = letter.map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))?;
                self.decoded.extend(letter.encode_utf8(&mut [0; 4]).bytes());
            }
        }
        self.decoded.read(buffer)
    }
}

/// Turns CRLF and a lone CR into `\n`.
pub struct Newlines<R> {
    input: R,
    after_return: bool,
}

impl<R> Newlines<R> {
    pub fn new(input: R) -> Self {
        Self { input, after_return: false }
    }
}

impl<R: Read> Read for Newlines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, mut kept) = (self.input.read(buffer)?, 0);
            for at in 0..read {
                let byte = buffer[at];
                if !(byte == b'\n' && self.after_return) {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
                self.after_return = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
