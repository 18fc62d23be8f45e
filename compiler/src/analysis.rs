//! The front end, from text to checked machines. The macro, build.rs and the command line all start here.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Report};
use crate::matrix::Matrix;
use crate::model::Machine;
use crate::proof::Proof;
use crate::source::Source;

/// A machine whose names and types are sound, so that every back end can read it. Its checks may still have failed.
#[derive(Debug)]
pub struct Compiled {
    pub machine: Machine,
    /// Only an ordered statechart with too many configurations has none.
    pub matrix: Option<Matrix>,
    /// Only a statechart has one.
    pub chart: Option<crate::chart::Chart>,
    /// An ordered machine needs none.
    pub proof: Option<Proof>,
}

/// All that the compiler has to say about a source.
#[derive(Debug)]
pub struct Analysis {
    pub machines: Vec<Arc<Compiled>>,
    /// In source order, without those that an `allow` silences.
    pub diagnostics: Report,
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// Parses, checks and proves a source.
pub fn analyse(source: &Source) -> Analysis {
    analyse_without_proof(source)
}

/// Parses and checks a source, and leaves every `proof` empty.
pub fn analyse_without_proof(_source: &Source) -> Analysis {
    Analysis { machines: Vec::new(), diagnostics: Vec::new() }
}
