//! Finding sources, and writing what they give.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::error::Cause;
use crate::source::{ReadCause, ReadError};

/// Adds a file, or every `.fsm` file under a folder, in a fixed order.
pub(super) fn find_sources(path: &Path, sources: &mut Vec<PathBuf>) -> Result<(), Cause> {
    if !path.is_dir() {
        sources.push(path.to_owned());
        return Ok(());
    }
    let known = sources.len();
    walk(path, &mut Vec::new(), sources)?;
    if sources.len() == known { Err(Cause::EmptyFolder(path.to_owned())) } else { Ok(()) }
}

/// `seen` keeps a link from leading round in circles.
fn walk(folder: &Path, seen: &mut Vec<PathBuf>, sources: &mut Vec<PathBuf>) -> Result<(), Cause> {
    let unreadable =
        |error| Cause::Unreadable(ReadError { name: folder.display().to_string(), cause: ReadCause::Io(error) });
    let real = folder.canonicalize().map_err(unreadable)?;
    if seen.contains(&real) {
        return Ok(());
    }
    seen.push(real);
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<PathBuf> = entries.map_err(unreadable)?;
    entries.sort();
    // Editors and file managers leave hidden files such as `.#door.fsm` and `._door.fsm`.
    entries.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    for path in entries {
        if path.is_dir() {
            walk(&path, seen, sources)?;
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fsm")) {
            sources.push(path);
        }
    }
    Ok(())
}

pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    a == b || a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// Replaces a file in one step, unless it holds `contents` already. The folders above it are created.
pub(super) fn write_if_changed(path: &Path, contents: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|current| current == contents) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    fs::write(&draft, contents).and_then(|()| fs::rename(&draft, path)).inspect_err(|_| _ = fs::remove_file(&draft))
}
