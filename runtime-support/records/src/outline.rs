//! Finds where a JSON object ends, in text that may be broken.

use std::io::{self, Read};
use std::ops::Range;

use crate::window::Window;

/// How many of an object's first members are tried, to find the id of a broken one.
const FIRST_MEMBERS: usize = 64;

/// Its offsets count from the first unread byte.
#[derive(Default)]
pub(crate) struct Outline {
    /// Just past its closing brace, or else as far as it makes sense.
    pub end: usize,
    pub is_closed: bool,
    /// The commas after its first members.
    pub commas: Vec<usize>,
    /// The member that is likeliest to be its list: `data`, or else the longest array.
    pub array: Option<Array>,
}

#[derive(Clone)]
pub(crate) struct Array {
    /// From its bracket. It reaches to `usize::MAX` if it is never closed.
    pub span: Range<usize>,
    pub is_data: bool,
}

impl Outline {
    /// Follows the object whose first brace is before the offset `from`.
    pub fn of(window: &mut Window<impl Read>, from: usize, limit: usize) -> io::Result<Self> {
        let mut outline = Self { end: from, ..Self::default() };
        let mut brackets = vec![b'{'];
        let (mut in_string, mut is_escaped, mut before) = (false, false, b'{');
        let (mut name, mut array) = (0..0, None);
        'reading: while outline.end < limit && window.byte(outline.end)?.is_some() {
            let text = window.unread();
            for (at, &byte) in text.iter().enumerate().skip(outline.end) {
                outline.end = at;
                let is_outermost = brackets.len() == 1;
                match byte {
                    b'\n' if in_string => break 'reading,
                    _ if is_escaped => is_escaped = false,
                    b'"' => {
                        in_string = !in_string;
                        name = if in_string { at + 1..at + 1 } else { name.start..at };
                    }
                    _ if in_string => is_escaped = byte == b'\\',
                    b' ' | b'\t' | b'\r' | b'\n' => continue,
                    // The next record begins, after one that was cut short.
                    b'{' if before != b':' && !(brackets.last() == Some(&b'[') && matches!(before, b'[' | b',')) => {
                        break 'reading;
                    }
                    b'{' | b'[' => {
                        if is_outermost && byte == b'[' {
                            array = Some(Array { span: at..usize::MAX, is_data: &text[name.clone()] == b"data" });
                        }
                        brackets.push(byte);
                    }
                    b'}' | b']' if brackets.pop() != Some(byte - 2) => break 'reading,
                    b'}' if is_outermost => return Ok(Self { end: at + 1, is_closed: true, ..outline }),
                    b']' if brackets.len() == 1 => {
                        outline.note(array.take().map(|it| Array { span: it.span.start..at, ..it }))
                    }
                    b',' if is_outermost && outline.commas.len() < FIRST_MEMBERS => outline.commas.push(at),
                    _ => {}
                }
                before = byte;
            }
            outline.end = text.len();
        }
        outline.note(array);
        Ok(outline)
    }

    fn note(&mut self, array: Option<Array>) {
        self.array = self.array.take().into_iter().chain(array).max_by_key(|it| (it.is_data, it.span.len()));
    }
}
