//! Looking at processes.

use fromset::Pid;
use serde::Serialize;

use crate::db::args;
use crate::tx::Instance;
use crate::{Caller, Result, Store};

const PAGE: &str = "
    SELECT pid, body FROM fromset_instance WHERE pid > $1 AND ($2 = 1 OR ended_at IS NULL) ORDER BY pid LIMIT 500";

/// A row, seen as a process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Process {
    /// Its pid.
    pub pid: Pid,
    /// Its state's stored name.
    pub state: String,
    /// Whether it can still move.
    pub status: ProcessStatus,
    /// The account that owns it.
    pub account: String,
    /// What it is for.
    pub label: Option<String>,
    /// The process that started it.
    pub parent: Option<Pid>,
    /// Whether its parent delegated it, and did not spawn it.
    pub delegated: bool,
    /// Whether it takes events from a person.
    pub interactive: bool,
    /// The number of its last log entry.
    pub version: u64,
}

/// Whether a process can still move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProcessStatus {
    /// It can.
    Live,
    /// It is in a final state.
    Ended,
    /// It was killed, and takes no event.
    Killed,
}

impl Process {
    fn new(pid: Pid, Instance { row, process, ended, version, .. }: Instance) -> Self {
        let status = match (process.killed, ended) {
            (true, _) => ProcessStatus::Killed,
            (false, true) => ProcessStatus::Ended,
            (false, false) => ProcessStatus::Live,
        };
        let (account, interactive) = (process.account().to_owned(), !process.non_interactive);
        let super::Identity { label, parent, delegated, .. } = process;
        Self { pid, state: row.state, status, account, label, parent, delegated, interactive, version }
    }
}

impl Store {
    /// One process.
    ///
    /// # Errors
    /// If it is unknown or not the caller's to use, or the database fails.
    pub async fn process(&self, caller: &Caller, pid: &Pid) -> Result<Process> {
        Ok(Process::new(pid.clone(), self.usable_process(&self.account_of(caller).await?, pid).await?))
    }

    /// Up to `limit` of the processes that the caller may use, by pid: the live ones, or `all`.
    ///
    /// # Errors
    /// If the caller is unknown, or the database fails.
    pub async fn processes(&self, caller: &Caller, all: bool, limit: usize) -> Result<Vec<Process>> {
        let (account, mut found, mut after) = (self.account_of(caller).await?, Vec::new(), Pid::default());
        while found.len() < limit {
            let page = self.shared.database.read(PAGE, args![after.as_str(), i64::from(all)]).await?;
            let Some(last) = page.last() else { break };
            after = last.pid(0)?;
            for row in page {
                let process = Process::new(row.pid(0)?, row.json(1)?);
                found.extend(self.shared.check_may_use(&account, &process.account).is_ok().then_some(process));
            }
        }
        found.truncate(limit);
        Ok(found)
    }
}
