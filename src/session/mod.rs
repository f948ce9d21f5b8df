//! One user's state, and the running of one statement.

mod command;
mod resources;
mod set;
mod variables;

use std::borrow::Cow;
use std::path::Path;

pub use self::command::{Command, first_word};
use self::resources::Resources;
use self::variables::Variables;
use crate::commands::{self, Context, Rows};
use crate::error::{Error, Result};
use crate::monitor::Monitor;
use crate::settings::Settings;
use crate::syntax::{self, split::split};
use crate::warehouse;

/// Enough for the deepest statement that the parser accepts. Only the pages that are used cost anything.
const STACK_BYTES: usize = 256 << 20;

/// Settings, variables, the current database and temporary tables, over one warehouse.
///
/// Any number of sessions, in any number of processes, may share a warehouse.
pub struct Session {
    pub(crate) context: Context,
    variables: Variables,
    resources: Resources,
    /// What `reset` goes back to.
    initial_settings: Settings,
}

impl Session {
    /// Opens the warehouse in `home`, which is made when first needed. `monitor` gets notices and can cancel.
    pub fn open(home: &Path, monitor: Monitor) -> Result<Self> {
        Self::new(home, monitor, false)
    }

    /// With `check_only`, statements are checked against a copy of the catalog, and touch no data.
    pub(crate) fn new(home: &Path, monitor: Monitor, check_only: bool) -> Result<Self> {
        let context = Context::new(home, Settings::default(), monitor, check_only)?;
        let variables = Variables::new(&warehouse::user_name());
        Ok(Self { context, variables, resources: Resources::default(), initial_settings: Settings::default() })
    }

    /// Runs one SQL statement, `set`, `reset`, `add`, `list` or `delete`, after replacing its variables.
    ///
    /// A change is on disk when this returns. A query runs as its rows are taken, and holds its tables until they are
    /// dropped.
    pub fn execute(&mut self, statement: &str) -> Result<Rows> {
        let [piece] = &split(statement)[..] else { return Err(Error::parse("expected exactly one statement")) };
        self.monitor().reset();
        let expanded = self.expand(&piece.text)?;
        with_deep_stack(|| self.run(Command::of(&piece.text), &expanded))
    }

    pub(crate) fn expand<'a>(&self, statement: &'a str) -> Result<Cow<'a, str>> {
        self.variables.substitute(statement, self.settings())
    }

    /// The `command` is read before variables are replaced, so that no value can turn SQL into something else.
    pub(crate) fn run(&mut self, command: Command, expanded: &str) -> Result<Rows> {
        let argument = command.argument(expanded);
        let lines = match command {
            Command::Sql => return commands::run(&mut self.context, &syntax::parse(expanded)?, expanded),
            Command::Set => self.set_command(argument)?,
            Command::Reset => self.reset_command(argument).map(|()| Vec::new())?,
            Command::Add | Command::List | Command::Delete => self.resource_command(command, argument)?,
            Command::Source | Command::Dfs | Command::External | Command::Help | Command::Quit => {
                return Err(Error::command(format!("'{}' is a command of the shell", first_word(expanded).0)));
            }
        };
        Ok(if lines.is_empty() { Rows::none() } else { Rows::lines("set", lines) })
    }

    /// Starts from the settings in a cluster's site files, if the environment names any.
    pub(crate) fn read_site_files(&mut self) -> Result<()> {
        self.context.configure(Settings::from_site_files(&self.variables.system)?)
    }

    /// Makes the present settings those that `reset` restores.
    pub(crate) fn keep_settings(&mut self) {
        self.initial_settings = self.settings().clone();
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.context.settings
    }

    pub(crate) fn monitor(&self) -> &Monitor {
        &self.context.monitor
    }
}

/// Parsing and planning recurse as deeply as a statement nests. Nested calls share the outer one's stack.
pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 2, STACK_BYTES, work)
}
