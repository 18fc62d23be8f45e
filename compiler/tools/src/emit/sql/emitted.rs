//! A list of effects, as SQL that gives its JSON.

use super::dialect::Dialect;
use super::text::{Sql, atom, case, infix};

/// The elements of a JSON array, each with a comma before it.
#[derive(Clone, Default)]
pub struct Emitted(Vec<Piece>);

#[derive(Clone)]
enum Piece {
    Text(String),
    Computed(Sql),
}

impl Emitted {
    pub fn push(&mut self, json: Sql) {
        self.0.push(Piece::Computed(json));
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    pub fn append(&mut self, other: Self) {
        for piece in other.0 {
            match piece {
                Piece::Text(text) => self.push_text(&text),
                computed => self.0.push(computed),
            }
        }
    }

    /// Adds the effects of the first condition that holds, or else the last ones.
    pub fn choose(&mut self, arms: Vec<(Sql, Self)>, otherwise: &Self, dialect: Dialect) {
        let chosen = case(arms.into_iter().map(|(when, then)| (when, then.joined(dialect))), otherwise.joined(dialect));
        self.0.extend((chosen != dialect.string("")).then_some(Piece::Computed(chosen)));
    }

    fn joined(&self, dialect: Dialect) -> Sql {
        let spelt = |piece: &Piece| match piece {
            Piece::Text(text) => dialect.string(text),
            Piece::Computed(sql) => sql.clone(),
        };
        match &self.0[..] {
            [] => dialect.string(""),
            [only] => spelt(only),
            all => infix!("{}", all.iter().map(|piece| spelt(piece).to_string()).collect::<Vec<_>>().join(" || ")),
        }
    }

    /// The array, after `mark`. `None` if it is sure to be empty.
    pub fn array(&self, mark: &str, dialect: Dialect) -> Option<Sql> {
        let mut array = Self(vec![Piece::Text(format!("{mark}["))]);
        array.append(match self.0.split_first()? {
            (Piece::Text(first), rest) => Self([&[Piece::Text(first[1..].to_owned())], rest].concat()),
            _ => Self(vec![Piece::Computed(atom!("substr({}, 2)", self.joined(dialect).bare()))]),
        });
        array.push_text("]");
        Some(array.joined(dialect))
    }
}
