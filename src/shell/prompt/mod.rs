//! The `hive>` prompt.

mod complete;
mod highlight;
mod mentions;
mod paths;

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::Command as Process;
use std::{env, fs};

use anyhow::{Result, ensure};
use rustyline::completion::{Completer, Pair};
use rustyline::error::ReadlineError;
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hinter, HistoryHinter};
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{ColorMode, CompletionType, Config, Context, Editor, Helper};
use signal_hook::consts::SIGINT;
use unicode_width::UnicodeWidthStr;

use super::runner::{Shell, Stop};
use super::terminal::{self, Colour};
use crate::session::first_word;
use crate::settings::keys;
use crate::settings::secrets;
use crate::syntax::split::{Splitter, split};

const HISTORY_ENTRIES: usize = 10_000;
/// Hive's status when Ctrl-C is pressed again before the statement has stopped.
const SECOND_INTERRUPT: i32 = 127;

/// The shell, and the lines of a statement that is still being typed.
struct Conversation {
    shell: Shell,
    splitter: Splitter,
    typed: String,
    /// What `edit` opens when nothing is being typed.
    previous: String,
}

pub fn converse(mut shell: Shell) -> Result<Result<(), Stop>> {
    let cancelled = shell.session.monitor().cancel_flag();
    signal_hook::flag::register_conditional_shutdown(SIGINT, SECOND_INTERRUPT, cancelled.clone())?;
    signal_hook::flag::register(SIGINT, cancelled)?;
    shell.interactive = true;
    let console = shell.console.clone();
    console.set_silent(shell.session.settings().get(&keys::SILENT));
    console.info(concat!("hivesh ", env!("CARGO_PKG_VERSION"), ". Type help; to start, and quit; to leave."));

    let colours = if terminal::takes_colour(&io::stdout()) { ColorMode::Enabled } else { ColorMode::Disabled };
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.color_mode(colours);
    let config = config.completion_type(CompletionType::List).completion_show_all_if_ambiguous(true);
    let mut editor = Editor::<Conversation, FileHistory>::with_config(config.build())?;
    editor.set_helper(Some(Conversation {
        shell,
        splitter: Splitter::default(),
        typed: String::new(),
        previous: String::new(),
    }));
    let history = env::home_dir().unwrap_or_default().join(".hivesh_history");
    // The prompt works without a history, as it must on the first run or in a read-only home.
    editor.load_history(&history).ok();

    let mut ending = Ok(());
    let mut draft = String::new();
    while !matches!(ending, Err(Stop::Quit)) {
        let prompt = conversation(&mut editor).prompt();
        let line = match editor.readline_with_initial(&prompt, (&std::mem::take(&mut draft), "")) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => {
                conversation(&mut editor).take_typed();
                continue;
            }
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        if line.trim().trim_end_matches(';').eq_ignore_ascii_case("edit") && conversation(&mut editor).may_edit(&line) {
            match conversation(&mut editor).edit() {
                Ok(edited) => draft = edited,
                Err(error) => console.print(&format!("edit: {error:#}"), Some(Colour::Red)),
            }
        } else if let Some(script) = conversation(&mut editor).accept(&line) {
            if !split(&script).iter().any(|piece| secrets::reveals_secret(&piece.text)) {
                editor.add_history_entry(&script)?;
                editor.append_history(&history).ok();
            }
            let shell = &mut conversation(&mut editor).shell;
            ending = shell.run_script(&script, None);
            shell.session.monitor().reset();
        }
    }
    Ok(ending)
}

fn conversation(editor: &mut Editor<Conversation, FileHistory>) -> &mut Conversation {
    editor.helper_mut().expect("the helper is set before the first prompt")
}

impl Conversation {
    fn prompt(&self) -> String {
        let context = &self.shell.session.context;
        let mut label = context.settings.get(&keys::PROMPT);
        if context.settings.get(&keys::PRINT_DATABASE) {
            label = format!("{label} ({})", context.database);
        }
        if self.splitter.is_unfinished() {
            label = " ".repeat(label.width());
        }
        format!("{}> ", terminal::visible(&label))
    }

