//! What a shape says of a row's stored state.

use std::collections::HashMap;
use std::sync::OnceLock;

use fromset::json::Shape;
use fromset::json::shape::StateShape;

/// The one that has this name, or else had it.
pub(crate) fn find<'a, T>(all: &'a [T], name: &str, names: fn(&T) -> (&String, &Vec<String>)) -> Option<&'a T> {
    let formerly = || all.iter().find(|it| names(it).1.iter().any(|former| former == name));
    all.iter().find(|it| names(it).0 == name).or_else(formerly)
}

pub(crate) fn leaves<'s>(shape: &'s Shape, stored: &str) -> Vec<&'s StateShape> {
    state(shape, stored)
        .map_or_else(|| stored.split('+').filter_map(|name| state(shape, name)).collect(), |leaf| vec![leaf])
}

/// Its leaves, and the states around them.
pub(crate) fn active<'s>(shape: &'s Shape, stored: &str) -> Vec<&'s StateShape> {
    let lineage = |leaf| std::iter::successors(Some(leaf), |it: &&StateShape| state(shape, it.parent.as_ref()?));
    leaves(shape, stored).into_iter().flat_map(lineage).collect()
}

fn state<'s>(shape: &'s Shape, name: &str) -> Option<&'s StateShape> {
    find(&shape.states, name, |it| (&it.name, &it.was))
}

/// Which stored states lead to which.
pub(crate) struct Graph {
    numbers: HashMap<String, usize>,
    moves: Vec<Vec<usize>>,
    reached: Vec<OnceLock<Vec<bool>>>,
}

impl Graph {
    pub fn new(shape: &Shape) -> Self {
        let numbers = shape.moves.iter().enumerate().map(|(number, (name, _))| (name.clone(), number)).collect();
        let moves = shape.moves.iter().map(|(_, next)| next.clone()).collect();
        Self { numbers, moves, reached: vec![OnceLock::new(); shape.moves.len()] }
    }

    /// Whether `later` can only come after `earlier`.
    pub fn is_ahead(&self, later: &str, earlier: &str) -> bool {
        let both = self.numbers.get(later).zip(self.numbers.get(earlier));
        both.is_some_and(|(&later, &earlier)| self.reached_from(earlier)[later] && !self.reached_from(later)[earlier])
    }

    fn reached_from(&self, start: usize) -> &[bool] {
        self.reached[start].get_or_init(|| {
            let (mut reached, mut pending) = (vec![false; self.moves.len()], vec![start]);
            while let Some(at) = pending.pop() {
                if !std::mem::replace(&mut reached[at], true) {
                    pending.extend(&self.moves[at]);
                }
            }
            reached
        })
    }
}
