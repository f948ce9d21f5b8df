//! A resolved query, from its pruning to its rows.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;

use datafusion_expr::Expr;

use super::exprs::columns_in;
use super::lower::{Order, Readings, lower, lower_in_stages};
use super::optimize::{order_joins, propagate_constants, prune, push_filters};
use super::recipe::OpenedScan;
use super::resolve::Selection;
use super::{ColumnId, Columns, Edit, Ending, Files, Item, Node, Operator, Planner, Recipe, Scan, Spread, Stage};
use crate::error::{Error, Result};
use crate::exec::scan::{TableScan, listing_of};
use crate::exec::{Batches, Engine};
use crate::formats::registry::Serde;
use crate::functions::operators::{as_printed, cast};
use crate::functions::{Environment, SortKey, Typed};
use crate::settings::keys;
use crate::types::{Column, HiveType};
use crate::warehouse::{Claims, FilePath, FileStatus, Partition, Table};

/// A column of a query's result.
#[derive(Clone, Debug)]
pub struct Output {
    pub name: String,
    /// The alias of the table, if the select list gave one or used a star.
    pub table: Option<Arc<str>>,
    /// Over the columns of the query's root.
    pub value: Typed,
}

impl Output {
    pub(super) fn new(name: impl Into<String>, value: Typed) -> Self {
        Self { name: name.into(), table: None, value }
    }

    pub(super) fn column(&self) -> Column {
        Column::new(&self.name, self.value.data_type.clone())
    }
}

#[derive(Clone)]
pub struct Query {
    root: Node,
    labels: Columns,
    outputs: Vec<Output>,
    opened: bool,
    /// Kept only if the query may run on a cluster.
    recipe: Option<Box<Recipe>>,
}

impl Query {
    pub(super) fn new(selection: Selection, labels: Columns, planner: &Planner<'_>) -> Result<Self> {
        let mut root = push_filters(selection.node, Vec::new(), &labels);
        root.try_each_scan(&mut |scan| prune(scan, planner, &labels))?;
        if root.descendants().any(is_cartesian) {
            planner.settings().allow(&keys::STRICT_CARTESIAN_PRODUCT, "Cartesian products")?;
        }
        let mut outputs = selection.outputs;
        propagate_constants(&root, &mut outputs);
        Ok(Self { root, labels, outputs, opened: false, recipe: None })
    }

    pub(super) fn made_by(self, recipe: Option<Recipe>) -> Self {
        Self { recipe: recipe.map(Box::new), ..self }
    }

    /// A part of another query.
    pub(super) fn of_columns(root: Node, labels: Columns, columns: &[ColumnId]) -> Self {
        let outputs = columns.iter().map(|id| Output::new("key", labels.value(*id))).collect();
        Self { root, labels, outputs, opened: false, recipe: None }
    }

    pub(super) fn root_mut(&mut self) -> &mut Node {
        &mut self.root
    }

    pub fn root(&self) -> &Node {
        &self.root
    }

    pub fn labels(&self) -> &Columns {
        &self.labels
    }

    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    pub fn columns(&self) -> Vec<Column> {
        self.outputs.iter().map(Output::column).collect()
    }

