//! Reads a cluster's `core-site.xml`, `hdfs-site.xml` and `hive-site.xml`, as Hadoop's `Configuration` does.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use roxmltree::{Document, Node};

use super::{Settings, references};
use crate::error::{Error, Result};

/// The variables that name the folders, in the order of Hive's class path: a file is read from the first that has it.
pub const FOLDER_VARIABLES: [&str; 2] = ["HIVE_CONF_DIR", "HADOOP_CONF_DIR"];
/// Later files win.
const FILES: [&str; 3] = ["core-site.xml", "hdfs-site.xml", "hive-site.xml"];
/// Hadoop's limit on references to references, which here bounds `include` too.
const MAX_DEPTH: usize = 20;
const MAX_VALUE_BYTES: usize = 1 << 20;

impl Settings {
    /// The settings in the site files that the environment names. `system` stands in for Java's system properties.
    pub fn from_site_files(system: &BTreeMap<String, String>) -> Result<Self> {
        let folders = FOLDER_VARIABLES.iter().filter_map(env::var_os).filter(|folder| !folder.is_empty());
        let folders: Vec<_> = folders.map(PathBuf::from).collect();
        let mut site = Site::default();
        for name in FILES {
            // A file that may be there, but cannot be seen, must not pass for a missing one.
            let mut paths = folders.iter().map(|folder| folder.join(name));
            paths.find(|path| path.try_exists().unwrap_or(true)).map_or(Ok(()), |path| site.read(&path, 0))?;
        }
        let mut settings = Self::default();
        for (name, Property { value, file, .. }) in &site.0 {
            let value = expand(value, |reference| outside_value(reference, system));
            value.and_then(|value| settings.define(name, value)).map_err(|error| error.context(file.display()))?;
        }
        settings.follow_references()?;
        Ok(settings)
    }
}

/// Replaces references until none that has a value remains.
pub(super) fn expand<'a>(text: &str, value_of: impl Fn(&str) -> Option<Cow<'a, str>>) -> Result<String> {
    let mut text = text.to_owned();
    for _ in 0..=MAX_DEPTH {
        match references::replace(&text, MAX_VALUE_BYTES, &value_of) {
            Some(replaced) if replaced.len() > MAX_VALUE_BYTES => break,
            Some(replaced) => text = replaced,
            None => return Ok(text),
        }
    }
    Err(Error::command("Variable substitution depth too large").hint("Do two properties refer to each other?"))
}

/// A system property, or `env.NAME` with an optional `:-default` or `-default`. Hive's own prefixes are taken too.
fn outside_value<'a>(reference: &str, system: &'a BTreeMap<String, String>) -> Option<Cow<'a, str>> {
    let Some(variable) = reference.strip_prefix("env.").or(reference.strip_prefix("env:")) else {
        return system.get(reference.strip_prefix("system:").unwrap_or(reference)).map(Cow::from);
    };
    let value = match variable.split_once('-') {
        None => env::var(variable).ok()?,
        Some((name, default)) => match name.strip_suffix(':') {
            Some(name) => env::var(name).ok().filter(|value| !value.is_empty()),
            None => env::var(name).ok(),
        }
        .unwrap_or_else(|| default.to_owned()),
    };
    Some(value.into())
}

#[derive(Default)]
struct Site(BTreeMap<String, Property>);

struct Property {
    value: String,
    /// No later file changes it.
    is_final: bool,
    file: PathBuf,
}

impl Site {
    fn read(&mut self, file: &Path, depth: usize) -> Result<()> {
        let unreadable = |cause: String| Error::command(format!("Cannot read {}: {cause}", file.display()));
        if depth > MAX_DEPTH {
            return Err(unreadable("it includes itself".into()));
        }
        let bytes = fs::read(file).map_err(|error| unreadable(error.to_string()))?;
        // What is not UTF-8 is taken for Latin-1, the only other encoding that such files declare.
        let text = str::from_utf8(&bytes).map_or_else(|_| encoding_rs::mem::decode_latin1(&bytes), Cow::from);
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = Document::parse_with_options(&text, options).map_err(|error| unreadable(error.to_string()))?;
        let root = document.root_element();
        if depth == 0 && !root.has_tag_name("configuration") {
            return Err(unreadable("its top element is not <configuration>".into()));
        }
        self.take(root, file, depth)
    }

    fn take(&mut self, element: Node, file: &Path, depth: usize) -> Result<()> {
        match element.tag_name().name() {
            "configuration" | "fallback" => element.children().try_for_each(|child| self.take(child, file, depth)),
            "include" => {
                let link = element.attribute("href").unwrap_or_default();
                let included = file.with_file_name(link.strip_prefix("file:").unwrap_or(link));
                match element.children().find(|child| child.tag_name().name() == "fallback") {
                    Some(fallback) if !included.exists() => self.take(fallback, file, depth),
                    _ => self.read(&included, depth + 1),
                }
            }
            "property" => {
                self.add(element, file);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// As in Hadoop, a property with no value is passed over.
    fn add(&mut self, property: Node, file: &Path) {
        let part = |name: &str| {
            let texts = property.children().find(|child| child.has_tag_name(name)).map(|element| element.children());
            let text = texts.map(|texts| texts.filter(Node::is_text).filter_map(|node| node.text()).collect());
            let text: String = text.or_else(|| property.attribute(name).map(str::to_owned))?;
            Some(text.trim().to_owned()).filter(|text| !text.is_empty())
        };
        let (Some(name), Some(value)) = (part("name"), part("value")) else { return };
        if !self.0.get(&name).is_some_and(|earlier| earlier.is_final) {
            let is_final = part("final").is_some_and(|flag| flag == "true");
            self.0.insert(name, Property { value, is_final, file: file.to_owned() });
        }
    }
}
