//! Pipes rows through a program, for `TRANSFORM`. One process gets all the rows, as on a single reducer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use datafusion_physical_plan::stream::RecordBatchReceiverStreamBuilder;
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::mpsc;

use super::flow::{BATCH_ROWS, Flow, Stream, batch_of};
use crate::error::{Error, Result};
use crate::formats::text::write::{Framing, Serializer};
use crate::formats::text::{Extent, RowDecoder};
use crate::formats::{Layout, ReadRequest};
use crate::monitor::Monitor;
use crate::types::Formatter;

/// A batch of output ends when it has this many bytes.
const BATCH_BYTES: usize = 1 << 20;
const BATCHES_IN_FLIGHT: usize = 2;
const EXIT_POLL: Duration = Duration::from_millis(1);
/// With `escaped`, tabs may be in values, so fields are separated by this once a line is unescaped.
pub const ESCAPED_SEPARATOR: u8 = 1;

pub struct Script {
    /// As the user wrote it.
    pub command: String,
    /// They appear under their own names in the program's working folder.
    pub files: Vec<PathBuf>,
    pub input: Layout,
    /// Whether the input has no `ROW FORMAT`, and so has tabs between values, and nested values as JSON.
    pub plain_input: bool,
    pub output: Layout,
    /// Whether tabs, line ends and backslashes in values are escaped, both ways.
    pub escaped: bool,
    pub monitor: Monitor,
}

impl Flow {
    /// Needs a single stream.
    pub fn transform(self, schema: SchemaRef, script: Arc<Script>) -> Self {
        self.pipe(Arc::clone(&schema), move |input, _| Ok(Arc::clone(&script).start(input, Arc::clone(&schema))?))
    }
}

/// Stops the program when its rows are no longer wanted.
struct Running {
    child: Arc<Mutex<Child>>,
    _folder: TempDir,
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut child = self.child.lock();
        // Either fails only if the program has ended already.
        let _ = child.kill().and_then(|()| child.wait());
    }
}

impl Script {
    fn start(self: Arc<Self>, mut input: Stream, schema: SchemaRef) -> Result<Stream> {
        let folder = TempDir::with_prefix("hivesh-script-")?;
        let mut child = self.spawn(folder.path())?;
        let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
        let ((stdin, stdout), stderr) = pipes.ok_or_else(|| Error::internal("A script has no pipes"))?;
        let running = Running { child: Arc::new(Mutex::new(child)), _folder: folder };

        let mut output = RecordBatchReceiverStreamBuilder::new(Arc::clone(&schema), BATCHES_IN_FLIGHT);
        let (sender, receiver) = mpsc::channel(BATCHES_IN_FLIGHT);
        output.spawn(async move {
            while let Some(batch) = input.try_next().await?
                && sender.send(batch).await.is_ok()
            {}
            Ok(())
        });
        let script = Arc::clone(&self);
        output.spawn_blocking(move || Ok(script.feed(receiver, stdin)?));
        let monitor = self.monitor.clone();
        output.spawn_blocking(move || {
            BufReader::new(stderr)
                .split(b'\n')
                .try_for_each(|line| line.map(|line| monitor.notice(String::from_utf8_lossy(&line))))?;
            Ok(())
        });
        let (sender, child) = (output.tx(), Arc::clone(&running.child));
        output.spawn_blocking(move || {
            let send = |batch: RecordBatch| {
                sender.blocking_send(batch_of(&schema, batch.columns().to_vec(), batch.num_rows())).is_ok()
            };
            self.collect(stdout, send)?;
            Ok(self.check_exit(&child)?)
        });
        Ok(output.build().inspect(move |_| _ = &running).boxed())
    }

    fn spawn(&self, folder: &Path) -> Result<Child> {
        for file in &self.files {
            let link = folder.join(file.file_name().unwrap_or_default());
            if !link.exists() {
                std::os::unix::fs::symlink(std::path::absolute(file)?, link)?;
            }
        }
        let words = words(&self.command);
        let failed = |reason: &dyn std::fmt::Display| {
            Error::numbered(20000, format!("Unable to initialize custom script '{}': {reason}", self.command))
                .hint("A script of your own needs ADD FILE, and either permission to run or an interpreter before it.")
        };
        let (program, arguments) = words.split_first().ok_or_else(|| failed(&"it is empty"))?;
        let added = folder.join(program);
        let mut command = Command::new(if added.is_file() { added.as_path() } else { Path::new(program) });
        // Hive gives a script its settings, as `hive_exec_parallel` and so on.
        let variable = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let settings =
            self.input.settings.changed().filter(|(name, value)| !self.input.settings.is_hidden(name, value));
        command.envs(settings.map(|(name, value)| (variable(name), value)));
        if !self.files.is_empty() {
            command.current_dir(folder);
        }
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().map_err(|error| failed(&error))
    }