    /// Takes a line, and returns all that was typed once no statement is left unfinished.
    fn accept(&mut self, line: &str) -> Option<String> {
        let is_whole = !self.splitter.is_unfinished() && is_bare_command(line.trim());
        let line = format!("{line}{}\n", if is_whole { ";" } else { "" });
        self.typed.push_str(&line);
        self.splitter.push(&line);
        if self.splitter.is_unfinished() {
            if let Some(hint) = mistyped_ending(self.splitter.pending(), line.trim_end()) {
                self.shell.console.print(hint, Some(Colour::Cyan));
            }
            return None;
        }
        let script = self.take_typed();
        (!split(&script).is_empty()).then(|| {
            self.previous.clone_from(&script);
            script
        })
    }

    fn take_typed(&mut self) -> String {
        self.splitter = Splitter::default();
        std::mem::take(&mut self.typed).trim().to_owned()
    }

    /// Within a statement, `edit;` could be its last word, so only a bare `edit` counts.
    fn may_edit(&self, line: &str) -> bool {
        !self.splitter.is_unfinished() || !line.contains(';')
    }

    /// Opens the unfinished statement, or else the last one, and returns what was saved.
    fn edit(&mut self) -> Result<String> {
        let mut file = tempfile::Builder::new().suffix(".sql").tempfile()?;
        writeln!(file, "{}", if self.typed.is_empty() { &self.previous } else { self.typed.trim() })?;
        let script = r#"${VISUAL:-${EDITOR:-vi}} "$1""#;
        let status = Process::new("sh").args(["-c", script, "sh"]).arg(file.path()).status()?;
        ensure!(status.success(), "the editor ended with {status}");
        let edited = fs::read_to_string(file.path())?;
        self.take_typed();
        Ok(edited.trim().to_owned())
    }
}

/// What a newcomer types before knowing about the semicolon.
fn is_bare_command(line: &str) -> bool {
    ["help", "quit", "exit"].iter().any(|word| word.eq_ignore_ascii_case(first_word(line).0)) && !line.contains(';')
}

/// Why a statement that looks finished is not.
fn mistyped_ending(statement: &str, line: &str) -> Option<&'static str> {
    let last = crate::syntax::lexer::tokenize(statement).last()?;
    match line.chars().next_back()? {
        '；' if last.text == "；" => {
            Some("That is a full-width ；. Press Ctrl-C, and end the statement with an ASCII ;")
        }
        ';' if last.unclosed && statement.contains(['‘', '’', '“', '”']) => {
            Some("A quote is still open: curly quotes do not close it.")
        }
        _ => None,
    }
}

impl Completer for Conversation {
    type Candidate = Pair;

    fn complete(&self, line: &str, position: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let earlier = self.splitter.pending();
        let completion =
            complete::at(&format!("{earlier}{line}"), earlier.len() + position, &self.shell.session.context);
        let pair = |replacement: String| Pair { display: terminal::visible(&replacement).into_owned(), replacement };
        Ok((position.saturating_sub(completion.typed), completion.candidates.into_iter().map(pair).collect()))
    }
}

impl Highlighter for Conversation {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        highlight::line(self.splitter.pending(), line).into()
    }

    fn highlight_hint<'h>(&self, hint: &'h str) -> Cow<'h, str> {
        Colour::Grey.paint(hint).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

impl Hinter for Conversation {
    type Hint = String;

    /// Without colour, a hint could not be told from what was typed.
    fn hint(&self, line: &str, position: usize, context: &Context<'_>) -> Option<String> {
        let wanted = !self.splitter.is_unfinished() && terminal::takes_colour(&io::stdout());
        HistoryHinter::new().hint(line, position, context).filter(|hint| wanted && !hint.contains('\n'))
    }
}

impl Validator for Conversation {}

impl Helper for Conversation {}
