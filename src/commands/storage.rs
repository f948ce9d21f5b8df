//! From `ROW FORMAT`, `STORED AS`, `CLUSTERED BY` and `SKEWED BY` to a storage descriptor.

use itertools::Itertools;

use super::Context;
use crate::error::{Error, Result};
use crate::formats::registry::{RCFILE, STORED_AS, Serde, StoredAs};
use crate::formats::{SERIALIZATION_FORMAT, set_row_format};
use crate::settings::keys;
use crate::syntax::ast::{self, FileFormat};
use crate::types::Column;
use crate::warehouse::{Buckets, Properties, Skew, SortColumn, Storage};

impl Context {
    /// The storage that these clauses describe. `default_format` is a name that may follow `STORED AS`.
    pub(super) fn storage(
        &self,
        clauses: &ast::StorageClauses,
        default_format: &str,
        columns: Vec<Column>,
    ) -> Result<Storage> {
        let serde_properties = Properties::from([(SERIALIZATION_FORMAT.to_owned(), "1".to_owned())]);
        let mut storage = Storage { columns, serde_properties, ..Storage::default() };
        match &clauses.file_format {
            Some(format) => self.set_file_format(&mut storage, format)?,
            None => self.set_named_format(&mut storage, default_format)?,
        }
        if let Some(format) = &clauses.row_format {
            set_row_format(&mut storage, format)?;
        }
        Ok(storage)
    }

    pub(super) fn set_file_format(&self, storage: &mut Storage, format: &FileFormat) -> Result<()> {
        match format {
            FileFormat::Named(name) => self.set_named_format(storage, &name.name).map_err(|error| error.at(name.span)),
            FileFormat::Classes { input, output, serde } => {
                storage.input_format.clone_from(&input.value);
                storage.output_format.clone_from(&output.value);
                storage.serde = serde.as_ref().map_or(Serde::LazySimple.class(), |serde| &serde.value).to_owned();
                Ok(())
            }
            FileFormat::Handler { class, .. } => {
                Err(Error::unsupported(format!("The storage handler {}", class.value)).at(class.span))
            }
        }
    }

    fn set_named_format(&self, storage: &mut Storage, name: &str) -> Result<()> {
        let format = StoredAs::named(name).ok_or_else(|| {
            Error::semantic(format!("Unrecognized file format in STORED AS clause: '{}'", name.to_uppercase()))
                .suggest(name, STORED_AS.iter().flat_map(|format| format.names))
        })?;
        storage.input_format = format.input_format.to_owned();
        storage.output_format = format.output_format.to_owned();
        storage.serde = match format {
            RCFILE => self.settings.get(&keys::DEFAULT_RCFILE_SERDE),
            _ if format.serde == Serde::LazySimple => self.settings.get(&keys::DEFAULT_SERDE),
            _ => format.serde.class().to_owned(),
        };
        Ok(())
    }

    pub(super) fn skew(&self, skew: &ast::Skew, columns: &[Column]) -> Result<Skew> {
        if let Some(repeated) = skew.columns.iter().duplicates_by(|column| &column.name).next() {
            return Err(Error::numbered(10202, format!("Duplicate skewed column name: {repeated}")).at(repeated.span));
        }
        let names = column_names(&skew.columns, columns, 10203, "Invalid skewed column name:")?;
        let values = skew.values.iter().map(|values| self.skewed_values(values, names.len())).try_collect()?;
        Ok(Skew { columns: names, values, stored_as_directories: skew.as_directories, locations: Vec::new() })
    }

    pub(super) fn skewed_values(&self, values: &[ast::Expr], columns: usize) -> Result<Vec<String>> {
        if values.len() != columns {
            let problem = "The number of skewed column names and the number of skewed column values are different";
            return Err(Error::numbered(10206, format!("{problem}: {columns} : {}", values.len())));
        }
        values.iter().map(|value| Ok(self.literal(value)?.0)).collect()
    }
}

pub(super) fn buckets(buckets: &ast::Buckets, columns: &[Column]) -> Result<Buckets> {
    let names = |names| column_names(names, columns, 10002, "Invalid column reference");
    let sort_names = buckets.sorted_by.iter().map(|column| column.name.clone()).collect_vec();
    let sorted_by = names(&sort_names)?.into_iter().zip(&buckets.sorted_by);
    Ok(Buckets {
        count: bucket_count(buckets.count)?,
        columns: names(&buckets.columns)?,
        sorted_by: sorted_by.map(|(name, column)| SortColumn { name, ascending: !column.descending }).collect(),
    })
}

pub(super) fn bucket_count(count: u64) -> Result<u32> {
    let count = i32::try_from(count).ok().filter(|count| *count > 0).map(i32::unsigned_abs);
    count.ok_or_else(|| Error::numbered(10037, "Bucket number should be bigger than zero"))
}

/// Checks that each name is a column's.
fn column_names(names: &[ast::Ident], columns: &[Column], number: u32, problem: &str) -> Result<Vec<String>> {
    let known = || columns.iter().map(|column| &column.name);
    match names.iter().find(|name| !known().contains(&name.name)) {
        Some(name) => {
            Err(Error::numbered(number, format!("{problem} {name}")).at(name.span).suggest(&name.name, known()))
        }
        None => Ok(names.iter().map(|name| name.name.clone()).collect()),
    }
}
