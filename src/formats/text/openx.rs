//! Where the OpenX JSON SerDe differs from Hive's own: how keys meet columns, and the forms that a value may take.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::formats::Layout;
use crate::formats::json::Json;
use crate::formats::registry::Serde;
use crate::types::calendar::checked_timestamp;
use crate::types::{Column, HiveType, Zone, parse, print};

/// A whole number this long counts milliseconds, and a shorter one seconds.
const DIGITS_OF_MILLIS: usize = 13;

pub struct OpenX {
    /// The key of each column or field that has a property `mapping.NAME`.
    mappings: HashMap<String, String>,
    ignores_case: bool,
    /// Whether the key `a.b` also fills the column `a_b`.
    dots_in_keys: bool,
    ignores_malformed: bool,
}

impl OpenX {
    /// `None` for any other SerDe.
    pub fn of(layout: &Layout) -> Option<Self> {
        let mapping =
            |(name, key): (&String, &String)| Some((name.strip_prefix("mapping.")?.to_lowercase(), key.clone()));
        (layout.serde() == Ok(Serde::OpenXJson)).then(|| Self {
            mappings: layout.properties.iter().filter_map(mapping).collect(),
            ignores_case: layout.property("case.insensitive").is_none() || layout.flag("case.insensitive"),
            dots_in_keys: layout.flag("dots.in.keys"),
            ignores_malformed: layout.flag("ignore.malformed.json"),
        })
    }

    /// The column with the names that it and its fields have in a file.
    pub fn keyed(&self, column: &Column) -> Column {
        let key = |name: &str| self.key_of(name).to_owned();
        Column::new(key(&column.name), column.data_type.with_field_names(&key))
    }

    fn key_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.mappings.get(name).map_or(name, String::as_str)
    }

    /// A key as it is compared, and as a map shows it.
    pub fn folded<'a>(&self, key: Cow<'a, str>) -> Cow<'a, str> {
        if self.ignores_case && key.chars().any(char::is_uppercase) { key.to_lowercase().into() } else { key }
    }

    /// Whether a line is a row of NULLs, and no error.
    pub fn passes_over(&self, line: Json<'_>) -> bool {
        let is_broken = || line.members(|_, _| {}).is_none() && line.elements().is_none();
        !(line.is_object() || line.is_array()) || (self.ignores_malformed && is_broken())
    }

    /// Picks the wanted members from an object by their keys, or from an array by their positions. It gives `None` for
    /// anything else.
    pub fn picker<'a, 'j>(
        &'a self,
        wanted: &'a [(usize, &'a Column)],
    ) -> impl Fn(Json<'j>) -> Option<Vec<Option<Json<'j>>>> {
        let keys = Vec::from_iter(wanted.iter().map(|(_, column)| self.folded(self.key_of(&column.name).into())));
        move |object| {
            if object.is_array() {
                let items = object.elements()?;
                return Some(wanted.iter().map(|(position, _)| items.get(*position).copied()).collect());
            }
            let mut values = vec![None; wanted.len()];
            object.members(|key, value| {
                let key = self.folded(key);
                let undotted = (self.dots_in_keys && key.contains('.')).then(|| key.replace('.', "_"));
                for (slot, (own, (_, column))) in values.iter_mut().zip(keys.iter().zip(wanted)) {
                    if *own == key || (slot.is_none() && undotted.as_ref() == Some(&column.name)) {
                        *slot = Some(value);
                    }
                }
            })?;
            Some(values)
        }
    }
}

/// Whether a value is the empty string, which stands for NULL in place of an object or array.
pub fn is_blank(value: Json<'_>) -> bool {
    value.raw().strip_prefix('"').is_some_and(|rest| rest.trim_start() == "\"")
}

/// The usual text of a value that only this SerDe reads, or reads in its own way.
pub fn respelled<'a>(value: Json<'a>, data_type: &HiveType) -> Option<Cow<'a, str>> {
    let text = value.raw().trim_matches('"');
    match data_type {
        HiveType::Timestamp => {
            let mut usual = Vec::new();
            print::timestamp(instant(text)?, &mut usual);
            String::from_utf8(usual).ok().map(Cow::Owned)
        }
        _ if data_type.is_integer() => {
            let digits = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))?;
            Some(i64::from_str_radix(digits, 16).ok()?.to_string().into())
        }
        _ if data_type.is_string() && (value.is_object() || value.is_array()) => value.text(),
        // A number keeps the digits that it was written with.
        _ => (data_type.is_string() && !value.raw().starts_with('"')).then_some(text.into()),
    }
}

/// The time in UTC that a count since 1970, or an ISO time with an offset, stands for.
fn instant(text: &str) -> Option<i128> {
    const NANOS_PER_MILLI: i128 = 1_000_000;
    if text.contains(':') {
        return parse::timestamp_local_tz(text.replacen('T', " ", 1).as_bytes(), Zone::UTC)
            .filter(|_| text.contains('T'));
    }
    let millis = match text.parse::<i64>() {
        Ok(millis) if text.len() >= DIGITS_OF_MILLIS => millis.into(),
        _ => parse::decimal(text.as_bytes(), 20, 3)?,
    };
    checked_timestamp(millis * NANOS_PER_MILLI)
}
