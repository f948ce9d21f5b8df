//! `${…}`: the four namespaces of variables, and their substitution into statements.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::env;

use crate::error::{Error, Result};
use crate::settings::{Settings, keys, references};

/// Far above any generated script, yet small enough that variables which multiply each other fail at once.
pub const MAX_STATEMENT_BYTES: usize = 64 << 20;

/// The variables that are not settings.
#[derive(Debug)]
pub struct Variables {
    pub hivevar: BTreeMap<String, String>,
    /// Stands in for Java's system properties.
    pub system: BTreeMap<String, String>,
}

impl Variables {
    pub fn new(user: &str) -> Self {
        let folder = |path: Option<std::path::PathBuf>| path.unwrap_or_default().display().to_string();
        let system = [
            ("file.separator", "/".to_owned()),
            ("java.io.tmpdir", folder(Some(env::temp_dir()))),
            ("user.dir", folder(env::current_dir().ok())),
            ("user.home", folder(env::home_dir())),
            ("user.name", user.to_owned()),
        ];
        Self { hivevar: BTreeMap::new(), system: system.map(|(name, value)| (name.to_owned(), value)).into() }
    }

    /// The value of `${reference}`.
    pub fn get<'a>(&'a self, reference: &str, settings: &'a Settings) -> Option<Cow<'a, str>> {
        match reference.split_once(':') {
            Some(("hiveconf" | "metaconf", name)) => settings.text(name).map(Cow::from),
            Some(("hivevar", name)) => self.hivevar.get(name).map(Cow::from),
            Some(("system", name)) => self.system.get(name).map(Cow::from),
            Some(("env", name)) => env::var(name).ok().map(Cow::from),
            _ => self.hivevar.get(reference).map(Cow::from),
        }
    }

    /// Replaces references until none that is known remains.
    pub fn substitute<'a>(&self, text: &'a str, settings: &Settings) -> Result<Cow<'a, str>> {
        check_size(text)?;
        let mut text = Cow::from(text);
        if !settings.get(&keys::SUBSTITUTE) {
            return Ok(text);
        }
        let depth = settings.get(&keys::SUBSTITUTE_DEPTH);
        for _ in 0..=depth {
            match references::replace(&text, MAX_STATEMENT_BYTES, |reference| self.get(reference, settings)) {
                Some(replaced) => text = replaced.into(),
                None => return Ok(text),
            }
            check_size(&text)?;
        }
        Err(Error::semantic(format!("Variable substitution depth is deeper than {depth}"))
            .hint("Does a variable refer to itself?"))
    }
}

fn check_size(statement: &str) -> Result<()> {
    if statement.len() <= MAX_STATEMENT_BYTES {
        return Ok(());
    }
    let limit = MAX_STATEMENT_BYTES >> 20;
    Err(Error::semantic(format!("The statement, with its variables replaced, is longer than the limit of {limit} MB")))
}
