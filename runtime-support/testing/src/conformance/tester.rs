//! What is known of a model while handlers are tested against it.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::vec::Vec;

use super::{Model, Sending};

/// For each state, some single steps that lead there, and where they start.
pub(super) type Arrivals<State> = HashMap<State, Vec<(State, Sending)>>;

/// Tests handlers against one model.
pub struct Tester<'a, M: Model> {
    pub(super) model: &'a M,
    pub(super) arrivals: OnceCell<Arrivals<M::State>>,
    /// If rows cannot be reset, the shortest history that leads to each state.
    pub(super) routes: Option<HashMap<M::State, Vec<Sending>>>,
    pub(super) must_settle: bool,
    pub(super) has_looked_up: Cell<bool>,
}

impl<'a, M: Model> Tester<'a, M> {
    /// A tester for this model.
    pub fn new(model: &'a M) -> Self {
        Self { model, arrivals: OnceCell::new(), routes: None, must_settle: false, has_looked_up: Cell::new(false) }
    }

    /// Whether any delivery so far has needed a lookup.
    pub fn has_looked_up(&self) -> bool {
        self.has_looked_up.get()
    }

    /// With `true`, a handler that crashes on a `lookup`, or refuses it for ever, fails.
    #[must_use]
    pub fn must_settle(self, must_settle: bool) -> Self {
        Self { must_settle, ..self }
    }
}
