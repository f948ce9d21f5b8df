//! Gives the values in a file the types that the table has now.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, new_null_array};

use super::lossy_text;
use crate::error::{Error, Result};
use crate::types::{self, Column, HiveType, Zone, list_array, map_array, struct_array};

/// How a table's column, or a struct's field, is found in a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// In any letter case.
    Name,
    Position,
}

impl Matching {
    /// Where the file keeps the column that is `wanted[position]`.
    pub fn find(self, stored: &[Column], wanted: &[Column], position: usize) -> Option<usize> {
        let name = &wanted[position].name;
        match self {
            Self::Position => (position < stored.len()).then_some(position),
            Self::Name if stored.get(position).is_some_and(|column| column.name == *name) => Some(position),
            Self::Name => stored.iter().position(|column| column.name.to_lowercase() == name.to_lowercase()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Evolution {
    pub fields: Matching,
    pub zone: Zone,
    /// Where the format has its own rule for a pair of primitive types: the values a step nearer to the second.
    pub own_rule: fn(&ArrayRef, &HiveType, &HiveType) -> Option<(ArrayRef, HiveType)>,
}

impl Evolution {
    pub fn new(fields: Matching, zone: Zone) -> Self {
        Self { fields, zone, own_rule: |_, _, _| None }
    }

    /// The values of a table's column. What the file lacks is NULL, and so is a value that the new type cannot hold.
    pub fn column(self, stored: Option<(&ArrayRef, &HiveType)>, column: &Column, rows: usize) -> Result<ArrayRef> {
        match stored {
            None => Ok(new_null_array(&column.data_type.arrow(), rows)),
            Some((array, from)) => self
                .convert(array, from, &column.data_type)
                .map_err(|error| error.context(format!("column {}", column.name))),
        }
    }

    fn convert(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        let nulls = array.nulls().cloned();
        match (from, to) {
            _ if from == to => Ok(Arc::clone(array)),
            (HiveType::Void, _) => Ok(new_null_array(&to.arrow(), array.len())),
            (HiveType::Array(from), HiveType::Array(to)) => {
                let list = array.as_list::<i32>();
                list_array(list.offsets().clone(), self.convert(list.values(), from, to)?, nulls)
            }
            (HiveType::Map(from_key, from), HiveType::Map(to_key, to)) => {
                let map = array.as_map();
                let keys = self.convert(map.keys(), from_key, to_key)?;
                map_array(map.offsets().clone(), keys, self.convert(map.values(), from, to)?, nulls)
            }
            // In Parquet a map is a list of pairs, and Hive takes a list's first two fields for one.
            (HiveType::Array(entry), HiveType::Map(..))
                if let HiveType::Struct(fields) = &**entry
                    && let [key, value, ..] = &fields[..] =>
            {
                let list = array.as_list::<i32>();
                let [keys, values] = [0, 1].map(|field| Arc::clone(list.values().as_struct().column(field)));
                let map = map_array(list.offsets().clone(), keys, values, nulls)?;
                self.convert(&map, &HiveType::map(key.data_type.clone(), value.data_type.clone()), to)
            }
            (HiveType::Struct(from), HiveType::Struct(to)) => self.fields(array, from, to),
            (HiveType::Union(from), HiveType::Union(to)) if from.len() <= to.len() => {
                self.fields(array, &HiveType::union_fields(from), &HiveType::union_fields(to))
            }
            // Parquet's writers often annotate a list of one field as if it were a list of its values, or the reverse.
            (_, HiveType::Struct(fields)) if fields.len() == 1 => {
                struct_array(fields, vec![self.convert(array, from, &fields[0].data_type)?], nulls)
            }
            (HiveType::Struct(fields), _) if fields.len() == 1 => {
                self.convert(array.as_struct().column(0), &fields[0].data_type, to)
            }
            _ if let Some((array, from)) = (self.own_rule)(array, from, to) => self.convert(&array, &from, to),
            (HiveType::Binary, _) if to.is_string() => {
                self.convert(&(Arc::new(lossy_text(array.as_binary_view())) as _), &HiveType::String, to)
            }
            // Unlike Hive's cast, which wraps around, Arrow's gives NULL.
            _ if from.is_numeric() && to.is_integer() => Ok(arrow::compute::cast(array, &to.arrow())?),
            _ if from.is_primitive() && types::can_cast(from, to) => types::cast(array, from, to, self.zone),
            _ => Err(Error::execution(format!("the file holds {from}, which cannot be read as {to}"))),
        }
    }

    fn fields(self, array: &ArrayRef, from: &[Column], to: &[Column]) -> Result<ArrayRef> {
        let field = |position| {
            let stored = self.fields.find(from, to, position);
            let stored = stored.map(|stored| (array.as_struct().column(stored), &from[stored].data_type));
            self.column(stored, &to[position], array.len())
        };
        struct_array(to, (0..to.len()).map(field).collect::<Result<_>>()?, array.nulls().cloned())
    }
}
