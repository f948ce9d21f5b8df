//! The separator, header and columns of CSV and its relatives.

use itertools::Itertools;

use super::{Guess, plain_name, values};
use crate::commands::quoting::literal;
use crate::error::{Error, Result};
use crate::formats::registry::Serde;
use crate::formats::text::split_fields;
use crate::types::{Column, HiveType};

/// The first of those that fit equally well is chosen.
const SEPARATORS: [&str; 5] = ["\x01", "\t", "|", ";", ","];
/// The share of lines, in tenths, that must have the same number of fields.
const AGREEMENT: usize = 9;
/// OpenCSVSerde always has an escape character, and drops it from values. Its default is the backslash.
const HARMLESS_ESCAPE: &str = "\x07";

pub(super) fn guess(files: &[Vec<Vec<u8>>]) -> Result<Guess> {
    let lines = files.iter().flatten().map(Vec::as_slice).collect_vec();
    let first_line = *lines.first().ok_or_else(|| Error::semantic("There is nothing in the files to go by"))?;
    let fits = SEPARATORS.iter().rev().filter_map(|separator| Some((*separator, usual_width(&lines, separator)?)));
    let widest = fits.max_by_key(|(_, width)| *width).filter(|(_, width)| *width > 1);
    let (separator, width) = widest.unwrap_or((SEPARATORS[0], 1));
    let fields = |line: &[u8]| split_fields(line, separator.as_bytes(), true, None);
    let body = lines.iter().filter(|line| **line != first_line).map(|line| fields(line)).collect_vec();
    let first = fields(first_line);
    let is_quoted = width > 1 && body.iter().flatten().any(|field| unquoted(field) != field);
    let has_header = is_header(&first, &body);
    let rows = body.iter().chain((!has_header).then_some(&first)).collect_vec();
    let column = |index: usize| {
        let heading = first.get(index).filter(|_| has_header).and_then(|heading| plain_name(heading));
        // OpenCSVSerde gives only strings.
        let data_type = if is_quoted { HiveType::String } else { column_type(rows.iter().copied(), index) };
        Column::new(
            heading.unwrap_or_else(|| if width == 1 { "line".to_owned() } else { format!("c{}", index + 1) }),
            data_type,
        )
    };
    let escape = if body.iter().flatten().any(|field| escapes_quotes(field)) {
        String::new()
    } else {
        format!(", 'escapeChar' = {}", literal(HARMLESS_ESCAPE))
    };
    let separator = literal(separator);
    let storage = if is_quoted {
        format!(
            "ROW FORMAT SERDE {}\nWITH SERDEPROPERTIES ('separatorChar' = {separator}{escape})",
            literal(Serde::OpenCsv.class())
        )
    } else {
        format!("ROW FORMAT DELIMITED FIELDS TERMINATED BY {separator}")
    };
    let properties = Vec::from_iter(has_header.then_some(("skip.header.line.count", "1")));
    Ok(Guess { columns: (0..width).map(column).collect(), storage, properties })
}

/// The number of fields that nearly all lines have.
fn usual_width(lines: &[&[u8]], separator: &str) -> Option<usize> {
    let widths = lines.iter().map(|line| split_fields(line, separator.as_bytes(), true, None).len()).counts();
    widths.into_iter().find(|(_, count)| count * 10 >= lines.len() * AGREEMENT).map(|(width, _)| width)
}

fn unquoted(field: &str) -> &str {
    field.strip_prefix('"').and_then(|field| field.strip_suffix('"')).unwrap_or(field)
}

/// Whether a quote inside the field is written `\"`, and not doubled.
fn escapes_quotes(field: &str) -> bool {
    unquoted(field).replace("\"\"", "").contains("\\\"")
}

fn column_type<'a>(rows: impl Iterator<Item = &'a Vec<String>>, index: usize) -> HiveType {
    values::type_of(rows.filter_map(|row| row.get(index)).map(|field| unquoted(field)))
}

/// A header is all words. Above columns that are all text too, each must be a short label that its column never holds.
fn is_header(first: &[String], body: &[Vec<String>]) -> bool {
    let is_word = |field: &String| values::type_of([unquoted(field)].into_iter()) == HiveType::String;
    let heads_values = |(index, field): (usize, &String)| {
        !values::is_null(field) && column_type(body.iter(), index) != HiveType::String
    };
    let is_label = |(index, field): (usize, &String)| {
        unquoted(field).chars().all(|c| c.is_alphabetic() || " _".contains(c))
            && body.iter().all(|row| row.get(index) != Some(field))
    };
    first.iter().all(is_word)
        && (first.iter().enumerate().any(heads_values) || (first.len() > 1 && first.iter().enumerate().all(is_label)))
}
