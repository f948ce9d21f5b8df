//! Tells the CLI's own commands from SQL, by their first words.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Sql,
    Set,
    Reset,
    Add,
    List,
    Delete,
    Source,
    Dfs,
    External,
    Help,
    Quit,
}

impl Command {
    /// The word that begins each command.
    pub const WORDS: &[(&str, Self)] = &[
        ("set", Self::Set),
        ("reset", Self::Reset),
        ("add", Self::Add),
        ("list", Self::List),
        ("delete", Self::Delete),
        ("source", Self::Source),
        ("dfs", Self::Dfs),
        ("help", Self::Help),
        ("quit", Self::Quit),
        ("exit", Self::Quit),
    ];

    pub fn of(statement: &str) -> Self {
        if statement.starts_with('!') {
            return Self::External;
        }
        let (first, rest) = first_word(statement);
        let second = first_word(rest).0.to_ascii_lowercase();
        match Self::WORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(first)).map(|(_, command)| *command) {
            Some(Self::Set) if matches!(second.as_str(), "role" | "autocommit") && !rest.contains('=') => Self::Sql,
            Some(Self::Delete) if second.starts_with("from") => Self::Sql,
            command => command.unwrap_or(Self::Sql),
        }
    }

    /// What follows the command's word.
    pub fn argument(self, statement: &str) -> &str {
        match self {
            Self::Sql => statement,
            Self::External => statement[1..].trim(),
            _ => first_word(statement).1,
        }
    }
}

pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}
