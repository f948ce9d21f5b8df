//! LazySimpleSerDe's properties, as `LazySerDeParameters` reads them, and those of the text file around the rows.

use crate::error::{Error, Result};
use crate::formats::Layout;
use crate::settings::keys;
use crate::types::calendar::checked_timestamp;
use crate::types::{Charset, DatePattern, HiveType, Zone, parse};

#[derive(Clone, Debug)]
pub struct TextOptions {
    /// By depth: between fields, then between items, then between a map's key and value, and so on.
    pub separators: Vec<u8>,
    pub null: Vec<u8>,
    pub escape: Option<u8>,
    pub last_column_takes_rest: bool,
    /// Whether `t`, `f`, `1` and `0` are booleans.
    pub short_booleans: bool,
    /// Tried before the standard form.
    pub timestamp_formats: Vec<TimestampFormat>,
    /// `None` for UTF-8.
    pub charset: Option<Charset>,
    /// Ends each row instead of a line end.
    pub record_delimiter: Option<Vec<u8>>,
    pub header_lines: usize,
    pub footer_lines: usize,
    pub longest_line: usize,
    pub zone: Zone,
}

impl TextOptions {
    pub fn new(layout: &Layout) -> Result<Self> {
        Ok(Self {
            separators: separators(layout),
            null: layout.property("serialization.null.format").unwrap_or("\\N").into(),
            escape: layout.property("escape.delim").map(|escape| byte(Some(escape), b'\\')),
            last_column_takes_rest: layout.flag("serialization.last.column.takes.rest"),
            short_booleans: layout.settings.get(&keys::EXTENDED_BOOLEAN_LITERAL),
            timestamp_formats: TimestampFormat::list(layout.property("timestamp.formats").unwrap_or_default())?,
            charset: layout
                .property("serialization.encoding")
                .map(Charset::named)
                .transpose()?
                .filter(|charset| *charset != Charset::UTF_8),
            record_delimiter: record_delimiter(layout),
            header_lines: line_count(layout, "skip.header.line.count")?,
            footer_lines: line_count(layout, "skip.footer.line.count")?,
            longest_line: layout.settings.get(&keys::MAX_LINE_LENGTH).0.clamp(1, 1 << 30) as usize,
            zone: layout.settings.zone(),
        })
    }

    /// For values that another SerDe has already freed of their quoting.
    pub(super) fn verbatim(&self) -> Self {
        Self { escape: None, short_booleans: false, ..self.clone() }
    }

    /// Fails if a column's type needs more separators than there are.
    pub fn check_nesting(&self, layout: &Layout) -> Result<()> {
        let levels = self.separators.len();
        match layout.columns.iter().find(|column| separators_needed(&column.data_type) >= levels) {
            None => Ok(()),
            Some(column) => Err(Error::semantic(format!(
                "Number of levels of nesting supported for LazySimpleSerde is {}. Column {} has more",
                levels - 1,
                column.name
            ))
            .hint("Set the SerDe property 'hive.serialization.extend.additional.nesting.levels' to 'true'.")),
        }
    }
}

fn separators_needed(data_type: &HiveType) -> usize {
    match data_type {
        HiveType::Array(item) => 1 + separators_needed(item),
        HiveType::Map(key, value) => 2 + separators_needed(key).max(separators_needed(value)),
        HiveType::Struct(fields) => {
            1 + fields.iter().map(|field| separators_needed(&field.data_type)).max().unwrap_or(0)
        }
        HiveType::Union(choices) => 1 + choices.iter().map(separators_needed).max().unwrap_or(0),
        _ => 0,
    }
}

fn separators(layout: &Layout) -> Vec<u8> {
    let either = |name, other| layout.property(name).or_else(|| layout.property(other));
    let chosen = [
        byte(either("field.delim", "serialization.format"), 1),
        // Hive before 3.0 stored the misspelt name.
        byte(either("collection.delim", "colelction.delim"), 2),
        byte(layout.property("mapkey.delim"), 3),
    ];
    let levels = if layout.flag("hive.serialization.extend.additional.nesting.levels") {
        usize::MAX
    } else if layout.flag("hive.serialization.extend.nesting.levels") {
        24
    } else {
        8
    };
    let controls = (4..32).filter(|byte| !b"\t\n\x0c\r\x1b".contains(byte));
    chosen.into_iter().chain(controls).chain(128..=255).take(levels).collect()
}

/// `LazyUtils.getByte`: digits are a byte's value, and of any other text only the first character counts.
fn byte(text: Option<&str>, default: u8) -> u8 {
    let text = text.unwrap_or_default();
    text.parse::<i8>()
        .map(|byte| byte as u8)
        .ok()
        .or(text.encode_utf16().next().map(|unit| unit as u8))
        .unwrap_or(default)
}

fn record_delimiter(layout: &Layout) -> Option<Vec<u8>> {
    let key = &keys::RECORD_DELIMITER;
    let delimiter = layout.property(key.name()).map_or_else(|| layout.settings.get(key), str::to_owned);
    (!delimiter.is_empty()).then(|| delimiter.into_bytes())
}

fn line_count(layout: &Layout, name: &str) -> Result<usize> {
    let text = layout.property(name).unwrap_or("0");
    let count: i32 = text.parse().map_err(|_| Error::semantic(format!("{name} must be a number, not '{text}'")))?;
    Ok(count.max(0) as usize)
}

#[derive(Clone, Debug)]
pub enum TimestampFormat {
    /// Milliseconds since 1970.
    Millis,
    Pattern(DatePattern),
}

impl TimestampFormat {
    /// Formats are separated by commas that no backslash escapes.
    fn list(text: &str) -> Result<Vec<Self>> {
        let format = |text: &str| match text.eq_ignore_ascii_case("millis") {
            true => Ok(Self::Millis),
            false => DatePattern::new(&text.replace('\0', ",")).map(Self::Pattern),
        };
        text.replace("\\,", "\0").split(',').filter(|text| !text.is_empty()).map(format).collect()
    }

    pub(super) fn parse(&self, text: &[u8]) -> Option<i128> {
        match self {
            Self::Millis => checked_timestamp(i128::from(parse::integer::<i64>(text)?) * 1_000_000),
            Self::Pattern(pattern) => pattern.parse(text),
        }
    }
}
