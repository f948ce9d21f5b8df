//! `LIKE`, in which `%` stands for any characters and `_` for one.

use memchr::memmem::Finder;

use crate::functions::bind;
use crate::functions::framework::prelude::*;
use crate::java_regex::JavaRegex;

const MANY: &[Param] = &[text("text"), text("pattern").repeated()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["like"],
        signature: Method(&[string("text"), string("pattern")]),
        doc: r"Whether the whole text matches: % stands for any characters, _ for one, and \% and \_ for themselves.",
        examples: &[("'hive' like 'h_v%', 'hive' like 'H%'", "true\tfalse")],
        body: Scalar(|call| {
            call.compiling_kernel(1, Pattern::new, HiveType::Boolean, |args, patterns| {
                args.map(|text: &str, pattern: &str| patterns.get(pattern)?.matches(text))
            })
        }),
    },
    Function {
        names: &["likeany"],
        signature: Generic(MANY),
        doc: "Whether the text is like at least one of the patterns.",
        examples: &[("'hive' like any ('a%', 'h%')", "true")],
        body: Scalar(|call| like_each(call, "or")),
    },
    Function {
        names: &["likeall"],
        signature: Generic(MANY),
        doc: "Whether the text is like every one of the patterns.",
        examples: &[("'hive' like all ('%e', 'a%')", "false")],
        body: Scalar(|call| like_each(call, "and")),
    },
];

fn like_each(call: Call, connective: &str) -> Result<Typed> {
    // `GenericUDFLikeAny` gives NULL for a constant NULL pattern, whatever the others give.
    if call.args.iter().any(|arg| arg.constant().is_some_and(|constant| constant.is_null())) {
        return Typed::null(HiveType::Boolean);
    }
    let like = |pattern: &Typed| bind("like", vec![call.args[0].clone(), pattern.clone()], call.environment);
    let mut tests = call.args[1..].iter().map(like).collect::<Result<Vec<_>>>()?;
    if tests.len() == 1 { Ok(tests.remove(0)) } else { bind(connective, tests, call.environment) }
}

enum Pattern {
    Exact(String),
    /// Literal parts with a `%` between each two.
    Parts {
        prefix: String,
        middle: Vec<Finder<'static>>,
        suffix: String,
    },
    Regex(Box<JavaRegex>),
}

impl Pattern {
    fn new(pattern: &str) -> Result<Self> {
        let (mut parts, mut part, mut regex, mut has_blank) = (Vec::new(), String::new(), String::from("(?s)"), false);
        let mut characters = pattern.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '%' => {
                    parts.push(std::mem::take(&mut part));
                    regex.push_str(".*");
                }
                '_' => {
                    has_blank = true;
                    regex.push('.');
                }
                _ => {
                    let escaped = characters.next_if(|next| character == '\\' && matches!(next, '%' | '_'));
                    part.push(escaped.unwrap_or(character));
                    regex += &format!(r"\x{{{:x}}}", u32::from(escaped.unwrap_or(character)));
                }
            }
        }
        let mut parts = parts.into_iter();
        Ok(match parts.next() {
            _ if has_blank => Self::Regex(Box::new(JavaRegex::whole(&regex)?)),
            None => Self::Exact(part),
            Some(prefix) => Self::Parts {
                prefix,
                middle: parts.map(|part| Finder::new(&part).into_owned()).collect(),
                suffix: part,
            },
        })
    }

    #[inline]
    fn matches(&self, text: &str) -> Result<bool> {
        match self {
            Self::Exact(exact) => Ok(text == exact),
            Self::Regex(regex) => regex.is_found(text),
            Self::Parts { prefix, middle, suffix } => {
                let rest = if prefix.is_empty() { Some(text) } else { text.strip_prefix(prefix) };
                let rest = if suffix.is_empty() { rest } else { rest.and_then(|rest| rest.strip_suffix(suffix)) };
                let found = rest.and_then(|rest| {
                    middle
                        .iter()
                        .try_fold(rest.as_bytes(), |rest, part| Some(&rest[part.find(rest)? + part.needle().len()..]))
                });
                Ok(found.is_some())
            }
        }
    }
}
