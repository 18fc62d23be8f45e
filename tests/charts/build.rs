//! Compiles the written charts, seeded random ones, and those of the SCXML test suite if `FROMSET_CORPORA` has it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use fromset_compiler::diagnostic::Code;
use fromset_compiler::import::{self, Format, import};
use fromset_compiler::interpret::{Alone, Interpreter};
use fromset_compiler::model::Value;
use fromset_compiler::source::Source;
use fromset_compiler::{analyse, analyse_without_proof, emit};
use fromset_core::Machine;
use test_support::random_chart::{Chart, Options};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Generated modules, and a list of `(label, source, definition)` for them.
#[derive(Default)]
struct Listing {
    modules: String,
    entries: String,
}

impl Listing {
    fn write(&self, name: &str) -> Result<()> {
        let Self { modules, entries } = self;
        let list = format!("/// Each chart.\n#[must_use]\npub fn all() -> Vec<crate::Entry> {{ vec![{entries}] }}");
        Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), format!("{modules}\n{list}"))?)
    }

    fn add(&mut self, label: &str, text: &str, analysis: &fromset_compiler::Analysis) -> Result<()> {
        assert!(!analysis.has_errors(), "{label}:\n{text}\n{:#?}", analysis.diagnostics);
        let machine = &analysis.machines[0].machine;
        let module = machine.snake_name();
        let guards = if machine.guards.is_empty() { "" } else { "crate::Even" };
        self.modules += &emit::rust::text(&analysis.machines, &emit::rust::Options::default());
        if !guards.is_empty() {
            writeln!(
                self.modules,
                "impl {module}::Guards for {guards} {{ fn even(&self, n: u32) -> bool {{ n.is_multiple_of(2) }} }}"
            )?;
        }
        Ok(writeln!(self.entries, "crate::Entry::new({label:?}, {text:?}, {module}::Definition::new({guards})),")?)
    }
}

/// A chart may overflow or run away as it starts, and then has no row to test.
fn starts(analysis: &fromset_compiler::Analysis) -> bool {
    let is_even = |_, args: &[Value]| Some(matches!(args, [Value::UInt(n)] if n % 2 == 0));
    let start = |compiled: &Arc<fromset_compiler::Compiled>| {
        Interpreter::new(compiled.clone()).with_guards(is_even).start(&mut Alone::default())
    };
    analysis.machines.iter().all(|compiled| start(compiled).is_ok())
}

fn random() -> Result<()> {
    println!("cargo::rerun-if-env-changed=FROMSET_SEEDS");
    let mut listing = Listing::default();
    for seed in 0..env::var("FROMSET_SEEDS").map_or(Ok(36), |seeds| seeds.parse())? {
        let regions = seed % 2 == 0;
        let follow_ups = seed % 3 == 0;
        let extensions = seed % 7 > 1;
        let (unordered, owning) = (seed % 5 == 4, seed % 5 == 1 || seed % 5 == 2);
        let options = Options { regions, follow_ups, extensions, unordered, wide: seed % 11 == 10, owning };
        let text = Chart::new(seed, options).to_string();
        let analysis = analyse_without_proof(&Source::new("random.fsm", &text));
        let is_endless = analysis.diagnostics.iter().any(|it| matches!(it.code, Code::EndlessLoop | Code::Unsupported));
        let is_long = analysis.machines.iter().flat_map(|it| &it.unrolled).any(|unrolled| unrolled.size() > 600);
        if !is_endless && !is_long && starts(&analysis) {
            listing.add(&format!("seed {seed}"), &text, &analysis)?;
        }
    }
    listing.write("random.rs")
}

fn suite() -> Result<()> {
    println!("cargo::rerun-if-env-changed=FROMSET_CORPORA");
    let mut listing = Listing::default();
    let mut files = Vec::new();
    if let Some(root) =
        env::var_os("FROMSET_CORPORA").map(|dir| PathBuf::from(dir).join("scxml")).filter(|it| it.is_dir())
    {
        println!("cargo::rerun-if-changed={}", root.display());
        for group in fs::read_dir(root)? {
            for file in fs::read_dir(group?.path()).into_iter().flatten() {
                files.extend(Some(file?.path()).filter(|path| path.extension().is_some_and(|it| it == "scxml")));
            }
        }
    }
    files.sort();
    for (index, file) in files.iter().enumerate() {
        let label = file.display().to_string();
        let name = format!("Case{index}");
        let options = import::Options { name: Some(&name), is_strict: true, ..Default::default() };
        let imported = import(&Source::new(&label, fs::read_to_string(file)?), Format::Scxml, options);
        let text = imported.map_err(|report| format!("{label}: {report:#?}"))?.text;
        listing.add(&label, &text, &analyse(&Source::new("case.fsm", &text)))?;
    }
    listing.write("suite.rs")
}

fn main() -> Result<()> {
    fromset_compiler::compile(["machines"])?;
    random()?;
    suite()
}
