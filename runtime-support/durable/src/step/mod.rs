//! The step: everything that happens to a row inside one transaction. Each file uses only those listed before it.
//!
//! `loaded`, `decide`, `post`, `statements`, `effects`, `take`, `lookup`, `land`, `reread`, `parked`, `timers`, `advance`,
//! `deliver`, and then `resync` and `hook`.

pub(crate) mod advance;
pub(crate) mod decide;
pub(crate) mod deliver;
mod effects;
pub(crate) mod hook;
pub(crate) mod land;
pub(crate) mod loaded;
pub(crate) mod lookup;
pub(crate) mod parked;
pub(crate) mod post;
pub(crate) mod reread;
pub(crate) mod resync;
pub(crate) mod statements;
pub(crate) mod take;
mod timers;
