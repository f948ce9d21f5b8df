//! All that a warehouse holds, in a form that can be compared.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::warehouse::{Location, PartitionFilter, Warehouse};

use crate::support::Sandbox;

#[derive(Debug, PartialEq)]
pub struct State {
    catalog: Vec<String>,
    /// `None` for a folder.
    files: BTreeMap<PathBuf, Option<String>>,
}

impl State {
    /// As the next process sees it, after any recovery. It leaves out times, and checks that nothing is left over.
    pub fn of(sandbox: &Sandbox) -> Self {
        let warehouse = Warehouse::open(&sandbox.path("home"), Monitor::default()).unwrap();
        let root = Location::parse("/").unwrap();
        let locked = warehouse.read(&Settings::default(), "look", |claims| {
            claims.read_location(&root);
            Ok(())
        });
        drop(locked.unwrap());
        for folder in ["home/staging", "home/locks"] {
            assert_eq!(tree(&sandbox.path(folder)), BTreeMap::new(), "left in {folder}");
        }
        assert_eq!(fs::read(sandbox.path("home/journal")).unwrap(), b"");
        Self { catalog: catalog(&warehouse), files: tree(&sandbox.path("home/fs")) }
    }
}

fn catalog(warehouse: &Warehouse) -> Vec<String> {
    let metastore = warehouse.metastore().unwrap();
    let mut objects = Vec::new();
    for database in metastore.database_names().unwrap() {
        objects.push(format!("{:?}", metastore.database(&database).unwrap()));
        for (name, _) in metastore.table_names(&database).unwrap() {
            let mut table = metastore.table(&database, &name).unwrap().unwrap();
            for mut partition in metastore.partitions(&table, &PartitionFilter::ALL).unwrap() {
                partition.create_time = 0;
                partition.properties.retain(|key, _| !key.to_lowercase().ends_with("time"));
                objects.push(format!("{partition:?}"));
            }
            table.create_time = 0;
            table.properties.retain(|key, _| !key.to_lowercase().ends_with("time"));
            objects.push(format!("{table:?}"));
        }
    }
    objects
}

/// Everything below a folder, by relative path.
pub fn tree(root: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let content = fs::read(&path).ok().map(|bytes| bytes.escape_ascii().to_string());
            found.insert(path.strip_prefix(root).unwrap().to_owned(), content);
            folders.extend(Some(path).filter(|path| path.is_dir()));
        }
    }
    found
}

/// A new sandbox with the same files, and the same times on them.
pub fn copy_of(folder: &Path) -> Sandbox {
    let copy = Sandbox::new();
    assert!(copy.command("cp").arg("-Rp").arg(folder.join(".")).arg(".").status().unwrap().success());
    copy
}
