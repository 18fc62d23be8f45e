//! Splits JSON into events: objects one after another, on one line each or not, or in arrays.

use std::io::BufRead;

use fromset_core::wire::{Message, Outline};
use fromset_records::Flaw;

use crate::replay::error::{Problem, Stop};
use crate::replay::fold::Fold;

/// After this many objects in a row that are not whole lines, the input is taken not to be JSON Lines.
const PATIENCE: usize = 64;

pub fn read(mut input: impl BufRead, mut line: usize, limit: usize, fold: &mut Fold<'_>) -> Result<(), Stop> {
    let mut object = Vec::new();
    let mut array_line = None;
    let mut slow_objects = 0;
    while let Some(&byte) = input.fill_buf()?.first() {
        match byte {
            b'{' => {
                if array_line.is_none() && slow_objects < PATIENCE {
                    let found_any = take_whole_lines(&mut input, &mut line, limit, fold);
                    if fold.catch_up().and(found_any)? {
                        slow_objects = 0;
                        continue;
                    }
                }
                slow_objects += 1;
                let start = line;
                fold.is_in_array = array_line.is_some();
                let ending = read_object(&mut input, &mut object, &mut line, limit)?;
                take(&object, ending, start, fold)?;
                fold.is_in_array = false;
                continue;
            }
            b'\n' => line += 1,
            b'[' if array_line.is_none() => array_line = Some(line),
            b']' if array_line.is_some() => array_line = None,
            // With the byte order mark of a file that was appended, DOS's end of file, and the separator of RFC 7464.
            b' ' | b'\t' | b'\r' | b',' | 0xef | 0xbb | 0xbf | 0x1a | 0x1e => {}
            _ => {
                let mut found = Vec::new();
                input.take(40).read_until(b'\n', &mut found)?;
                return Err(Problem::NotAnObject(String::from_utf8_lossy(&found).trim_end().to_owned()).at(line));
            }
        }
        input.consume(1);
    }
    array_line.map_or(Ok(()), |line| Err(Problem::File(Flaw::OpenArray).at(line)))
}

/// The fast path: takes lines straight from the buffer while each is one object, and says whether there were any.
fn take_whole_lines(
    input: &mut impl BufRead,
    line: &mut usize,
    limit: usize,
    fold: &mut Fold<'_>,
) -> Result<bool, Stop> {
    let buffer = input.fill_buf()?;
    let text = str::from_utf8(buffer).or_else(|error| str::from_utf8(&buffer[..error.valid_up_to()]));
    let text = text.unwrap_or_default();
    let mut taken = 0;
    let mut message = fold.recorded(Message::new(&[], "{}").expect("this is JSON"));
    for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let object = text[taken..end].trim_ascii();
        if !object.is_empty() {
            let fits = object.starts_with('{') && object.len() <= limit;
            if !fits || message.set_body(object).is_err() {
                break;
            }
            fold.take_parsed(&message, object, *line)?;
        }
        *line += 1;
        taken = end + 1;
    }
    input.consume(taken);
    Ok(taken > 0)
}

/// Reads up to the bracket that closes the first one, or as far as there is any point. Gives the limit if it was hit.
fn read_object(
    input: &mut impl BufRead,
    object: &mut Vec<u8>,
    line: &mut usize,
    limit: usize,
) -> std::io::Result<Option<usize>> {
    let mut outline = Outline::default();
    object.clear();
    loop {
        let buffer = input.fill_buf()?;
        let end = buffer.iter().position(|&byte| {
            if byte == b'\n' && outline.in_string {
                return true;
            }
            *line += usize::from(byte == b'\n');
            outline.push(byte);
            outline.depth == 0
        });
        let taken = end.map_or(buffer.len(), |end| end + usize::from(!outline.in_string));
        object.extend_from_slice(&buffer[..taken]);
        input.consume(taken);
        if object.len() > limit || end.is_some() || taken == 0 {
            return Ok((object.len() > limit).then_some(limit));
        }
    }
}

fn take(object: &[u8], exceeded: Option<usize>, line: usize, fold: &mut Fold<'_>) -> Result<(), Stop> {
    let taken = match (exceeded, str::from_utf8(object)) {
        (Some(limit), _) => Err(Problem::TooLong(limit).at(line)),
        (_, Ok(json)) => fold.take_json(json, line),
        (_, Err(error)) => Err(Problem::File(Flaw::NotUtf8)
            .at(line + object[..error.valid_up_to()].iter().filter(|&&it| it == b'\n').count())),
    };
    taken.map_err(|stop| match stop {
        Stop::At(_, Problem::Json { .. } | Problem::TooLong(_)) => cut_short(object, line).unwrap_or(stop),
        other => other,
    })
}

/// A line that was cut short swallows the lines after it, but the fault is its own.
fn cut_short(object: &[u8], line: usize) -> Option<Stop> {
    let (first, rest) = object.split_at(object.iter().position(|&byte| byte == b'\n')?);
    let first = first.trim_ascii_end();
    let rest = rest.trim_ascii_start();
    let stands_alone = !first.ends_with(b"[") && rest.first().is_none_or(|&next| next == b'{');
    let error = stands_alone.then(|| serde_json::from_slice::<serde::de::IgnoredAny>(first).err())??;
    Some(Stop::json(line, &error))
}
