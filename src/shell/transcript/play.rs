//! Runs one transcript in a child process, since each needs its own working folder and warehouse.
//!
//! The child prints each statement's rows, then a mark and the statement's error, if any, on one line.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::file::Transcript;
use crate::shell::flags::Flags;
use crate::shell::runner::{Shell, Stop, read_script};

const MARK: &str = "\0end of statement\0";

#[derive(Clone)]
pub struct Outcome {
    pub rows: Vec<String>,
    pub error: Option<String>,
}

/// The outcome of each of the transcript's `steps` statements.
pub fn in_child(path: &Path, steps: usize, flags: &Flags) -> Result<Vec<Outcome>> {
    let folder = TempDir::with_prefix("hivesh-test-")?;
    let scratch = folder.path().join("scratch");
    fs::create_dir(&scratch)?;
    let path = std::path::absolute(path)?;

    let mut child = Command::new(env::current_exe()?);
    child.current_dir(path.parent().context("a transcript is in a folder")?).stdin(Stdio::null());
    child.env("HIVESH_HOME", folder.path().join("home")).env("TZ", env::var_os("TZ").unwrap_or("UTC".into()));
    child.arg("--play").arg(&path).arg("-S").arg(format!("--hivevar=scratch=file://{}", scratch.display()));
    child.args(flags.hiveconf.iter().map(|setting| format!("--hiveconf={setting}")));
    child.args(flags.define.iter().chain(&flags.hivevar).map(|variable| format!("--hivevar={variable}")));
    child.args(flags.now.iter().map(|now| format!("--now={now}")));
    for init in &flags.init {
        child.arg("-i").arg(std::path::absolute(init)?);
    }
    let output = child.output()?;

    let printed = String::from_utf8_lossy(&output.stdout).replace(&*folder.path().to_string_lossy(), "$HOME");
    let mut rest = printed.as_str();
    let mut outcomes = Vec::new();
    while let Some((rows, after)) = rest.split_once(MARK) {
        let error;
        (error, rest) = after.split_once('\n').unwrap_or_default();
        let rows = rows.split_terminator('\n').map(str::to_owned).collect();
        outcomes.push(Outcome { rows, error: (!error.is_empty()).then(|| error.to_owned()) });
    }
    let last_words = String::from_utf8_lossy(&output.stderr);
    anyhow::ensure!(
        outcomes.len() == steps,
        "hive ended ({}) after {} statements: {last_words}",
        output.status,
        outcomes.len()
    );
    Ok(outcomes)
}

/// The child's side.
pub fn here(path: &Path, shell: &mut Shell) -> Result<()> {
    for step in Transcript::parse(&read_script(path)?).steps {
        let error = match shell.run_script(&step.statement, None) {
            Ok(()) | Err(Stop::Quit) => String::new(),
            Err(Stop::Failed { headline, .. }) if headline.starts_with("FAILED") => headline,
            Err(Stop::Failed { headline, .. }) => format!("FAILED: {headline}"),
        };
        writeln!(io::stdout(), "{MARK}{}", error.replace('\n', " "))?;
    }
    Ok(())
}
