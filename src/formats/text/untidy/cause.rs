//! Guesses why a line does not fit its table, and says what would put it right.

use itertools::Itertools;
use memchr::memmem;

use super::spelling;
use crate::formats::Layout;
use crate::formats::json::Json;
use crate::formats::registry::Serde;
use crate::formats::text::TextOptions;

/// The separators that people use, as they are written in a statement.
const SEPARATORS: [(u8, &str); 5] = [(b',', ","), (b'\t', "\\t"), (b';', "\\073"), (b'|', "|"), (1, "\\001")];

const WORDS_FOR_TOTAL: [&str; 4] = ["total", "grand total", "合计", "总计"];

pub struct Cause {
    /// Completes "Line 3 of the file …".
    pub what: String,
    pub fix: String,
}

impl Cause {
    pub fn new(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { what: what.into(), fix: fix.into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OtherSeparator {
    written: &'static str,
    pub fields: usize,
}

/// A line, and what is expected of it.
pub struct Suspect<'a> {
    pub layout: &'a Layout,
    pub options: &'a TextOptions,
    pub text: &'a [u8],
    /// The keys and values of the partition that the file is in.
    pub partition: &'a [(String, String)],
}

impl Suspect<'_> {
    /// `number` is the line's in its file. `run` counts the untidy lines that start with it, if they are few.
    pub fn cause(&self, column: usize, number: usize, run: Option<usize>) -> Cause {
        let name = &self.layout.columns[column].name;
        self.encoding()
            .or_else(|| self.long_separator())
            .or_else(|| self.heading(run.filter(|_| number == self.options.header_lines + 1)?))
            .or_else(|| self.separator())
            .or_else(|| self.repeated_header(number))
            .or_else(|| self.total())
            .or_else(|| self.blank())
            .or_else(|| self.bad_json())
            .or_else(|| self.quotes())
            .or_else(|| self.width())
            .or_else(|| Some(spelling::cause(self.layout, column, self.fields()?.get(column)?)))
            .unwrap_or_else(|| Cause::new(format!("gives no value for {name}"), "Compare the line with 'input.regex'."))
    }

    /// `None` if the SerDe has no separator.
    fn fields(&self) -> Option<Vec<String>> {
        let is_csv = self.layout.serde().ok()? == Serde::OpenCsv;
        let separator = match self.layout.serde().ok()? {
            Serde::LazySimple => &self.options.separators[..1],
            Serde::MultiDelimit => self.layout.property("field.delim")?.as_bytes(),
            Serde::OpenCsv => self.layout.property("separatorChar").unwrap_or(",").as_bytes(),
            _ => return None,
        };
        Some(split_fields(self.text, separator, is_csv, self.options.escape))
    }

    fn columns(&self) -> usize {
        self.layout.columns.len()
    }

    fn encoding(&self) -> Option<Cause> {
        let (what, encoding) = match self.text {
            [_, 0, _, 0, ..] => ("is in UTF-16", "UTF-16LE"),
            [0, _, 0, _, ..] => ("is in UTF-16", "UTF-16BE"),
            _ if self.options.separators[0] >= 0x80 => return None,
            text => match guess_encoding(text)? {
                "GBK" => ("is not UTF-8, but may be GBK", "GBK"),
                latin => ("is not UTF-8, but may be Latin-1", latin),
            },
        };
        Some(Cause::new(
            what,
            format!("To read it so: {}", set_property(self.layout, "serialization.encoding", encoding)),
        ))
    }

    fn long_separator(&self) -> Option<Cause> {
        let declared =
            self.layout.property("field.delim").filter(|text| text.len() > 1 && text.parse::<i8>().is_err())?;
        let is_cut =
            self.layout.serde() == Ok(Serde::LazySimple) && memmem::find(self.text, declared.as_bytes()).is_some();
        let (table, serde) = (self.layout.table_name(), Serde::MultiDelimit.class());
        is_cut.then(|| {
            Cause::new(
                format!("has its fields separated by '{declared}', but a table's separator is a single byte"),
                format!("To use all of it: ALTER TABLE {table} SET SERDE '{serde}';"),
            )
        })
    }

    /// If the table's separator gives too few fields: one that gives just enough; or else, if the table's is absent, the
    /// one that gives the most.
    pub fn other_separator(&self) -> Option<OtherSeparator> {
        let own = self.fields().map(|fields| fields.len()).filter(|&own| own < self.columns())?;
        // A byte of a long separator cuts the line too, but only into empty fields.
        let long = self.layout.property("field.delim").filter(|_| self.layout.serde() == Ok(Serde::MultiDelimit));
        let is_foreign = |(byte, _): &(u8, &str)| {
            long.is_none_or(|long| {
                memmem::find(self.text, long.as_bytes()).is_none() || !long.contains(char::from(*byte))
            })
        };
        let candidates = SEPARATORS.into_iter().filter(is_foreign).cartesian_product([true, false]).map(
            |((byte, written), quoted)| OtherSeparator {
                written,
                fields: split_fields(self.text, &[byte], quoted, None).len(),
            },
        );
        let quote_aware = candidates.clone().step_by(2);
        let most = || quote_aware.filter(|other| own == 1 && other.fields > 1).max_by_key(|other| other.fields);
        candidates.into_iter().find(|other| other.fields == self.columns()).or_else(most)
    }

    pub fn separator(&self) -> Option<Cause> {
        let separator = self.other_separator()?.written;
        let key = if self.layout.serde() == Ok(Serde::OpenCsv) { "separatorChar" } else { "field.delim" };
        let shown = separator.replace("\\073", ";");
        Some(Cause::new(
            format!("has its fields separated by '{shown}', which is not the table's separator"),
            format!("To use it: {}", set_property(self.layout, key, separator)),
        ))
    }

    /// Whether most of the fields are their columns' names.
    pub fn names_columns(&self) -> bool {
        let fields = self.fields().unwrap_or_default();
        let named =
            fields.iter().zip(&self.layout.columns).filter(|(field, column)| letters(field) == letters(&column.name));
        2 * named.count() > self.columns()
    }

    /// If the line is a header that puts a column elsewhere than the table does.
    pub fn misplaced_column(&self) -> Option<Cause> {
        let (fields, columns) = (self.fields()?, &self.layout.columns);
        let (field, place) = fields.iter().zip(columns).find(|(field, place)| {
            letters(field) != letters(&place.name) && columns.iter().any(|other| letters(field) == letters(&other.name))
        })?;
        Some(Cause::new(
            format!("has '{field:.40}' where the table has {}, and fields are matched by position", place.name),
            "If the order differs, UNDO, load it into a table with the file's order, and INSERT from that.",
        ))
    }

    fn heading(&self, leading_lines: usize) -> Option<Cause> {
        let fields = self.fields()?;
        let is_label =
            |field: &String| field.contains(char::is_alphabetic) && !field.contains(|c: char| c.is_ascii_digit());
        let what = if self.names_columns() || (fields.len() > 1 && fields.iter().all(is_label)) {
            "looks like a header"
        } else if self.columns() > 1 && !fields[0].is_empty() && fields[1..].iter().all(String::is_empty) {
            "looks like a title"
        } else {
            return None;
        };
        Some(Cause::new(
            what,
            format!("To skip it: {}", self.skip("header", self.options.header_lines + leading_lines)),
        ))
    }

    fn repeated_header(&self, number: usize) -> Option<Cause> {
        let fix = format!("Remove it, or if no data comes before it: {}", self.skip("header", number));
        self.names_columns().then(|| Cause::new("names the columns", fix))
    }

    fn total(&self) -> Option<Cause> {
        let label = self.fields()?[0].to_lowercase();
        let fix = format!("If each file ends with one: {}", self.skip("footer", self.options.footer_lines + 1));
        WORDS_FOR_TOTAL.iter().any(|word| label.starts_with(word)).then(|| Cause::new("looks like a total", fix))
    }

    fn skip(&self, part: &str, lines: usize) -> String {
        format!("ALTER TABLE {} SET TBLPROPERTIES ('skip.{part}.line.count'='{lines}');", self.layout.table_name())
    }

    /// Whether it is an empty row as a spreadsheet saves one. Where NULL is written as nothing, it may be meant.
    pub fn is_only_separators(&self) -> bool {
        !self.options.null.is_empty() && self.fields().is_some_and(|fields| fields.iter().all(String::is_empty))
    }

    fn blank(&self) -> Option<Cause> {
        let fix = "Remove blank lines from the file, or leave such rows out with WHERE … IS NOT NULL.";
        if self.text.trim_ascii().is_empty() {
            return Some(Cause::new("is blank, and so is a row of NULLs", fix));
        }
        self.is_only_separators().then(|| Cause::new("is blank but for its separators, and so is an empty row", fix))
    }

    fn bad_json(&self) -> Option<Cause> {
        let what = match str::from_utf8(self.text).is_ok_and(|text| Json::document(text).has_second_object()) {
            true => "holds several objects, and only the first is read",
            false => "is not a JSON object, and so is a row of NULLs",
        };
        matches!(self.layout.serde(), Ok(Serde::Json | Serde::OpenXJson))
            .then(|| Cause::new(what, "Give each object a line of its own, in valid JSON."))
    }

    /// Whether a field is wrapped in quotes, which the SerDe takes for data.
    pub fn is_quoted(&self) -> bool {
        let is_wrapped = |field: &String| field.len() > 1 && field.starts_with('"') && field.ends_with('"');
        self.text.contains(&b'"')
            && self.layout.serde() == Ok(Serde::LazySimple)
            && self.columns() > 1
            && split_fields(self.text, &self.options.separators[..1], true, None).iter().any(is_wrapped)
    }

    fn quotes(&self) -> Option<Cause> {
        let separator = self.options.separators[0];
        let known = SEPARATORS.iter().find(|(known, _)| *known == separator);
        let separator = known.map_or_else(|| format!("\\{separator:03o}"), |(_, written)| (*written).to_owned());
        let (table, serde) = (self.layout.table_name(), Serde::OpenCsv.class());
        let fix = format!(
            "To read quotes, and every column as a string: \
             ALTER TABLE {table} SET SERDE '{serde}' WITH SERDEPROPERTIES ('separatorChar'='{separator}');"
        );
        self.is_quoted().then(|| Cause::new("has quoted fields, and to this table a quote is only a character", fix))
    }

    /// The bytes after the last column, if the fields there only repeat the partition's values.
    pub fn repeated_partition_length(&self) -> Option<usize> {
        let fields = self.fields()?;
        let surplus = fields.get(self.columns()..).filter(|surplus| !surplus.is_empty())?;
        let repeats = surplus.iter().all(|field| self.partition.iter().any(|(_, value)| value == field));
        repeats.then(|| surplus.iter().map(|field| field.len() + 1).sum())
    }

    fn width(&self) -> Option<Cause> {
        let (fields, columns, table) = (self.fields()?, self.columns(), self.layout.table_name());
        let counts =
            format!("has {}, where the table has {}", counted(fields.len(), "field"), counted(columns, "column"));
        let Some(surplus) = fields.get(columns..) else {
            return Some(Cause::new(counts, "The missing ones are NULL. Look for a line break inside a value."));
        };
        let is_harmless = surplus.iter().all(String::is_empty) || self.repeated_partition_length().is_some();
        if is_harmless || self.options.last_column_takes_rest {
            return None;
        }
        if surplus.len() != self.partition.len() {
            let fix =
                format!("Look for a separator inside a value, or name the rest: ALTER TABLE {table} ADD COLUMNS (…);");
            return Some(Cause::new(format!("{counts}, so '{:.40}' is dropped", surplus[0]), fix));
        }
        let partition = self.partition.iter().map(|(key, value)| format!("{key}={value}")).join("/");
        Some(Cause::new(
            format!("has '{:.40}' after its last column, but counts as a row of {partition}", surplus.join(", ")),
            "To let each row choose its partition, load the file with no PARTITION clause.",
        ))
    }
}

/// A name, whatever its case and punctuation.
fn letters(name: &str) -> String {
    name.to_lowercase().replace(|symbol: char| !symbol.is_alphanumeric(), "")
}

pub fn set_property(layout: &Layout, key: &str, value: &str) -> String {
    format!("ALTER TABLE {} SET SERDEPROPERTIES ('{key}'='{value}');", layout.table_name())
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The fields as a person would see them. If `quoted`, a separator between quotes does not count.
pub fn split_fields(text: &[u8], separator: &[u8], quoted: bool, escape: Option<u8>) -> Vec<String> {
    let mut fields = Vec::new();
    let (mut start, mut at, mut in_quotes) = (0, 0, false);
    while at < text.len() {
        in_quotes ^= quoted && text[at] == b'"';
        if !in_quotes && !separator.is_empty() && text[at..].starts_with(separator) {
            fields.push(&text[start..at]);
            at += separator.len();
            start = at;
        } else {
            at += if Some(text[at]) == escape { 2 } else { 1 };
        }
    }
    fields.push(&text[start..]);
    fields.into_iter().map(|field| String::from_utf8_lossy(field).into_owned()).collect()
}

/// The likely encoding of text that is not UTF-8.
pub fn guess_encoding(text: &[u8]) -> Option<&'static str> {
    // Chinese takes its high bytes in pairs, and a European language mostly one at a time.
    let is_paired = || text.split(u8::is_ascii).all(|run| run.len() % 2 == 0);
    str::from_utf8(text).is_err().then(|| if is_paired() { "GBK" } else { "ISO-8859-1" })
}
