//! `set` and `reset`, after Hive's `SetProcessor` and `ResetProcessor`.

use std::collections::BTreeMap;

use super::{Session, first_word};
use crate::error::{Error, Result, nearest};
use crate::settings::{Settings, keys};

impl Session {
    /// Runs what follows `set`, and returns the lines to print.
    pub(super) fn set_command(&mut self, argument: &str) -> Result<Vec<String>> {
        match argument.split_once('=') {
            Some((name, value)) => self.set(name.trim(), value.trim()).map(|()| Vec::new()),
            None if argument.is_empty() => Ok(self.listing(false)),
            None if argument == "-v" => Ok(self.listing(true)),
            None if let Some(zone) = time_zone(argument) => self.set(keys::TIME_ZONE.name(), zone).map(|()| Vec::new()),
            None => self.show(argument).map(|line| vec![line]),
        }
    }

    /// Gives a value to a setting, or to a name that begins `hivevar:` or `system:`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name.split_once(':') {
            Some(("env", _)) => return Err(Error::command("env:* variables can not be set.")),
            Some(("hivevar", name)) => drop(self.variables.hivevar.insert(name.to_owned(), value.to_owned())),
            Some(("system", name)) => drop(self.variables.system.insert(name.to_owned(), value.to_owned())),
            Some(("hiveconf" | "metaconf", name)) => self.configure(name, value)?,
            _ if name == "silent" => {
                let on = matches!(value, "on" | "true");
                self.configure(keys::SILENT.name(), &on.to_string())?;
            }
            _ => self.configure(name, value)?,
        }
        Ok(())
    }

    fn configure(&mut self, name: &str, value: &str) -> Result<()> {
        let mut settings = self.settings().clone();
        settings.set(name, value)?;
        self.context.configure(settings)?;
        if let Some(meant) = misspelt_key(name) {
            self.monitor().notice(format!("Warning: {name} has no effect. Did you mean {meant}?"));
        }
        Ok(())
    }

    /// Runs what follows `reset`.
    pub(super) fn reset_command(&mut self, argument: &str) -> Result<()> {
        let mut names: Vec<&str> = argument.split_whitespace().collect();
        let defaults = Settings::default();
        let original = if names.first() == Some(&"-d") {
            names.remove(0);
            &defaults
        } else {
            &self.initial_settings
        };
        if names.is_empty() {
            // Hive restores the keys that it knows, and leaves those that scripts use as variables.
            let known = |name: &&str| keys::find(name).is_some() || name.starts_with("hive.");
            names.extend(self.settings().changed().map(|(name, _)| name).filter(known));
            names.extend(self.initial_settings.changed().map(|(name, _)| name));
        }
        let mut settings = self.settings().clone();
        names.into_iter().try_for_each(|name| settings.restore(name, original))?;
        self.context.configure(settings)
    }

    fn show(&self, name: &str) -> Result<String> {
        let value = self.variables.get(name, self.settings());
        let (value, kind) = match name.split_once(':') {
            Some(("hivevar", name)) => (value, Some((name, "a hive variable"))),
            Some(("hiveconf", name)) => (value, Some((name, "a hive configuration variable"))),
            Some(("metaconf", name)) => (value, Some((name, "a hive meta variable"))),
            Some(("system", name)) => (value, Some((name, "a system property"))),
            Some(("env", name)) => (value, Some((name, "an environmental variable"))),
            _ => (self.settings().text(name).map(Into::into).or(value), None),
        };
        match (value, kind) {
            (Some(value), _) if self.settings().is_hidden(name.trim_start_matches("hiveconf:"), &value) => {
                Ok(format!("{name} is a hidden config"))
            }
            (Some(value), _) => Ok(format!("{name}={value}")),
            (None, Some((name, kind))) => Err(Error::command(format!("{name} is undefined as {kind}"))),
            (None, None) => Ok(format!("{name} is undefined")),
        }
    }

    fn listing(&self, with_defaults: bool) -> Vec<String> {
        let owned = |prefix: &str, name: &str, value: &str| (format!("{prefix}{name}"), value.to_owned());
        let defaults = keys::all().filter(|_| with_defaults).map(|key| (key.name, key.default));
        let settings = defaults.chain(self.settings().changed()).map(|(name, value)| owned("", name, value));
        let hivevars = self.variables.hivevar.iter().map(|(name, value)| owned("hivevar:", name, value));
        let silent = owned("", "silent", if self.settings().get(&keys::SILENT) { "on" } else { "off" });
        let configuration: BTreeMap<_, _> = settings.chain(hivevars).chain([silent]).collect();
        let environment: BTreeMap<_, _> = std::env::vars_os()
            .map(|(name, value)| owned("env:", &name.to_string_lossy(), &value.to_string_lossy()))
            .collect();
        let system = self.variables.system.iter().map(|(name, value)| owned("system:", name, value));
        let all = configuration.into_iter().chain(environment).chain(system);
        all.filter(|(name, value)| !self.settings().is_hidden(name, value))
            .map(|(name, value)| format!("{name}={value}"))
            .collect()
    }
}

/// The zone in `time zone 'Asia/Tokyo'`.
fn time_zone(argument: &str) -> Option<&str> {
    let (time, rest) = first_word(argument);
    let (zone, name) = first_word(rest);
    (time.eq_ignore_ascii_case("time") && zone.eq_ignore_ascii_case("zone")).then(|| name.trim_matches(['\'', '"']))
}

/// Hive has hundreds of keys that differ by one word, so only a slip of a letter or two counts.
fn misspelt_key(name: &str) -> Option<&'static str> {
    if keys::find(name).is_some() {
        return None;
    }
    let meant = nearest(name, keys::all().map(|key| key.name))?;
    (name.starts_with("hivesh.") || strsim::osa_distance(&name.to_lowercase(), meant) <= 2).then_some(meant)
}
