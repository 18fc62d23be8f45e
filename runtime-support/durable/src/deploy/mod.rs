//! The start's comparison. Each machine's source is held against the one that the database last started with, and in
//! one transaction either all that is stored is carried over, or the start stops and nothing has changed.

mod findings;
mod merges;
mod names;
mod pages;
mod plan;
mod renames;
mod rows;
mod start;
mod unrecorded;
mod waiting;

pub(crate) use self::start::{Terms, deploy, preview};
