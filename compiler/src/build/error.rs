//! Why a build failed.

use std::path::PathBuf;
use std::{fmt, io};

use crate::source::ReadError;

/// Everything that stopped a build. `Debug` prints it as `Display` does, so `main` can return it.
pub struct Error(pub(super) Vec<Cause>);

pub(super) enum Cause {
    NoOutDir,
    Unreadable(ReadError),
    EmptyFolder(PathBuf),
    SameStem(PathBuf, PathBuf),
    /// Rendered diagnostics.
    Findings(Vec<String>),
    Unwritable(PathBuf, io::Error),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoOutDir => f.write_str("OUT_DIR is not set; call this from build.rs, or set `Config::out_dir`"),
            Self::Unreadable(error) => error.fmt(f),
            Self::EmptyFolder(folder) => write!(f, "there is no .fsm file in the folder {}", folder.display()),
            Self::SameStem(first, second) => write!(
                f,
                "{} and {} would be written to one file, which is named after the stem; rename one of them",
                first.display(),
                second.display()
            ),
            Self::Findings(findings) => write!(f, "a machine does not compile\n\n{}\n", findings.join("\n\n")),
            Self::Unwritable(path, error) => write!(f, "cannot write {}: {error}", path.display()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Cause::to_string).collect::<Vec<_>>().join("\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
