//! Tests, extracts and replaces with a regular expression.

use crate::functions::framework::prelude::*;
use crate::java_regex::{Groups, JavaRegex};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["regexp", "rlike"],
        signature: Generic(&[text("text"), text("pattern")]),
        doc: "Whether any part of the text matches the Java regular expression. An empty pattern matches nothing.",
        examples: &[("'warehouse' rlike 'h.u', 'warehouse' regexp '^h'", "true\tfalse")],
        body: Scalar(|call| {
            call.compiling_kernel(1, JavaRegex::new, HiveType::Boolean, |args, regexes| {
                args.map(|text: &str, pattern: &str| Ok(!pattern.is_empty() && regexes.get(pattern)?.is_found(text)?))
            })
        }),
    },
    Function {
        names: &["regexp_extract"],
        signature: Method(&[string("text"), string("pattern"), int("group").optional()]),
        doc: "That group of the first match (1 if omitted, and 0 for all of it); an empty string if nothing matches.",
        examples: &[(r"regexp_extract('id=42', '(\\w+)=(\\d+)', 2)", "42")],
        body: Scalar(|call| {
            call.compiling_kernel(1, JavaRegex::new, HiveType::String, |args, regexes| {
                let mut groups = Groups::default();
                args.map(|text, pattern: &str, Optional(group): Optional<i32>| {
                    extract(regexes.get(pattern)?, text, group.unwrap_or(1), &mut groups)
                })
            })
        }),
    },
    Function {
        names: &["regexp_replace"],
        signature: Method(&[string("text"), string("pattern"), string("replacement")]),
        doc: r"Replaces every match. In the replacement, $1 or ${name} stands for a group, and \ escapes a character.",
        examples: &[(r"regexp_replace('20240305', '(\\d{4})(\\d\\d)', '$1-$2-')", "2024-03-05")],
        body: Scalar(|call| {
            call.compiling_kernel(1, JavaRegex::new, HiveType::String, |args, regexes| {
                let mut groups = Groups::default();
                args.write(|out: &mut String, text: &str, pattern: &str, replacement: &str| {
                    replace_all(out, regexes.get(pattern)?, text, replacement, &mut groups)
                })
            })
        }),
    },
];

fn checked_group(regex: &JavaRegex, group: i64) -> Result<usize> {
    usize::try_from(group).ok().filter(|group| *group <= regex.group_count()).ok_or_else(|| {
        Error::execution(format!("No group {group} in a regular expression that has {}", regex.group_count()))
            .hint("Parentheses make groups, and group 0 is the whole match.")
    })
}

fn extract<'t>(regex: &JavaRegex, text: &'t str, group: i32, groups: &mut Groups) -> Result<Option<&'t str>> {
    if group == 0 {
        return Ok(Some(&text[regex.find(text, 0)?.unwrap_or_default()]));
    }
    match regex.capture(text, 0, groups)? {
        Some(_) => Ok(groups.text(text, checked_group(regex, group.into())?)),
        None => Ok(Some("")),
    }
}

fn replace_all(out: &mut String, regex: &JavaRegex, text: &str, replacement: &str, groups: &mut Groups) -> Result<()> {
    let is_plain = !replacement.bytes().any(|byte| matches!(byte, b'$' | b'\\'));
    let (mut copied, mut from) = (0, 0);
    while let Some(found) = if is_plain { regex.find(text, from) } else { regex.capture(text, from, groups) }? {
        out.push_str(&text[copied..found.start]);
        if is_plain {
            out.push_str(replacement);
        } else {
            expand(out, regex, replacement, |group| groups.text(text, group))?;
        }
        (copied, from) = (found.end, JavaRegex::resume(text, &found));
    }
    out.push_str(&text[copied..]);
    Ok(())
}

fn expand<'t>(
    out: &mut String,
    regex: &JavaRegex,
    replacement: &str,
    group: impl Fn(usize) -> Option<&'t str>,
) -> Result<()> {
    let invalid = || {
        Error::execution(format!("Invalid replacement '{replacement}'"))
            .hint(r"In a replacement, write '\\$' for a dollar sign and '\\\\' for a backslash.")
    };
    let mut rest = replacement.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' => out.push(rest.next().ok_or_else(invalid)?),
            '$' => {
                let (number, after) = reference(regex, rest.as_str()).ok_or_else(invalid)?;
                out.extend(group(checked_group(regex, number as i64)?));
                rest = after.chars();
            }
            _ => out.push(character),
        }
    }
    Ok(())
}

/// The group that follows a `$`, and the rest. Digits after the first count only while such a group exists.
fn reference<'r>(regex: &JavaRegex, text: &'r str) -> Option<(usize, &'r str)> {
    if let Some(named) = text.strip_prefix('{') {
        let (name, rest) = named.split_once('}')?;
        return Some((regex.group_named(name)?, rest));
    }
    let mut digits = text.bytes().take_while(u8::is_ascii_digit).map(|digit| usize::from(digit - b'0'));
    let (mut number, mut length) = (digits.next()?, 1);
    while let Some(longer) = digits.next().map(|digit| 10 * number + digit).filter(|it| *it <= regex.group_count()) {
        (number, length) = (longer, length + 1);
    }
    Some((number, &text[length..]))
}
