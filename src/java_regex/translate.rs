//! Rewrites a Java pattern in the syntax of the `regex` and `fancy-regex` crates.

use super::properties::property;

pub(super) const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END_CLASS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
pub(super) const NOTHING: &str = r"[^\s\S]";
const MAX_DEPTH: usize = 100;
/// Stands for Java's `$` until the end. Every literal control character is escaped, so this cannot be one.
const END_MARK: &str = "\0";

type Outcome<T> = Result<T, String>;

pub(super) struct Translation {
    /// Right for any text that does not end in a line end.
    pub syntax: String,
    pub exact_syntax: String,
    /// The only text that the pattern matches, if it is that simple.
    pub literal: Option<String>,
    pub backtracks: bool,
    pub groups: usize,
    pub names: Vec<(String, usize)>,
}

pub(super) fn translate(pattern: &str) -> Outcome<Translation> {
    let unquoted = unquoted(pattern);
    let mut translator = Translator { rest: &unquoted, literal: Some(String::new()), ..Translator::default() };
    translator.sequence(Flags::default(), 0)?;
    let Translator { out, literal, backtracks, groups, names, .. } = translator;
    let exact_end = format!(r"(?:\z|(?=(?:\r\n|(?<!\r)\n|[{LINE_END_CLASS}&&[^\n]])\z))");
    let (syntax, exact_syntax) = (out.replace(END_MARK, r"\z"), out.replace(END_MARK, &exact_end));
    Ok(Translation { syntax, exact_syntax, literal, backtracks, groups, names })
}

/// Replaces each `\Q…\E` by escapes.
fn unquoted(mut pattern: &str) -> String {
    let mut out = String::new();
    while let Some((before, escape)) = pattern.split_once('\\') {
        out.push_str(before);
        if let Some(quoted) = escape.strip_prefix('Q') {
            let (text, rest) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            out.extend(text.chars().map(|character| format!(r"\x{{{:x}}}", u32::from(character))));
            pattern = rest;
        } else {
            let (escaped, rest) = escape.split_at(escape.ceil_char_boundary(1));
            out.extend(["\\", escaped]);
            pattern = rest;
        }
    }
    out + pattern
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
    comments: bool,
}

/// What an escape, or a member of a class, stands for.
enum Item {
    /// May be a lone surrogate.
    Code(u32),
    Class(String),
}

