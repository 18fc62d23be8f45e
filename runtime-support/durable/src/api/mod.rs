//! A sender's API, which gives one object by its key and all of them page by page.

mod client;
mod described;
mod pages;
mod stripe;

pub(crate) use self::client::Api;
pub use self::described::Lookup;
pub(crate) use self::described::LookupConfig;
pub(crate) use self::pages::next_page;
