//! Regular expressions with the syntax and behaviour of `java.util.regex`.
//!
//! A pattern runs on the cheapest engine that can express it: a substring search, a quick walk that falls back on
//! finite automata, or full backtracking.

mod program;
mod properties;
mod translate;
mod walk;

use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;

use crate::error::{Error, Result};
use crate::types::find_either;
use program::Program;
use translate::{LINE_ENDS, Translation};

/// How many steps one search may take before it fails, where Java would run for hours.
const BACKTRACK_LIMIT: usize = 100_000_000;
const COMPILED_SIZE_LIMIT: usize = 256 << 20;
/// Automata tell sooner than a walk whether a text longer than this has a match.
const LONG_TEXT: usize = 96;

#[derive(Debug)]
pub struct JavaRegex {
    engine: Engine,
    /// Java's `$` also matches before a final line end. That takes backtracking, which only such text pays for.
    for_final_line_end: Option<(String, OnceLock<Result<Engine>>)>,
    groups: usize,
    names: Vec<(String, usize)>,
}

#[derive(Debug)]
enum Engine {
    Byte(u8),
    Literal(Box<Finder<'static>>),
    Regular(Regular),
    Backtracking(Box<fancy_regex::Regex>),
}

#[derive(Debug)]
struct Regular {
    program: Option<Program>,
    syntax: String,
    /// Built when a search first needs them, since that takes ten times as long as the program.
    automata: OnceLock<Result<regex::Regex, String>>,
}

/// Where the groups of a match are. It may be reused from search to search.
#[derive(Debug, Default)]
pub struct Groups {
    /// The start and the end of each.
    slots: Vec<Option<usize>>,
}

impl Groups {
    /// The text of a group that took part in the match. Group 0 is the whole match.
    #[inline]
    pub fn text<'t>(&self, text: &'t str, group: usize) -> Option<&'t str> {
        text.get((*self.slots.get(2 * group)?)?..self.slots[2 * group + 1]?)
    }
}

impl JavaRegex {
    pub fn new(pattern: &str) -> Result<Self> {
        Self::compile(pattern, "", "")
    }

    /// Matches only a whole text, as `Matcher.matches` does. Flags go in the pattern, as in `(?is)…`.
    pub fn whole(pattern: &str) -> Result<Self> {
        Self::compile(pattern, r"\A(?:", r")\z")
    }

    fn compile(pattern: &str, before: &str, after: &str) -> Result<Self> {
        let invalid = |reason| Error::execution(format!("Invalid regular expression '{pattern}': {reason}"));
        let Translation { syntax, exact_syntax, literal, backtracks, groups, names } =
            translate::translate(pattern).map_err(invalid)?;
        let engine = match literal.filter(|literal| !literal.is_empty() && before.is_empty()) {
            Some(literal) if literal.len() == 1 => Engine::Byte(literal.as_bytes()[0]),
            Some(literal) => Engine::Literal(Box::new(Finder::new(&literal).into_owned())),
            None => Engine::new(&format!("{before}{syntax}{after}"), backtracks).map_err(invalid)?,
        };
        let exact = (exact_syntax != syntax).then(|| (format!("{before}{exact_syntax}{after}"), OnceLock::new()));
        Ok(Self { engine, for_final_line_end: exact, groups, names })
    }

    /// Not counting group 0.
    pub fn group_count(&self) -> usize {
        self.groups
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.names.iter().find(|(known, _)| known == name).map(|(_, group)| *group)
    }

    pub fn is_found(&self, text: &str) -> Result<bool> {
        match self.engine(text)? {
            Engine::Regular(regular) if text.len() > LONG_TEXT => Ok(regular.automata()?.is_match(text)),
            _ => Ok(self.find(text, 0)?.is_some()),
        }
    }

    /// The first match that starts at or after the byte `from`.
    #[inline(always)]
    pub fn find(&self, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        match self.engine {
            _ if from > text.len() => Ok(None),
            Engine::Byte(byte) => Ok(find_either(text.as_bytes(), from, [byte; 2]).map(|at| at..at + 1)),
            _ => self.engine(text)?.find(text, from, &mut []),
        }
    }

    /// Like [`Self::find`], and also fills in `groups`.
    pub fn capture(&self, text: &str, from: usize, groups: &mut Groups) -> Result<Option<Range<usize>>> {
        groups.slots.clear();
        groups.slots.resize(2 * (self.groups + 1), None);
        let found = if from > text.len() { None } else { self.engine(text)?.find(text, from, &mut groups.slots)? };
        note(&mut groups.slots, [found.clone()]);
        Ok(found)
    }

