//! `fromset import`.

use crate::{Error, Exit};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> Result<Exit, Error> {
    Err(std::io::Error::from(std::io::ErrorKind::Unsupported).into())
}
