//! Puts objects in the order of their keys, as many at a time as a little memory holds.
//!
//! A transaction of random keys writes a page of each index for each row. One of neighbouring keys shares those pages.

use std::ops::Range;

use fromset::__private::wire::SenderObject;

const BYTES: usize = 12 << 20;

/// It keeps them as JSON, which takes a sixth of the room.
#[derive(Default)]
pub(super) struct Sorter {
    text: Vec<u8>,
    objects: Vec<(Range<u32>, usize)>,
}

impl Sorter {
    pub fn push(&mut self, line: usize, object: &SenderObject) {
        let SenderObject { key, states, data, stamp, since } = object;
        let start = self.text.len() as u32;
        self.text.reserve_exact(BYTES.saturating_sub(self.text.len()));
        serde_json::to_writer(&mut self.text, &(key, states, data, stamp, since))
            .expect("an object has only strings as keys");
        self.objects.push((start..self.text.len() as u32, line));
    }

    /// With room to spare, so that the next object seldom makes it grow.
    pub fn is_full(&self) -> bool {
        self.text.len() >= BYTES - (BYTES >> 4)
    }

    /// Each with its line and its bytes. Those of one key keep their order.
    pub fn drain(&mut self) -> impl Iterator<Item = (usize, SenderObject, usize)> + use<> {
        let Self { text, mut objects } = std::mem::take(self);
        let bytes = |range: &Range<u32>| range.start as usize..range.end as usize;
        objects.sort_by_key(|(range, _)| text[bytes(range)].split(|byte| *byte == b',').next());
        objects.into_iter().map(move |(range, line)| {
            let (key, states, data, stamp, since) =
                serde_json::from_slice(&text[bytes(&range)]).expect("it was just written");
            (line, SenderObject { key, states, data, stamp, since }, range.len())
        })
    }
}