    /// The names as `hive.resultset.use.unique.column.names` has them, such as `t.id`. A repeat is `t.id_1`.
    pub fn headers(&self) -> Vec<String> {
        let header = |output: &Output| match &output.table {
            Some(table) => format!("{table}.{}", output.name),
            None => output.name.clone(),
        };
        let mut taken = HashSet::new();
        let unique = |header: String| {
            let numbered = (1..).map(|number| format!("{header}_{number}"));
            std::iter::once(header.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
        };
        self.outputs.iter().map(header).map(unique).collect()
    }

    pub(super) fn values(&self) -> Vec<Typed> {
        self.outputs.iter().map(|output| output.value.clone()).collect()
    }

    /// [`Self::values`], in the types that Hive prints them as. They differ only in a query so simple that it runs as
    /// a fetch; the rows of any other pass through a file of the declared types.
    fn printed_values(&self, environment: &Environment) -> Result<Vec<Typed>> {
        let mut definitions = Vec::new();
        for node in self.root.descendants() {
            match &node.operator {
                _ if environment.settings.get(&keys::FETCH_CONVERSION) != "more" => return Ok(self.values()),
                Operator::Compute(computed) => definitions.extend(computed),
                Operator::Scan(_) | Operator::Values { .. } | Operator::Filter(_) => {}
                Operator::Generate { .. } | Operator::Limit { .. } => {}
                _ => return Ok(self.values()),
            }
        }
        let printed = |Output { value, .. }: &Output| {
            let definition = definitions.iter().find(|(id, _)| id.expr() == value.expr);
            let definition = definition.map_or(&value.expr, |(_, expr)| expr);
            match self.declared_type(definition, &value.data_type).filter(|declared| **declared != value.data_type) {
                Some(declared) => cast(value.clone(), declared, environment),
                None => Ok(as_printed(value.clone(), definition)),
            }
        };
        self.outputs.iter().map(printed).collect()
    }

    /// The type as the catalog spells it, for a part of a column of ORC or Parquet, whose SerDes keep the letter case of
    /// a struct's fields.
    fn declared_type(&self, expr: &Expr, seen: &HiveType) -> Option<&HiveType> {
        let read = columns_in([expr]);
        let keeps_case =
            |scan: &&Scan| matches!(Serde::from_class(&scan.table.storage.serde), Ok(Serde::Orc | Serde::Parquet));
        let columns =
            self.root.scans().filter(keeps_case).flat_map(|scan| scan.columns.iter().zip(&scan.table.storage.columns));
        columns.filter(|(id, _)| read.contains(id)).find_map(|(_, column)| part_seen_as(&column.data_type, seen))
    }

    pub fn edited(mut self, edit: Edit, planner: &Planner<'_>) -> Result<Self> {
        match &edit {
            Edit::Print(names) => {
                let named = names.iter().zip(self.printed_values(&planner.environment)?);
                self.outputs = named.map(|(name, value)| Output::new(name, value)).collect();
            }
            Edit::Select(items) => {
                let old = Vec::from_iter(self.outputs.drain(..).map(|output| (output.name, output.value)));
                let output = |item: &Item| Ok(Output::new(&item.name, item.bind(&old, planner)?));
                self.outputs = items.iter().map(output).collect::<Result<_>>()?;
            }
            Edit::AddDistribution => {
                if let Operator::Sort { distribute, .. } = &self.root.operator {
                    self.outputs.extend(distribute.iter().map(|key| Output::new("key", key.clone())));
                }
            }
            Edit::Sort(positions) => {
                let key = |&(position, ascending): &(usize, bool)| SortKey {
                    value: self.outputs[position].value.clone(),
                    ascending,
                    nulls_first: ascending,
                };
                let sort = Operator::Sort { keys: positions.iter().map(key).collect(), distribute: Vec::new() };
                self.root.update(|root| root.then(sort));
            }
        }
        if let Some(recipe) = &mut self.recipe {
            recipe.edits.push(edit);
        }
        Ok(self)
    }

    /// Reads just these partitions of the query's one table.
    pub fn of_partitions(mut self, partitions: &[Partition]) -> Self {
        let Ok(()) = self.root.try_each_scan(&mut |scan| -> Result<(), Infallible> {
            scan.partitions = partitions.to_vec();
            Ok(())
        });
        self
    }

    /// Makes a query of one table without partitions read these files, wherever they lie, in place of its own.
    pub fn of_files(mut self, files: &[FileStatus]) -> Result<Self> {
        self.root.try_each_scan(&mut |scan| -> Result<()> {
            scan.given_files = Some(files.to_vec());
            Ok(())
        })?;
        Ok(self)
    }

    /// Makes `table`, which `FROM` names first, give only the rows of these files, which lie in these partitions.
    pub fn limit_first_scan(
        &mut self,
        table: &Table,
        partitions: &[Partition],
        files: &HashSet<FilePath>,
    ) -> Result<()> {
        let mut node = &mut self.root;
        while !node.inputs.is_empty() {
            node = &mut node.inputs[0];
        }
        match &mut node.operator {
            Operator::Scan(scan) if scan.table.full_name() == table.full_name() => {
                let names: HashSet<_> = partitions.iter().map(|partition| &partition.name).collect();
                scan.partitions.retain(|partition| names.contains(&partition.name));
                scan.only_files = Some(files.clone());
                Ok(())
            }
            _ => Err(Error::internal("A query does not begin with the table that it rewrites")),
        }
    }

    /// Whether a call such as `rand()` helps to choose the rows.
    pub fn is_volatile(&self) -> bool {
        self.root.descendants().any(|node| match node.operator.clone() {
            Operator::Scan(scan) => scan.filters.iter().any(Expr::is_volatile),
            mut other => other.exprs_mut().iter().any(|expr| expr.is_volatile()),
        })
    }

    /// The tables that the query reads, through views too.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.root.scans().map(|scan| &*scan.table)
    }

    pub fn claim(&self, claims: &mut Claims) {
        self.root.scans().for_each(|scan| claims.read_table(&scan.table, &scan.partitions));
    }