    /// Where to search next after `found`. Java allows an empty match right after one that is not empty.
    #[inline]
    pub fn resume(text: &str, found: &Range<usize>) -> usize {
        if found.is_empty() {
            found.end + text[found.end..].chars().next().map_or(1, char::len_utf8)
        } else {
            found.end
        }
    }

    /// The parts of `text` around the matches, with any empty ones at the end, as `split(text, -1)` gives them.
    pub fn split<'t>(&self, text: &'t str) -> Split<'_, 't> {
        Split { regex: self, text, start: Some(0), from: 0 }
    }

    #[inline]
    fn engine(&self, text: &str) -> Result<&Engine> {
        match &self.for_final_line_end {
            Some((syntax, engine)) if text.ends_with(LINE_ENDS) => engine
                .get_or_init(|| Engine::new(syntax, true).map_err(Error::execution))
                .as_ref()
                .map_err(Error::clone),
            _ => Ok(&self.engine),
        }
    }
}

pub struct Split<'r, 't> {
    regex: &'r JavaRegex,
    text: &'t str,
    /// Of the next part, if there is one.
    start: Option<usize>,
    from: usize,
}

impl<'t> Iterator for Split<'_, 't> {
    type Item = Result<&'t str>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let start = self.start.take()?;
            let found = match self.regex.find(self.text, self.from) {
                Ok(Some(found)) => found,
                last => return Some(last.map(|_| &self.text[start..])),
            };
            (self.start, self.from) = (Some(found.end), JavaRegex::resume(self.text, &found));
            // An empty match at the very start makes no part.
            if found.end > 0 {
                return Some(Ok(&self.text[start..found.start]));
            }
        }
    }
}

impl Engine {
    fn new(syntax: &str, backtracks: bool) -> Result<Self, String> {
        if backtracks {
            let regex = fancy_regex::RegexBuilder::new(syntax).backtrack_limit(BACKTRACK_LIMIT).build();
            return regex.map(|regex| Self::Backtracking(Box::new(regex))).map_err(|error| error.to_string());
        }
        let program = Program::new(syntax);
        let automata = if program.is_some() { OnceLock::new() } else { Ok(automata(syntax)?).into() };
        Ok(Self::Regular(Regular { program, syntax: syntax.to_owned(), automata }))
    }

    /// Notes in `slots`, unless it is empty, where the groups from 1 on are.
    fn find(&self, text: &str, from: usize, slots: &mut [Option<usize>]) -> Result<Option<Range<usize>>> {
        let found = |offset: Option<usize>, length| offset.map(|offset| from + offset..from + offset + length);
        Ok(match self {
            Self::Byte(byte) => found(memchr::memchr(*byte, &text.as_bytes()[from..]), 1),
            Self::Literal(finder) => found(finder.find(&text.as_bytes()[from..]), finder.needle().len()),
            Self::Regular(regular) => match regular.program.as_ref().map(|program| program.find(text, from, slots)) {
                Some(Ok(found)) => found,
                _ if slots.is_empty() => regular.automata()?.find_at(text, from).map(|found| found.range()),
                _ => regular.automata()?.captures_at(text, from).and_then(|groups| {
                    note(slots, groups.iter().map(|group| Some(group?.range())));
                    Some(groups.get(0)?.range())
                }),
            },
            Self::Backtracking(regex) if slots.is_empty() => {
                regex.find_from_pos(text, from).map_err(gave_up)?.map(|found| found.range())
            }
            Self::Backtracking(regex) => regex.captures_from_pos(text, from).map_err(gave_up)?.and_then(|groups| {
                note(slots, groups.iter().map(|group| Some(group?.range())));
                Some(groups.get(0)?.range())
            }),
        })
    }
}

impl Regular {
    fn automata(&self) -> Result<&regex::Regex> {
        self.automata.get_or_init(|| automata(&self.syntax)).as_ref().map_err(gave_up)
    }
}

fn automata(syntax: &str) -> Result<regex::Regex, String> {
    // Only the message's last line is free of the translated pattern.
    let reason = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
    regex::RegexBuilder::new(syntax).size_limit(COMPILED_SIZE_LIMIT).build().map_err(reason)
}

#[inline]
fn note(slots: &mut [Option<usize>], groups: impl IntoIterator<Item = Option<Range<usize>>>) {
    for (ends, group) in slots.as_chunks_mut().0.iter_mut().zip(groups) {
        *ends = group.map_or([None; 2], |group| [Some(group.start), Some(group.end)]);
    }
}

fn gave_up(error: impl std::fmt::Display) -> Error {
    Error::execution(format!("A regular expression could not be matched: {error}"))
}
