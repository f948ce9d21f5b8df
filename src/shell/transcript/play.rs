//! Runs one transcript in a child process, since each needs its own working folder and warehouse.
//!
//! The child prints each statement's rows, then a mark and its [`Ending`] as a line of JSON.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::file::Transcript;
use crate::settings::keys;
use crate::settings::site;
use crate::shell::flags::Flags;
use crate::shell::runner::{Shell, Stop, read_script};
use crate::types::HiveType;
use crate::warehouse::Location;

const MARK: &str = "\0end of statement\0";

pub struct Outcome {
    pub rows: Vec<String>,
    pub ending: Ending,
}

#[derive(Serialize, Deserialize)]
pub struct Ending {
    pub error: Option<String>,
    /// For each column, whether it holds doubles, whose last digits depend on the order in which they were summed.
    pub inexact: Vec<bool>,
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
    // The site files would put the test's tables on a real cluster.
    for variable in site::FOLDER_VARIABLES {
        child.env_remove(variable);
    }
    child.arg("--play").arg(&path).arg("-S").arg(format!("--hivevar=scratch=file://{}", scratch.display()));
    child.arg(format!("--hiveconf={}={}", keys::FS_ALLOWED.name(), named_file_systems(flags)));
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
        let ending;
        (ending, rest) = after.split_once('\n').unwrap_or_default();
        let rows = rows.split_terminator('\n').map(str::to_owned).collect();
        outcomes.push(Outcome { rows, ending: serde_json::from_str(ending)? });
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

/// Those that the flags name, which are the only ones that a test may contact: a script under test can hold the paths of
/// a real cluster.
fn named_file_systems(flags: &Flags) -> String {
    let assignments = flags.hiveconf.iter().chain(&flags.define).chain(&flags.hivevar);
    let locations = assignments.filter_map(|assignment| Location::parse(assignment.split_once('=')?.1).ok());
    locations.map(|location| location.file_system().to_owned()).join(",")
}

/// The child's side.
pub fn here(path: &Path, shell: &mut Shell) -> Result<()> {
    for step in Transcript::parse(&read_script(path)?).steps {
        let error = match shell.run_script(&step.statement, None) {
            Ok(()) | Err(Stop::Quit) => None,
            Err(Stop::Failed { headline, .. }) if headline.starts_with("FAILED") => Some(headline),
            Err(Stop::Failed { headline, .. }) => Some(format!("FAILED: {headline}")),
        };
        let inexact = shell.columns.drain(..).map(|column| holds_doubles(&column.data_type)).collect();
        writeln!(io::stdout(), "{MARK}{}", serde_json::to_string(&Ending { error, inexact })?)?;
    }
    Ok(())
}

fn holds_doubles(data_type: &HiveType) -> bool {
    match data_type {
        HiveType::Array(value) | HiveType::Map(_, value) => holds_doubles(value),
        HiveType::Struct(fields) => fields.iter().any(|field| holds_doubles(&field.data_type)),
        _ => data_type.is_floating(),
    }
}
