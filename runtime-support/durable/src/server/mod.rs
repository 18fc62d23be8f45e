//! A store behind HTTP.

mod app;
mod auth;
mod body;
mod handshakes;
mod hooks;
mod listen;
mod listing;
mod problem;
mod routes;
mod rows;
mod senders;
mod settings;
mod stream;

pub use self::settings::{Server, ServerError};
