//! Where the objects come from.

use std::io::Read;
use std::path::Path;

use fromset::Time;

use crate::{ExportError, Result};

/// A sender's objects, for [`Store::backfill`](crate::Store::backfill) and [`Store::reconcile`](crate::Store::reconcile).
#[must_use]
pub struct Export {
    pub(super) source: Source,
    pub(super) as_of: Option<Time>,
    pub(super) written_at: Option<Time>,
}

pub(super) enum Source {
    Text { name: String, input: Box<dyn Read + Send> },
    Table { name: Option<String>, database: Option<String> },
    Sender,
}

impl Export {
    fn of(source: Source) -> Self {
        Self { source, as_of: None, written_at: None }
    }

    /// A file that holds a list such as Stripe's, a JSON array, JSON Lines or CSV.
    ///
    /// # Errors
    /// If it cannot be opened.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = std::fs::File::open(path)
            .map_err(|error| ExportError::Read { name: name.clone(), source: std::sync::Arc::new(error) })?;
        let written_at =
            file.metadata().ok().filter(|it| it.is_file()).and_then(|it| it.modified().ok()).map(Time::from);
        Ok(Self { written_at, ..Self::text(name, file) })
    }

    /// The same from any reader, with a name for messages.
    pub fn text(name: impl Into<String>, input: impl Read + Send + 'static) -> Self {
        Self::of(Source::Text { name: name.into(), input: Box::new(input) })
    }

    /// A table or a view of your own, by default the one in the machine's `table` block. It is in the store's database,
    /// unless another's URL or file is given.
    pub fn table(name: Option<&str>, database: Option<&str>) -> Self {
        Self::of(Source::Table { name: name.map(str::to_owned), database: database.map(str::to_owned) })
    }

    /// The list of the machine's [`Lookup`](crate::Lookup). Each page is as of the moment that it is asked for.
    pub fn sender() -> Self {
        Self::of(Source::Sender)
    }

    /// Says that the export holds all that happened before this time. Give the time at which it was begun.
    pub fn as_of(self, time: Time) -> Self {
        Self { as_of: Some(time), ..self }
    }

    /// Passes the text through something that watches it being read, such as a progress bar.
    pub fn through<R: Read + Send + 'static>(self, watch: impl FnOnce(Box<dyn Read + Send>) -> R) -> Self {
        match self.source {
            Source::Text { name, input } => {
                Self { source: Source::Text { name, input: Box::new(watch(input)) }, ..self }
            }
            source => Self { source, ..self },
        }
    }
}

impl std::fmt::Debug for Export {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Export").field("as_of", &self.as_of).finish_non_exhaustive()
    }
}
