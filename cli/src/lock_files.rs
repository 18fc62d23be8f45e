//! The `.pairs` lock files of a source, on disk.

use std::path::Path;
use std::sync::Arc;

use fromset_compiler::diagnostic::Report;
use fromset_compiler::source::Source;
use fromset_compiler::{Compiled, lock};

use crate::{Error, output};

#[derive(Debug, thiserror::Error)]
#[error("a source on stdin has no lock file beside it; name one with `pairs \"path\";`")]
struct NoLockFile;

fn files(source: &Path, machines: &[Arc<Compiled>]) -> Vec<lock::LockFile> {
    lock::files(Some(source).filter(|path| !crate::input::is_dash(path)), machines)
}

/// A lock file's text, if the file exists.
fn read(path: &Path) -> Result<Option<Source>, Error> {
    Ok(path.exists().then(|| Source::open_up_to(path, usize::MAX)).transpose()?)
}

/// The pairs that differ from the lock files, where those exist.
pub fn compare(source: &Path, machines: &[Arc<Compiled>]) -> Result<Report, Error> {
    let mut report = Report::new();
    for file in files(source, machines) {
        report.extend(read(&file.path)?.into_iter().flat_map(|locked| file.compare(locked.text())));
    }
    Ok(report)
}

/// Writes the verdicts of the `chosen` among a source's machines.
pub fn bless(source: &Path, machines: &[Arc<Compiled>], chosen: &[Arc<Compiled>]) -> Result<(), Error> {
    let files = files(source, machines);
    if files.is_empty() {
        return Err(NoLockFile.into());
    }
    let mut blessed = Vec::new();
    for file in
        files.iter().filter(|file| file.machines.iter().any(|it| chosen.iter().any(|other| Arc::ptr_eq(it, other))))
    {
        let old = read(&file.path)?;
        blessed.push((&file.path, file.bless(old.as_ref().map_or("", Source::text), chosen)?));
    }
    output::write_files(&blessed)?;
    blessed.iter().for_each(|(path, _)| output::say(format_args!("blessed {}", path.display())));
    Ok(())
}
