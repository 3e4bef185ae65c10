//! An error as the user sees it: `FAILED: `, the place, and a caret under the cause.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use clap::builder::styling::AnsiColor;

use super::terminal::{self, harmless};
use crate::error::{Error, ErrorKind};
use crate::secrets;
use crate::syntax::script::Statement;

const PREFIX: &str = "FAILED: ";

/// A statement, and the name of its script.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub script: Option<&'a str>,
    pub statement: &'a Statement,
}

pub fn describe(error: &Error, place: Option<Place>, on_terminal: bool) -> String {
    let is_coloured = on_terminal && terminal::wants_colour();
    let prefix = if is_coloured { terminal::paint(AnsiColor::Red.on_default().bold(), PREFIX) } else { PREFIX.into() };
    // Over the `^C` that the terminal has echoed.
    let start = if on_terminal && error.kind() == ErrorKind::Cancelled { "\r" } else { "" };
    let mut lines = vec![format!("{start}{prefix}{}", harmless(&secrets::hide(error.message())))];
    if let Some(place) = place {
        let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
        let renderer = if on_terminal { renderer.term_width(terminal::size().0) } else { renderer };
        lines.extend(snippet(error, place, &renderer).or_else(|| location(place)));
    }
    lines.extend(error.help().map(|help| format!("help: {}", harmless(&secrets::hide(help)))));
    lines.join("\n") + "\n"
}

fn snippet(error: &Error, Place { script, statement }: Place, renderer: &Renderer) -> Option<String> {
    let (text, span) = (error.statement()?, error.span()?);
    text.get(span.range())?;
    // Only a named script has its column shown.
    let indent = if script.is_some() { statement.indent } else { 0 };
    let cause = AnnotationKind::Primary.span(indent + span.start..indent + span.end);
    let source = Snippet::source(" ".repeat(indent) + &secrets::hide(text)).line_start(statement.line);
    let source = source.path(script.map(harmless)).annotation(cause);
    Some(renderer.render(&[Group::with_level(Level::ERROR).element(source)]))
}

fn location(Place { script, statement }: Place) -> Option<String> {
    match script {
        Some(script) => Some(format!(" --> {}:{}", harmless(script), statement.line)),
        None => (statement.line > 1).then(|| format!(" --> line {}", statement.line)),
    }
}
