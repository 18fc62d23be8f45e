//! From a path on the command line to compiled machines.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fromset_compiler::diagnostic::{Code, closest, listing};
use fromset_compiler::matrix::Matrix;
use fromset_compiler::source::{ReadError, Source};
use fromset_compiler::{Analysis, Compiled, analyse, analyse_without_proof};

use crate::{Error, output};

/// The source has errors, which have been shown. The exit status is 1.
#[derive(Debug, thiserror::Error)]
#[error("the source has errors")]
pub struct Findings;

/// Whether a path is `-`, which stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads a file, or stdin for `-`.
pub fn read(path: &Path) -> Result<Source, ReadError> {
    if is_dash(path) { Source::read("<stdin>".into(), std::io::stdin().lock()) } else { Source::open(path) }
}

// A source, and perhaps one machine of it. As a doc comment, clap would show this as a command's summary.
#[derive(clap::Args)]
pub struct Target {
    /// The .fsm file, or - for stdin
    pub file: PathBuf,
    /// Pick one machine of a file that holds several
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
}

/// A source that compiled well enough for a command.
pub struct Loaded {
    pub source: Source,
    /// Every machine of the source.
    pub analysis: Analysis,
    /// The one that `--machine` names, or else all of them.
    pub machines: Vec<Arc<Compiled>>,
}

impl Target {
    /// For commands that run or emit a machine: any error stops them, the proof's too.
    pub fn load(&self) -> Result<Loaded, Error> {
        self.load_with(analyse, |_| true)
    }

    /// For commands that show a machine. The proof is not run, and an ambiguous pair is shown but does not stop them.
    pub fn load_unproved(&self) -> Result<Loaded, Error> {
        self.load_with(analyse_without_proof, |code| code != Code::Ambiguous)
    }

    /// Shows the errors, and fails with [`Findings`] if `stops` accepts one.
    pub fn load_with(&self, analyse: fn(&Source) -> Analysis, stops: fn(Code) -> bool) -> Result<Loaded, Error> {
        let source = read(&self.file)?;
        let analysis = analyse(&source);
        let errors = || analysis.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        output::show(errors(), &source);
        if errors().any(|error| stops(error.code)) {
            return Err(Findings.into());
        }
        let machines = pick(&analysis.machines, self.machine.as_deref())?;
        Ok(Loaded { source, analysis, machines })
    }
}

impl Loaded {
    /// For commands that work on one machine.
    pub fn only(&self) -> Result<&Arc<Compiled>, ChoiceError> {
        match self.machines.as_slice() {
            [only] => Ok(only),
            several => Err(ChoiceError::Several(listing(several.iter().map(|it| &it.machine.name), "and"))),
        }
    }
}

/// The machine of this name, or all of them.
pub fn pick(machines: &[Arc<Compiled>], name: Option<&str>) -> Result<Vec<Arc<Compiled>>, ChoiceError> {
    let Some(name) = name else { return Ok(machines.to_vec()) };
    let named = |spelling: fn(&Compiled) -> String| machines.iter().find(|compiled| spelling(compiled) == name);
    match named(|it| it.machine.name.clone()).or_else(|| named(|it| it.machine.snake_name())) {
        Some(compiled) => Ok(vec![compiled.clone()]),
        None => Err(ChoiceError::unknown("machine", name, machines.iter().map(|it| it.machine.name.as_str()))),
    }
}

/// A machine's matrix, which only a very large statechart lacks.
pub fn matrix_of(compiled: &Compiled) -> Result<&Matrix, ChoiceError> {
    compiled.matrix.as_ref().ok_or_else(|| ChoiceError::NoMatrix(compiled.machine.name.clone()))
}

/// The command line names something that the source does not have.
#[derive(Debug, thiserror::Error)]
pub enum ChoiceError {
    #[error("there is no {kind} `{name}`; {hint}")]
    Unknown { kind: &'static str, name: String, hint: String },
    #[error("the file holds the machines {0}; pick one with --machine")]
    Several(String),
    #[error("`{0}` has no matrix: its configurations are past the limit")]
    NoMatrix(String),
}

impl ChoiceError {
    pub fn unknown<'a>(kind: &'static str, name: &str, known: impl Iterator<Item = &'a str> + Clone) -> Self {
        let hint = match closest(name, known.clone()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.clone().next().is_none() => "there are none".to_owned(),
            None => format!("choose {}", listing(known, "or")),
        };
        Self::Unknown { kind, name: name.escape_debug().to_string(), hint }
    }
}
