//! Every key that we act on, by area.

use super::Declaration;

/// Declares keys. The doc comment is the help that users read; `of […]` limits a key to those lower-case values.
macro_rules! keys {
    ($($(#[doc = $help:literal])+ $constant:ident: $type:ty = $name:literal, $default:literal $(, of $choices:expr)?;)*) => {
        $(
            $(#[doc = $help])+
            pub const $constant: crate::settings::Key<$type> =
                crate::settings::Key::new($name, $default, keys!(@choices $($choices)?), concat!($($help),+));
        )*
        pub(super) const DECLARED: &[crate::settings::Declaration] = &[$($constant.declaration),*];
    };
    (@choices) => { &[] };
    (@choices $choices:expr) => { &$choices };
}

mod ballista;
mod metastore;
mod queries;
mod reading;
mod shell;
mod storage;
mod tables;
mod typing;
mod warehouse;
mod writing;

pub use self::{
    ballista::*, metastore::*, queries::*, reading::*, shell::*, storage::*, tables::*, typing::*, warehouse::*,
    writing::*,
};

/// The declarations, under the headings of the reference page.
pub const AREAS: &[(&str, &[Declaration])] = &[
    ("Shell", shell::DECLARED),
    ("Warehouse", warehouse::DECLARED),
    ("HDFS and S3", storage::DECLARED),
    ("Hive Metastore", metastore::DECLARED),
    ("Tables", tables::DECLARED),
    ("Queries", queries::DECLARED),
    ("Types and time", typing::DECLARED),
    ("Reading", reading::DECLARED),
    ("Writing", writing::DECLARED),
    ("Ballista", ballista::DECLARED),
];

pub fn all() -> impl Iterator<Item = &'static Declaration> {
    AREAS.iter().flat_map(|(_, declarations)| *declarations)
}

pub fn find(name: &str) -> Option<&'static Declaration> {
    all().find(|declaration| declaration.name == name)
}

/// Whether a key decides where files and the catalog are, or how they are committed.
pub fn concerns_warehouse(name: &str) -> bool {
    warehouse::DECLARED.iter().chain(metastore::DECLARED).any(|declaration| declaration.name == name)
        || concerns_services(name)
}

/// Whether a key may say how to reach HDFS or S3. Most such keys are Hadoop's, and not declared here.
pub fn concerns_services(name: &str) -> bool {
    ["fs.", "dfs.", "ipc.", "hadoop.", "hivesh.fs."].iter().any(|start| name.starts_with(start))
}
