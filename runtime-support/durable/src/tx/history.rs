//! Reads a row's log. A stored entry may hold only the fields that changed, and is made whole here.

use std::collections::HashMap;

use fromset::Pid;
use fromset::json::StoredRow;

use crate::db::statements::log;
use crate::db::{Conn, Fetched, args, json};
use crate::limits::BATCH_BYTES;
use crate::{LogEntry, Result};

/// The most entries in a page, whatever is asked for.
const MOST_ENTRIES: u64 = 1 << 20;

/// Up to `limit` entries after the entry `after`. They are fewer if they are large, but never none while there are any.
pub(crate) async fn page(conn: &mut Conn<'_>, pid: &Pid, after: u64, limit: u64) -> Result<Vec<LogEntry>> {
    let sizes = conn.fetch(log::SIZES, args![pid.as_str(), after, limit.min(MOST_ENTRIES)]).await?;
    let Some(first) = sizes.first() else { return Ok(Vec::new()) };
    let mut last = after;
    let mut stored = 0;
    for row in sizes.iter().filter(|row| row.count(1).is_ok_and(|seq| seq > after)) {
        if stored > BATCH_BYTES {
            break;
        }
        stored += row.size(2)?;
        last = row.count(1)?;
    }
    let found = conn.fetch(log::BETWEEN, args![first.int(0)?, pid.as_str(), first.int(1)?, last]).await?;
    make_whole(&found, after)
}

/// The whole logs of those rows that have only a few small entries.
pub(crate) async fn short(
    conn: &mut Conn<'_>,
    pids: &[Pid],
    entries: u64,
    bytes: u64,
) -> Result<HashMap<Pid, Vec<LogEntry>>> {
    let found = conn.fetch(log::SHORT, args![&json(pids), entries, bytes]).await?;
    let logs = found.chunk_by(|a, b| a.text(2).ok() == b.text(2).ok());
    let whole = logs.filter(|log| log.iter().all(|entry| entry.maybe_text(1).is_ok_and(|body| body.is_some())));
    whole.map(|log| Ok((log[0].pid(2)?, make_whole(log, 0)?))).collect()
}

/// Goes through the whole log.
pub(crate) async fn each(conn: &mut Conn<'_>, pid: &Pid, mut visit: impl FnMut(LogEntry)) -> Result<()> {
    let mut after = 0;
    loop {
        let entries = page(conn, pid, after, 1000).await?;
        let Some(last) = entries.last() else { return Ok(()) };
        after = last.seq;
        entries.into_iter().for_each(&mut visit);
    }
}

/// The last entry of the row that was born then.
pub(crate) async fn last(conn: &mut Conn<'_>, pid: &Pid, born: i64) -> Result<Option<LogEntry>> {
    let found = conn.fetch(log::TAIL, args![born, pid.as_str()]).await?;
    let Some(last) = found.last() else { return Ok(None) };
    Ok(make_whole(&found, last.json::<LogEntry>(1)?.seq.saturating_sub(1))?.pop())
}

/// Those after the entry `after`, until they fill a page.
fn make_whole(stored: &[Fetched], after: u64) -> Result<Vec<LogEntry>> {
    let mut entries = Vec::new();
    let mut before: Option<StoredRow> = None;
    // No row is larger than the entries that it is made of.
    let mut row_bytes = 0;
    let mut page_bytes = 0;
    for found in stored {
        let mut entry: LogEntry = found.json(1)?;
        match (found.maybe_int(0)?, before.take()) {
            (None, _) => row_bytes = 0,
            (Some(_), Some(before)) => entry.row.fill_from(before),
            // Its base was trimmed between the two reads.
            (Some(_), None) => continue,
        }
        row_bytes += found.text(1)?.len();
        if entry.seq <= after {
            before = Some(entry.row);
            continue;
        }
        before = Some(entry.row.clone());
        entries.push(entry);
        page_bytes += row_bytes;
        if page_bytes > BATCH_BYTES {
            break;
        }
    }
    Ok(entries)
}
