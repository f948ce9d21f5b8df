//! `INSERT`, and the path by which every other statement stores the rows of a query.
//!
//! A [`Target`] says where rows go, an [`Insertion`] fits a query to it, and a [`Loader`] writes the rows to staging
//! and tells the transaction where each file belongs.

mod directory;
mod insertion;
mod loader;
mod partitions;
mod reducers;
mod source;
pub(super) mod statistics;
mod target;

use itertools::Itertools;

use super::Context;
use crate::error::{Error, Result};
use crate::plan::Planner;
use crate::syntax::ast::{self, Destination};
use crate::warehouse::Claims;
use directory::Export;
pub(super) use insertion::{Insertion, default_of};
pub(super) use loader::{Loader, Replaced};
pub(super) use source::fixed_source;
pub(super) use target::{Mode, Target};

pub(super) enum Branch {
    Table(Insertion),
    Directory(Export),
}

/// Every branch reads the warehouse as it was before the statement, and all of them commit together.
pub(super) fn run(context: &Context, insert: &ast::Insert) -> Result<()> {
    let mut planner = context.planner();
    let (mut branches, mut transaction) =
        context.write(|claims| resolve(context, &planner, &insert.branches, claims))?;
    if let Some(name) = branches.iter().filter_map(Branch::sole_output).duplicates().next() {
        return Err(Error::numbered(10087, format!("The same output cannot be present multiple times: {name}")));
    }
    let mut loader = Loader::new(context, &mut transaction);
    if branches.iter().filter(|branch| branch.is_volatile()).count() > 1 && !context.check_only {
        let mut rewritten = insert.branches.clone();
        source::fix_rows(&mut loader, &mut planner, &mut rewritten)?;
        branches = resolve(context, &planner, &rewritten, &mut Claims::default())?;
    }
    for branch in branches {
        match branch {
            Branch::Table(insertion) => insertion.run(&mut loader)?,
            Branch::Directory(export) => export.run(&mut loader)?,
        }
    }
    transaction.commit()
}

/// The branches, less those that `IF NOT EXISTS` leaves with nothing to do.
pub(super) fn resolve(
    context: &Context,
    planner: &Planner,
    branches: &[ast::InsertBranch],
    claims: &mut Claims,
) -> Result<Vec<Branch>> {
    branches.iter().filter_map(|branch| resolve_one(context, planner, branch, claims).transpose()).collect()
}

fn resolve_one(
    context: &Context,
    planner: &Planner,
    branch: &ast::InsertBranch,
    claims: &mut Claims,
) -> Result<Option<Branch>> {
    match &branch.destination {
        Destination::Table { target: name, overwrite, if_not_exists, columns } => {
            let target =
                Target::resolve(context, name, if *overwrite { Mode::Overwrite } else { Mode::Append }, claims)?;
            let is_skipped = *if_not_exists && target.exists(context)?;
            let insertion = Insertion::of_statement(planner, target, columns, &branch.query);
            let insertion = insertion.map_err(|error| error.at(name.table.span()))?;
            insertion.claim(claims);
            Ok((!is_skipped).then_some(Branch::Table(insertion)))
        }
        Destination::Directory { path, local, storage } => {
            let folder = context.location(path, *local)?;
            Ok(Some(Branch::Directory(Export::new(context, folder, storage, planner.query(&branch.query)?, claims)?)))
        }
    }
}

impl Branch {
    fn is_volatile(&self) -> bool {
        match self {
            Self::Table(Insertion { query, .. }) | Self::Directory(Export { query, .. }) => query.is_volatile(),
        }
    }

    /// The one table, partition or folder that the branch fills, unless its rows decide that.
    fn sole_output(&self) -> Option<String> {
        match self {
            Self::Table(Insertion { target, .. }) => target.dynamic_keys().is_empty().then(|| target.to_string()),
            Self::Directory(export) => Some(export.folder.to_string()),
        }
    }
}
