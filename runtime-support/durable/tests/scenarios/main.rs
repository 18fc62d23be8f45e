//! The runtime's guarantees, each shown on a real SQLite file and a real PostgreSQL.
//!
//! Things are put in order by a manual clock, faults in the database and providers that the test steers.

/// Makes two tests of each function, one for each database.
macro_rules! on_both {
    ($(async fn $name:ident($world:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn scenario($world: crate::world::World) $body

            #[test]
            fn sqlite() {
                crate::world::run(scenario(crate::world::World::sqlite()));
            }

            #[test]
            fn postgres() {
                if let Some(world) = crate::world::World::postgres() {
                    crate::world::run(scenario(world));
                }
            }
        }
    )*};
}

mod adapters;
mod backfill;
mod bounds;
mod changes;
mod commands;
mod early;
mod edits;
mod effects;
mod generated;
mod held;
mod inbox;
mod kept_hooks;
mod outages;
mod processes;
mod puppet;
mod queries;
mod random_edits;
mod random_events;
mod recovery;
mod released;
mod reordered;
mod reprocess;
mod rolling;
mod runs;
mod schedules;
mod sender_api;
mod subscriptions;
mod timers;
mod world;
