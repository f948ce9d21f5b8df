//! `!command`, and the `hdfs` and `hadoop` that it finds on its `PATH`, which are this program.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs, io};

use anyhow::Context;
use tempfile::{NamedTempFile, TempDir};

use crate::error::{Error, ErrorKind, Result};
use crate::settings::{Settings, keys};

const HADOOP_PROGRAMS: [&str; 2] = ["hdfs", "hadoop"];
/// Names a file that carries the settings of the file systems to a child's `dfs`, as JSON. They can hold credentials,
/// which a command that prints its environment would show.
const SETTINGS_VARIABLE: &str = "HIVESH_DFS_SETTINGS";

#[derive(Default)]
pub struct Launcher {
    links: Option<TempDir>,
}

impl Launcher {
    pub fn run(&mut self, command: &str, settings: &Settings, interactive: bool) -> Result<()> {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([self.links()?.to_owned()].into_iter().chain(env::split_paths(&inherited)));
        let shared: Vec<_> = settings.changed().filter(|(name, _)| keys::concerns_warehouse(name)).collect();
        let mut carrier = NamedTempFile::new_in(self.links()?)?;
        carrier.write_all(serde_json::json!(shared).to_string().as_bytes())?;
        let status = Command::new("sh")
            .args(["-c", command])
            .env("PATH", path.map_err(Error::command)?)
            .env(SETTINGS_VARIABLE, carrier.path())
            // A script's command must not eat the rest of the script.
            .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
            .status()
            .map_err(|error| Error::command(format!("Cannot run sh: {error}")))?;
        match status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) {
            0 => Ok(()),
            code => Err(Error::new(ErrorKind::Shell(code), command)),
        }
    }

    fn links(&mut self) -> io::Result<&Path> {
        let links = match self.links.take() {
            Some(links) => links,
            None => {
                let links = TempDir::with_prefix("hivesh-")?;
                for program in HADOOP_PROGRAMS {
                    symlink(env::current_exe()?, links.path().join(program))?;
                }
                links
            }
        };
        Ok(self.links.insert(links).path())
    }
}

/// The arguments of `dfs`, when the process was started as `hive dfs`, `hdfs dfs` or `hadoop fs`.
pub fn dfs_arguments(arguments: &[OsString]) -> anyhow::Result<Option<Vec<String>>> {
    let program = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str()).unwrap_or_default();
    if arguments.get(1).is_some_and(|word| word == "dfs" || word == "fs") {
        let text = |argument: &OsString| {
            argument.to_str().map(str::to_owned).ok_or_else(|| anyhow::anyhow!("{argument:?} is not UTF-8"))
        };
        return arguments[2..].iter().map(text).collect::<anyhow::Result<_>>().map(Some);
    }
    anyhow::ensure!(
        !HADOOP_PROGRAMS.contains(&program),
        "of Hadoop's commands, only `hdfs dfs` and `hadoop fs` are built in"
    );
    Ok(None)
}

/// The settings of the session whose `!` started this process.
pub fn inherited_settings() -> anyhow::Result<Vec<(String, String)>> {
    let Some(carrier) = env::var_os(SETTINGS_VARIABLE) else { return Ok(Vec::new()) };
    let json = fs::read(carrier).context("the `!` command that started this one has ended")?;
    Ok(serde_json::from_slice(&json)?)
}
