//! `VALUES`, which is evaluated here, a column at a time.

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::interleave;
use datafusion_common::ScalarValue;
use indexmap::IndexMap;
use itertools::Itertools;

use super::{Resolver, Scope, Selection};
use crate::error::{Error, Result, Span};
use crate::formats::batch;
use crate::plan::{Node, Operator, Output};
use crate::syntax::ast;
use crate::types::{HiveType, can_cast, cast, common_type};

/// The cells of one column, sorted by type so that each type converts in one call.
#[derive(Default)]
struct Cells {
    /// With the place of the type's first cell.
    by_type: IndexMap<HiveType, (Span, Vec<ScalarValue>)>,
    /// For each row, the index of its type and its index among that type's cells.
    rows: Vec<(usize, usize)>,
}

impl Resolver<'_> {
    /// The columns have the types `targets` if those fit in number, and else the common type of their cells.
    pub fn values(&mut self, rows: &[Vec<ast::Expr>], targets: &[HiveType]) -> Result<Selection> {
        let width = rows.first().map_or(0, Vec::len);
        let mut cells = (0..width).map(|_| Cells::default()).collect_vec();
        let scope = Scope::default();
        for row in rows {
            self.planner.monitor.check_cancelled()?;
            if row.len() != width {
                let message =
                    format!("The rows of VALUES differ: the first has {width} values, and this one {}", row.len());
                return Err(Error::semantic(message).at(row.first().map_or_else(Span::default, |cell| cell.span)));
            }
            for (cells, expr) in cells.iter_mut().zip(row) {
                let value = self.bind(expr, &scope)?.folded().map_err(|error| error.at(expr.span))?;
                let constant = value.constant().cloned().unwrap_or(ScalarValue::Null);
                let entry = cells.by_type.entry(value.data_type);
                let index = entry.index();
                let (_, values) = entry.or_insert_with(|| (expr.span, Vec::new()));
                cells.rows.push((index, values.len()));
                values.push(constant);
            }
        }
        let (mut columns, mut arrays, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, cells) in cells.into_iter().enumerate() {
            let data_type = if targets.len() == width { targets[index].clone() } else { cells.common_type()? };
            arrays.push(self.column_of(cells, &data_type)?);
            let name = format!("col{}", index + 1);
            let id = self.columns.add(&name, data_type);
            columns.push(id);
            outputs.push(Output::new(name, self.columns.value(id)));
        }
        let rows = batch(&self.columns.schema(&columns), arrays, rows.len())?;
        Ok(Selection { node: Node::leaf(Operator::Values { columns, rows }), outputs })
    }

    fn column_of(&self, cells: Cells, to: &HiveType) -> Result<ArrayRef> {
        let converted = |(from, (span, values)): (HiveType, (Span, Vec<ScalarValue>))| {
            if from == HiveType::Void {
                return Ok(new_null_array(&to.arrow(), values.len()));
            }
            if !can_cast(&from, to) {
                let message = format!(
                    "Cannot insert into target table because column number/types are different: Cannot convert {from} to {to}"
                );
                return Err(Error::numbered(10044, message).at(span));
            }
            cast(&ScalarValue::iter_to_array(values)?, &from, to, self.planner.environment.zone)
        };
        let arrays: Vec<ArrayRef> = cells.by_type.into_iter().map(converted).try_collect()?;
        if let [only] = arrays.as_slice() {
            return Ok(only.clone());
        }
        Ok(interleave(&arrays.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>(), &cells.rows)?)
    }
}

impl Cells {
    fn common_type(&self) -> Result<HiveType> {
        self.by_type.iter().try_fold(HiveType::Void, |common, (other, (span, _))| {
            let message = || format!("Argument type mismatch: a column of VALUES holds both {common} and {other}");
            common_type(&common, other).ok_or_else(|| Error::numbered(10016, message()).at(*span))
        })
    }
}
