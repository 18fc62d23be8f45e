//! The page. All but the player and the explanations reads without JavaScript.

use std::fmt::{self, Write};

use fromset_compiler::Compiled;
use fromset_compiler::diagnostic;
use fromset_compiler::emit::diagram::{Options, Picture};
use fromset_compiler::matrix::{Matrix, Origin};
use fromset_compiler::proof::{Proof, claim};
use fromset_compiler::source::Source;

use super::subject::{Prose, Subject, Text};
use super::table::Table;
use super::{grid, player};
use crate::Error;
use crate::commands::diagram::svg;

/// A browser grows sluggish on a larger grid.
const MOST_PAIRS: usize = 20_000;

pub fn write(subjects: &[Subject<'_>], source: &Source) -> Result<String, Error> {
    let names: Vec<_> = subjects.iter().map(|subject| subject.compiled.machine.name.as_str()).collect();
    let mut html = String::from("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    html += "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n";
    html += "<meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n";
    writeln!(html, "<title>{} · fromset report</title>", Text(&names.join(", ")))?;
    writeln!(html, "<style>\n{}</style>\n</head>\n<body>\n<main>", include_str!("report.css"))?;
    if names.len() > 1 {
        let links: Vec<_> = names.iter().map(|name| format!("<a href=\"#{0}\">{0}</a>", Text(name))).collect();
        writeln!(html, "<nav aria-label=\"Machines\">{}</nav>", links.join(" "))?;
    }
    for subject in subjects {
        machine(&mut html, subject, source)?;
    }
    writeln!(html, "</main>\n<script>\n{}</script>\n</body>\n</html>", include_str!("report.js"))?;
    Ok(html)
}

fn machine(html: &mut String, subject: &Subject<'_>, source: &Source) -> Result<(), Error> {
    let Compiled { machine, matrix, .. } = subject.compiled;
    writeln!(html, "<article id=\"{0}\">\n<header>\n<h1>{0}</h1>", Text(&machine.name))?;
    if !machine.docs.is_empty() {
        writeln!(html, "<p class=\"docs\">{}</p>", Prose(&machine.docs.join("\n")))?;
    }
    facts(html, subject)?;
    html.push_str("</header>\n<div class=\"stage\">\n");
    diagram(html, subject)?;
    match matrix.as_ref().filter(|matrix| pairs(subject.compiled, matrix) <= MOST_PAIRS) {
        Some(matrix) => {
            let table = Table::of(subject.compiled, matrix, source);
            player::write(html, machine, matrix, &table)?;
            html.push_str("</div>\n");
            grid::write(html, subject, matrix)?;
            // Inside a script, only `<` can start anything that ends it.
            let json = serde_json::to_string(&table)?.replace('<', "\\u003c");
            writeln!(html, "<script type=\"application/json\">{json}</script>")?;
        }
        None => writeln!(
            html,
            "</div>\n<section>\n<h2>Matrix</h2>\n<p>The machine has more pairs than the {MOST_PAIRS} that this page can \
             show. Use <code>fromset matrix</code> and <code>fromset explain</code>.</p>\n</section>"
        )?,
    }
    proof(html, subject, source)?;
    Ok(writeln!(html, "</article>")?)
}

fn pairs(compiled: &Compiled, matrix: &Matrix) -> usize {
    compiled.machine.events.len() * matrix.positions().len()
}

fn facts(html: &mut String, subject: &Subject<'_>) -> fmt::Result {
    let Compiled { machine, matrix, proof, .. } = subject.compiled;
    let delivery =
        format!("{}{}", machine.delivery().spelling(), if machine.replay().is_some() { ", with replay" } else { "" });
    let mut facts =
        vec![("Delivery", delivery), ("Proof", proof.as_ref().map_or("not needed", Proof::word).to_owned())];
    if let Some(matrix) = matrix {
        let count =
            |origin| matrix.pairs().filter(|&(event, at)| matrix.cell(event, at).origin == origin).count().to_string();
        let pairs = pairs(subject.compiled, matrix);
        facts.push(("Pairs", pairs.to_string()));
        facts.extend(
            [("Written", Origin::Written), ("Derived", Origin::Derived), ("Defaulted", Origin::Default)]
                .map(|(name, origin)| (name, count(origin))),
        );
        facts.push((
            "Exercised",
            subject.exercised.map_or("no traces".to_owned(), |it| format!("{} of {pairs}", it.len())),
        ));
    }
    html.push_str("<dl class=\"facts\">\n");
    facts.iter().try_for_each(|(name, value)| writeln!(html, "<div><dt>{name}</dt><dd>{value}</dd></div>"))?;
    writeln!(html, "</dl>")
}

fn diagram(html: &mut String, subject: &Subject<'_>) -> fmt::Result {
    let is_exercised = |event, at| subject.exercised.is_some_and(|exercised| exercised.contains(&(event, at)));
    let exercised = subject.exercised.map(|_| &is_exercised as &dyn Fn(_, _) -> bool);
    let name = Text(&subject.compiled.machine.name);
    html.push_str("<section class=\"diagram\">\n<h2>Diagram</h2>\n");
    match svg::draw(&Picture::of(subject.compiled, &Options { exercised, inset: true, ..Options::default() })) {
        Ok(svg) => {
            // Several diagrams can share the page. Text in the SVG has its quotes escaped, so only ids match.
            let svg = svg.replace(" id=\"", &format!(" id=\"{name}-"));
            writeln!(
                html,
                "<div tabindex=\"0\" role=\"img\" aria-label=\"The states and rules of {name}\">\n{svg}</div>"
            )?;
        }
        Err(error) => writeln!(html, "<p>{}.</p>", Text(&error.to_string()))?,
    }
    writeln!(html, "</section>")
}

fn proof(html: &mut String, subject: &Subject<'_>, source: &Source) -> fmt::Result {
    let meaning = format!("{}: {}.", subject.compiled.machine.name, claim(subject.compiled));
    let word = subject.compiled.proof.as_ref().map_or("not needed", Proof::word);
    writeln!(html, "<section class=\"proof\">\n<h2>Proof: {word}</h2>\n<p>{}</p>", Prose(&meaning))?;
    for finding in &subject.findings {
        writeln!(html, "<pre tabindex=\"0\">{}</pre>", Text(&diagnostic::render(finding, source, false)))?;
    }
    writeln!(html, "</section>")
}
