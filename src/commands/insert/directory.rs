//! `INSERT OVERWRITE [LOCAL] DIRECTORY`.

use super::Loader;
use super::reducers::with_reducers;
use crate::commands::Context;
use crate::error::Result;
use crate::exec::write::Scheme;
use crate::formats::Layout;
use crate::formats::registry::TEXTFILE;
use crate::plan::{Edit, Item, Query};
use crate::settings::keys;
use crate::syntax::ast;
use crate::types::{Column, HiveType};
use crate::warehouse::{Claims, Location, Table};

pub struct Export {
    pub folder: Location,
    layout: Layout,
    pub query: Query,
}

impl Export {
    pub fn new(
        context: &Context,
        folder: Location,
        clauses: &ast::StorageClauses,
        query: Query,
        claims: &mut Claims,
    ) -> Result<Self> {
        // Hive gives the columns these names, and writes a bare NULL as a string.
        let item = |(position, column): (usize, Column)| Item {
            cast: (column.data_type == HiveType::Void).then_some(HiveType::String),
            ..Item::column(format!("_col{position}"), position)
        };
        let items = query.columns().into_iter().enumerate().map(item).collect();
        let query = query.edited(Edit::Select(items), &context.planner())?;
        let columns = query.columns();
        let storage = context.storage(clauses, TEXTFILE.names[0], columns)?.into();
        let mut layout =
            Layout::of(&Table { storage, ..Table::default() }, None, &context.settings, &context.namespace()?);
        // A single column is a line that the query has laid out itself, as with `concat_ws`.
        if matches!(&layout.columns[..], [only] if only.data_type.is_primitive()) {
            layout.settings.set(keys::CHECK_SEPARATORS.name(), "false")?;
        }
        query.claim(claims);
        claims.write_location(&folder);
        Ok(Self { folder, layout, query })
    }

    pub fn run(self, loader: &mut Loader) -> Result<()> {
        let (query, buckets) = with_reducers(self.query, &loader.context.planner())?;
        let scheme = Scheme { buckets, ..Scheme::plain(self.layout) };
        let Some(destination) = loader.destination(scheme, &self.folder)? else { return Ok(()) };
        loader.transaction.clear_export_folder(&self.folder)?;
        let written = loader.write(query, &destination, self.folder.is_local())?;
        let place = if self.folder.is_local() { "local directory" } else { "directory" };
        loader.context.monitor.info(format!("Moving data to {place} {}", self.folder.path()));
        loader.publish(written.into_iter().flat_map(|whole| whole.files).collect(), &self.folder)
    }
}
