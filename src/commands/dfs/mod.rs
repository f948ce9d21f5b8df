//! Hadoop's file shell: `dfs`, and `hdfs dfs` or `hadoop fs` under `!`.
//!
//! Each command that changes the warehouse's files is one transaction, so it takes locks and can be undone.

mod changing;
mod content;
mod copying;
mod listing;
mod permissions;
mod shell;
mod syntax;

use std::io::{Read, Write};

use self::shell::Shell;
use self::syntax::{Arguments, COMMANDS, Command, Misuse};
use super::Context;
use crate::error::{Error, ErrorKind, Result, nearest};
use crate::settings::{Settings, keys};

const FAILED: i32 = 1;
const BAD_USAGE: i32 = 255;

/// Runs one command, such as `-ls /`, and returns Hadoop's exit status.
pub fn run(
    context: &mut Context,
    words: &[String],
    stdin: &mut dyn Read,
    stdout: &mut dyn Write,
    stderr: &mut dyn Write,
) -> i32 {
    let mut settings = context.settings.clone();
    let (name, rest) = match take_generic_options(words, &mut settings) {
        Ok([name, rest @ ..]) => (name, rest),
        Ok([]) => return refuse(stderr, &general_usage()),
        Err(error) => return refuse(stderr, error.message()),
    };
    if matches!(name.as_str(), "-help" | "-usage") {
        return if writeln!(stdout, "{}", help(rest)).is_ok() { 0 } else { FAILED };
    }
    let Some(command) = Command::named(name) else { return refuse(stderr, &unknown(name)) };
    let arguments = match Arguments::parse(command, rest) {
        Ok(arguments) => arguments,
        Err(Misuse(reason)) => {
            return refuse(stderr, &format!("{name}: {reason}\nUsage: hadoop fs {}", command.usage()));
        }
    };
    if context.check_only {
        return 0;
    }
    let statement = format!("dfs {}", words.join(" "));
    let outcome = Shell::new(context, settings, statement, command.name, (stdin, stdout, stderr))
        .and_then(|shell| shell.run(command, &arguments));
    outcome.unwrap_or_else(|error| {
        shell::report(stderr, command.name, &error);
        if error.kind() == ErrorKind::Cancelled { error.code() } else { FAILED }
    })
}

/// Applies any leading `-D key=value` and `-fs URI`, and returns the words after them.
fn take_generic_options<'a>(mut words: &'a [String], settings: &mut Settings) -> Result<&'a [String]> {
    loop {
        let (assignment, rest) = match words {
            [option, uri, rest @ ..] if option == "-fs" => (format!("{}={uri}", keys::DEFAULT_FS.name()), rest),
            [option, assignment, rest @ ..] if option == "-D" => (assignment.clone(), rest),
            [option, rest @ ..] if option.starts_with("-D") => (option[2..].to_owned(), rest),
            _ => return Ok(words),
        };
        let (key, value) = assignment.split_once('=').ok_or_else(|| Error::command("-D: expected KEY=VALUE"))?;
        settings.set(key, value)?;
        words = rest;
    }
}

fn refuse(stderr: &mut dyn Write, message: &str) -> i32 {
    writeln!(stderr, "{message}").ok();
    BAD_USAGE
}

fn unknown(name: &str) -> String {
    if syntax::UNSUPPORTED.contains(&name.trim_start_matches('-')) {
        return format!("{name}: Not supported");
    }
    let meant = nearest(name.trim_start_matches('-'), COMMANDS.iter().map(|command| command.name));
    let suggestion = meant.map_or_else(general_usage, |meant| format!("Did you mean -{meant}?"));
    format!("{name}: Unknown command\n{suggestion}")
}

fn general_usage() -> String {
    let lines = COMMANDS.iter().map(|command| format!("\n\t[{}]", command.usage()));
    format!("Usage: hadoop fs [-D key=value] [-fs URI]{}", lines.collect::<String>())
}

/// Explains the named commands, or else all.
fn help(names: &[String]) -> String {
    let is_wanted =
        |command: &&Command| names.is_empty() || names.iter().any(|name| name.trim_start_matches('-') == command.name);
    let entries: Vec<_> =
        COMMANDS.iter().filter(is_wanted).map(|command| format!("{} :\n  {}", command.usage(), command.help)).collect();
    if entries.is_empty() { general_usage() } else { entries.join("\n\n") }
}
