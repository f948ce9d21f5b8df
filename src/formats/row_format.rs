//! What a `ROW FORMAT` clause means, for a table or for a script.

use crate::error::{Error, Result};
use crate::syntax::ast::RowFormat;
use crate::warehouse::Storage;

pub const SERIALIZATION_FORMAT: &str = "serialization.format";

pub fn set_row_format(storage: &mut Storage, format: &RowFormat) -> Result<()> {
    match format {
        RowFormat::Serde { class, properties } => {
            storage.serde.clone_from(&class.value);
            storage.serde_properties.extend(properties.iter().cloned());
        }
        RowFormat::Delimited(delimiters) => {
            if let Some(line) = delimiters.line.as_ref().filter(|line| !matches!(line.value.as_str(), "\n" | "10")) {
                let message = "LINES TERMINATED BY only supports newline '\\n' right now";
                return Err(Error::semantic(message).at(line.span));
            }
            let properties = [
                ("field.delim", delimiters.field.as_ref()),
                (SERIALIZATION_FORMAT, delimiters.field.as_ref()),
                ("escape.delim", delimiters.escape.as_ref()),
                ("collection.delim", delimiters.collection.as_ref()),
                ("mapkey.delim", delimiters.map_key.as_ref()),
                ("line.delim", delimiters.line.as_ref().map(|line| &line.value)),
                ("serialization.null.format", delimiters.null.as_ref()),
            ];
            let given = properties.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.clone())));
            storage.serde_properties.extend(given);
        }
    }
    Ok(())
}
