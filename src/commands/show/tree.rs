//! `SHOW WAREHOUSE`: databases, tables and partitions as a tree, with their sizes and what looks amiss.

use indicatif::HumanBytes;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::commands::part::Part;
use crate::commands::{Context, Rows, msck};
use crate::error::Result;
use crate::syntax::ast;
use crate::warehouse::{
    self, DEFAULT_DATABASE, Database, FilePath, Location, Namespace, PartitionFilter, SYSTEM_DATABASE, Table, TableKind,
};

const BAR_WIDTH: u64 = 16;
/// Unless one table is asked for, only its largest partitions are drawn.
const PARTITIONS_SHOWN: usize = 5;
/// A folder has many small files if it has this many, and they average less than `SMALL_FILE_BYTES`.
const MANY_FILES: usize = 10;
const SMALL_FILE_BYTES: u64 = 4 << 20;
/// A partition is skewed if it is this many times the size of the middle one.
const SKEW_FACTOR: u64 = 5;

#[derive(Default)]
struct Node {
    label: String,
    /// Files and bytes; `None` for what has no files of its own.
    size: Option<(usize, u64)>,
    notes: Vec<String>,
    children: Vec<Node>,
}

impl Node {
    fn bytes(&self) -> u64 {
        self.size.map_or(0, |(_, bytes)| bytes)
    }

    fn parent(label: String, children: Vec<Node>) -> Self {
        let size =
            children.iter().filter_map(|child| child.size).fold((0, 0), |sum, size| (sum.0 + size.0, sum.1 + size.1));
        Self { label, size: Some(size), children, notes: Vec::new() }
    }
}

pub(super) fn show(context: &Context, database: Option<&ast::Ident>, table: Option<&ast::Ident>) -> Result<Rows> {
    let survey = Survey { context, namespace: context.placement()? };
    let metastore = context.metastore()?;
    let roots = match (database, table) {
        (Some(name), None)
            if metastore.database(&name.name)?.is_none()
                && metastore.table(&context.database, &name.name)?.is_some() =>
        {
            vec![survey.table(&context.table(&ast::TableName { database: None, name: name.clone() })?, usize::MAX)?]
        }
        (_, Some(name)) => {
            vec![survey.table(
                &context.table(&ast::TableName { database: database.cloned(), name: name.clone() })?,
                usize::MAX,
            )?]
        }
        (Some(_), None) => vec![survey.database(&context.database(database)?)?],
        (None, None) => survey.databases()?.iter().map(|database| survey.database(database)).try_collect()?,
    };
    Ok(Rows::lines("warehouse", draw(&roots)))
}

struct Survey<'a> {
    context: &'a Context,
    namespace: Namespace,
}

impl Survey<'_> {
    fn databases(&self) -> Result<Vec<Database>> {
        let metastore = self.context.metastore()?;
        let names = metastore.database_names()?.into_iter().filter(|name| name != SYSTEM_DATABASE);
        names.filter_map(|name| metastore.database(&name).transpose()).collect()
    }

    fn database(&self, database: &Database) -> Result<Node> {
        let tables = self.context.tables_in(&database.name)?;
        // A service that is down hides only its own tables.
        let node = |table: &Table| {
            self.table(table, PARTITIONS_SHOWN).or_else(|error| {
                let noted = Node { label: table.name.clone(), notes: vec![error.to_string()], ..Node::default() };
                self.context.monitor.check_cancelled().map(|()| noted)
            })
        };
        let mut children: Vec<Node> = tables.iter().map(node).try_collect()?;
        for folder in self.unknown_folders(database)? {
            let mut node = self.folder(format!("{}/", folder.name()), &folder)?;
            node.notes.push("no table uses this folder".to_owned());
            children.push(node);
        }
        Ok(Node::parent(database.name.clone(), children))
    }

    /// The folders in a database's own that lead to no table or database.
    fn unknown_folders(&self, database: &Database) -> Result<Vec<Location>> {
        let root = self.namespace.table_location(database, DEFAULT_DATABASE)?.join("..");
        if self.namespace.out_of_reach(&root).is_some() {
            return Ok(Vec::new());
        }
        let entries = warehouse::list(&self.namespace.path(&root)?)?
            .into_iter()
            .filter(|entry| entry.is_folder && !warehouse::is_hidden(&*entry.name()));
        let mut folders = entries.map(|entry| root.join(&entry.name())).collect_vec();
        for other in self.databases()? {
            let tables = if folders.is_empty() { Vec::new() } else { self.context.tables_in(&other.name)? };
            let used = tables.into_iter().filter_map(|table| table.location).chain([other.location]).collect_vec();
            folders.retain(|folder| !used.iter().any(|used| folder.contains(used)));
        }
        Ok(folders)
    }

    fn table(&self, table: &Table, partitions_shown: usize) -> Result<Node> {
        let label = match table.kind {
            TableKind::Managed => table.name.clone(),
            TableKind::External => format!("{} (external)", table.name),
            TableKind::View => format!("{} (view)", table.name),
            TableKind::MaterializedView => format!("{} (materialized view)", table.name),
        };
        let Some(folder) = &table.location else { return Ok(Node { label, ..Node::default() }) };
        if !table.is_partitioned() || self.namespace.out_of_reach(folder).is_some() {
            return self.folder(label, folder);
        }
        let parts = self.context.parts(table, None)?;
        let labelled =
            |part: &Part| Ok((part.partition.iter().map(|partition| &partition.name).join(""), part.folder()?.clone()));
        let mut node = Node::parent(label, self.folders(parts.iter().map(labelled).collect::<Result<_>>()?)?);
        mark_skew(&mut node.children);
        node.children = abridged(node.children, partitions_shown);
        if let Ok(differences) = msck::compare(self.context, table, &PartitionFilter::ALL)
            && let [first, rest @ ..] = differences.unknown.as_slice()
        {
            let others = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            node.notes.push(format!(
                "not in the metastore: {}{others} (MSCK REPAIR TABLE {})",
                first.name,
                table.full_name()
            ));
        }
        Ok(node)
    }

    fn folder(&self, label: String, folder: &Location) -> Result<Node> {
        Ok(self.folders(vec![(label, folder.clone())])?.remove(0))
    }

    fn folders(&self, labelled: Vec<(String, Location)>) -> Result<Vec<Node>> {
        let in_reach = labelled.iter().map(|(_, folder)| self.namespace.out_of_reach(folder).is_none()).collect_vec();
        let reachable = labelled.iter().zip(&in_reach).filter(|(_, in_reach)| **in_reach);
        let mut sizes = self.context.look_in(reachable.map(|((_, folder), _)| Ok(folder)), size)?.into_iter();
        let node = |((label, folder), in_reach): ((String, Location), bool)| {
            let size = if in_reach { sizes.next().flatten() } else { None };
            let note = match size {
                None => Some(format!("{folder} is {}", if in_reach { "missing" } else { "out of reach" })),
                Some((files, bytes)) => (files >= MANY_FILES && bytes / (files as u64) < SMALL_FILE_BYTES)
                    .then(|| "many small files".to_owned()),
            };
            Node { label, size, notes: Vec::from_iter(note), children: Vec::new() }
        };
        Ok(labelled.into_iter().zip(in_reach).map(node).collect())
    }
}

