//! Scratch crates, built by real cargo as a user's would be.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::command::Ran;

/// A crate outside the workspace, under `target/scratch`.
///
/// All of them share one target folder and the workspace's lock file, and build offline. So give each test a name of
/// its own, and depend only on crates that the workspace does.
pub struct Crate {
    folder: PathBuf,
}

impl Crate {
    /// An empty crate. `manifest` follows its `[package]` table, and in it `{fromset}` and `{compiler}` stand for the
    /// `path = "…"` of those crates.
    pub fn new(name: &str, manifest: &str) -> Self {
        let scratch = Self { folder: scratch().join("crates").join(name) };
        let _ = std::fs::remove_dir_all(&scratch.folder);
        let path = |folder: &str| format!("path = {:?}", crate::root().join(folder));
        let manifest =
            manifest.replace("{fromset}", &path("runtime-support/fromset")).replace("{compiler}", &path("compiler"));
        let edition = if manifest.starts_with("edition") { "" } else { "edition = \"2024\"\n" };
        let ending = "[workspace]\n\n[profile.dev]\ndebug = false\nincremental = false\n";
        scratch.write("Cargo.toml", format!("[package]\nname = \"{name}\"\n{edition}{manifest}\n\n{ending}"));
        scratch.write(
            "Cargo.lock",
            std::fs::read(crate::root().join("Cargo.lock")).expect("the workspace has a lock file"),
        );
        scratch
    }

    /// The path of a file in the crate.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.join(name)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        let written =
            path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, contents));
        written.expect("the target folder is writable");
        self
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.path(name)).expect("the file exists")
    }

    /// Cargo, ready to start in the crate.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.args(args).current_dir(&self.folder).env("CARGO_NET_OFFLINE", "true").env("CARGO_TERM_COLOR", "never");
        command.env("CARGO_TARGET_DIR", scratch().join("target")).env_remove("OUT_DIR");
        command
    }

    /// Runs cargo in the crate.
    pub fn cargo(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args), b"")
    }
}

fn scratch() -> PathBuf {
    let target = std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    crate::root().join(target).join("scratch")
}
