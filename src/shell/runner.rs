//! Runs scripts a statement at a time, printing what Hive's `CliDriver` prints.

use std::fs;
use std::io::{self, BufRead, IsTerminal};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::Path;
use std::time::Instant;

use parking_lot::Mutex;

use super::console::Console;
use super::external::Launcher;
use super::help;
use super::output::{Printer, print_text};
use super::report::{Origin, Report};
use super::terminal::{self, Colour};
use crate::commands::dfs;
use crate::error::{Error, ErrorKind, Result};
use crate::session::{Command, Session};
use crate::settings::secrets;
use crate::settings::{Settings, keys};
use crate::syntax::split::{Piece, Splitter, split};
use crate::types::Column;

/// Real scripts nest two or three deep; more means that one sources itself.
const MAX_SOURCE_DEPTH: usize = 64;

static PANIC: Mutex<Option<String>> = Mutex::new(None);

/// Why a script did not run to a successful end.
pub enum Stop {
    Quit,
    /// The failure has been reported.
    Failed {
        code: i32,
        headline: String,
    },
}

pub struct Shell {
    pub session: Session,
    pub console: Console,
    /// A person is at the prompt, so long output may be paged.
    pub interactive: bool,
    /// The columns of the latest result.
    pub columns: Vec<Column>,
    launcher: Launcher,
    verbose: bool,
    starting: bool,
    source_depth: usize,
    failures: usize,
}

impl Shell {
    pub fn new(session: Session, console: Console, verbose: bool) -> Self {
        let launcher = Launcher::default();
        Self {
            session,
            console,
            interactive: false,
            columns: Vec::new(),
            launcher,
            verbose,
            starting: false,
            source_depth: 0,
            failures: 0,
        }
    }

