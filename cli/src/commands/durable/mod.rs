//! The commands of the durable runtime.

use crate::{Error, Exit};

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<Exit, Error> {
        match self {}
    }
}
