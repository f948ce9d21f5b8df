//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgAction, CommandFactory, Parser, ValueEnum, ValueHint};

use crate::settings::keys;

const AFTER_HELP: &str = "\
With neither -e nor -f, statements come from the prompt or from piped input.
`hive dfs ARGS` runs a file-system command, as `hdfs dfs ARGS` would.
Tables and the metastore are kept in $HIVESH_HOME.";

/// The Hive CLI, with no JVM, Hadoop or set-up.
#[derive(Debug, Parser)]
#[command(name = "hive", version, disable_help_flag = true, after_help = AFTER_HELP, args_override_self = true)]
pub struct Flags {
    /// Run these statements
    #[arg(short = 'e', value_name = "SQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub statements: Option<String>,
    /// Run this script
    #[arg(short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// Run this script first, silently, in place of .hiverc
    #[arg(short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub init: Vec<PathBuf>,
    /// Start in this database
    #[arg(long, value_name = "NAME")]
    pub database: Option<String>,
    /// Give a setting a value
    #[arg(long, value_name = "KEY=VALUE")]
    pub hiveconf: Vec<String>,
    /// Define a variable, to be used as ${KEY}
    #[arg(long, value_name = "KEY=VALUE")]
    pub hivevar: Vec<String>,
    /// The same as --hivevar
    #[arg(short, long, value_name = "KEY=VALUE")]
    pub define: Vec<String>,
    /// How to print results
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = keys::FORMAT.declaration.choices.to_vec())]
    pub outputformat: Option<String>,
    /// Hide OK, timings and progress
    #[arg(short = 'S', long)]
    pub silent: bool,
    /// Echo each statement
    #[arg(short, long)]
    pub verbose: bool,
    /// Accepted and ignored, since no Java runs
    #[arg(long, value_name = "PATH")]
    auxpath: Option<OsString>,

    /// Run a part of a Ballista cluster, in place of statements
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub service: Option<Service>,
    /// Where the service listens [default: 127.0.0.1:50050 for a scheduler, a free port on 127.0.0.1 for an executor]
    #[arg(long, value_name = "HOST:PORT", requires = "service", help_heading = "Cluster")]
    pub bind: Option<String>,

    /// Report every error in the script, changing nothing
    #[arg(long, help_heading = "Testing")]
    pub check: bool,
    /// Run these transcripts, or folders of them, each in an empty warehouse
    #[arg(long, value_name = "PATH", num_args = 1.., conflicts_with_all = ["statements", "file", "check"], help_heading = "Testing")]
    pub test: Vec<PathBuf>,
    /// With --test, write what was printed into the transcripts
    #[arg(long, requires = "test", help_heading = "Testing")]
    pub update: bool,
    /// With --test, write a JUnit XML report
    #[arg(long, value_name = "FILE", requires = "test", help_heading = "Testing")]
    pub junit: Option<PathBuf>,
    /// Freeze the clock, as in '2024-01-31 12:00:00'
    #[arg(long, value_name = "TIMESTAMP", help_heading = "Testing")]
    pub now: Option<String>,
    /// How --test runs one transcript in a process of its own.
    #[arg(long, hide = true)]
    pub play: Option<PathBuf>,

    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL")]
    pub completions: Option<clap_complete::Shell>,
    /// Print the man page
    #[arg(long)]
    pub man: bool,
    /// Print this help, with Hive's status 2
    #[arg(short = 'H')]
    pub usage: bool,
    /// Print this help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Service {
    Scheduler,
    Executor,
    /// Hive's name for this shell.
    #[value(hide = true)]
    Cli,
}

impl Flags {
    /// Hive's long flags also take one hyphen, as in `-hiveconf`.
    pub fn from_arguments(arguments: Vec<OsString>) -> Result<Self, clap::Error> {
        const LONG: &[&str] = &["database", "define", "help", "hiveconf", "hivevar", "silent", "verbose", "version"];
        Self::try_parse_from(arguments.into_iter().map(|argument| {
            match argument.to_str() {
                Some(text)
                    if text
                        .strip_prefix('-')
                        .and_then(|flag| flag.split('=').next())
                        .is_some_and(|name| LONG.contains(&name)) =>
                {
                    format!("-{text}").into()
                }
                _ => argument,
            }
        }))
    }

    /// Every name and value that the flags give, as `set` would take them. Later ones win.
    pub fn assignments(&self) -> Vec<(String, String)> {
        let split = |prefix: &str, text: &String| {
            // Commons CLI reads a bare key as true.
            let (name, value) = text.split_once('=').unwrap_or((text, "true"));
            (format!("{prefix}{name}"), value.to_owned())
        };
        let shorthands = [
            (keys::FORMAT.name(), self.outputformat.clone()),
            (keys::SILENT.name(), self.silent.then(|| true.to_string())),
            (keys::FROZEN_CLOCK.name(), self.now.clone()),
        ];
        let settings = self.hiveconf.iter().map(|text| split("hiveconf:", text));
        let variables = self.define.iter().chain(&self.hivevar).map(|text| split("hivevar:", text));
        let shorthands = shorthands.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        settings.chain(variables).chain(shorthands).collect()
    }

    /// The text that a flag asks for in place of running anything.
    pub fn manual(&self) -> anyhow::Result<Option<String>> {
        let mut text = Vec::new();
        if let Some(shell) = self.completions {
            clap_complete::generate(shell, &mut Self::command(), "hive", &mut text);
        } else if self.man {
            clap_mangen::Man::new(Self::command()).render(&mut text)?;
        } else if self.usage {
            text = Self::command().render_help().to_string().into_bytes();
        } else {
            return Ok(None);
        }
        Ok(Some(String::from_utf8(text)?))
    }
}
