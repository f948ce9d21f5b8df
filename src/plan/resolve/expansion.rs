//! The text that a view stores. With stars expanded and names qualified, it keeps its meaning as tables gain columns.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Resolver, Selection};
use crate::error::{Result, Span};
use crate::plan::Output;
use crate::syntax::ast;
use crate::syntax::lexer::backquoted;
use crate::warehouse::Table;

/// For the start of each part of the text that is replaced, its end and its replacement.
pub(super) type Edits = BTreeMap<usize, (usize, String)>;

impl Resolver<'_> {
    pub fn expand(&mut self, name: &str, query: &ast::Query, text: &str) -> Result<(Selection, String)> {
        self.expanding.push(name.to_owned());
        self.frame.edits = Some(Edits::new());
        let selection = self.query(query)?;
        let (mut expanded, mut position) = (String::new(), query.span.start);
        for (start, (end, replacement)) in self.frame.edits.take().unwrap_or_default() {
            if let Some(kept) = text.get(position..start) {
                expanded.extend([kept, &replacement]);
                position = end;
            }
        }
        expanded.push_str(text.get(position..query.span.end).unwrap_or_default());
        Ok((selection, expanded))
    }

    pub(super) fn note_table(&mut self, span: Span, table: &Table) {
        self.note(span, || format!("{}.{}", backquoted(&table.database), backquoted(&table.name)));
    }

    pub(super) fn note_columns<'o>(&mut self, span: Span, columns: impl IntoIterator<Item = &'o Output>) {
        let qualified =
            |column: &Output| column.table.as_deref().into_iter().chain([&*column.name]).map(backquoted).join(".");
        self.note(span, || columns.into_iter().map(qualified).join(", "));
    }

    fn note(&mut self, span: Span, replacement: impl FnOnce() -> String) {
        if let Some(edits) = &mut self.frame.edits {
            edits.insert(span.start, (span.end, replacement()));
        }
    }
}
