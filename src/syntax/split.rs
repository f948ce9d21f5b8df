//! Cuts a script into statements, as its lines arrive.

use super::lexer::{self, Token, TokenKind};

/// One statement or command, with no comments before it and no `;` after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub text: String,
    /// The byte at which it starts, in all the text pushed so far.
    pub offset: usize,
    /// The line on which it starts, from 1.
    pub line: usize,
}

/// The statements of a whole script. The last needs no `;`.
pub fn split(script: &str) -> Vec<Piece> {
    let mut splitter = Splitter::default();
    let mut pieces = splitter.push(script);
    pieces.extend(splitter.finish());
    pieces
}

/// In SQL, quotes, backquotes and comments hide a semicolon. Commands such as `!` and `set` have no comments, and a
/// quote that is not closed on its line is an ordinary character. In both, `\;` is a semicolon that ends nothing.
#[derive(Clone, Debug, Default)]
pub struct Splitter {
    buffer: String,
    /// Where in `buffer` the unfinished statement starts.
    start: usize,
    /// No terminator lies between `start` and here, so a long statement is scanned only once.
    scanned: usize,
    /// Where the backslash of each `\;` is, from `start`.
    escapes: Vec<usize>,
    /// The bytes and lines before `start`.
    offset: usize,
    lines: usize,
}

impl Splitter {
    /// Takes one or more whole lines, with their line ends, and gives the statements that they complete.
    pub fn push(&mut self, lines: &str) -> Vec<Piece> {
        self.buffer.push_str(lines);
        let pieces = std::iter::from_fn(|| self.next_piece()).filter(|piece| !piece.text.is_empty()).collect();
        self.buffer.drain(..self.start);
        self.scanned -= std::mem::take(&mut self.start);
        pieces
    }

    /// The unfinished statement so far, which is empty between statements.
    pub fn pending(&self) -> &str {
        &self.buffer[self.start..]
    }

    pub fn is_unfinished(&self) -> bool {
        !self.pending().is_empty()
    }

    /// Takes the unfinished statement, to run at the end of the input or to drop on Ctrl-C.
    pub fn finish(&mut self) -> Option<Piece> {
        self.is_unfinished().then(|| self.take_until(self.buffer.len()))
    }

    fn next_piece(&mut self) -> Option<Piece> {
        let first = lexer::tokenize(self.pending()).find(|token| token.kind != TokenKind::Comment || token.unclosed);
        self.advance_to(first.map_or(self.buffer.len(), |token| self.start + token.span.start));
        loop {
            let semicolon = self.next_semicolon()?;
            let length = semicolon - self.start;
            if self.pending()[..length].ends_with('\\') {
                self.escapes.push(length - 1);
                continue;
            }
            let piece = self.take_until(semicolon);
            self.advance_to(semicolon + 1);
            self.skip_remark();
            return Some(piece);
        }
    }

    fn next_semicolon(&mut self) -> Option<usize> {
        let rest = &self.buffer[self.scanned..];
        match if is_command(self.pending()) { command_end(rest) } else { sql_end(rest) } {
            Scan::Semicolon(position) => {
                self.scanned += position + 1;
                Some(self.scanned - 1)
            }
            Scan::ResumeAt(position) => {
                self.scanned += position;
                None
            }
        }
    }

    fn take_until(&mut self, end: usize) -> Piece {
        let mut text = self.buffer[self.start..end].trim_end().to_owned();
        for backslash in self.escapes.drain(..).rev() {
            text.remove(backslash);
        }
        let piece = Piece { text, offset: self.offset, line: self.lines + 1 };
        self.advance_to(end);
        piece
    }

    /// Tutorials put `// remarks` after the semicolon.
    fn skip_remark(&mut self) {
        let rest = self.pending();
        if rest.trim_start_matches([' ', '\t']).starts_with("//") {
            self.advance_to(self.start + rest.find('\n').unwrap_or(rest.len()));
        }
    }

    fn advance_to(&mut self, position: usize) {
        self.lines += self.buffer[self.start..position].matches('\n').count();
        self.offset += position - self.start;
        self.start = position;
        self.scanned = self.scanned.max(position);
    }
}

enum Scan {
    Semicolon(usize),
    ResumeAt(usize),
}

fn is_command(statement: &str) -> bool {
    let is_one_of = |token: Option<Token<'_>>, words: &[&str]| {
        token.is_some_and(|token| words.iter().any(|word| token.text.eq_ignore_ascii_case(word)))
    };
    let mut tokens = lexer::tokenize(statement);
    let first = tokens.next();
    is_one_of(first, &["!", "dfs", "set", "add", "source", "list"])
        || is_one_of(first, &["delete"])
            && is_one_of(tokens.next(), &["file", "files", "jar", "jars", "archive", "archives"])
}

fn sql_end(text: &str) -> Scan {
    match lexer::tokenize(text).find(|token| token.unclosed || token.text == ";") {
        Some(token) if token.unclosed => Scan::ResumeAt(token.span.start),
        Some(token) => Scan::Semicolon(token.span.start),
        None => Scan::ResumeAt(text.len()),
    }
}

fn command_end(text: &str) -> Scan {
    let bytes = text.as_bytes();
    let mut position = 0;
    while let Some(rest) = bytes.get(position..) {
        position += match rest {
            [] => break,
            [b';', ..] => return Scan::Semicolon(position),
            [b'\\', b'\'' | b'"' | b'`', ..] => 2,
            [b'\'' | b'"' | b'`', ..] => {
                lexer::string_length(&rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]).unwrap_or(1)
            }
            _ => 1,
        };
    }
    Scan::ResumeAt(text.len())
}
