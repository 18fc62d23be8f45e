//! The unread part of a stream, which can be looked into as far as need be.

use std::io::{self, Read};

use crate::open::BUFFER;

pub(crate) struct Window<R> {
    input: R,
    bytes: Vec<u8>,
    start: usize,
    /// That of the first unread byte.
    pub line: usize,
}

impl<R: Read> Window<R> {
    pub fn new(input: R, line: usize) -> Self {
        Self { input, bytes: Vec::new(), start: 0, line }
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// Reads some more, and gives whether there was any.
    pub fn widen(&mut self) -> io::Result<bool> {
        self.bytes.drain(..std::mem::take(&mut self.start));
        Ok(self.input.by_ref().take(BUFFER as u64).read_to_end(&mut self.bytes)? > 0)
    }

    pub fn byte(&mut self, offset: usize) -> io::Result<Option<u8>> {
        while self.unread().len() <= offset && self.widen()? {}
        Ok(self.unread().get(offset).copied())
    }

    pub fn pass(&mut self, count: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.unread()[..count]).count();
        self.start += count;
    }
}
