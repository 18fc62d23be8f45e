//! SVG, in which the group of each state has the id `state-N`.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use fromset_compiler::emit::diagram::Picture;

use super::built_in;

/// Laying out more would take minutes, for a picture that nobody could read.
const MOST_ARROWS: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum SvgError {
    #[error("`{name}` has {count} {what}, and the limit for SVG is {MOST_ARROWS}; DOT and Mermaid have no limit")]
    TooLarge { name: String, what: &'static str, count: usize },
    #[error("cannot run Graphviz's `dot`: {0}")]
    Start(#[source] io::Error),
    #[error("Graphviz's `dot` failed: {0}")]
    Graphviz(String),
}

pub fn draw(picture: &Picture<'_>) -> Result<String, SvgError> {
    let sizes = [("states", picture.machine.states.len()), ("arrows", picture.arrow_count())];
    if let Some((what, count)) = sizes.into_iter().find(|&(_, count)| count > MOST_ARROWS) {
        return Err(SvgError::TooLarge { name: picture.machine.name.clone(), what, count });
    }
    let piped =
        Command::new("dot").arg("-Tsvg").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut graphviz = match piped {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(built_in::draw(picture)),
        started => started.map_err(SvgError::Start)?,
    };
    let (dot, stdin) = (picture.dot(), graphviz.stdin.take());
    let ended = std::thread::scope(|scope| {
        // If it stops reading, its exit status tells why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(dot.as_bytes())));
        graphviz.wait_with_output()
    });
    let ended = ended.map_err(SvgError::Start)?;
    let svg = String::from_utf8_lossy(&ended.stdout);
    match svg.find("<svg").filter(|_| ended.status.success()) {
        // What comes before names Graphviz's version, and a DTD on the web.
        Some(start) => Ok(svg[start..].to_owned()),
        None => {
            Err(SvgError::Graphviz(format!("{} ({})", String::from_utf8_lossy(&ended.stderr).trim(), ended.status)))
        }
    }
}
