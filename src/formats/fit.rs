//! Checks that a file suits the table that it is being loaded into.

use super::codec::Codec;
use super::registry::{AVRO, ORC, PARQUET, RCFILE, SEQUENCEFILE, StoredAs, TEXTFILE};
use super::{Layout, Split, text};
use crate::error::{Error, Result};
use crate::settings::keys;
use crate::warehouse::{FilePath, FileStatus, OpenFile};

/// Enough of the start of a file to know its format by.
pub(super) const SIGNATURE_BYTES: u64 = 64;

const UNPACK: &str = "Unpack it, or save it as CSV.";

/// What a file's first and last bytes say that it is.
#[derive(PartialEq)]
enum Content {
    Table(StoredAs),
    Compressed(Codec),
    /// Something that we cannot unpack, described.
    Packed(&'static str),
}

/// Fails if the file plainly has another format or separator, and returns a notice if it is only untidy. `partition` has
/// the static keys and their values.
pub fn check_load(layout: &Layout, status: &FileStatus, partition: &[(String, String)]) -> Result<Option<String>> {
    let Some(wanted) = StoredAs::with_input_format(&layout.input_format) else { return Ok(None) };
    let (path, size) = (&status.path, status.len);
    let in_file = |error: std::io::Error| Error::from(error).context(path.display());
    let file = path.open(size).map_err(in_file)?;
    if size == 0 || !layout.settings.get(&keys::FILE_FORMAT_CHECK) {
        return Ok(None);
    }
    match content(&file, size).map_err(in_file)? {
        Content::Compressed(codec) if wanted == TEXTFILE && Codec::of_file(path) == Some(codec) => {}
        Content::Table(found) if found == wanted => {}
        found => return Err(misfit(layout, path, wanted, &found)),
    }
    if wanted == TEXTFILE {
        text::check_sample(layout, &Split { fetched: Some(file), ..Split::whole(path.clone(), size) }, partition)
    } else {
        Ok(None)
    }
}

/// The format that a file's content shows. Only text is compressed whole.
pub fn format_of(file: &Split) -> Result<StoredAs> {
    match content(&file.open()?, file.file_size)? {
        Content::Table(format) => Ok(format),
        Content::Compressed(_) => Ok(TEXTFILE),
        found => Err(Error::semantic(format!("{} is {}", file.path.display(), describe(&found))).hint(UNPACK)),
    }
}

/// Fails if a file of a text table is not text.
pub(super) fn check_is_text(start: &[u8]) -> Result<()> {
    // Without the file's end, only the signatures that no line of text starts with can be trusted.
    match identify(start, &[]) {
        Content::Table(TEXTFILE) => Ok(()),
        found => Err(Error::execution(format!("The table is stored as text, but this file is {}", describe(&found)))),
    }
}

fn content(file: &OpenFile, size: u64) -> std::io::Result<Content> {
    let (mut start, mut end) = (vec![0; size.min(SIGNATURE_BYTES) as usize], vec![0; size.min(4) as usize]);
    file.read_exact_at(&mut start, 0)?;
    file.read_exact_at(&mut end, size - size.min(4))?;
    Ok(identify(&start, &end))
}

fn identify(start: &[u8], end: &[u8]) -> Content {
    match start {
        [b'P', b'A', b'R', b'1', next, ..] if *next == 0x15 || end == b"PAR1" => Content::Table(PARQUET),
        [b'O', b'R', b'C', ..] if end.starts_with(b"ORC") || start.contains(&0) => Content::Table(ORC),
        [b'O', b'b', b'j', 1, ..] if start.contains(&0) || contains(start, b"avro.") || contains(start, b"writer.") => {
            Content::Table(AVRO)
        }
        [b'R', b'C', b'F', 1, 0 | 1, ..] => Content::Table(RCFILE),
        [b'S', b'E', b'Q', 5 | 6, ..] if contains(start, b"RCFile$") => Content::Table(RCFILE),
        [b'S', b'E', b'Q', 5 | 6, ..] => Content::Table(SEQUENCEFILE),
        [0x1F, 0x8B, 8, ..] => Content::Compressed(Codec::Gzip),
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => Content::Compressed(Codec::Bzip2),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Content::Compressed(Codec::Zstd),
        [b'P', b'K', 3, 4, ..] => Content::Packed("a zip archive or a spreadsheet"),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => Content::Packed("an old spreadsheet"),
        [0x89, b'L', b'Z', b'O', ..] => Content::Packed("compressed with lzop"),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => Content::Packed("compressed with xz"),
        _ => Content::Table(TEXTFILE),
    }
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(text, part).is_some()
}

fn describe(content: &Content) -> String {
    match content {
        Content::Table(TEXTFILE) => "text".to_owned(),
        Content::Table(format) => format.names[0].to_owned(),
        Content::Compressed(codec) => format!("compressed, as a {} file is", codec.extension()),
        Content::Packed(description) => (*description).to_owned(),
    }
}

fn misfit(layout: &Layout, path: &FilePath, wanted: StoredAs, found: &Content) -> Error {
    let (table, wanted_name) = (layout.table_name(), wanted.names[0]);
    let fix = match found {
        Content::Packed(_) => UNPACK.to_owned(),
        Content::Compressed(codec) if wanted == TEXTFILE => format!("End its name with {}.", codec.extension()),
        _ => {
            let format = if let Content::Table(format) = found { format.names[0] } else { TEXTFILE.names[0] };
            format!(
                "Load it into a table of its own format, and copy the rows: CREATE TABLE staging LIKE {table} STORED AS \
                 {format}; LOAD DATA … INTO TABLE staging; INSERT INTO {table} SELECT * FROM staging;"
            )
        }
    };
    Error::semantic(format!(
        "Unable to load data to destination table. Error: The file that you are trying to load does not match the file \
         format of the destination table. {table} is stored as {wanted_name}, and {} is {}",
        path.display(),
        describe(found)
    ))
    .hint(fix)
}
