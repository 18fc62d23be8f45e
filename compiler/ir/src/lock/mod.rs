//! A source's lock files: where they are, what blessing writes, and how the matrix differs from them.
//!
//! `witness` finds the values with which tests reach each case of a pair.

pub mod witness;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fromset_testing::pairs::{self, Change, Entry, Section};
use heck::ToSnakeCase;

use crate::Compiled;
use crate::diagnostic::{Code, Diagnostic, Report};
use crate::matrix::{self, Matrix, PositionId};
use crate::model::{EventId, Machine};

/// Changed pairs that one diagnostic lists.
const LISTED: usize = 100;

/// One lock file, which need not exist, and the machines of a source that belong in it.
#[derive(Debug)]
pub struct LockFile {
    pub path: PathBuf,
    /// Each has a matrix.
    pub machines: Vec<Arc<Compiled>>,
    /// A file that `pairs "path";` names may hold the machines of other sources too.
    pub is_shared: bool,
}

/// A file that cannot be read as a lock file, and so is not overwritten either.
#[derive(Debug)]
pub struct LockError {
    path: PathBuf,
    cause: pairs::LockError,
}

impl fmt::Display for LockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path.display(), self.cause)
    }
}

impl std::error::Error for LockError {}

/// Where a machine's lock file is. A source that is no file, such as stdin or a macro, has only what `pairs` names.
pub fn path(source: Option<&Path>, machine: &Machine) -> Option<PathBuf> {
    match &machine.pairs_path {
        Some(named) => Some(source.and_then(Path::parent).unwrap_or(Path::new("")).join(named)),
        None => Some(source?.with_extension("pairs")),
    }
}

/// A source's path as code generated into `out_dir` should know it: from the package that will hold that code.
/// Outside any package, it stays as it is.
pub fn relative_to_package(source: &Path, out_dir: &Path) -> PathBuf {
    let from_package = || {
        let out_dir = std::path::absolute(out_dir).ok()?;
        let out_dir = out_dir.ancestors().find_map(|folder| folder.canonicalize().ok())?;
        let package = out_dir.ancestors().find(|folder| folder.join("Cargo.toml").is_file())?;
        let source = std::path::absolute(source).ok()?;
        let folder = source.parent()?.canonicalize().ok()?;
        let (up, down) =
            package.ancestors().enumerate().find_map(|(up, it)| Some((up, folder.strip_prefix(it).ok()?)))?;
        Some(std::iter::repeat_n("..", up).collect::<PathBuf>().join(down).join(source.file_name()?))
    };
    from_package().unwrap_or_else(|| source.to_owned())
}

/// The lock files of all the machines of a source.
pub fn files(source: Option<&Path>, machines: &[Arc<Compiled>]) -> Vec<LockFile> {
    let mut files: Vec<LockFile> = Vec::new();
    for compiled in machines.iter().filter(|compiled| compiled.matrix.is_some()) {
        let Some(path) = path(source, &compiled.machine) else { continue };
        let index = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
            files.push(LockFile { path, machines: Vec::new(), is_shared: false });
            files.len() - 1
        });
        files[index].machines.push(compiled.clone());
        files[index].is_shared |= compiled.machine.pairs_path.is_some();
    }
    files
}

impl LockFile {
    /// The file's new text, with the `chosen` machines as they are now. `old` is empty if there is no file yet.
    pub fn bless(&self, old: &str, chosen: &[Arc<Compiled>]) -> Result<String, LockError> {
        let fresh = self.matrices().filter(|(machine, _)| chosen.iter().any(|it| it.machine.name == machine.name));
        let fresh: Vec<_> = fresh.map(|(machine, matrix)| (machine.name.as_str(), lines(machine, matrix))).collect();
        let mut sections: Vec<_> = fresh.iter().map(|(machine, pairs)| Section { machine, pairs }).collect();
        let stays = |section: &Section| {
            let is_ours = self.matrices().any(|(machine, _)| machine.name == section.machine);
            (self.is_shared || is_ours) && fresh.iter().all(|(machine, _)| *machine != section.machine)
        };
        sections.extend(pairs::sections(old).map_err(|cause| self.error(cause))?.filter(stays));
        let mut text = String::new();
        let _ = pairs::write_file(&mut text, &mut sections);
        Ok(text)
    }

