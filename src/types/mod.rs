//! Hive's types, their Arrow layout, and the one text form of each that casts, files and the screen share.

mod hive_type;
mod layout;
mod type_name;

pub use hive_type::{Column, HiveType};
pub use layout::{NANOS_TYPE, arrow_fields, arrow_schema, list_array, map_array, struct_array};
