//! Builds `fromset` and the suites, and then runs those that the arguments name, or else all of them.

use std::path::Path;
use std::process::{Command, ExitCode};

const SUITES: [&str; 13] = [
    "step",
    "chart",
    "owning",
    "compile",
    "proof",
    "run",
    "replay",
    "conform",
    "lsp",
    "sql",
    "durable",
    "takeover",
    "schedules",
];

fn main() -> ExitCode {
    let named: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = named.iter().find(|name| !SUITES.contains(&name.as_str())) {
        eprintln!("there is no suite `{unknown}`; choose from {}", SUITES.join(", "));
        return ExitCode::from(2);
    }
    let suites = SUITES.into_iter().filter(|suite| named.is_empty() || named.iter().any(|name| name == suite));
    let packages: Vec<_> = suites.map(|suite| format!("bench-{suite}")).collect();

    let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
    let this = std::env::current_exe().expect("it has a path");
    let target = this.ancestors().nth(2).expect("Cargo built it in a profile's folder");
    let build = |workspace: &Path, packages: &[String]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(workspace).args(["build", "--release", "--locked", "--target-dir"]).arg(target);
        succeeds(cargo.args(packages.iter().map(|package| format!("--package={package}"))))
    };
    // All is built first, so that nothing is measured beside a compiler.
    if !(build(&benches.join(".."), &["fromset-cli".to_owned()]) && build(benches, &packages)) {
        return ExitCode::FAILURE;
    }
    let fails = |package: &&String| {
        println!("\n## {package}\n");
        !succeeds(&mut Command::new(target.join("release").join(package)))
    };
    if packages.iter().filter(fails).count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn succeeds(command: &mut Command) -> bool {
    command.status().unwrap_or_else(|error| panic!("{command:?}: {error}")).success()
}