    pub fn silently<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.starting = true;
        let result = work(self);
        self.starting = false;
        result
    }

    pub fn run_script(&mut self, script: &str, file: Option<&Path>) -> Result<(), Stop> {
        self.run_pieces(&split(script), Some(script), file)
    }

    /// Stops at the first failure, unless told to ignore errors, and then ends as the last statement did.
    pub fn run_pieces(&mut self, pieces: &[Piece], script: Option<&str>, file: Option<&Path>) -> Result<(), Stop> {
        let mut ending = Ok(());
        for piece in pieces {
            let before = script.map_or("", |script| &script[..piece.offset]);
            ending = self.run_statement(&piece.text, Origin { file, line: piece.line, before });
            let goes_on = self.is_checking() || self.session.settings().get(&keys::IGNORE_ERRORS);
            match ending {
                Err(Stop::Failed { .. }) if goes_on && self.session.monitor().check_cancelled().is_ok() => {}
                Err(stop) => return Err(stop),
                Ok(()) => {}
            }
        }
        ending
    }

    /// Like the prompt, piped input runs as it arrives and survives errors.
    pub fn run_piped(&mut self, mut input: impl BufRead) -> anyhow::Result<Result<(), Stop>> {
        let mut splitter = Splitter::default();
        let mut ending = Ok(());
        let mut line = String::new();
        loop {
            line.clear();
            let is_over = input.read_line(&mut line)? == 0;
            let pieces = if is_over { Vec::from_iter(splitter.finish()) } else { splitter.push(&line) };
            if !pieces.is_empty() {
                ending = self.run_pieces(&pieces, None, None);
            }
            if is_over || matches!(ending, Err(Stop::Quit)) {
                return Ok(ending);
            }
        }
    }

    /// How `--check` ends.
    pub fn check_verdict(&mut self) -> Result<(), Stop> {
        match self.failures {
            0 => Ok(()),
            count => Err(self.fail(format!("{count} error(s)"), 1)),
        }
    }

    pub fn fail(&mut self, headline: String, code: i32) -> Stop {
        self.console.print(&headline, Some(Colour::Red));
        self.failures += 1;
        Stop::Failed { code, headline }
    }

    fn is_checking(&self) -> bool {
        self.session.context.check_only
    }

    fn run_statement(&mut self, statement: &str, origin: Origin<'_>) -> Result<(), Stop> {
        self.console.set_silent(self.starting || self.is_checking() || self.session.settings().get(&keys::SILENT));
        self.session.monitor().reset();
        let command = Command::of(statement);
        let expanded = self.echo(statement).and_then(|()| self.session.expand(statement));
        let expanded = expanded.map_err(|error| self.report(&error, statement, origin))?;
        let result = match command {
            Command::Quit => return Err(Stop::Quit),
            Command::Source => match self.read_source(Path::new(command.argument(&expanded))) {
                Ok(script) => return self.source(&script, Path::new(command.argument(&expanded))),
                Err(error) => Err(error),
            },
            _ => panic::catch_unwind(AssertUnwindSafe(|| self.perform(command, &expanded))).unwrap_or_else(|_| {
                Err(Error::internal(PANIC.lock().take().unwrap_or_default()).hint("This is a fault in hivesh."))
            }),
        };
        result.map_err(|error| self.report(&error, &expanded, origin))
    }

    fn echo(&self, statement: &str) -> Result<()> {
        if !self.verbose || secrets::reveals_secret(statement) {
            return Ok(());
        }
        print_text(&format!("{statement}\n"), false)
    }

    fn read_source(&self, path: &Path) -> Result<String> {
        if self.source_depth == MAX_SOURCE_DEPTH {
            let error = Error::command(format!("source is nested deeper than the limit of {MAX_SOURCE_DEPTH}"));
            // Going on under `hive.cli.errors.ignore` could take exponential time.
            self.session.monitor().cancel();
            return Err(error.hint(format!("Does {} source itself?", path.display())));
        }
        if !path.is_file() {
            return Err(Error::command(format!("File: {} is not a file.", path.display())));
        }
        read_script(path)
    }

    fn source(&mut self, script: &str, path: &Path) -> Result<(), Stop> {
        self.source_depth += 1;
        let ending = self.run_script(script, Some(path));
        self.source_depth -= 1;
        ending
    }

    fn perform(&mut self, command: Command, statement: &str) -> Result<()> {
        let argument = command.argument(statement);
        match command {
            Command::External | Command::Dfs | Command::Help if self.is_checking() => Ok(()),
            _ if self.is_checking() => self.session.run(command, statement).map(drop),
            Command::Sql => self.query(statement),
            Command::External => self.launcher.run(argument, self.session.settings(), self.interactive),
            Command::Dfs => self.dfs(argument),
            Command::Help => print_text(&help::text(argument)?, self.interactive),
            _ => {
                let mut rows = self.session.run(command, statement)?;
                let columns = rows.columns.clone();
                let mut printer = Printer::new(&columns, &Settings::default(), false);
                rows.try_for_each(|batch| printer.print(&batch?))
            }
        }
    }

    fn query(&mut self, statement: &str) -> Result<()> {
        let start = Instant::now();
        let monitor = self.session.monitor().clone();
        let watch = self.console.watch(&monitor);
        let mut rows = self.session.run(Command::Sql, statement)?;
        let first = rows.next().transpose()?;
        // Rows on the same screen show progress well enough, and would tear the bar.
        let watch = watch.filter(|_| !io::stdout().is_terminal());
        self.console.info("OK");

        let mut fetched = 0;
        let mut finished = Instant::now();
        if !rows.columns.is_empty() {
            self.columns.clone_from(&rows.columns);
            let mut printer = Printer::new(&self.columns, self.session.settings(), self.interactive);
            for batch in first.map(Ok).into_iter().chain(rows) {
                let batch = batch?;
                monitor.check_cancelled()?;
                fetched += batch.num_rows();
                printer.print(&batch)?;
                if !printer.is_open() {
                    break;
                }
            }
            // Before the pager is waited for.
            finished = Instant::now();
            printer.finish()?;
        }
        drop(watch);
        let fetched = if fetched > 0 { format!(", Fetched: {fetched} row(s)") } else { String::new() };
        self.console.info(&format!("Time taken: {:.3} seconds{fetched}", (finished - start).as_secs_f64()));
        Ok(())
    }

    fn dfs(&mut self, argument: &str) -> Result<()> {
        let arguments = shlex::split(argument).ok_or_else(|| Error::command("A quote is not closed"))?;
        match dfs::run(
            &mut self.session.context,
            &arguments,
            &mut io::stdin(),
            &mut terminal::stdout(),
            &mut io::stderr(),
        ) {
            0 => Ok(()),
            status => {
                let error = Error::new(ErrorKind::Command(status), "");
                self.console.print(&format!("Command {argument} failed with exit code = {status}"), Some(Colour::Red));
                Err(error)
            }
        }
    }

    fn report(&mut self, error: &Error, statement: &str, origin: Origin<'_>) -> Stop {
        let report = Report { error, statement, origin };
        let (headline, code) = (if self.is_checking() { report.diagnostic() } else { report.headline() }, error.code());
        // Hive prints the failures of its commands on stdout.
        let is_command = matches!(error.kind(), ErrorKind::Command(_)) && !self.is_checking();
        let stop = if is_command && print_text(&format!("{headline}\n"), false).is_ok() {
            Stop::Failed { code, headline }
        } else {
            self.fail(headline, code)
        };
        report.explain(&self.console, !self.is_checking());
        stop
    }
}

/// Scripts are UTF-8, or UTF-16 with the byte order mark that Windows gives it.
pub fn read_script(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(|error| Error::command(format!("{}: {error}", path.display())))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        (text, ..) => {
            let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0) + 1;
            Err(Error::command(format!("{}: line {line} is not UTF-8 text; save the script as UTF-8", path.display())))
        }
    }
}

pub fn remember_panic(info: &PanicHookInfo<'_>) {
    PANIC.lock().get_or_insert_with(|| info.to_string().replace('\n', " "));
}
