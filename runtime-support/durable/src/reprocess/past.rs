//! The logs and the webhooks of some rows. What is small is fetched for all at once, and the rest as it is needed.

use std::collections::HashMap;
use std::sync::Arc;

use fromset::Pid;

use crate::machine::Hosted;
use crate::record::hook::Hook;
use crate::tx::Tx;
use crate::{Happened, LogEntry, Result};

/// So many rows, of so many entries and webhooks of so many bytes, are held at once.
pub(super) const ROWS: usize = 50;
const ENTRIES: u64 = 16;
const ENTRY_BYTES: u64 = 4 << 10;
const HOOK_BYTES: u64 = 16 << 10;

pub(super) struct Past {
    logs: HashMap<Pid, Vec<LogEntry>>,
    hooks: HashMap<String, Arc<Hook>>,
}

impl Past {
    pub async fn of(tx: &mut Tx<'_>, pids: &[Pid]) -> Result<Self> {
        let logs = tx.short_logs(pids, ENTRIES, ENTRY_BYTES).await?;
        let entries = logs.values().flatten();
        let ids: Vec<_> = entries
            .filter_map(|it| if let Happened::Event { hook, .. } = &it.happened { hook.as_deref() } else { None })
            .collect();
        let hooks = tx.hooks(&ids, HOOK_BYTES).await?.into_iter().map(|hook| (hook.id.clone(), hook)).collect();
        Ok(Self { logs, hooks })
    }

    /// Some of a row's entries after this one.
    pub async fn entries(&mut self, tx: &mut Tx<'_>, pid: &Pid, after: u64) -> Result<Vec<LogEntry>> {
        match self.logs.remove(pid) {
            Some(whole) => Ok(whole),
            None => tx.stored_log(pid, after, 1000).await,
        }
    }

    /// A webhook, if it is still kept. A batch is cut up once, and its elements are kept for the rows that follow.
    pub async fn hook(&mut self, tx: &mut Tx<'_>, machine: &Hosted, id: &str) -> Result<Option<Arc<Hook>>> {
        if let Some(hook) = self.hooks.remove(id) {
            return Ok(Some(hook));
        } else if let Some(hook) = tx.hooks(&[id], u64::MAX).await?.pop() {
            return Ok(Some(hook));
        }
        let Some((whole, _)) = Hook::batch_of(id) else { return Ok(None) };
        let Some(whole) = tx.hooks(&[whole], u64::MAX).await?.pop() else { return Ok(None) };
        let (name, mut wanted) = (id.split('.').nth(1).unwrap_or_default(), None);
        for (position, body) in
            machine.rules.split(&whole.header_list(), &whole.bytes()).unwrap_or_default().into_iter().enumerate()
        {
            let element = Arc::new(whole.element(name, position, body));
            tx.keep_hook(&element);
            wanted = wanted.or(Some(element).filter(|element| element.id == id));
        }
        tx.sql().await?;
        Ok(wanted)
    }
}
