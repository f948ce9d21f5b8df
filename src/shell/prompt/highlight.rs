//! Colours a line by the lexer's tokens.

use crate::functions;
use crate::shell::terminal::Colour;
use crate::syntax::lexer::{Token, TokenKind, keywords, tokenize};

/// `earlier` holds the statement's previous lines, in which a string or a comment may have opened.
pub fn line(earlier: &str, line: &str) -> String {
    let text = format!("{earlier}{line}");
    let mut painted = String::new();
    let mut done = earlier.len();
    for token in tokenize(&text).filter(|token| token.span.end > earlier.len()) {
        let start = token.span.start.max(done);
        let is_call = text[token.span.end..].starts_with('(');
        let is_qualified = text[..token.span.start].ends_with('.') && token.kind == TokenKind::Word;
        let Some(colour) = colour(&token, is_call).filter(|_| !is_qualified) else { continue };
        painted.push_str(&text[done..start]);
        painted.push_str(&colour.paint(&text[start..token.span.end]));
        done = token.span.end;
    }
    painted + &text[done..]
}

fn colour(token: &Token<'_>, is_call: bool) -> Option<Colour> {
    Some(match token.kind {
        TokenKind::Reserved => Colour::Blue,
        TokenKind::Word if is_call && functions::find(&token.text.to_lowercase()).is_some() => Colour::Cyan,
        TokenKind::Word if keywords().any(|keyword| keyword.eq_ignore_ascii_case(token.text)) => Colour::Blue,
        TokenKind::String | TokenKind::Charset => Colour::Green,
        TokenKind::Number => Colour::Magenta,
        TokenKind::Variable => Colour::Yellow,
        TokenKind::Comment => Colour::Grey,
        TokenKind::Unknown if !token.text.is_ascii() => Colour::Red,
        TokenKind::Word | TokenKind::QuotedName | TokenKind::Symbol | TokenKind::Unknown => return None,
    })
}
