//! `DESCRIBE INPATH`: looks at files, and writes the statements that make them a table.

mod delimited;
mod json;
mod values;

use std::collections::HashSet;

use itertools::Itertools;

use super::quoting::{literal, type_text};
use super::{Context, Rows, load};
use crate::error::{Error, Result};
use crate::formats::registry::{StoredAs, TEXTFILE};
use crate::formats::{self, Layout, Split, text};
use crate::syntax::ast;
use crate::syntax::lexer::quote_name;
use crate::types::Column;
use crate::warehouse::{self, DEFAULT_PARTITION, FilePath, FileStatus, Location, partition_name};

/// Types are guessed from this many lines of each of this many files.
const SAMPLE_LINES: usize = 10_000;
const SAMPLE_FILES: usize = 10;
const ENCODING: &str = "serialization.encoding";

/// What files hold, and the clauses that read them.
#[derive(Default)]
struct Guess {
    columns: Vec<Column>,
    /// From `ROW FORMAT` to `STORED AS`.
    storage: String,
    properties: Vec<(&'static str, &'static str)>,
}

pub(super) fn describe(context: &Context, path: &ast::Text, local: bool) -> Result<Rows> {
    let source = context.location(path, local)?;
    let statements = if context.check_only { Ok(String::new()) } else { statements(context, path, &source, local) };
    Ok(Rows::lines("createtab_stmt", statements.map_err(|error| error.at(path.span))?.lines()))
}

fn statements(context: &Context, path: &ast::Text, source: &Location, local: bool) -> Result<String> {
    let files = load::source_files(context, path, source)?;
    let root = context.namespace()?.path(source)?;
    let is_folder = warehouse::status(&root)?.is_some_and(|found| found.is_folder);
    let keys = if is_folder { partition_keys(&root, &files)? } else { Vec::new() };
    let Guess { mut columns, storage, properties } = guess(context, &files)?;
    for unnameable in columns.extract_if(.., |column| column.name.is_empty() || column.name.contains(['.', ':'])) {
        context.monitor.notice(format!("Leaving out '{}', which cannot be a column's name.", unnameable.name));
    }
    set_apart(&mut columns, &keys);

    let name =
        quote_name(&plain_name(source.name().split('.').next().unwrap_or_default()).unwrap_or("data".to_owned()));
    let external = if is_folder { "EXTERNAL " } else { "" };
    let pairs = properties.iter().map(|(key, value)| format!("{} = {}", literal(key), literal(value))).join(", ");
    let clauses = [
        Some(format!("CREATE {external}TABLE {name} (\n  {})", definitions(&columns, ",\n  "))),
        (!keys.is_empty()).then(|| format!("PARTITIONED BY ({})", definitions(&keys, ", "))),
        Some(storage),
        is_folder.then(|| format!("LOCATION {}", literal(source.as_str()))),
        (!pairs.is_empty()).then(|| format!("TBLPROPERTIES ({pairs})")),
    ];
    let filling = match (is_folder, keys.is_empty()) {
        (true, true) => String::new(),
        (true, false) => format!("MSCK REPAIR TABLE {name};"),
        (false, _) => {
            format!("LOAD DATA {}INPATH {} INTO TABLE {name};", if local { "LOCAL " } else { "" }, literal(&path.value))
        }
    };
    Ok(format!("{};\n{filling}", clauses.into_iter().flatten().join("\n")))
}

fn definitions(columns: &[Column], separator: &str) -> String {
    columns
        .iter()
        .map(|column| format!("{} {}", quote_name(&column.name), type_text(&column.data_type)))
        .join(separator)
}

