//! What every part of the back end reads, and what it gives.

use super::dialect::Dialect;
use super::layout::{FieldColumns, Layout};
use crate::Compiled;
use crate::matrix::Matrix;
use crate::model::{EventId, Machine, Merge};

pub struct Target<'a> {
    pub compiled: &'a Compiled,
    pub machine: &'a Machine,
    pub matrix: &'a Matrix,
    pub dialect: Dialect,
    pub layout: Layout,
}

impl Target<'_> {
    pub fn latest_fields(&self) -> impl Iterator<Item = &FieldColumns> {
        self.layout
            .fields
            .iter()
            .zip(&self.machine.fields)
            .filter(|(_, field)| field.merge == Some(Merge::Latest))
            .map(|it| it.0)
    }
}

/// It returns one row: `verdict`, `state`, `state_before`, `unknown_state` and, if the machine has any, `effects` and `owed`.
#[derive(Clone, Debug)]
pub struct Statement {
    pub event: EventId,
    pub sql: String,
    /// The name of each placeholder, in order.
    pub params: Vec<String>,
}
