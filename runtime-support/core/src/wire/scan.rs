//! Lists an object's members several times faster than a general parser.
//!
//! It accepts only valid JSON, but not all of it: on a fault, deep nesting or an escape in a listed name it gives up,
//! and `serde_json` then does the job or names the fault.

use alloc::borrow::Cow;
use alloc::vec::Vec;

const DEPTH: u8 = 64;

/// Adds each member's name and JSON text. After `None`, what it added is to be discarded.
pub(super) fn members<'a>(json: &'a str, into: &mut Vec<(Cow<'a, str>, &'a str)>) -> Option<()> {
    let mut scanner = Scanner { bytes: json.as_bytes(), at: 0 };
    scanner.expect(b'{')?;
    scanner.list(b'}', |scanner| {
        scanner.expect(b'"')?;
        let start = scanner.at;
        let name = (scanner.plain_text()? == b'"').then(|| json.get(start..scanner.at - 1))??;
        scanner.expect(b':')?;
        scanner.peek()?;
        let start = scanner.at;
        scanner.value(DEPTH)?;
        into.push((name.into(), json.get(start..scanner.at)?));
        Some(())
    })?;
    scanner.peek().is_none().then_some(())
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Scanner<'_> {
    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    fn eat(&mut self, any_of: &[u8]) -> bool {
        let found = self.bytes.get(self.at).is_some_and(|byte| any_of.iter().any(|other| other == byte));
        self.at += usize::from(found);
        found
    }

    /// Items with commas between them, and then `close`.
    #[inline(always)]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        if self.expect(close).is_some() {
            return Some(());
        }
        loop {
            item(self)?;
            if self.expect(b',').is_none() {
                return self.expect(close);
            }
        }
    }

    #[inline(always)]
    fn value(&mut self, depth: u8) -> Option<()> {
        if self.expect(b'"').is_some() { self.string() } else { self.other_value(depth.checked_sub(1)?) }
    }

    fn other_value(&mut self, depth: u8) -> Option<()> {
        if self.eat(b"{") {
            return self.list(b'}', |scanner| {
                scanner.expect(b'"')?;
                scanner.string()?;
                scanner.expect(b':')?;
                scanner.value(depth)
            });
        } else if self.eat(b"[") {
            return self.list(b']', |scanner| scanner.value(depth));
        }
        let word = match self.peek()? {
            b't' => "true",
            b'f' => "false",
            b'n' => "null",
            _ => return self.number(),
        };
        self.bytes[self.at..].starts_with(word.as_bytes()).then(|| self.at += word.len())
    }

    fn number(&mut self) -> Option<()> {
        self.eat(b"-");
        if !self.eat(b"0") {
            self.digits()?;
        }
        if self.eat(b".") {
            self.digits()?;
        }
        if self.eat(b"eE") {
            self.eat(b"+-");
            self.digits()?;
        }
        Some(())
    }

    fn digits(&mut self) -> Option<()> {
        let count = self.bytes[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| self.at += count)
    }

    /// The rest of a string, after its opening quote.
    #[inline(always)]
    fn string(&mut self) -> Option<()> {
        loop {
            match self.plain_text()? {
                b'"' => return Some(()),
                b'\\' => self.escape()?,
                _ => return None,
            }
        }
    }

    #[cold]
    fn escape(&mut self) -> Option<()> {
        let is_hex = |scanner: &mut Self| (0..4).all(|_| scanner.eat(b"0123456789abcdefABCDEF"));
        (self.eat(br#""\/bfnrt"#) || self.eat(b"u") && is_hex(self)).then_some(())
    }

    /// Goes past the next quote, backslash or control character, eight bytes at a time, and gives it.
    #[inline(always)]
    fn plain_text(&mut self) -> Option<u8> {
        const ONES: u64 = u64::MAX / 0xff;
        // The lowest high bit that this sets is that of the first byte below `limit`.
        let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES << 7);
        while let Some(chunk) = self.bytes[self.at..].first_chunk() {
            let word = u64::from_le_bytes(*chunk);
            let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            let marks = equal(b'"') | equal(b'\\') | below(word, 0x20);
            self.at += marks.trailing_zeros() as usize / 8;
            if marks != 0 {
                break;
            }
        }
        loop {
            let byte = *self.bytes.get(self.at)?;
            self.at += 1;
            if matches!(byte, b'"' | b'\\' | ..0x20) {
                return Some(byte);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use alloc::collections::BTreeMap;
    use alloc::string::String;

    use serde_json::value::RawValue;

    use super::*;

    #[test]
    fn it_agrees_with_serde_json_on_damaged_objects() {
        let sample =
            r#" {"name": "a long é text\n\u00e9\"", "n":-10.5e+3,"o":{"l":[0,true,null,[ ]],"e":{}} ,"f":false} "#;
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut letters: Vec<char> = sample.chars().collect();
            let (at, other) =
                (rng.usize(..letters.len()), rng.choice(b"{}[]\"\\,:.-+e01u \n\x1f").map(|it| *it as char));
            letters.splice(at..at + rng.usize(..2), other.filter(|_| rng.u8(..4) > 0));
            let (json, mut found) = (String::from_iter(letters), Vec::new());
            let expected = serde_json::from_str::<BTreeMap<String, &RawValue>>(&json);
            if members(&json, &mut found).is_some() {
                let expected = expected.unwrap_or_else(|error| panic!("{json}: {error}"));
                let expected = expected.into_iter().map(|(name, value)| (Cow::from(name), value.get()));
                assert_eq!(BTreeMap::from_iter(found), BTreeMap::from_iter(expected), "{json}");
                accepted += 1;
            }
        }
        assert!(accepted > 2_000, "{accepted}");
    }
}
