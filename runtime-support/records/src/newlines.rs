//! The CSV reader counts lines by `\n` alone, and would keep a CR inside a quoted cell.

use std::io::{self, Read};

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
            let read = self.input.read(buffer)?;
            let mut kept = 0;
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
