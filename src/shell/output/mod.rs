//! Prints results as they arrive, in the chosen format.

mod delimited;
mod json;
mod markdown;
mod pager;
mod table;
mod vertical;

use std::io::{self, Write};

use arrow::array::RecordBatch;

use self::delimited::Delimited;
use self::pager::Pager;
use super::terminal::{self, Guarded};
use crate::error::Result;
use crate::settings::{Settings, keys};
use crate::types::{Column, Formatter, Zone};

/// One format's way to turn rows into text.
trait Layout {
    fn begin(&mut self, _out: &mut Vec<u8>) {}

    fn rows(&mut self, cells: &Cells<'_>, out: &mut Vec<u8>);

    fn end(&mut self, _out: &mut Vec<u8>) {}
}

/// A batch, with the means to spell each of its values.
struct Cells<'a> {
    batch: &'a RecordBatch,
    formatters: Vec<Formatter<'a>>,
    zone: Zone,
}

pub struct Printer<'a> {
    columns: &'a [Column],
    layout: Box<dyn Layout + 'a>,
    destination: Box<dyn Write>,
    zone: Zone,
    text: Vec<u8>,
    /// The reader has gone, as `head` does, which is no failure.
    closed: bool,
}

impl<'a> Printer<'a> {
    pub fn new(columns: &'a [Column], settings: &Settings, may_page: bool) -> Self {
        let format = settings.get(&keys::FORMAT);
        let size = terminal::size();
        let mut layout: Box<dyn Layout> = match format.as_str() {
            "table" => Box::new(table::Boxed::new(columns, size.map(|size| size.columns))),
            "markdown" => Box::new(markdown::Markdown(columns)),
            "vertical" => Box::new(vertical::Vertical::new(columns)),
            "json" => Box::new(json::Json::new(columns)),
            "csv" => Box::new(Delimited::spreadsheet(columns)),
            "csv2" => Box::new(Delimited::beeline(columns, ',', settings)),
            "tsv2" => Box::new(Delimited::beeline(columns, '\t', settings)),
            "dsv" => Box::new(Delimited::beeline(columns, settings.get(&keys::DSV_DELIMITER), settings)),
            _ => Box::new(Delimited::hive(columns, settings)),
        };
        let destination = destination(may_page && format != "hive" && settings.get(&keys::PAGER));
        let mut text = Vec::new();
        layout.begin(&mut text);
        Self { columns, layout, destination, zone: settings.zone(), text, closed: false }
    }

    /// Whether anyone is still reading.
    pub fn is_open(&self) -> bool {
        !self.closed
    }

    pub fn print(&mut self, batch: &RecordBatch) -> Result<()> {
        let arrays = batch.columns().iter().zip(self.columns);
        let formatters = arrays.map(|(array, column)| Formatter::new(array, &column.data_type, self.zone)).collect();
        self.layout.rows(&Cells { batch, formatters, zone: self.zone }, &mut self.text);
        self.send()
    }

    pub fn finish(mut self) -> Result<()> {
        self.layout.end(&mut self.text);
        self.send()
    }

    fn send(&mut self) -> Result<()> {
        self.closed = self.closed || !deliver(&mut self.destination, &self.text)?;
        self.text.clear();
        Ok(())
    }
}

/// Prints text that is no result, such as a listing or help, whatever the format.
pub fn print_text(text: &str, may_page: bool) -> Result<()> {
    deliver(&mut destination(may_page), text.as_bytes()).map(drop)
}

fn destination(paged: bool) -> Box<dyn Write> {
    match terminal::size().filter(|_| paged) {
        Some(size) => Box::new(Guarded::new(Pager::new(size.rows), true)),
        None => Box::new(terminal::stdout()),
    }
}

/// Whether the reader was still there.
fn deliver(destination: &mut dyn Write, text: &[u8]) -> Result<bool> {
    match destination.write_all(text).and_then(|()| destination.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(crate::error::Error::from(error).context("Cannot print the result")),
    }
}
