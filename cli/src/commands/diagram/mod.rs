//! `fromset diagram`.

mod built_in;
mod canvas;
pub(super) mod svg;

use std::path::{Path, PathBuf};

use fromset_compiler::Compiled;
use fromset_compiler::emit::diagram::{Options, Picture};

use crate::input::Target;
use crate::{Error, Exit, output};

/// Draw a machine as DOT, SVG or Mermaid
///
/// The same source gives the same bytes. SVG is laid out by Graphviz's `dot` where that is installed, and otherwise by
/// a built-in engine, which draws no boxes around nested states.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// What to write [default: by the extension of OUT, or else dot]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// List the derived verdicts in each state, and draw the jumps of `early skip`
    #[arg(long, alias = "derived")]
    verdicts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Format {
    /// Graphviz's language
    Dot,
    /// A picture
    Svg,
    /// A state diagram that GitHub and GitLab draw in Markdown
    Mermaid,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write a .{0} file; write .svg, or write .dot and convert that with Graphviz's `dot -T{0}`")]
pub(super) struct OtherPicture(String);

impl Format {
    /// The format that a file's name asks for.
    pub(super) fn of(path: &Path) -> Result<Option<Self>, OtherPicture> {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "dot" | "gv" => Ok(Some(Self::Dot)),
            "svg" => Ok(Some(Self::Svg)),
            "mmd" | "mermaid" => Ok(Some(Self::Mermaid)),
            other @ ("png" | "jpg" | "jpeg" | "gif" | "webp" | "pdf") => Err(OtherPicture(other.to_owned())),
            _ => Ok(None),
        }
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let loaded = args.target.load_unproved()?;
    let format = match (args.format, &args.output) {
        (None, Some(path)) => Format::of(path)?.unwrap_or(Format::Dot),
        (given, _) => given.unwrap_or(Format::Dot),
    };
    let options = Options { verdicts: args.verdicts, ..Options::default() };
    // A DOT file can hold several graphs, and the other formats only one.
    let machines = if format == Format::Dot { &loaded.machines } else { std::slice::from_ref(loaded.only()?) };
    let diagrams = machines.iter().map(|compiled| render(compiled, &options, format));
    output::write_or_print(args.output.as_deref(), &diagrams.collect::<Result<String, _>>()?)?;
    Ok(Exit::Success)
}

pub(super) fn render(compiled: &Compiled, options: &Options<'_>, format: Format) -> Result<String, Error> {
    let picture = Picture::of(compiled, options);
    Ok(match format {
        Format::Dot => picture.dot(),
        Format::Mermaid => {
            // Mermaid's default `maxTextSize`, which it counts as JavaScript does.
            const LONGEST: usize = 50_000;
            let text = picture.mermaid();
            if text.encode_utf16().count() > LONGEST {
                output::say(format_args!(
                    "warning: Mermaid draws no more than {LONGEST} characters unless its `maxTextSize` is raised; \
                     try --format svg"
                ));
            }
            text
        }
        Format::Svg => svg::draw(&picture)?,
    })
}
