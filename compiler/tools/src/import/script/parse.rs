//! ECMAScript's expressions, as far as they can be translated. Other parts are kept as text.

pub struct Js<'a> {
    pub text: &'a str,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// Names with dots between them.
    Path,
    In(&'a str),
    Call(&'a str, Vec<Js<'a>>),
    Not(Box<Js<'a>>),
    Negate(Box<Js<'a>>),
    /// `===` and `!==` have lost a sign.
    Binary(&'static str, Box<Js<'a>>, Box<Js<'a>>),
    /// `a ? b : c`.
    Choice(Box<[Js<'a>; 3]>),
    Object(Vec<(&'a str, Js<'a>)>),
    Other,
}

/// `None` if the text is no expression that is known here, or is too large for a rule.
pub fn parse(text: &str) -> Option<Js<'_>> {
    let mut parser = Parser { rest: text, operands_left: 100, depth_left: 20 };
    parser.expression().filter(|_| parser.rest.trim().trim_end_matches(';').is_empty())
}

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$')
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["===", "!==", "==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

struct Parser<'a> {
    rest: &'a str,
    operands_left: usize,
    depth_left: usize,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    /// What has been read since the rest was `start`.
    fn since(&self, start: &'a str, kind: Kind<'a>) -> Js<'a> {
        Js { text: start[..start.len() - self.rest.len()].trim(), kind }
    }

    fn expression(&mut self) -> Option<Js<'a>> {
        let start = self.rest;
        self.depth_left = self.depth_left.checked_sub(1)?;
        let mut js = self.binary(0)?;
        if self.eat("?") {
            let then = self.expression().filter(|_| self.eat(":"))?;
            let otherwise = self.expression()?;
            js = self.since(start, Kind::Choice([js, then, otherwise].into()));
        }
        self.depth_left += 1;
        Some(js)
    }

    fn binary(&mut self, level: usize) -> Option<Js<'a>> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let start = self.rest;
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            (!(*operator == "-" && self.rest.starts_with('-'))).then_some(())?;
            let right = self.binary(level + 1)?;
            left = self.since(start, Kind::Binary(&operator[..operator.len().min(2)], left.into(), right.into()));
        }
        Some(left)
    }

    fn unary(&mut self) -> Option<Js<'a>> {
        let start = self.rest;
        self.operands_left = self.operands_left.checked_sub(1)?;
        let kind = if self.eat("!") {
            Kind::Not(self.unary()?.into())
        } else if self.eat("typeof ") {
            self.unary().map(|_| Kind::Other)?
        } else if self.eat("-") {
            (!self.rest.starts_with('-')).then_some(())?;
            match self.unary()? {
                Js { kind: Kind::Int(number), .. } => Kind::Int(-number),
                Js { kind: Kind::Float(number), .. } => Kind::Float(-number),
                other => Kind::Negate(other.into()),
            }
        } else {
            let mut js = self.primary()?;
            while self.suffix()? {
                js = self.since(start, Kind::Other);
            }
            return Some(js);
        };
        Some(self.since(start, kind))
    }

    /// Passes over a member, an index or a call, and says whether there was one.
    fn suffix(&mut self) -> Option<bool> {
        if self.eat("?.") || self.eat(".") {
            self.name();
        } else if self.eat("[") {
            self.list("]")?;
        } else if self.eat("(") {
            self.list(")")?;
        } else {
            return Some(false);
        }
        Some(true)
    }

    fn name(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let name;
        (name, self.rest) = text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()));
        name
    }

    fn list(&mut self, close: &str) -> Option<Vec<Js<'a>>> {
        self.separated(close, Self::expression)
    }

    fn separated<T>(&mut self, close: &str, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            (self.eat(",") || self.rest.trim_start().starts_with(close)).then_some(())?;
        }
        Some(items)
    }

    fn primary(&mut self) -> Option<Js<'a>> {
        let start = self.rest.trim_start();
        let first = start.chars().next()?;
        let kind = match first {
            _ if self.eat("(") => return self.expression().filter(|_| self.eat(")")),
            _ if self.eat("[") => self.list("]").map(|_| Kind::Other)?,
            _ if self.eat("{") => Kind::Object(self.separated("}", |parser| {
                let key = Some(parser.name()).filter(|key| !key.is_empty() && parser.eat(":"))?;
                Some((key, parser.expression()?))
            })?),
            '\'' | '"' => Kind::Text(self.string(first)?),
            '0'..='9' => self.number()?,
            _ if is_name_char(first) => self.path_or_call()?,
            _ => return None,
        };
        Some(self.since(start, kind))
    }

    fn number(&mut self) -> Option<Kind<'a>> {
        let text = self.rest.trim_start();
        let digits;
        (digits, self.rest) = text.split_at(text.find(|c| !is_name_char(c) && c != '.').unwrap_or(text.len()));
        let digits = digits.replace('_', "");
        let whole = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i64::from_str_radix(hex, 16));
        whole.map(Kind::Int).ok().or_else(|| digits.parse().ok().filter(|it: &f64| it.is_finite()).map(Kind::Float))
    }

    fn path_or_call(&mut self) -> Option<Kind<'a>> {
        let text = self.rest.trim_start();
        let path;
        (path, self.rest) = text.split_at(text.find(|c| !is_name_char(c) && c != '.').unwrap_or(text.len()));
        Some(match path {
            "null" | "undefined" => Kind::Null,
            "true" | "false" => Kind::Bool(path == "true"),
            // Without a data model, the id has no quotes.
            "In" | "in" if self.eat("(") => {
                let id;
                (id, self.rest) = self.rest.split_once(')')?;
                let id = id.trim().trim_matches(['\'', '"']);
                (!id.contains(['\'', '"', '('])).then_some(Kind::In(id))?
            }
            _ if self.eat("(") => Kind::Call(path, self.list(")")?),
            _ => Kind::Path,
        })
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut chars = self.rest.trim_start()[1..].chars();
        let mut value = String::new();
        loop {
            let c = match chars.next()? {
                c if c == quote => break,
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' => '\0',
                    'u' => {
                        let rest = chars.as_str();
                        let braced = rest.strip_prefix('{').and_then(|open| open.split_once('}'));
                        let (hex, after) = braced.or(rest.split_at_checked(4))?;
                        chars = after.chars();
                        char::from_u32(u32::from_str_radix(hex, 16).ok()?)?
                    }
                    other => Some(other).filter(|c| !c.is_alphanumeric())?,
                },
                c => c,
            };
            value.push(c);
        }
        self.rest = chars.as_str();
        Some(value)
    }
}
