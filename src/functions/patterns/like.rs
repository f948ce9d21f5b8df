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

enum Symbol {
    Any,
    One,
    Literal(char),
}

fn symbols(pattern: &str) -> impl Iterator<Item = Symbol> {
    let mut characters = pattern.chars().peekable();
    std::iter::from_fn(move || {
        Some(match characters.next()? {
            '%' => Symbol::Any,
            '_' => Symbol::One,
            '\\' => Symbol::Literal(characters.next_if(|next| matches!(next, '%' | '_')).unwrap_or('\\')),
            character => Symbol::Literal(character),
        })
    })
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
        let (mut parts, mut part) = (Vec::new(), String::new());
        for symbol in symbols(pattern) {
            match symbol {
                Symbol::Any => parts.push(std::mem::take(&mut part)),
                Symbol::One => return Self::with_blanks(pattern),
                Symbol::Literal(character) => part.push(character),
            }
        }
        let mut parts = parts.into_iter();
        Ok(match parts.next() {
            None => Self::Exact(part),
            Some(prefix) => Self::Parts {
                prefix,
                middle: parts.map(|part| Finder::new(&part).into_owned()).collect(),
                suffix: part,
            },
        })
    }

    fn with_blanks(pattern: &str) -> Result<Self> {
        const ANY: &str = ".*?";
        let piece = |symbol| match symbol {
            Symbol::Any => ANY.to_owned(),
            Symbol::One => ".".to_owned(),
            Symbol::Literal(character) => format!(r"\x{{{:x}}}", u32::from(character)),
        };
        let whole = format!(r"\A{}\z", symbols(pattern).map(piece).collect::<String>());
        // Without its anchor, a search can skip ahead to the first literal.
        let searched = whole.replace(&format!(r"\A{ANY}"), "").replace(&format!(r"{ANY}\z"), "");
        Ok(Self::Regex(Box::new(JavaRegex::new(&format!("(?s){searched}"))?)))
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
