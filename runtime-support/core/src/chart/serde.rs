//! The serde form of a standing, which in JSON is that of a `StoredRow`. It needs no allocator.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::typed::{lookup, name};
use super::{Chart, Configuration, History, NodeId, Timers};
use crate::Time;
use crate::codegen::stored::parse;

impl<S: Chart, const WORDS: usize> Serialize for Configuration<S, WORDS> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, S: Chart, const WORDS: usize> Deserialize<'de> for Configuration<S, WORDS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse(deserializer)
    }
}

/// A list whose length is given first, as formats that do not describe themselves need.
struct Counted<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Counted<I> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let mut list = serializer.serialize_seq(Some(self.0.clone().count()))?;
        self.0.clone().try_for_each(|item| list.serialize_element(&item))?;
        list.end()
    }
}

fn serialize_map<Z: Serializer>(
    mut entries: impl Iterator<Item = (impl fmt::Display, impl Serialize)> + Clone,
    serializer: Z,
) -> Result<Z::Ok, Z::Error> {
    let mut map = serializer.serialize_map(Some(entries.clone().count()))?;
    entries.try_for_each(|(key, value)| map.serialize_entry(&format_args!("{key}"), &value))?;
    map.end()
}

impl<S: Chart, const WORDS: usize, const MEMORY: usize> Serialize for History<S, WORDS, MEMORY> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        let states = |history| Counted(S::PLAN.remembered(history, &self.memory).map(name::<S>));
        serialize_map(S::PLAN.remembering(&self.memory).map(|node| (name::<S>(node), states(node))), serializer)
    }
}

impl<S: Chart, const SLOTS: usize> Serialize for Timers<S, SLOTS> {
    fn serialize<Z: Serializer>(&self, serializer: Z) -> Result<Z::Ok, Z::Error> {
        serialize_map(self.entries().map(|(key, due)| (key, Some(due))), serializer)
    }
}

/// Reads a name, and gives what a function makes of it.
struct Named<F>(F);

impl<'de, T, F: FnOnce(&str) -> T> DeserializeSeed<'de> for Named<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> T> Visitor<'_> for Named<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a state's name")
    }

    fn visit_str<E>(self, text: &str) -> Result<T, E> {
        Ok(self.0(text))
    }
}

/// Reads what one history state remembers. One that is gone is read and forgotten.
struct Remembered<'a, S, const WORDS: usize, const MEMORY: usize>(Option<NodeId>, &'a mut History<S, WORDS, MEMORY>);

impl<'de, S: Chart, const WORDS: usize, const MEMORY: usize> DeserializeSeed<'de> for Remembered<'_, S, WORDS, MEMORY> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, S: Chart, const WORDS: usize, const MEMORY: usize> Visitor<'de> for Remembered<'_, S, WORDS, MEMORY> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of states")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut result = Ok(());
        let next = || list.next_element_seed(Named(lookup::<S>)).map_err(|error| result = Err(error)).ok().flatten();
        let mut states = core::iter::from_fn(next).fuse();
        if let Some(history) = self.0 {
            S::PLAN.recall(history, &mut states, &mut [0; WORDS], &mut self.1.memory);
        }
        states.for_each(drop);
        result
    }
}

struct Entries<T>(PhantomData<T>);

impl<'de, S: Chart, const WORDS: usize, const MEMORY: usize> Visitor<'de> for Entries<History<S, WORDS, MEMORY>> {
    type Value = History<S, WORDS, MEMORY>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("what each history state remembers")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut history = History::NONE;
        while let Some(node) = map.next_key_seed(Named(lookup::<S>))? {
            map.next_value_seed(Remembered(node, &mut history))?;
        }
        Ok(history)
    }
}

impl<'de, S: Chart, const SLOTS: usize> Visitor<'de> for Entries<Timers<S, SLOTS>> {
    type Value = Timers<S, SLOTS>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the deadline of each timer")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut timers = Timers::NONE;
        while let Some(timer) = map.next_key_seed(Named(|key: &str| S::PLAN.timer_named(key, &lookup::<S>)))? {
            let due: Option<Time> = map.next_value()?;
            timer.into_iter().for_each(|(_, timer)| timer.set(&mut timers.deadlines, due));
        }
        Ok(timers)
    }
}

impl<'de, S: Chart, const WORDS: usize, const MEMORY: usize> Deserialize<'de> for History<S, WORDS, MEMORY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries::<Self>(PhantomData))
    }
}

impl<'de, S: Chart, const SLOTS: usize> Deserialize<'de> for Timers<S, SLOTS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries::<Self>(PhantomData))
    }
}
