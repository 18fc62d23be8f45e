//! The front end, joined to the back ends that have a say in whether a source compiles.

use fromset_front::{Analysis, BackEnds};
use fromset_ir::source::Source;

const ALL: BackEnds = BackEnds { check_names: fromset_rust::check_names, prove: Some(fromset_proof::prove) };

/// Parses, checks and proves a source. The macro, build.rs and the command line all start here.
pub fn analyse(source: &Source) -> Analysis {
    fromset_front::analyse(source, ALL)
}

/// Adds a note for each machine that would be proved without its `replay`. That takes a second proof.
pub fn note_needless_replay(source: &Source, analysis: &mut Analysis) {
    fromset_front::note_needless_replay(source, ALL, analysis);
}

/// Parses and checks a source, and leaves every `proof` empty.
pub fn analyse_without_proof(source: &Source) -> Analysis {
    fromset_front::analyse(source, BackEnds { prove: None, ..ALL })
}
