//! `add`, `list` and `delete` of files, jars and archives.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Command, Session};
use crate::error::{Error, Result};
use crate::warehouse::{self, FilePath};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    File,
    Jar,
    Archive,
}

/// Only Java could use the jars and archives. They are listed, and nothing more.
#[derive(Default)]
pub struct Resources {
    files: Vec<Resource>,
    jars: Vec<Resource>,
    archives: Vec<Resource>,
}

struct Resource {
    source: FilePath,
    /// The source, or a copy of a remote file.
    local: PathBuf,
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
        let paths: Vec<FilePath> = names.iter().map(|name| self.locate(kind, name)).try_collect()?;
        let is_named = |resource: &Resource| paths.is_empty() || paths.contains(&resource.source);
        match command {
            Command::List => {
                let named = self.added(kind).iter().filter(|resource| is_named(resource));
                return Ok(named.map(|resource| resource.local.display().to_string()).collect());
            }
            Command::Delete => self.added(kind).retain(|resource| !is_named(resource)),
            _ if paths.is_empty() => return Err(usage()),
            _ => {
                let new = names.iter().zip(&paths).map(|(name, path)| self.fetch(kind, name, path));
                let new: Vec<_> = new.try_collect()?;
                self.added(kind).retain(|resource| !is_named(resource));
                self.added(kind).extend(new);
                self.monitor().info(format!("Added resources: [{}]", names.join(", ")));
            }
        }
        self.context.added_files = self.resources.files.iter().map(|file| file.local.clone()).collect();
        Ok(Vec::new())
    }

    fn locate(&self, kind: Kind, name: &str) -> Result<FilePath> {
        if kind == Kind::Jar {
            return Ok(PathBuf::from(name).into());
        }
        let namespace = self.context.namespace()?;
        namespace.resolve_local(name).and_then(|location| namespace.path(&location)).map_err(Error::command)
    }

    fn fetch(&self, kind: Kind, name: &str, source: &FilePath) -> Result<Resource> {
        // A cluster's jars are seldom on a laptop, and its scripts should run all the same.
        let must_exist = kind != Kind::Jar && !self.context.check_only;
        let missing = || Error::command(format!("{name} does not exist"));
        let status = must_exist.then(|| warehouse::status(source)?.ok_or_else(missing)).transpose()?;
        let local = status.filter(|_| kind == Kind::File).map(|file| self.context.warehouse.localize(&file));
        Ok(Resource { local: local.unwrap_or_else(|| Ok(source.stored()))?, source: source.clone() })
    }

    fn added(&mut self, kind: Kind) -> &mut Vec<Resource> {
        match kind {
            Kind::File => &mut self.resources.files,
            Kind::Jar => &mut self.resources.jars,
            Kind::Archive => &mut self.resources.archives,
        }
    }
}
