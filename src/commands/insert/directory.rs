//! `INSERT OVERWRITE [LOCAL] DIRECTORY`.

use super::Loader;
use super::reducers::with_reducers;
use crate::commands::Context;
use crate::error::Result;
use crate::exec::write::{self, Destination};
use crate::formats::Layout;
use crate::formats::registry::TEXTFILE;
use crate::functions::operators;
use crate::plan::Query;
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
        let planner = context.planner();
        let mut outputs = Vec::new();
        // Hive gives the columns these names, and writes a bare NULL as a string.
        for (position, value) in query.values().into_iter().enumerate() {
            let data_type = if value.data_type == HiveType::Void { HiveType::String } else { value.data_type.clone() };
            outputs.push((format!("_col{position}"), operators::cast(value, &data_type, &planner.environment)?));
        }
        let columns = outputs.iter().map(|(name, value)| Column::new(name, value.data_type.clone())).collect();
        let storage = context.storage(clauses, TEXTFILE.names[0], columns)?.into();
        let mut layout =
            Layout::of(&Table { storage, ..Table::default() }, None, &context.settings, &context.namespace()?);
        // A single column is a line that the query has laid out itself, as with `concat_ws`.
        if outputs.len() == 1 && outputs[0].1.data_type.is_primitive() {
            layout.settings.set(keys::CHECK_SEPARATORS.name(), "false")?;
        }
        query.claim(claims);
        claims.write_location(&folder);
        Ok(Self { folder, layout, query: query.select(outputs) })
    }

    pub fn run(self, loader: &mut Loader) -> Result<()> {
        let Some(destination) = loader.destination(&self.layout, &self.folder)? else { return Ok(()) };
        loader.transaction.clear_export_folder(&self.folder)?;
        let (query, buckets) = with_reducers(self.query, &loader.context.settings);
        let written = write::write(loader.start(query)?, &Destination { buckets, ..destination })?;
        let place = if self.folder.is_local() { "local directory" } else { "directory" };
        loader.context.monitor.info(format!("Moving data to {place} {}", self.folder.path()));
        loader.publish(written.into_iter().flat_map(|whole| whole.files).collect(), &self.folder)
    }
}
