//! Looks at the first lines of a file that is being loaded.

use arrow::array::{Array, RecordBatch};

use super::cause::{Cause, Suspect};
use super::{Place, Untidy};
use crate::error::{Error, Result};
use crate::formats::text::lines::lines;
use crate::formats::text::serdes::{Faults, deserializer};
use crate::formats::text::{TextOptions, file};
use crate::formats::{Layout, ReadRequest, Split};
use crate::monitor::Monitor;
use crate::types::HiveType;

const SAMPLE_LINES: usize = 1000;

/// Up to `limit` lines from the start of a file, less the blank ones.
pub fn first_lines(layout: &Layout, split: &Split, limit: usize) -> Result<Vec<Vec<u8>>> {
    let (mut blocks, charset) = file::open(split, &TextOptions::new(layout)?)?;
    let mut found = Vec::new();
    while found.len() < limit
        && let Some(block) = blocks.next_block()?
    {
        let recoded = charset.map(|charset| charset.decode(block.data));
        let data = recoded.as_deref().map_or(block.data, str::as_bytes);
        let filled = lines(data).filter(|line| line.len > 0).take(limit - found.len());
        found.extend(filled.map(|line| data[line.range()].to_vec()));
    }
    Ok(found)
}

/// Refuses a file that plainly has another separator than the table, and returns a notice if it is only untidy.
pub fn check_sample(layout: &Layout, split: &Split, partition: &[(String, String)]) -> Result<Option<String>> {
    let options = TextOptions::new(layout)?;
    if options.record_delimiter.is_some() {
        return Ok(None);
    }
    let untidy = check_rows(layout, &options, split, partition)?;
    let skipped = check_header(layout, &options, split).map_err(|error| error.context(split.path.display()))?;
    Ok(skipped.into_iter().chain(untidy).reduce(|first, second| format!("{first}\n{second}")))
}

/// A notice if the table skips, as a header, a line that is plainly a row, or one that has the columns in another order.
fn check_header(layout: &Layout, options: &TextOptions, split: &Split) -> Result<Option<String>> {
    if options.header_lines == 0 {
        return Ok(None);
    }
    let Ok(deserializer) = deserializer(&ReadRequest::all(layout.clone(), Monitor::default()), options) else {
        return Ok(None);
    };
    let (mut blocks, charset) =
        file::open(split, &TextOptions { header_lines: 0, footer_lines: 0, ..options.clone() })?;
    let Some(block) = blocks.next_block()? else { return Ok(None) };
    let recoded = charset.map(|charset| charset.decode(block.data));
    let data = recoded.as_deref().map_or(block.data, str::as_bytes);
    let is_row = |line| {
        let mut faults = Faults::default();
        deserializer
            .rows(data, &[line], &mut faults)
            .is_ok_and(|row| faults.untidy.is_empty() && has_typed_value(layout, &row))
    };
    Ok(lines(data).take(options.header_lines.min(SAMPLE_LINES)).enumerate().find_map(|(index, line)| {
        let suspect = Suspect { layout, options, text: &data[line.range()], partition: &[] };
        let Cause { what, fix } = if is_row(line) { skipped_row(layout, index) } else { suspect.misplaced_column()? };
        Some(format!("Line {} of {} {what}.\n{fix}", index + 1, split.path.display()))
    }))
}

fn skipped_row(layout: &Layout, lines_before: usize) -> Cause {
    let table = layout.table_name();
    let fix = format!(
        "Give the file a header, or if the table's other files have none: \
         ALTER TABLE {table} SET TBLPROPERTIES ('skip.header.line.count'='{lines_before}');"
    );
    Cause::new(format!("looks like data, but {table} skips it as a header"), fix)
}

/// Whether the row has a value that a column's name could not pass for.
fn has_typed_value(layout: &Layout, row: &RecordBatch) -> bool {
    let is_typed =
        |data_type: &HiveType| data_type.is_numeric() || data_type.is_datetime() || *data_type == HiveType::Boolean;
    layout.columns.iter().zip(row.columns()).any(|(column, value)| is_typed(&column.data_type) && value.is_valid(0))
}

fn check_rows(
    layout: &Layout,
    options: &TextOptions,
    split: &Split,
    partition: &[(String, String)],
) -> Result<Option<String>> {
    let in_file = |error: Error| error.context(split.path.display());
    let (mut blocks, charset) = file::open(split, options).map_err(in_file)?;
    let Some(block) = blocks.next_block().map_err(in_file)? else { return Ok(None) };
    let recoded = charset.map(|charset| charset.decode(block.data));
    let data = recoded.as_deref().map_or(block.data, str::as_bytes);
    let rows = Vec::from_iter(lines(data).take(SAMPLE_LINES));
    let suspect = |text| Suspect { layout, options, text, partition };
    let suspects =
        Vec::from_iter(rows.iter().filter(|row| row.len > 0).map(|row| (row.start, suspect(&data[row.range()]))));

    if let Some(Cause { what, fix }) = plainly_other_separator(&suspects) {
        let (name, table) = (split.path.display(), layout.table_name());
        return Err(Error::semantic(format!("Unable to load {name} into {table}: it {what}")).hint(fix));
    }

    let mut faults = Faults::default();
    let request = ReadRequest::all(layout.clone(), Monitor::default());
    // A SerDe that cannot read at all says so when the table is read.
    let Ok(deserializer) = deserializer(&request, options) else { return Ok(None) };
    if let Err(error) = deserializer.rows(data, &rows, &mut faults) {
        let line = Place::new(split, &block, data, faults.fatal.unwrap_or(0)).line_number(options)?;
        let (name, table) = (split.path.display(), layout.table_name());
        return Ok(Some(format!("Line {line} of {name} will stop queries of {table}: {error}")));
    }
    // These lose no text, and so a scan would not see them.
    let header = suspects.first().filter(|(_, line)| line.names_columns() && layout.columns.len() > 1);
    let odd = suspects.iter().filter(|(_, line)| line.is_quoted() || line.is_only_separators());
    faults.untidy.extend(header.into_iter().chain(odd).map(|(start, _)| (*start, 0)));

    let untidy = Untidy::new(request.layout, options.clone()).sampling(partition, rows.len() == SAMPLE_LINES);
    untidy.record(split, &block, data, faults.untidy);
    untidy.notice()
}

/// A title or a total may be an exception, but nine lines in ten must agree.
fn plainly_other_separator(suspects: &[(u32, Suspect<'_>)]) -> Option<Cause> {
    let (_, typical) = suspects.get(suspects.len() / 2)?;
    let other = typical.other_separator().filter(|other| other.fields >= typical.layout.columns.len())?;
    let agreeing = suspects.iter().filter(|(_, line)| line.other_separator() == Some(other)).count();
    // A lone line must fit exactly, and with more than one separator, to be evidence.
    let is_evidence = agreeing > 1 || (other.fields == typical.layout.columns.len() && other.fields > 2);
    typical.separator().filter(|_| is_evidence && agreeing * 10 >= suspects.len() * 9)
}
