//! Secrets come from the environment or a file, never from a flag, which other users can see.

use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    #[error("{} holds no secret", .0.display())]
    Empty(PathBuf),
}

/// The lines of the file, and the parts of the variable between commas.
pub fn read(variable: &str, file: Option<&Path>) -> Result<Vec<String>, SecretError> {
    let mut secrets = split(&std::env::var(variable).unwrap_or_default(), &[',', '\n']);
    if let Some(path) = file {
        let text =
            std::fs::read_to_string(path).map_err(|source| SecretError::Read { path: path.to_owned(), source })?;
        let lines = split(text.trim_start_matches('\u{feff}'), &['\n', '\r']);
        if lines.is_empty() {
            return Err(SecretError::Empty(path.to_owned()));
        }
        secrets.extend(lines);
    }
    Ok(secrets)
}

fn split(text: &str, separators: &[char]) -> Vec<String> {
    text.split(separators).map(str::trim).filter(|secret| !secret.is_empty()).map(str::to_owned).collect()
}
