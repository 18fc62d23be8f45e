//! Schedules and crontabs.

use fromset::Pid;

use crate::tx::Tx;
use crate::worker::Topic;
use crate::{Builder, Result, Store};

pub(crate) fn topics(_store: &Store) -> Vec<Topic> {
    Vec::new()
}

impl Builder {
    /// Has this store run crontab commands, in this folder.
    pub fn crontab_folder(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.crontab_folder = Some(folder.into());
        self
    }
}

impl Tx<'_> {
    pub(crate) async fn disable_schedules(&mut self, _pid: &Pid, _reason: &str) -> Result<()> {
        Ok(())
    }
}