/// Files and bytes; `None` if the folder is missing.
fn size(folder: &FilePath) -> Result<Option<(usize, u64)>> {
    let files = warehouse::data_files(folder)?;
    let exists = !files.is_empty() || warehouse::status(folder)?.is_some();
    Ok(exists.then(|| (files.len(), files.iter().map(|file| file.len).sum())))
}

fn mark_skew(partitions: &mut [Node]) {
    let sizes = partitions.iter().map(Node::bytes).filter(|bytes| *bytes > 0).sorted().collect_vec();
    let Some(&median) = sizes.get(sizes.len() / 2) else { return };
    for partition in partitions.iter_mut().filter(|partition| partition.bytes() / median >= SKEW_FACTOR) {
        partition.notes.push(format!("skew: {} times the median", partition.bytes() / median));
    }
}

/// Keeps those with notes and the largest, in their order, and sums up the rest.
fn abridged(partitions: Vec<Node>, limit: usize) -> Vec<Node> {
    if partitions.len() <= limit.saturating_add(1) {
        return partitions;
    }
    let mut ranked = partitions
        .into_iter()
        .sorted_by_key(|node| (node.notes.is_empty(), std::cmp::Reverse(node.bytes())))
        .collect_vec();
    let rest = ranked.split_off(limit);
    ranked.sort_by(|a, b| a.label.cmp(&b.label));
    ranked.push(Node { children: Vec::new(), ..Node::parent(format!("… {} more", rest.len()), rest) });
    ranked
}

fn draw(roots: &[Node]) -> Vec<String> {
    let mut lines = Vec::new();
    roots.iter().for_each(|root| flatten(root, "", "", &mut lines));
    let width = lines.iter().map(|(label, _)| label.width()).max().unwrap_or(0);
    let largest = roots.iter().map(Node::bytes).max().unwrap_or(0);
    let line = |(label, node): (String, &Node)| {
        let (files, bytes) = node.size.map_or_else(Default::default, |(files, bytes)| {
            (format!("{files} {}", if files == 1 { "file " } else { "files" }), HumanBytes(bytes).to_string())
        });
        let (padding, bar) = (" ".repeat(width - label.width()), bar(node.bytes(), largest));
        let notes = node.notes.iter().map(|note| format!("! {note}")).join("  ");
        format!("{label}{padding} {files:>12} {bytes:>11}  {bar:<0$}  {notes}", BAR_WIDTH as usize)
            .trim_end()
            .to_owned()
    };
    lines.into_iter().map(line).collect()
}

/// Each node in order, with its label after the tree's lines.
fn flatten<'a>(node: &'a Node, lead: &str, indent: &str, lines: &mut Vec<(String, &'a Node)>) {
    lines.push((format!("{lead}{}", node.label), node));
    for (index, child) in node.children.iter().enumerate() {
        let (branch, trunk) = if index + 1 == node.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        flatten(child, &format!("{indent}{branch}"), &format!("{indent}{trunk}"), lines);
    }
}

fn bar(bytes: u64, largest: u64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = bytes.saturating_mul(BAR_WIDTH * 8).div_ceil(largest.max(1)) as usize;
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}
