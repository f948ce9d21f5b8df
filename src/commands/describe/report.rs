//! Lays out `DESCRIBE`'s rows, whose fields Hive pads to twenty characters.

use std::fmt::{Display, Write};

use crate::commands::Rows;
use crate::commands::statistics::ACCURATE;
use crate::types::Column;
use crate::warehouse::Properties;

const WIDTH: usize = 20;

pub(super) struct Report<const N: usize> {
    headings: [&'static str; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Report<N> {
    pub fn new(headings: [&'static str; N]) -> Self {
        Self { headings, rows: Vec::new() }
    }

    /// Hive reads its own report back as a table in which a missing field is one space.
    pub fn plain(&mut self, fields: impl IntoIterator<Item = impl Into<String>>) {
        let mut fields = fields.into_iter();
        self.rows.push(std::array::from_fn(|_| fields.next().map_or_else(|| " ".to_owned(), Into::into)));
    }

    /// Padded fields. The last may have several lines, which go on in rows of their own.
    pub fn padded(&mut self, fields: &[&str]) {
        let Some((last, leading)) = fields.split_last() else { return };
        let mut leading: Vec<String> = leading.iter().map(|field| padded(field)).collect();
        for line in last.trim_end_matches(['\n', '\r']).split(['\n', '\r']) {
            self.plain(leading.iter().cloned().chain([padded(line)]));
            leading.iter_mut().for_each(|field| *field = " ".repeat(field.chars().count()));
        }
    }

    pub fn blank(&mut self) {
        self.plain([""]);
    }

    pub fn section(&mut self, title: &str) {
        self.blank();
        self.plain([format!("# {title}")]);
    }

    pub fn headings(&mut self) {
        let mut fields = self.headings.map(padded);
        fields[0].insert_str(0, "# ");
        self.plain(fields);
    }

    pub fn columns(&mut self, columns: &[Column]) {
        for Column { name, data_type, comment } in columns {
            self.padded(&[name, &data_type.to_string(), comment.as_deref().unwrap_or_default()]);
        }
    }

    pub fn field(&mut self, name: &str, value: impl Display) {
        let value = value.to_string();
        let mut lines = value.lines();
        self.padded(&[name, lines.next().unwrap_or_default()]);
        lines.for_each(|line| self.plain([String::new(), padded(""), padded(line)]));
    }

    pub fn properties(&mut self, title: &str, properties: &Properties) {
        if !properties.is_empty() {
            self.plain([title]);
        }
        for (key, value) in properties {
            self.plain([String::new(), padded(key), padded(&escape(value))]);
        }
    }

    /// Hive ends the description of a column with this property.
    pub fn accuracy(&mut self, properties: &Properties) {
        properties.get(ACCURATE).iter().for_each(|state| self.field(ACCURATE, escape(state)));
    }

    pub fn into_rows(self) -> Rows {
        Rows::text(self.headings, self.rows)
    }
}

/// Java pads by UTF-16 units.
pub fn padded(text: &str) -> String {
    format!("{text}{}", " ".repeat(WIDTH.saturating_sub(text.encode_utf16().count())))
}

/// As a Java string literal, but with every language's letters left readable.
pub(super) fn escape(text: &str) -> String {
    text.chars().fold(String::new(), |mut escaped, c| {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => escaped.extend(c.escape_default()),
            c if c.is_ascii_control() => write!(escaped, "\\u{:04X}", u32::from(c)).expect("a String accepts any text"),
            c => escaped.push(c),
        }
        escaped
    })
}
