//! `add`, `list` and `delete` of files, jars and archives.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Command, Session};
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Jar,
    Archive,
}

/// What only Java could use. It is listed, and nothing more.
#[derive(Default)]
pub struct JavaResources {
    jars: Vec<PathBuf>,
    archives: Vec<PathBuf>,
}

impl Session {
    pub(super) fn resource_command(&mut self, command: Command, argument: &str) -> Result<Vec<String>> {
        let mut words = argument.split_whitespace();
        let usage = || Error::command("Usage: add|list|delete FILE|JAR|ARCHIVE [<value> [<value>]*]");
        let kind = match words.next().unwrap_or_default().to_ascii_lowercase().trim_end_matches('s') {
            "file" => Kind::File,
            "jar" => Kind::Jar,
            "archive" => Kind::Archive,
            _ => return Err(usage()),
        };
        let names = words.map(|name| name.trim_matches(['\'', '"'])).collect_vec();
        let paths: Vec<PathBuf> = names.iter().map(|name| self.locate(kind, name)).try_collect()?;
        let is_named = |path: &PathBuf| paths.is_empty() || paths.contains(path);
        match command {
            Command::List => {
                return Ok(self
                    .added(kind)
                    .iter()
                    .filter(|path| is_named(path))
                    .map(|path| path.display().to_string())
                    .collect());
            }
            Command::Delete => self.added(kind).retain(|path| !is_named(path)),
            _ if paths.is_empty() => return Err(usage()),
            _ => {
                // A cluster's jars are seldom on a laptop, and its scripts should run all the same.
                let must_exist = kind != Kind::Jar && !self.context.check_only;
                if let Some((name, _)) = names.iter().zip(&paths).find(|(_, path)| must_exist && !path.exists()) {
                    return Err(Error::command(format!("{name} does not exist")));
                }
                self.added(kind).retain(|path| !paths.contains(path));
                self.added(kind).extend(paths);
                self.monitor().info(format!("Added resources: [{}]", names.join(", ")));
            }
        }
        Ok(Vec::new())
    }

    fn locate(&self, kind: Kind, name: &str) -> Result<PathBuf> {
        if kind == Kind::Jar {
            return Ok(name.into());
        }
        let namespace = self.context.namespace()?;
        namespace.resolve_local(name).and_then(|location| namespace.path(&location)).map_err(Error::command)
    }

    fn added(&mut self, kind: Kind) -> &mut Vec<PathBuf> {
        match kind {
            Kind::File => &mut self.context.added_files,
            Kind::Jar => &mut self.java_resources.jars,
            Kind::Archive => &mut self.java_resources.archives,
        }
    }
}
