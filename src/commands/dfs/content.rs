//! `-cat`, `-text`, `-head`, `-tail` and `-getmerge`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;

use super::shell::{IS_FOLDER, Item, Shell, Side};
use super::syntax::Arguments;
use crate::error::Result;
use crate::formats::codec::Codec;
use crate::monitor::Monitor;
use crate::warehouse::FileReader;

/// What `-head` and `-tail` print, cutting lines.
const EXCERPT: u64 = 1024;
const PIECE: usize = 256 << 10;

pub fn open(item: &Item) -> Result<FileReader> {
    open_at(item, 0)
}

fn open_at(item: &Item, position: u64) -> Result<FileReader> {
    if item.is_folder() {
        return Err(item.error(IS_FOLDER));
    }
    Ok(item.path.open(item.size()).map_err(|error| item.error(error))?.stream(position))
}

/// As `io::copy`, but it can be cancelled.
pub fn pour(from: &mut dyn Read, to: &mut dyn Write, monitor: &Monitor) -> Result<()> {
    let mut from = BufReader::with_capacity(PIECE, from);
    while let piece @ [_, ..] = from.fill_buf()? {
        to.write_all(piece)?;
        let length = piece.len();
        from.consume(length);
        monitor.check_cancelled()?;
    }
    Ok(())
}

/// Writes a local file under another name first, so that a failure leaves any old one as it was.
pub fn write_local(target: &Item, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let path = target.local_path()?;
    let folder = path.parent().unwrap_or(path);
    let draft = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder);
    let mut draft = draft.map_err(|error| target.error(error.kind()))?;
    write(draft.as_file_mut())?;
    draft.persist(path).map(drop).map_err(|error| target.error(error.error))
}

fn print(shell: &mut Shell, mut content: impl Read) -> Result<()> {
    pour(&mut content, &mut shell.stdout, &shell.context.monitor)
}

pub fn cat(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    shell.read_each(arguments.operands, |shell, item| print(shell, open(&item)?))
}

pub fn text(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    shell.read_each(arguments.operands, |shell, item| match Codec::of_file(&item.path) {
        Some(codec) => print(shell, codec.decoder(open(&item)?)?).map_err(|error| error.context(&item.shown)),
        None => print(shell, open(&item)?),
    })
}

pub fn head(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    shell.read_each(arguments.operands, |shell, item| print(shell, open(&item)?.take(EXCERPT)))
}

pub fn tail(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    shell
        .read_each(arguments.operands, |shell, item| print(shell, open_at(&item, item.size().saturating_sub(EXCERPT))?))
}

pub fn merge(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let (sources, target) = arguments.operands.split_at(arguments.operands.len() - 1);
    let _locks = shell.lock(sources)?;
    let target = shell.item(&target[0], Side::Local)?;
    if target.is_folder() {
        return Err(target.error(IS_FOLDER));
    }
    target.check_parent()?;
    let mut files = Vec::new();
    for source in shell.expand_all(sources, Side::Warehouse)? {
        files.extend(if source.is_folder() { source.children()? } else { vec![source] });
    }
    if shell.status != 0 {
        return Ok(());
    }
    files.retain(|file| !file.is_folder() && (file.size() > 0 || !arguments.has("skip-empty-file")));
    let ending: &[u8] = if arguments.has("nl") { b"\n" } else { b"" };
    write_local(&target, |merged| {
        files.iter().try_for_each(|file| pour(&mut open(file)?.chain(ending), merged, &shell.context.monitor))
    })
}
