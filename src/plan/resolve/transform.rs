//! `TRANSFORM`, `MAP` and `REDUCE`.

use std::sync::Arc;

use itertools::Itertools;

use super::from::check_unique;
use super::{Resolver, Selection};
use crate::error::{Error, Result};
use crate::exec::operators::{ESCAPED_SEPARATOR, Script};
use crate::formats::registry::TEXTFILE;
use crate::formats::{Layout, set_row_format};
use crate::plan::{Operator, Output};
use crate::settings::keys;
use crate::syntax::ast;
use crate::types::{Column, HiveType};
use crate::warehouse::Storage;

/// The classes that a query may name to say that rows are lines of text.
const LINE_CLASSES: [&str; 2] =
    ["org.apache.hadoop.hive.ql.exec.TextRecordReader", "org.apache.hadoop.hive.ql.exec.TextRecordWriter"];

impl Resolver<'_> {
    pub(super) fn transform(&mut self, input: Selection, transform: &ast::Transform) -> Result<Selection> {
        let mut classes = transform.record_reader.iter().chain(&transform.record_writer);
        if let Some(class) = classes.find(|class| !LINE_CLASSES.contains(&class.value.as_str())) {
            return Err(Error::unsupported(format_args!("The Java class {}", class.value)).at(class.span));
        }
        check_unique(transform.columns.iter().map(|(name, _)| name))?;
        let mut produced = transform
            .columns
            .iter()
            .map(|(name, data_type)| Column::new(&name.name, data_type.clone()).with_lowercase_fields())
            .collect_vec();
        if produced.is_empty() {
            produced.extend(["key", "value"].map(|name| Column::new(name, HiveType::String)));
        }
        let columns =
            produced.iter().map(|column| self.columns.add(&column.name, column.data_type.clone())).collect_vec();
        let outputs = columns.iter().map(|&id| Output::new(&self.columns[id].name, self.columns.value(id))).collect();
        let given =
            input.outputs.iter().map(|output| Column::new(&output.name, output.value.data_type.clone())).collect();

        let escaped = self.planner.settings().get(&keys::TRANSFORM_ESCAPE);
        let mut output = self.script_layout(produced, transform.output_format.as_ref())?;
        if transform.output_format.is_none() {
            let separator = if escaped { ESCAPED_SEPARATOR } else { b'\t' };
            output.properties.insert("field.delim".into(), char::from(separator).into());
            output
                .properties
                .insert("serialization.last.column.takes.rest".into(), transform.columns.is_empty().to_string());
        }
        let script = Arc::new(Script {
            command: transform.script.value.clone(),
            files: self.planner.added_files.to_vec(),
            input: self.script_layout(given, transform.input_format.as_ref())?,
            plain_input: transform.input_format.is_none(),
            output,
            escaped,
            monitor: self.planner.monitor.clone(),
        });
        let arguments = input.outputs.into_iter().map(|output| output.value.expr).collect();
        Ok(Selection { node: input.node.then(Operator::Transform { arguments, columns, script }), outputs })
    }

    fn script_layout(&self, columns: Vec<Column>, format: Option<&ast::RowFormat>) -> Result<Layout> {
        let layout = Layout::new(TEXTFILE, columns, self.planner.settings());
        let mut storage = Storage { serde: layout.serde.clone(), ..Storage::default() };
        format.into_iter().try_for_each(|format| set_row_format(&mut storage, format))?;
        Ok(Layout { serde: storage.serde, properties: storage.serde_properties, ..layout })
    }
}