    fn feed(&self, mut batches: mpsc::Receiver<RecordBatch>, mut stdin: ChildStdin) -> Result<()> {
        let serializer = (!self.plain_input).then(|| Serializer::new(&self.input, Framing::Records)).transpose()?;
        while let Some(batch) = batches.blocking_recv() {
            let mut text = Vec::new();
            match &serializer {
                Some(serializer) => {
                    let write_row = serializer.rows(&batch);
                    (0..batch.num_rows()).try_for_each(|row| write_row(row, &mut text).map(|()| text.push(b'\n')))?;
                }
                None => self.write_plain(&batch, &mut text),
            }
            match stdin.write_all(&text) {
                // A program such as `head` need not read everything. Its status says whether it failed.
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => break,
                written => written?,
            }
        }
        Ok(())
    }

    fn write_plain(&self, batch: &RecordBatch, text: &mut Vec<u8>) {
        let columns = batch.columns().iter().zip(&self.input.columns);
        let zone = self.input.settings.zone();
        let formatters: Vec<_> =
            columns.map(|(array, column)| Formatter::new(array, &column.data_type, zone)).collect();
        for row in 0..batch.num_rows() {
            for (index, formatter) in formatters.iter().enumerate() {
                text.extend((index > 0).then_some(b'\t'));
                let start = text.len();
                if formatter.is_null(row) {
                    text.extend(b"\\N");
                    continue;
                }
                formatter.write_value(row, text);
                if self.escaped {
                    text.split_off(start).into_iter().for_each(|byte| escape(byte, text));
                }
            }
            text.push(b'\n');
        }
    }

    /// Decodes the program's lines for as long as `send` accepts them.
    fn collect(&self, stdout: impl Read, send: impl Fn(RecordBatch) -> bool) -> Result<()> {
        let decoder = RowDecoder::new(&ReadRequest::all(self.output.clone(), self.monitor.clone()))?;
        let mut lines = BufReader::new(stdout).split(b'\n');
        loop {
            let (mut data, mut rows) = (Vec::new(), Vec::new());
            while rows.len() < BATCH_ROWS
                && data.len() < BATCH_BYTES
                && let Some(line) = lines.next().transpose()?
            {
                let line = line.strip_suffix(b"\r").unwrap_or(&line);
                rows.push(if self.escaped {
                    Extent::append(&mut data, &unescape(line))
                } else {
                    Extent::append(&mut data, line)
                });
            }
            if rows.is_empty() || !send(decoder.decode(&data, &rows)?) {
                return Ok(());
            }
        }
    }

    fn check_exit(&self, child: &Mutex<Child>) -> Result<()> {
        // Waiting while holding the lock would keep the program from being stopped.
        let status = loop {
            self.monitor.check_cancelled()?;
            let status = child.lock().try_wait()?;
            match status {
                Some(status) => break status,
                None => std::thread::sleep(EXIT_POLL),
            }
        };
        let message = || format!("An error occurred in your custom script '{}': it ended with {status}", self.command);
        if status.success() { Ok(()) } else { Err(Error::numbered(20003, message())) }
    }
}

/// Splits at spaces outside quotes. No shell is involved, and a quote also ends a word (`ScriptOperator.splitArgs`).
fn words(command: &str) -> Vec<&str> {
    let mut quote = None;
    let ends_word = |c: char| {
        let ends = quote.map_or(matches!(c, ' ' | '\'' | '"'), |open| c == open);
        if ends && c != ' ' {
            quote = quote.xor(Some(c));
        }
        ends
    };
    command.split(ends_word).filter(|word| !word.is_empty()).collect()
}

const ESCAPES: [(u8, u8); 4] = [(b'\t', b't'), (b'\n', b'n'), (b'\r', b'r'), (b'\\', b'\\')];

fn escape(byte: u8, text: &mut Vec<u8>) {
    match ESCAPES.iter().find(|(plain, _)| *plain == byte) {
        Some((_, letter)) => text.extend([b'\\', *letter]),
        None => text.push(byte),
    }
}

fn unescape(line: &[u8]) -> Vec<u8> {
    let (mut bytes, mut text) = (line.iter().copied().peekable(), Vec::new());
    while let Some(byte) = bytes.next() {
        let escaped = ESCAPES.iter().find(|(_, letter)| byte == b'\\' && bytes.next_if_eq(letter).is_some());
        text.push(escaped.map_or(if byte == b'\t' { ESCAPED_SEPARATOR } else { byte }, |(plain, _)| *plain));
    }
    text
}
