//! A failed statement as the user sees it: Hive's line, then the source with a caret, then the fix.

use std::path::Path;

use unicode_width::UnicodeWidthStr;

use super::console::Console;
use super::terminal::{self, Colour};
use crate::error::{Error, ErrorKind, Span};
use crate::settings::secrets;

/// Generated statements have lines of megabytes, so only this many characters are shown on each side of the cause.
const CONTEXT: usize = 80;

/// Where a statement stands in its script.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub file: Option<&'a Path>,
    /// The statement's first line, from 1.
    pub line: usize,
    /// The script up to the statement, where that is known.
    pub before: &'a str,
}

pub struct Report<'a> {
    pub error: &'a Error,
    /// The text that the error's span refers to.
    pub statement: &'a str,
    pub origin: Origin<'a>,
}

/// The line that a span starts on, in three parts.
struct Place<'a> {
    line: usize,
    before: String,
    cause: &'a str,
    after: &'a str,
}

impl Place<'_> {
    /// From zero, as in Hive's messages.
    fn column(&self) -> usize {
        self.before.chars().count()
    }
}

impl Report<'_> {
    /// Hive's own line.
    pub fn headline(&self) -> String {
        let message = &secrets::hide_uri_passwords(self.error.message());
        let position = self.error.span().map(|span| self.place(span)).map(|at| format!("{}:{}", at.line, at.column()));
        let at = |word: &str| position.as_ref().map(|position| format!("{word} {position} ")).unwrap_or_default();
        let task = |class: &str| {
            let code = self.error.code();
            format!(
                "FAILED: Execution Error, return code {code} from org.apache.hadoop.hive.ql.exec.{class}. {message}"
            )
        };
        match self.error.kind() {
            ErrorKind::Parse => format!("FAILED: ParseException {}{message}", at("line")),
            ErrorKind::Semantic(None) => format!("FAILED: SemanticException {}{message}", at("Line")),
            ErrorKind::Semantic(Some(number)) => {
                format!("FAILED: SemanticException [Error {number}]: {}{message}", at("Line"))
            }
            ErrorKind::Ddl => task("DDLTask"),
            ErrorKind::Execution(_) => task("mr.MapRedTask"),
            ErrorKind::Command(status) => {
                let cause = if message.is_empty() { "null" } else { message };
                format!("Query returned non-zero code: {status}, cause: {cause}")
            }
            ErrorKind::Shell(status) => format!("Command failed with exit code = {status}"),
            ErrorKind::Cancelled => "FAILED: Interrupted".to_owned(),
            ErrorKind::Internal => format!("FAILED: Hive Internal Error: {message}"),
        }
    }

    /// The form that compilers use and editors follow: `file:line:column: error: …`.
    pub fn diagnostic(&self) -> String {
        let place = self.place(self.error.span().unwrap_or_default());
        let file = self.origin.file.unwrap_or(Path::new("-")).display();
        format!("{file}:{}:{}: error: {}", place.line, place.column() + 1, self.error.message())
    }

    /// Prints what follows the headline. A line number alone names no script when scripts source each other.
    pub fn explain(&self, console: &Console, names_file: bool) {
        if let Some(file) = self.origin.file.filter(|_| names_file) {
            let line = self.place(self.error.span().unwrap_or_default()).line;
            console.print(&format!("  --> {}:{line}", file.display()), None);
        }
        if let Some(span) = self.error.span().filter(|_| !secrets::reveals_secret(self.statement)) {
            let place = self.place(span);
            let shown = |text: &str| terminal::visible(text).replace('\t', "    ");
            let gutter = format!("{:>5} | ", place.line);
            let (before, cause) = (shown(&tail(&place.before)), shown(&head(place.cause)));
            console.print(&format!("{gutter}{before}{cause}{}", shown(&head(place.after))), None);
            let carets = "^".repeat(cause.width().max(1));
            console.print(&format!("{}{carets}", " ".repeat(gutter.len() + before.width())), Some(Colour::Red));
        }
        if let Some(fix) = self.error.fix() {
            console.print(fix, Some(Colour::Cyan));
        }
    }

    fn place(&self, span: Span) -> Place<'_> {
        let (earlier, rest) = self.statement.split_at(self.statement.floor_char_boundary(span.start));
        let rest = rest.lines().next().unwrap_or_default();
        let (cause, after) = rest.split_at(rest.floor_char_boundary(span.end.saturating_sub(span.start)));
        let before = match earlier.rsplit_once('\n') {
            Some((_, before)) => before.to_owned(),
            None => format!("{}{earlier}", self.origin.before.rsplit('\n').next().unwrap_or_default()),
        };
        Place { line: self.origin.line + earlier.matches('\n').count(), before, cause, after }
    }
}

fn head(text: &str) -> String {
    text.char_indices().nth(CONTEXT).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

fn tail(text: &str) -> String {
    text.char_indices().nth_back(CONTEXT).map_or_else(|| text.to_owned(), |(start, _)| format!("…{}", &text[start..]))
}
