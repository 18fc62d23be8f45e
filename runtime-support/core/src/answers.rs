//! What a host said to one event, so that `replay` need not ask it again.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Debug;
use core::time::Duration;

use crate::{Pid, Time};

/// Questions with their answers, both as text, so that they can be stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answers(pub Vec<(String, String)>);

impl Answers {
    /// The answer that was given, if it still reads as a `T`.
    #[must_use]
    pub fn get<T: Answer>(&self, question: &str) -> Option<T> {
        self.text(question).and_then(T::read)
    }

    pub(crate) fn text(&self, question: &str) -> Option<&str> {
        self.0.iter().find(|(asked, _)| asked == question).map(|(_, answer)| answer.as_str())
    }

    /// Notes an answer, in place of any before it.
    pub fn set(&mut self, question: String, answer: &impl Answer) {
        self.0.retain(|(asked, _)| *asked != question);
        self.0.push((question, answer.written()));
    }
}

/// A guard or a `fn`, with its arguments.
#[must_use]
pub fn question(name: &str, args: &[&dyn Debug]) -> String {
    format!("{name}{args:?}")
}

/// What was answered before, or else what `ask` gives.
pub fn remembered<T: Answer>(answers: Option<&mut Answers>, question: String, ask: impl FnOnce() -> T) -> T {
    let Some(answers) = answers else { return ask() };
    answers.get(&question).unwrap_or_else(|| {
        let answer = ask();
        answers.set(question, &answer);
        answer
    })
}

/// A value of one of the language's types.
pub trait Answer: Sized {
    /// As text.
    fn written(&self) -> String;
    /// From that text.
    fn read(text: &str) -> Option<Self>;
}

/// Implements [`Answer`] by `Display` and `FromStr`.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_answer_by_text {
    ($($ty:ty),*) => {$(
        impl $crate::answers::Answer for $ty {
            fn written(&self) -> $crate::answers::Text {
                $crate::answers::displayed(self)
            }

            fn read(text: &str) -> ::core::option::Option<Self> {
                text.parse().ok()
            }
        }
    )*};
}

/// What generated code calls a `String`, which it may have no name for.
pub type Text = String;

/// `to_string`, likewise.
pub fn displayed(value: &impl ToString) -> String {
    value.to_string()
}

__fromset_answer_by_text!(bool, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f64, String, Time);

impl Answer for Pid {
    fn written(&self) -> String {
        self.as_str().into()
    }

    fn read(text: &str) -> Option<Self> {
        Some(Self::parse(text).unwrap_or_default())
    }
}

impl Answer for Duration {
    fn written(&self) -> String {
        format!("{}.{:09}", self.as_secs(), self.subsec_nanos())
    }

    fn read(text: &str) -> Option<Self> {
        let (seconds, nanos) = text.split_once('.')?;
        Self::from_secs(seconds.parse().ok()?).checked_add(Self::from_nanos(nanos.parse().ok()?))
    }
}

impl<T: Answer> Answer for Option<T> {
    fn written(&self) -> String {
        self.as_ref().map_or_else(String::new, |value| format!("={}", value.written()))
    }

    fn read(text: &str) -> Option<Self> {
        text.strip_prefix('=').map_or(Some(None), |value| T::read(value).map(Some))
    }
}
