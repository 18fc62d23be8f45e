//! DOT's tokens.

use crate::import::fault::{Fatal, error};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A bare word or number, which may be a keyword.
    Word(String),
    /// A quoted string, with its escapes still in it but for `\"`.
    Quoted(String),
    /// What stands between `<` and `>`.
    Html(String),
    Sign(&'static str),
    End,
}

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    pub fn next(&mut self) -> Result<(Token, Span), Fatal> {
        const SIGNS: [&str; 11] = ["->", "--", "{", "}", "[", "]", "=", ";", ",", ":", "+"];
        self.skip_trivia()?;
        let start = self.at;
        let rest = &self.text[self.at..];
        let is_word =
            |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.') || !(c.is_ascii() || c.is_whitespace());
        let (token, length) = match rest.chars().next() {
            None => return Ok((Token::End, Span::new(self.text.trim_end().len()..self.text.trim_end().len()))),
            Some('"') => quoted(rest).ok_or_else(|| self.unclosed("string"))?,
            Some('<') => html(rest).ok_or_else(|| self.unclosed("HTML label"))?,
            Some(first) => match SIGNS.into_iter().find(|sign| rest.starts_with(sign)) {
                Some(sign) => (Token::Sign(sign), sign.len()),
                None if is_word(first) || first == '-' => {
                    let length =
                        rest.char_indices().skip(1).find(|&(_, c)| !is_word(c)).map_or(rest.len(), |(at, _)| at);
                    (Token::Word(rest[..length].to_owned()), length)
                }
                None => {
                    let message = format!("DOT allows `{}` only inside quotes", first.escape_debug());
                    return Err(error(Span::new(start..start + 1), message).into());
                }
            },
        };
        self.at += length;
        Ok((token, Span::new(start..self.at)))
    }

    fn skip_trivia(&mut self) -> Result<(), Fatal> {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            if rest.starts_with("//") || rest.starts_with('#') {
                self.at += rest.find('\n').unwrap_or(rest.len());
            } else if let Some(comment) = rest.strip_prefix("/*") {
                self.at += comment.find("*/").ok_or_else(|| self.unclosed("comment"))? + 4;
            } else {
                return Ok(());
            }
        }
    }

    fn unclosed(&self, what: &str) -> Fatal {
        error(Span::new(self.at..self.at + 1), format!("this {what} is never closed")).into()
    }
}

fn quoted(text: &str) -> Option<(Token, usize)> {
    let mut value = String::new();
    let mut chars = text.char_indices().skip(1);
    loop {
        match chars.next()? {
            (at, '"') => return Some((Token::Quoted(value), at + 1)),
            (_, '\\') => match chars.next()?.1 {
                '\n' => {}
                '"' => value.push('"'),
                escaped => value.extend(['\\', escaped]),
            },
            (_, c) => value.push(c),
        }
    }
}

fn html(text: &str) -> Option<(Token, usize)> {
    let mut depth = 0_usize;
    let end = text.find(|c| {
        depth = depth + usize::from(c == '<') - usize::from(c == '>');
        depth == 0
    })?;
    Some((Token::Html(text[1..end].to_owned()), end + 1))
}

impl Token {
    /// The text that Graphviz draws for it, with a newline for each break.
    pub fn drawn(&self) -> String {
        let (mut drawn, raw) = match self {
            Self::Word(text) | Self::Quoted(text) => (String::new(), text.clone()),
            Self::Html(markup) => (String::new(), without_tags(markup)),
            Self::Sign(_) | Self::End => return String::new(),
        };
        let mut chars = raw.chars();
        while let Some(c) = chars.next() {
            match (c == '\\').then(|| chars.next()).flatten() {
                Some('n' | 'l' | 'r') => drawn.push('\n'),
                Some('N' | 'G' | 'E') => {}
                escaped => drawn.push(escaped.unwrap_or(c)),
            }
        }
        crate::import::drawing::decode_entities(&drawn, "&#", "&")
    }
}

fn without_tags(markup: &str) -> String {
    let mut pieces = markup.split('<');
    let mut text = pieces.next().unwrap_or_default().replace('\n', " ");
    for (tag, after) in pieces.filter_map(|piece| piece.split_once('>')) {
        let tag = tag.to_ascii_lowercase();
        text.extend([
            if tag.starts_with("br") || tag == "/tr" {
                "\n"
            } else if tag == "/td" {
                " "
            } else {
                ""
            },
            &after.replace('\n', " "),
        ]);
    }
    text
}