    /// Lists the files, and orders the joins by their sizes. The query's claims must be locked.
    pub fn open(&mut self, planner: &Planner<'_>) -> Result<()> {
        if self.opened {
            return Ok(());
        }
        let mut recipe = self.recipe.take();
        self.open_scans(|scan| {
            let files = scan.list(planner)?;
            if let Some(recipe) = &mut recipe {
                let partitions = scan.partitions.clone();
                recipe.scans.push(OpenedScan { partitions, files: files.scan.listing(), rows: files.rows() });
            }
            Ok(())
        })?;
        self.recipe = recipe;
        Ok(())
    }

    /// `open` must give a scan its files.
    pub(super) fn open_scans(&mut self, mut open: impl FnMut(&mut Scan) -> Result<()>) -> Result<()> {
        self.opened = true;
        self.root.try_each_scan(&mut open)?;
        order_joins(&mut self.root);
        Ok(())
    }

    /// Opens the query, and says whether it should run on the session's cluster.
    pub fn is_for_cluster(&mut self, planner: &Planner<'_>, engine: &Engine) -> Result<bool> {
        self.prune_by_joins(planner, engine)?;
        self.open(planner)?;
        let has_files = |scan: &Scan| scan.files.as_ref().is_some_and(|files| files.scan.bytes() > 0);
        if self.recipe.is_none() || !self.root.scans().any(has_files) {
            return Ok(false);
        }
        let private = self.tables().find(|table| table.temporary || table.is_system());
        if let Some(table) = private {
            planner
                .monitor
                .info(format!("Running without the cluster, since only this process can read {}", table.name));
        }
        Ok(private.is_none())
    }

    /// What an executor needs to plan a query that [`Self::is_for_cluster`].
    pub fn recipe(&self) -> Result<&Recipe> {
        self.recipe.as_deref().ok_or_else(|| Error::internal("A query was not planned for a cluster"))
    }

    /// The open query, cut up for a cluster. Each stage comes after its inputs, and the last gives the result.
    pub fn stages(&self, planner: &Planner<'_>, spread: Spread<'_>, ending: Ending) -> Result<Vec<Stage>> {
        lower_in_stages(self, planner, spread, ending)
    }

    /// The rows in order. The columns of the batches are told apart by position, not by name.
    pub fn start(mut self, planner: &Planner<'_>, engine: &Engine) -> Result<Batches> {
        self.open(planner)?;
        engine.run(lower(&self, planner, Order::Kept, None)?)
    }

    /// The rows in several parts, as [`Engine::run_parallel`] gives them. Sorted rows come in one part.
    pub fn start_parallel(mut self, planner: &Planner<'_>, engine: &Engine) -> Result<Vec<Batches>> {
        self.open(planner)?;
        engine.run_parallel(lower(&self, planner, Order::Any, None)?)
    }

    /// Runs the query and drops its rows, to learn what each operator produces.
    pub fn analyze(&mut self, planner: &Planner<'_>, engine: &Engine) -> Result<Readings> {
        self.open(planner)?;
        let mut readings = Readings::default();
        engine.run(lower(self, planner, Order::Kept, Some(&mut readings))?)?.try_for_each(|batch| batch.map(drop))?;
        Ok(readings)
    }
}

impl Scan {
    /// The scan's files, which are listed only once.
    pub(super) fn list(&mut self, planner: &Planner<'_>) -> Result<Arc<Files>> {
        if let Some(files) = &self.files {
            return Ok(Arc::clone(files));
        }
        let (given, settings) = (self.given_files.as_deref().map(listing_of), planner.settings());
        let mut files =
            TableScan::new(planner.warehouse, &self.table, &self.partitions, given, settings, planner.monitor)?;
        if let Some(only) = &self.only_files {
            files.retain_files(|file| only.contains(file));
        }
        Ok(Arc::clone(self.files.insert(Arc::new(Files::new(files)))))
    }
}

/// Joining a single row, as a scalar subquery does, multiplies nothing.
fn is_cartesian(node: &Node) -> bool {
    let Operator::Join { kind, conditions } = &node.operator else { return false };
    kind.gives_right_columns() && conditions.is_empty() && !node.inputs.iter().any(Node::has_one_row_at_most)
}

fn part_seen_as<'a>(declared: &'a HiveType, seen: &HiveType) -> Option<&'a HiveType> {
    match declared {
        _ if declared.with_field_names(&str::to_lowercase) == *seen => Some(declared),
        HiveType::Array(part) | HiveType::Map(_, part) => part_seen_as(part, seen),
        HiveType::Struct(fields) => fields.iter().find_map(|field| part_seen_as(&field.data_type, seen)),
        _ => None,
    }
}