/// The keys of the `key=value` folders in which all the files lie.
fn partition_keys(root: &FilePath, files: &[FileStatus]) -> Result<Vec<Column>> {
    let levels = |file: &FileStatus| -> Vec<(String, String)> {
        let folders = file.path.strip_prefix(root).and_then(|relative| relative.parent()).into_iter().flatten();
        let level =
            |name: &str| partition_name::split_level(name).map(|(key, value)| (key.to_lowercase(), value.into_owned()));
        folders.map_while(|name| level(&name.to_string_lossy())).collect()
    };
    let paths = files.iter().map(levels).collect_vec();
    let names =
        paths.iter().map(|levels| levels.iter().map(|(key, _)| key).collect_vec()).all_equal_value().map_err(|_| {
            Error::semantic("The files do not all lie in folders with the same partition keys")
                .hint("Name one of the folders inside.")
        })?;
    let key = |(index, name): (usize, &String)| {
        let values = paths.iter().map(|levels| levels[index].1.as_str()).filter(|value| *value != DEFAULT_PARTITION);
        Column::new(name, values::type_of(values))
    };
    Ok(names.into_iter().enumerate().map(key).collect())
}

fn guess(context: &Context, files: &[FileStatus]) -> Result<Guess> {
    let filled = files.iter().filter(|file| file.len > 0).collect_vec();
    let spread = filled.iter().step_by(filled.len().div_ceil(SAMPLE_FILES).max(1));
    let samples = spread.map(|file| Split::whole(file.path.clone(), file.len)).collect_vec();
    let found: Vec<StoredAs> = samples.iter().map(formats::format_of).try_collect()?;
    let format = match found.iter().dedup().collect_vec().as_slice() {
        [] => return Err(Error::semantic("There is nothing in the files to go by")),
        [format] => **format,
        [one, other, ..] => {
            return Err(Error::semantic(format!("Some files are {} and some {}", one.names[0], other.names[0])));
        }
    };
    let layout = Layout::new(format, Vec::new(), &context.settings);
    if format == TEXTFILE {
        return guess_text(&layout, &samples);
    }
    let mut columns: Vec<Column> = Vec::new();
    for sample in &samples {
        let own = layout.format()?.file_columns(sample).map_err(|error| error.context(sample.path.display()))?;
        columns.extend(
            own.into_iter().map(|column| Column::new(column.name.to_lowercase(), values::storable(column.data_type))),
        );
    }
    let columns = columns.into_iter().unique_by(|column| column.name.clone()).collect();
    Ok(Guess { columns, storage: format!("STORED AS {}", format.names[0]), properties: Vec::new() })
}

fn guess_text(layout: &Layout, samples: &[Split]) -> Result<Guess> {
    let read = |layout: &Layout| -> Result<Vec<_>> {
        samples.iter().map(|sample| text::first_lines(layout, sample, SAMPLE_LINES)).collect()
    };
    let mut files = read(layout)?;
    let encoding = text::guess_encoding(&files.iter().flatten().map(Vec::as_slice).collect_vec().join(&b'\n'));
    if let Some(encoding) = encoding {
        let mut layout = layout.clone();
        layout.properties.insert(ENCODING.to_owned(), encoding.to_owned());
        files = read(&layout)?;
    }
    let is_json = files.iter().flatten().next().is_some_and(|line| {
        line.trim_ascii_start().starts_with(b"{") || line.trim_ascii() == b"[" || line.starts_with(b"[{")
    });
    let mut guess = if is_json { json::guess(&files)? } else { delimited::guess(&files)? };
    guess.properties.extend(encoding.map(|encoding| (ENCODING, encoding)));
    Ok(guess)
}

/// Renames each column whose name a key or an earlier column has.
fn set_apart(columns: &mut [Column], keys: &[Column]) {
    let mut taken: HashSet<String> = keys.iter().map(|key| key.name.clone()).collect();
    for column in columns {
        let (name, mut number) = (column.name.clone(), 1);
        while !taken.insert(column.name.clone()) {
            number += 1;
            column.name = format!("{name}_{number}");
        }
    }
}

/// A heading or a file's name as a name that needs no quotes in its own language.
fn plain_name(text: &str) -> Option<String> {
    let name = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).join("_").to_lowercase();
    (!name.is_empty()).then_some(name)
}
