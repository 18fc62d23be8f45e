//! Reads other tools' machines. Each reader builds a `Draft`, and one writer spells that as `.fsm`.

mod code;
mod descriptor;
mod dot;
mod draft;
mod drawing;
mod fault;
mod findings;
mod locate;
mod remarks;
mod script;
mod scxml;
mod uml;
mod write;
mod xstate;

use std::path::Path;

use draft::Draft;
pub use drawing::Slash;
use fault::error;
pub use locate::Format;

use crate::diagnostic::{Code, Diagnostic, Report};
use crate::limits;
use crate::source::{Source, Span};

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Without one, the machine is called what the model calls itself, or else after its file.
    pub name: Option<&'a str>,
    /// Without one, the drawing as a whole tells what a slash means.
    pub slash: Option<Slash>,
    /// Whether what cannot be translated is an error, instead of being left to the host.
    pub is_strict: bool,
}

pub struct Imported {
    /// `.fsm` that compiles.
    pub text: String,
    /// Each guess, and each part that was not translated. All are comments in the text too.
    pub warnings: Report,
}

/// The spans of warnings and errors lie in `source`.
pub fn import(source: &Source, format: Format, options: Options<'_>) -> Result<Imported, Report> {
    let mut draft = Draft::default();
    let (text, second) = locate::model(source.text(), format);
    let read = match format {
        _ if text.trim().is_empty() => Err(error(Span::default(), "the file is empty").into()),
        Format::Scxml => scxml::read(&text, &mut draft),
        Format::Dot => dot::read(&text, &mut draft, options.slash),
        Format::Mermaid => uml::read_mermaid(&text, &mut draft, options.slash),
        Format::PlantUml => uml::read_plantuml(&text, &mut draft, options.slash),
        Format::XState => xstate::read(&text, &mut draft),
    };
    match read {
        Err(fatal) => draft.errors.push(*fatal),
        Ok(()) if draft.nodes.is_empty() => draft.errors.push(error(Span::default(), "the model has no states")),
        Ok(()) => {}
    }
    if let Some(second) = second {
        draft.second_model(second);
    }
    draft.warn_of_shared_timers();
    if options.is_strict {
        draft.errors.append(&mut draft.refusals);
    }
    if !draft.errors.is_empty() {
        draft.errors.sort_by_key(|error| error.span);
        draft.errors.dedup();
        draft.errors.truncate(limits::SYNTAX_ERRORS);
        return Err(draft.errors);
    }
    let stem = Path::new(&source.name).file_stem().and_then(|stem| stem.to_str()).filter(|stem| *stem != "<stdin>");
    let name = options.name.or(draft.name.as_deref()).or(stem).unwrap_or_default().to_owned();
    draft.settle_defaults();
    let is_drawn = !matches!(format, Format::Scxml | Format::XState);
    let (text, mut warnings) = write::checked(&draft, &name, is_drawn)?;
    warnings.append(&mut draft.warnings);
    warnings.sort_by_key(|warning| warning.span.start);
    if let Some(first_left_out) = warnings.get(limits::DIAGNOSTICS).map(|warning| warning.span) {
        warnings.truncate(limits::DIAGNOSTICS);
        let message = format!("past the limit of {}, warnings are only comments in the output", limits::DIAGNOSTICS);
        warnings.push(Diagnostic::warning(Code::Limit, message).at(first_left_out));
    }
    Ok(Imported { text, warnings })
}
