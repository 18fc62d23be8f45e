//! The generated SQL, on real SQLite and PostgreSQL.

/// Runs each `async fn(Database)` as one test for each database.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                super::$test(crate::database::Database::sqlite().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn postgres() {
                let Some(database) = crate::database::Database::postgres().await else { return };
                super::$test(database).await;
            }
        }
    )*};
}

mod agreement;
mod arithmetic;
mod binding;
mod database;
mod effects;
mod existing;
mod names;
mod own_types;
mod race;
mod table;
