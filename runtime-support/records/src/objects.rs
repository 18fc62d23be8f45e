//! Splits an export into its objects: one after another, in an array, or in a list such as `{"data":[…]}`.
//!
//! A list may be of any length, and a broken object does not hide those after it.

use std::io::{self, Read};

use fromset_core::wire::Message;

use crate::outline::Outline;
use crate::sink::{Flaw, Halt, Sink};
use crate::window::Window;

pub trait Lists: Sink {
    fn has_key(&self, object: &Message<'_>) -> bool;

    fn has_status(&self, object: &Message<'_>) -> bool;

    /// Takes a list once it has ended, as JSON with an empty array in the place of its objects.
    fn around(&mut self, list: String);
}

pub fn read<S: Lists>(input: impl Read, line: usize, limit: usize, sink: &mut S) -> Result<(), S::Error> {
    let mut reader = Reader { window: Window::new(input, line), limit, indent: 0, array: None, list: None, sink };
    let mut is_indenting = true;
    while let Some(byte) = reader.window.byte(0).map_err(halt::<S>)? {
        let line = reader.window.line;
        reader.indent += usize::from(is_indenting && matches!(byte, b' ' | b'\t'));
        is_indenting = byte == b'\n' || is_indenting && matches!(byte, b' ' | b'\t');
        match byte {
            b'{' => reader.object()?,
            b']' if let Some((_, head)) = reader.list.take() => reader.end_list(head)?,
            b']' if reader.array.take().is_some() => reader.window.pass(1),
            b'[' if !reader.is_inside() => {
                reader.array = Some(line);
                reader.window.pass(1);
            }
            // With the byte order mark of a file that was appended, DOS's end of file, and the separator of RFC 7464.
            b'\n' | b' ' | b'\t' | b'\r' | b',' | 0xef | 0xbb | 0xbf | 0x1a | 0x1e => {
                reader.indent *= usize::from(byte != b'\n');
                reader.window.pass(1);
            }
            _ => {
                let found = reader.pass_value().map_err(halt::<S>)?;
                reader.sink.broken(Flaw::NotAnObject(found), None, line)?;
            }
        }
    }
    match reader.list.map(|(line, _)| line).or(reader.array) {
        Some(line) => sink.broken(Flaw::LostArray, None, line),
        None => Ok(()),
    }
}

fn halt<S: Sink>(error: io::Error) -> S::Error {
    Halt::Read(error).into()
}

struct Reader<'s, R, S> {
    window: Window<R>,
    limit: usize,
    /// That of the present line.
    indent: usize,
    /// The line on which the outermost array began, while it is open.
    array: Option<usize>,
    /// The same for a list, with its text up to its array's bracket.
    list: Option<(usize, String)>,
    sink: &'s mut S,
}

impl<R: Read, S: Lists> Reader<'_, R, S> {
    fn is_inside(&self) -> bool {
        self.array.is_some() || self.list.is_some()
    }

    fn object(&mut self) -> Result<(), S::Error> {
        let outline = Outline::of(&mut self.window, 1, self.limit).map_err(halt::<S>)?;
        let (line, bytes) = (self.window.line, &self.window.unread()[..outline.end]);
        let parsed = match str::from_utf8(bytes) {
            _ if !outline.is_closed && outline.end >= self.limit => Err(Flaw::TooLong(self.limit)),
            Ok(text) => Message::new(&[], text).map_err(|error| Flaw::Json(cause(&error))),
            Err(_) => Err(Flaw::NotUtf8),
        };
        let has_key = parsed.as_ref().is_ok_and(|object| self.sink.has_key(object));
        if let Some(head) = (!has_key).then(|| self.head_of_list(&outline, parsed.is_ok())).flatten() {
            self.window.pass(head.len());
            self.list = Some((self.window.line, head));
            return Ok(());
        }
        match parsed {
            Ok(object) => self.sink.take(&object, line)?,
            Err(flaw) => {
                let ends = outline.commas.iter().chain([&outline.end]);
                let mut starts = ends.filter_map(|&end| Some(str::from_utf8(&bytes[..end]).ok()?.to_owned() + "}"));
                let start = starts.find(|start| Message::new(&[], start).is_ok_and(|it| self.sink.has_key(&it)));
                self.sink.broken(flaw, start.as_ref().and_then(|it| Message::new(&[], it).ok()).as_ref(), line)?;
            }
        }
        if outline.is_closed {
            self.window.pass(outline.end);
            return Ok(());
        }
        self.pass_to_next_record().map_err(halt::<S>)
    }

    /// The text up to the array that holds the objects, if this is a list.
    fn head_of_list(&self, outline: &Outline, is_valid: bool) -> Option<String> {
        let array = outline.array.as_ref().filter(|_| self.list.is_none())?;
        let (head, elements) = self.window.unread()[..outline.end].split_at(array.span.start + 1);
        let head = str::from_utf8(head).ok()?;
        let closed = format!("{head}]}}");
        let whole = str::from_utf8(&self.window.unread()[..outline.end]).ok().filter(|_| is_valid);
        let around = Message::new(&[], whole.unwrap_or(&closed)).ok()?;
        // A line of JSON Lines that was cut short inside an array is no list.
        let may_be_list = is_valid || outline.end >= self.limit || head.contains('\n') || outline.is_closed;
        let holds_objects =
            elements.trim_ascii_start().starts_with(b"{") && may_be_list && !self.sink.has_status(&around);
        (!self.sink.has_key(&around) && (array.is_data || holds_objects)).then(|| head.to_owned())
    }

    fn end_list(&mut self, head: String) -> Result<(), S::Error> {
        let (line, tail) = (self.window.line, Outline::of(&mut self.window, 1, self.limit).map_err(halt::<S>)?);
        let list = head + &String::from_utf8_lossy(&self.window.unread()[..tail.end]);
        self.window.pass(tail.end);
        if !tail.is_closed {
            return self.sink.broken(Flaw::Json("the list is never closed".to_owned()), None, line);
        }
        self.sink.around(list);
        Ok(())
    }

    /// Goes to the end of the line before the next that starts an object as far left as this one, or ends their array.
    fn pass_to_next_record(&mut self) -> io::Result<()> {
        loop {
            self.window.pass(1);
            match self.window.byte(0)? {
                None => return Ok(()),
                Some(b'\n') => {}
                Some(_) => continue,
            }
            let mut indent = 0;
            while indent <= self.indent && matches!(self.window.byte(1 + indent)?, Some(b' ' | b'\t')) {
                indent += 1;
            }
            match self.window.byte(1 + indent)? {
                Some(b'{') if indent <= self.indent => return Ok(()),
                Some(b']') if self.is_inside() && indent < self.indent.max(1) => return Ok(()),
                _ => {}
            }
        }
    }

    /// Passes an element that is no object, or outside an array the rest of the line, and gives its beginning.
    fn pass_value(&mut self) -> io::Result<String> {
        let (mut outline, mut found) = (fromset_core::wire::Outline::default(), Vec::new());
        while let Some(byte) = self.window.byte(0)? {
            let is_between = self.is_inside() && outline.depth == 0 && !outline.in_string;
            if byte == b'\n' && (outline.depth == 0 || !self.is_inside()) || is_between && matches!(byte, b',' | b']') {
                break;
            }
            outline.push(byte);
            found.extend((found.len() < 40).then_some(byte));
            self.window.pass(1);
        }
        Ok(String::from_utf8_lossy(&found).trim_end().to_owned())
    }
}

fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause).replace("EOF", "it ends")
}
