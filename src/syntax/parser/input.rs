//! The parser's input: a position among the tokens, and what all positions share.

use std::cell::{Cell, RefCell};
use std::iter::Enumerate;
use std::slice;

use super::MAX_DEPTH;
use crate::error::{Error, Span};
use crate::syntax::lexer::{self, Token, TokenKind};

pub type Parsed<'a, T> = nom::IResult<Tokens<'a>, T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The tokens do not fit. Where and why is in [`Source::furthest`].
    Mismatch,
    /// They fit, but say something impossible.
    Refused(Error),
}

impl nom::error::ParseError<Tokens<'_>> for Failure {
    fn from_error_kind(_: Tokens<'_>, _: nom::error::ErrorKind) -> Self {
        Self::Mismatch
    }

    fn append(_: Tokens<'_>, _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

impl From<Error> for nom::Err<Failure> {
    fn from(error: Error) -> Self {
        Self::Failure(Failure::Refused(error))
    }
}

/// The last token that any rule failed at, and all that would have fitted there.
#[derive(Default)]
pub struct Furthest {
    pub position: usize,
    pub expected: Vec<&'static str>,
}

pub struct Source<'a> {
    /// Without the comments.
    pub tokens: Vec<Token<'a>>,
    /// The text in lower case, so that rules can `match` on keywords.
    lower_case: String,
    pub furthest: RefCell<Furthest>,
    /// The depth of the deepest node in the subtree being parsed.
    deepest: Cell<usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            tokens: lexer::tokenize(text).filter(|token| token.kind != TokenKind::Comment || token.unclosed).collect(),
            lower_case: text.to_ascii_lowercase(),
            furthest: RefCell::default(),
            deepest: Cell::default(),
        }
    }

    pub fn start(&'a self) -> Tokens<'a> {
        Tokens { source: self, position: 0, end: self.tokens.len(), depth: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    source: &'a Source<'a>,
    position: usize,
    end: usize,
    depth: usize,
}

impl<'a> Tokens<'a> {
    fn rest(self) -> &'a [Token<'a>] {
        &self.source.tokens[self.position..self.end]
    }

    pub fn token(self) -> Option<&'a Token<'a>> {
        self.rest().first()
    }

    pub fn kind(self) -> Option<TokenKind> {
        self.token().map(|token| token.kind)
    }

    /// The next token in lower case, or nothing at the end. Quotes are kept, so nothing quoted passes for a keyword.
    pub fn peek(self) -> &'a str {
        self.token().map_or("", |token| &self.source.lower_case[token.span.start..token.span.end])
    }

    pub fn peek_at(self, distance: usize) -> &'a str {
        self.skip(distance).peek()
    }

    pub fn skip(self, count: usize) -> Self {
        Self { position: self.position.saturating_add(count).min(self.end), ..self }
    }

    /// The input after `phrase`, or else at the first word of it that is missing, with that word.
    pub fn after_phrase(self, phrase: &'static str) -> Result<Self, (Self, &'static str)> {
        phrase.split_ascii_whitespace().try_fold(self, |input, word| {
            let next = input.peek().as_bytes();
            let found = word.as_bytes().split(|byte| *byte == b'|').any(|choice| choice == next);
            if found { Ok(input.skip(1)) } else { Err((input, word)) }
        })
    }

    /// The next token's span, or the empty span after the last.
    pub fn span(self) -> Span {
        let end = self.source.tokens.last().map_or(0, |token| token.span.end);
        self.token().map_or(Span::new(end, end), |token| token.span)
    }

    /// Covers the tokens that lie between here and `rest`.
    pub fn span_to(self, rest: Self) -> Span {
        let last = self.source.tokens[..rest.position].last();
        self.span().to(last.map_or(self.span(), |token| token.span))
    }

    /// Fails here, because `what` is missing: a phrase of keywords, or a description such as `<a name>`.
    pub fn expected<T>(self, what: &'static str) -> Parsed<'a, T> {
        let mut furthest = self.source.furthest.borrow_mut();
        if self.position > furthest.position {
            furthest.position = self.position;
            furthest.expected.clear();
        }
        if self.position == furthest.position {
            furthest.expected.push(what);
        }
        Err(nom::Err::Error(Failure::Mismatch))
    }

    /// Parses a subtree one level down. Every recursive rule passes through here.
    pub fn nested<T>(self, rule: impl FnOnce(Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        let outer = self.source.deepest.replace(self.depth);
        self.push_down()?;
        let parsed = rule(Self { depth: self.depth + 1, ..self });
        self.source.deepest.update(|inner| inner.max(outer));
        parsed.map(|(rest, tree)| (Self { depth: self.depth, ..rest }, tree))
    }

    /// Counts a new parent over all of the subtree so far, as when a loop reads `a + b + c`.
    pub fn push_down(self) -> Result<(), Error> {
        self.source.deepest.update(|depth| depth + 1);
        if self.source.deepest.get() > MAX_DEPTH {
            let error = Error::parse(format!("the statement is nested more than {MAX_DEPTH} levels deep"));
            return Err(error.at(self.span()).hint("Split it into several statements, with tables for the parts."));
        }
        Ok(())
    }
}

impl<'a> nom::Input for Tokens<'a> {
    type Item = &'a Token<'a>;
    type Iter = slice::Iter<'a, Token<'a>>;
    type IterIndices = Enumerate<Self::Iter>;

    fn input_len(&self) -> usize {
        self.end - self.position
    }

    fn take(&self, count: usize) -> Self {
        Self { end: self.position + count, ..*self }
    }

    fn take_from(&self, count: usize) -> Self {
        self.skip(count)
    }

    fn take_split(&self, count: usize) -> (Self, Self) {
        (self.take_from(count), self.take(count))
    }

    fn position<P: Fn(Self::Item) -> bool>(&self, predicate: P) -> Option<usize> {
        self.iter_elements().position(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.rest().iter()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.iter_elements().enumerate()
    }

    fn slice_index(&self, count: usize) -> Result<usize, nom::Needed> {
        if count <= self.input_len() { Ok(count) } else { Err(nom::Needed::Unknown) }
    }
}
