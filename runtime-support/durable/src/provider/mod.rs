//! Providers carry out effects, outside any transaction.

pub(crate) mod child;
mod command;
mod contract;
mod error;
mod http;
mod lookup;
mod policy;
mod protocol;
pub(crate) mod question;
mod run;
mod settle;
mod supervise;

pub use self::command::CommandProvider;
pub use self::contract::{Provider, provider_fn};
pub use self::error::ProviderError;
pub use self::http::HttpProvider;
pub use self::policy::Policy;
pub use self::run::Run;
pub(crate) use self::supervise::Registered;