    /// A `pairs_changed` error for each machine that differs from `text`, or one if that is no lock file.
    pub fn compare(&self, text: &str) -> Report {
        let locked: Vec<Entry> = match pairs::entries(text) {
            Ok(entries) => entries,
            Err(cause) => {
                let span = self.machines.first().map(|it| it.machine.span).unwrap_or_default();
                let help = match cause {
                    pairs::LockError::NoHeader(_) => "move the file away, or name another with `pairs \"path\";`",
                    pairs::LockError::NewerFormat(..) => "update fromset",
                    _ => "mend the line, or write the file again with `fromset matrix --bless`",
                };
                return vec![Diagnostic::error(Code::PairsChanged, self.error(cause).to_string()).at(span).help(help)];
            }
        };
        let differing = self.matrices().filter_map(|(machine, matrix)| {
            let pairs = lines(machine, matrix);
            let mut now: Vec<_> = Section { machine: &machine.name, pairs: &pairs }.entries().collect();
            let mut locked: Vec<_> = locked.iter().copied().filter(|entry| entry.machine == machine.name).collect();
            let changes: Vec<_> = pairs::changes(&mut locked, &mut now).collect();
            (!changes.is_empty()).then(|| self.report(machine, &changes))
        });
        differing.collect()
    }

    fn report(&self, machine: &Machine, changes: &[Change]) -> Diagnostic {
        let name = &machine.name;
        let path = self.path.display();
        let message = match changes.len() {
            1 => format!("1 pair of `{name}` differs from {path}"),
            count => format!("{count} pairs of `{name}` differ from {path}"),
        };
        // The first few pairs are in the message too, which is all that JSON and an editor's one line show.
        let named: Vec<_> = changes.iter().take(8).map(|it| format!("{} in {}", it.event, it.state)).collect();
        let more = if changes.len() > named.len() { ", …" } else { "" };
        let message = format!("{message}: {}{more}", named.join(", "));
        let mut diagnostic = Diagnostic::error(Code::PairsChanged, message).at(machine.span);
        for change in changes.iter().take(LISTED) {
            diagnostic = diagnostic.with("changed", change.to_string());
        }
        if changes.len() > LISTED {
            diagnostic = diagnostic.with("changed", format!("and {} more", changes.len() - LISTED));
        }
        diagnostic.help("if that is what you meant, accept it with `fromset matrix --bless`, and commit the file")
    }

    fn matrices(&self) -> impl Iterator<Item = (&Machine, &Matrix)> {
        self.machines.iter().filter_map(|compiled| Some((&compiled.machine, compiled.matrix.as_ref()?)))
    }

    fn error(&self, cause: pairs::LockError) -> LockError {
        LockError { path: self.path.clone(), cause }
    }
}

/// A case's conditions on one line, even if a guard holds a string of several.
pub fn when(case: &matrix::Case, machine: &Machine) -> String {
    case.when(machine).replace('\n', "\\n").replace('\r', "\\r")
}

/// One line for each pair.
pub fn lines(machine: &Machine, matrix: &Matrix) -> String {
    let mut text = machine.out_of_turn().map(|rule| format!("{}: {rule}\n", pairs::EVERY_PAIR)).unwrap_or_default();
    for (event, at) in matrix.pairs() {
        let cases: Vec<_> = matrix.cases(event, at).iter().map(|case| (case.answer, when(case, machine))).collect();
        let cases = cases.iter().map(|(answer, when)| pairs::Case {
            verdict: answer.verdict(),
            to: answer.to.map(|to| matrix[to].name.as_str()),
            when,
        });
        let _ = pairs::write_pair(&mut text, &machine[event].name, &matrix[at].name, cases);
    }
    text
}

/// What the test of a pair is called, such as `paid_in_draft_is_retry`.
pub fn test_name(machine: &Machine, matrix: &Matrix, event: EventId, at: PositionId) -> String {
    let verdict = matrix.answer(event, at).map_or("depends".into(), |answer| format!("is_{}", answer.verdict()));
    let state = matrix[at].name.replace('+', "_and_");
    format!("{}_in_{}_{verdict}", machine[event].ident.to_snake_case(), state.to_snake_case())
}