#[derive(Default)]
struct Translator<'a> {
    rest: &'a str,
    out: String,
    literal: Option<String>,
    backtracks: bool,
    groups: usize,
    names: Vec<(String, usize)>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let next = self.rest.chars().next()?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Outcome<&'a str> {
        let (inside, rest) = self.rest.split_once(end).ok_or_else(|| format!("'{end}' is missing"))?;
        self.rest = rest;
        Ok(inside)
    }

    fn skip_comments(&mut self, flags: Flags) {
        if flags.comments {
            while let Some(comment) = self.rest.trim_ascii_start().strip_prefix('#') {
                self.rest = comment.split_once('\n').map_or("", |(_, rest)| rest);
            }
            self.rest = self.rest.trim_ascii_start();
        }
    }

    /// Writes something that is more than a literal character.
    fn emit(&mut self, syntax: &str) {
        self.literal = None;
        self.out.push_str(syntax);
    }

    fn emit_backtracking(&mut self, syntax: &str) {
        self.backtracks = true;
        self.emit(syntax);
    }

    /// Up to the end of the group, or of the pattern at depth 0.
    fn sequence(&mut self, mut flags: Flags, depth: usize) -> Outcome<()> {
        let line_ends = |flags: Flags| if flags.unix_lines { r"\n" } else { LINE_END_CLASS };
        loop {
            self.skip_comments(flags);
            match self.next() {
                None if depth == 0 => return Ok(()),
                None => return Err("a group is not closed".into()),
                Some(')') if depth == 0 => return Err("a ')' closes nothing".into()),
                Some(')') => return Ok(()),
                Some('(') => self.group(&mut flags, depth + 1)?,
                Some('[') => {
                    let class = self.class(flags, depth + 1)?;
                    self.item(Item::Class(class), flags);
                }
                Some('\\') => self.escape(flags)?,
                Some('|') => self.emit("|"),
                Some('.') if flags.dot_all => self.emit("(?s:.)"),
                Some('.') => self.emit(&format!("[^{}]", line_ends(flags))),
                Some('^') if flags.multiline => {
                    self.emit_backtracking(&format!(r"(?:(?<![^{}])(?!(?<=\r)\n)(?!\z))", line_ends(flags)));
                }
                Some('^') => self.emit(r"\A"),
                Some('$') if flags.multiline => {
                    self.emit_backtracking(&format!(r"(?:(?![^{}])(?!(?<=\r)\n))", line_ends(flags)));
                }
                Some('$') => self.emit(END_MARK),
                Some(quantifier @ ('*' | '+' | '?' | '{')) => self.quantifier(quantifier)?,
                Some(character) => self.item(Item::Code(character.into()), flags),
            }
        }
    }

    fn quantifier(&mut self, first: char) -> Outcome<()> {
        if first == '{' {
            let counts = self.until('}').ok().filter(|counts| counts.starts_with(|digit: char| digit.is_ascii_digit()));
            let counts = counts.ok_or(r"'{' begins no repetition; write \{ for a brace")?;
            self.emit(&format!("{{{counts}}}"));
        } else if self.out.is_empty() || self.out.ends_with(['|', '(']) || self.out.ends_with("(?:") {
            return Err(format!(r"'{first}' has nothing to repeat; write \{first} for the character"));
        } else {
            self.emit(first.encode_utf8(&mut [0; 4]));
        }
        if self.eat("+") {
            self.emit_backtracking("+");
        } else if self.eat("?") {
            self.emit("?");
        }
        Ok(())
    }

    fn group(&mut self, outer: &mut Flags, depth: usize) -> Outcome<()> {
        if depth > MAX_DEPTH {
            return Err("groups nest too deeply".into());
        }
        let mut flags = *outer;
        if let Some(opening) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|opening| self.eat(opening)) {
            self.emit_backtracking(&format!("({opening}"));
        } else if self.eat("?<") {
            let name = self.until('>')?;
            self.groups += 1;
            self.names.push((name.to_owned(), self.groups));
            self.emit("(");
        } else if !self.eat("?") {
            self.groups += 1;
            self.emit("(");
        } else if self.flags(&mut flags)? == ':' {
            self.emit("(?:");
        } else {
            *outer = flags;
            return Ok(());
        }
        self.sequence(flags, depth)?;
        self.emit(")");
        Ok(())
    }

    /// Gives the `:` or `)` that ends them.
    fn flags(&mut self, flags: &mut Flags) -> Outcome<char> {
        let mut on = true;
        loop {
            match self.next() {
                Some(end @ (':' | ')')) => return Ok(end),
                Some('-') => on = false,
                Some('i') => flags.ignore_case = on,
                Some('u') => flags.unicode_case = on,
                Some('U') => (flags.unicode_classes, flags.unicode_case) = (on, on),
                Some('s') => flags.dot_all = on,
                Some('m') => flags.multiline = on,
                Some('d') => flags.unix_lines = on,
                Some('x') => flags.comments = on,
                _ => return Err("unknown inline modifier".into()),
            }
        }
    }

    fn item(&mut self, item: Item, flags: Flags) {
        match item {
            Item::Class(class) if flags.ignore_case => self.emit(&format!("(?i:{class})")),
            Item::Class(class) => self.emit(&class),
            Item::Code(code) => match char::from_u32(code) {
                None => self.emit(NOTHING),
                Some(letter) if flags.ignore_case && flags.unicode_case => {
                    self.emit(&format!("(?i:{})", spelled(letter)))
                }
                Some(letter) if flags.ignore_case && letter.is_ascii_alphabetic() => {
                    self.emit(&format!("[{}{}]", letter.to_ascii_lowercase(), letter.to_ascii_uppercase()));
                }
                Some(character) => {
                    self.literal.iter_mut().for_each(|literal| literal.push(character));
                    self.out.push_str(&spelled(character));
                }
            },
        }
    }

    /// After a backslash outside a class.
    fn escape(&mut self, flags: Flags) -> Outcome<()> {
        match self.next().ok_or("it ends in a backslash")? {
            anchor @ ('A' | 'z' | 'b' | 'B') => self.emit(&format!(r"\{anchor}")),
            'Z' => self.emit(END_MARK),
            'G' => self.emit_backtracking(r"\G"),
            'R' => self.emit(&format!(r"(?:\r\n|[\x0B\f{LINE_END_CLASS}])")),
            'k' if self.eat("<") => {
                let name = self.until('>')?;
                let group = self.names.iter().find(|(known, _)| known == name).map(|(_, group)| *group);
                self.back_reference(group.ok_or_else(|| format!("no group is named {name}"))?, flags);
            }
            digit @ '1'..='9' => {
                let mut group = digit as usize - '0' as usize;
                // Further digits belong to the number only while such a group exists.
                while let Some(longer) = self.peek_digit(10).map(|digit| group * 10 + digit as usize)
                    && longer <= self.groups
                {
                    self.next();
                    group = longer;
                }
                self.back_reference(group, flags);
            }
            other => {
                let item = self.escaped(other, flags)?;
                self.item(item, flags);
            }
        }
        Ok(())
    }

    fn back_reference(&mut self, group: usize, flags: Flags) {
        match (group <= self.groups, flags.ignore_case) {
            (false, _) => self.emit(NOTHING),
            (true, false) => self.emit_backtracking(&format!(r"(?:\{group})")),
            (true, true) => self.emit_backtracking(&format!(r"(?i:\{group})")),
        }
    }

    fn peek_digit(&self, radix: u32) -> Option<u32> {
        self.rest.chars().next()?.to_digit(radix)
    }

    /// The escapes that mean the same inside a class and outside.
    fn escaped(&mut self, letter: char, flags: Flags) -> Outcome<Item> {
        let class = |members: &str| Item::Class(format!("[{}{members}]", if letter.is_uppercase() { "^" } else { "" }));
        Ok(match letter {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' if flags.unicode_classes => Item::Class(format!(r"\{letter}")),
            'd' | 'D' => class("0-9"),
            's' | 'S' => class(r"\x20\t-\r"),
            'w' | 'W' => class("0-9A-Z_a-z"),
            'h' | 'H' => class(r"\t\x{180e}\p{Zs}"),
            'v' | 'V' => class(&format!(r"\x0B\f{LINE_END_CLASS}")),
            'p' | 'P' if self.eat("{") => class(&property(self.until('}')?)),
            'p' | 'P' => class(&property(&String::from_iter(self.next()))),
            'a' => Item::Code(0x07),
            't' => Item::Code(0x09),
            'n' => Item::Code(0x0A),
            'f' => Item::Code(0x0C),
            'r' => Item::Code(0x0D),
            'e' => Item::Code(0x1B),
            'c' => Item::Code(self.next().map(u32::from).ok_or(r"\c needs a character")? ^ 0x40),
            '0' => Item::Code(self.octal()?),
            'x' if self.eat("{") => Item::Code(hexadecimal(Some(self.until('}')?))?),
            'x' => Item::Code(self.hexadecimal(2)?),
            'u' => Item::Code(self.utf16()?),
            _ if letter.is_ascii_alphanumeric() => return Err(format!(r"\{letter} is not an escape")),
            _ => Item::Code(letter.into()),
        })
    }

    fn octal(&mut self) -> Outcome<u32> {
        let mut code = None;
        for _ in 0..3 {
            let longer = self.peek_digit(8).map(|digit| code.unwrap_or(0) * 8 + digit);
            if longer.is_some_and(|longer| longer <= 0xFF) {
                self.next();
                code = longer;
            }
        }
        Ok(code.ok_or(r"\0 needs an octal number")?)
    }

    fn hexadecimal(&mut self, digits: usize) -> Outcome<u32> {
        let code = hexadecimal(self.rest.get(..digits))?;
        self.rest = &self.rest[digits..];
        Ok(code)
    }

    /// A pair of surrogates is one character.
    fn utf16(&mut self) -> Outcome<u32> {
        let high = self.hexadecimal(4)?;
        let low = hexadecimal(self.rest.strip_prefix(r"\u").and_then(|rest| rest.get(..4))).unwrap_or(0);
        match char::decode_utf16([high as u16, low as u16]).next() {
            Some(Ok(character)) if character.len_utf16() == 2 => {
                self.rest = &self.rest[6..];
                Ok(character.into())
            }
            _ => Ok(high),
        }
    }

    /// After the `[`.
    fn class(&mut self, flags: Flags, depth: usize) -> Outcome<String> {
        if depth > MAX_DEPTH {
            return Err("classes nest too deeply".into());
        }
        let opening = if self.eat("^") { "[^" } else { "[" };
        let mut members = String::new();
        loop {
            self.skip_comments(flags);
            if !members.is_empty() && self.eat("]") {
                return Ok(format!("{opening}{}]", members.trim_start_matches('&').trim_end_matches('&')));
            } else if self.eat("[") {
                members += &self.class(flags, depth + 1)?;
            } else if self.eat("&&") {
                members += "&&";
            } else {
                members += &self.member_or_range(flags)?;
            }
        }
    }

    fn member_or_range(&mut self, flags: Flags) -> Outcome<String> {
        let low = match self.member(flags)? {
            Item::Class(class) => return Ok(class),
            Item::Code(low) => low,
        };
        let is_range = !self.rest.starts_with("-]") && !self.rest.starts_with("-[") && self.eat("-");
        let high = match if is_range { self.member(flags)? } else { Item::Code(low) } {
            Item::Code(high) if high >= low => high,
            _ => return Err("a range of characters is not in order".into()),
        };
        // No text holds a lone surrogate.
        let (low, high) = (char::from_u32(low).unwrap_or('\u{e000}'), char::from_u32(high).unwrap_or('\u{d7ff}'));
        Ok(if low > high { NOTHING.into() } else { format!("{}-{}", spelled(low), spelled(high)) })
    }

    fn member(&mut self, flags: Flags) -> Outcome<Item> {
        const UNCLOSED: &str = "a class is not closed";
        match self.next().ok_or(UNCLOSED)? {
            '\\' => self.next().ok_or(UNCLOSED.into()).and_then(|letter| self.escaped(letter, flags)),
            character => Ok(Item::Code(character.into())),
        }
    }
}

fn hexadecimal(digits: Option<&str>) -> Outcome<u32> {
    let code = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()).filter(|code| *code <= char::MAX.into());
    Ok(code.ok_or("a hexadecimal escape is not valid")?)
}

/// A character, written so that it means itself anywhere.
fn spelled(character: char) -> String {
    if character.is_ascii_alphanumeric() { character.into() } else { format!(r"\x{{{:x}}}", u32::from(character)) }
}
