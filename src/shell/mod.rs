//! The `hive` program: flags, scripts, the prompt, printing and exit codes. Only this module touches the terminal.

mod console;
mod external;
mod flags;
mod help;
mod output;
mod prompt;
mod report;
mod runner;
mod terminal;
mod transcript;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, panic};

use anyhow::Result;
use clap::error::ErrorKind as FlagError;

use self::console::Console;
use self::flags::{Flags, Service};
use self::runner::{Shell, Stop, read_script};
use self::terminal::Colour;
use crate::cluster;
use crate::commands::dfs;
use crate::monitor::Monitor;
use crate::session::{Session, with_deep_stack};
use crate::settings::Settings;
use crate::syntax::lexer::quote_name;
use crate::warehouse::Warehouse;

/// Hive's statuses for `-H` or `-e` with `-f`, and for a script that cannot be read.
const USAGE: i32 = 2;
const UNREADABLE_SCRIPT: i32 = 3;

pub fn main() -> ExitCode {
    let console = Console::default();
    // A panic is reported as the failure of its statement.
    if env::var_os("RUST_BACKTRACE").is_none() {
        panic::set_hook(Box::new(runner::remember_panic));
    }
    let status = with_deep_stack(|| run(env::args_os().collect(), &console)).unwrap_or_else(|error| {
        console.print(&format!("hive: {error:#}"), Some(Colour::Red));
        1
    });
    // As in Hive the status is the code's low byte, but a failure must never read as success.
    ExitCode::from(if status != 0 && status as u8 == 0 { 1 } else { status as u8 })
}

fn run(arguments: Vec<OsString>, console: &Console) -> Result<i32> {
    if let Some(arguments) = external::dfs_arguments(&arguments)? {
        let mut session = open(console.monitor(), false, external::inherited_settings()?)?;
        return Ok(dfs::run(
            &mut session.context,
            &arguments,
            &mut io::stdin(),
            &mut terminal::stdout(),
            &mut io::stderr(),
        ));
    }
    let flags = match Flags::from_arguments(arguments) {
        Ok(flags) => flags,
        Err(error) => {
            error.print()?;
            return Ok(if error.kind() == FlagError::ArgumentConflict { USAGE } else { error.use_stderr().into() });
        }
    };
    if let Some(text) = flags.manual()? {
        output::print_text(&text, false)?;
        return Ok(if flags.usage { USAGE } else { 0 });
    }
    if !flags.test.is_empty() {
        return Ok((!transcript::test(&flags)?).into());
    }
    let session = open(console.monitor(), flags.check, flags.assignments())?;
    match flags.service {
        Some(Service::Scheduler) => return Ok(serve(cluster::run_scheduler, &flags, &session, console)),
        Some(Service::Executor) => return Ok(serve(cluster::run_executor, &flags, &session, console)),
        Some(Service::Cli) | None => {}
    }
    let mut shell = Shell::new(session, console.clone(), flags.verbose);
    let ending = match start(&mut shell, &flags) {
        Ok(()) => take_input(shell, &flags)?,
        stopped => stopped,
    };
    Ok(match ending {
        Ok(()) | Err(Stop::Quit) => 0,
        Err(Stop::Failed { code, .. }) => code,
    })
}

fn open(monitor: Monitor, check_only: bool, assignments: Vec<(String, String)>) -> Result<Session> {
    let mut session = Session::new(&Warehouse::default_home()?, monitor, check_only)?;
    session.read_site_files()?;
    for (name, value) in assignments {
        session.set(&name, &value)?;
    }
    session.keep_settings();
    Ok(session)
}

/// Runs a service with the session's settings, and gives its status.
fn serve(
    service: impl FnOnce(Option<&str>, &Settings, &Monitor) -> crate::Result<()>,
    flags: &Flags,
    session: &Session,
    console: &Console,
) -> i32 {
    console.set_silent(flags.silent);
    let Err(error) = service(flags.bind.as_deref(), session.settings(), session.monitor()) else { return 0 };
    console.print(&format!("hive: {error}"), Some(Colour::Red));
    error.fix().into_iter().for_each(|fix| console.print(fix, None));
    1
}

/// Selects the database and runs the init files.
fn start(shell: &mut Shell, flags: &Flags) -> Result<(), Stop> {
    shell.silently(|shell| {
        if let Some(database) = &flags.database {
            shell.run_script(&format!("use {}", quote_name(database)), None)?;
        }
        // A test must not depend on who runs it.
        let files = if flags.init.is_empty() && flags.play.is_none() { rc_files() } else { flags.init.clone() };
        files.iter().try_for_each(|path| run_file(shell, path))
    })
}

fn rc_files() -> Vec<PathBuf> {
    let hive_bin = env::var_os("HIVE_HOME").map(|home| Path::new(&home).join("bin"));
    let folders = [hive_bin, env::var_os("HIVE_CONF_DIR").map(PathBuf::from), env::home_dir()];
    folders.into_iter().flatten().map(|folder| folder.join(".hiverc")).filter(|file| file.is_file()).collect()
}

fn take_input(mut shell: Shell, flags: &Flags) -> Result<Result<(), Stop>> {
    let ending = if let Some(path) = &flags.play {
        Ok(transcript::play::here(path, &mut shell)?)
    } else if let Some(statements) = &flags.statements {
        shell.run_script(statements, None)
    } else if let Some(path) = &flags.file {
        run_file(&mut shell, path)
    } else if io::stdin().is_terminal() && !flags.check {
        return prompt::converse(shell);
    } else {
        shell.run_piped(io::BufReader::new(io::stdin()))?
    };
    Ok(if flags.check { shell.check_verdict() } else { ending })
}

fn run_file(shell: &mut Shell, path: &Path) -> Result<(), Stop> {
    let script = read_script(path)
        .map_err(|error| shell.fail(format!("Could not open input file for reading. ({error})"), UNREADABLE_SCRIPT))?;
    shell.run_script(&script, Some(path))
}
