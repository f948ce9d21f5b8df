//! An expression together with its Hive type.

use arrow::array::{Array, RecordBatch, RecordBatchOptions};
use arrow::datatypes::Schema;
use datafusion_common::{DFSchema, ScalarValue};
use datafusion_expr::Expr;
use datafusion_expr::execution_props::ExecutionProps;
use datafusion_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion_physical_expr::create_physical_expr;

use crate::error::Result;
use crate::types::HiveType;

/// `expr` always has the Arrow type `data_type.arrow()`, so DataFusion never has anything to coerce.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Typed {
    pub expr: Expr,
    pub data_type: HiveType,
}

impl Typed {
    pub fn new(expr: Expr, data_type: HiveType) -> Self {
        Self { expr, data_type }
    }

    pub fn literal(value: impl Into<ScalarValue>, data_type: HiveType) -> Self {
        Self::new(Expr::Literal(value.into(), None), data_type)
    }

    pub fn null(data_type: HiveType) -> Result<Self> {
        Ok(Self::literal(ScalarValue::try_from(data_type.arrow())?, data_type))
    }

    pub fn string(text: impl Into<String>) -> Self {
        Self::literal(ScalarValue::Utf8View(Some(text.into())), HiveType::String)
    }

    /// The first value of `array`, as a constant.
    pub fn first_of(array: &dyn Array, data_type: HiveType) -> Result<Self> {
        Ok(Self::literal(ScalarValue::try_from_array(array, 0)?, data_type))
    }

    pub fn constant(&self) -> Option<&ScalarValue> {
        self.expr.as_literal()
    }

    /// Whether this is the constant NULL.
    pub fn is_null(&self) -> bool {
        self.constant().is_some_and(ScalarValue::is_null)
    }

    /// Evaluates an expression that reads no column.
    pub fn folded(self) -> Result<Self> {
        if self.constant().is_some() {
            return Ok(self);
        }
        let context = PhysicalPlanningContext::default();
        let physical = create_physical_expr(&self.expr, &DFSchema::empty(), &ExecutionProps::new(), &context)?;
        let one_row = RecordBatchOptions::new().with_row_count(Some(1));
        let batch = RecordBatch::try_new_with_options(Schema::empty().into(), Vec::new(), &one_row)?;
        Self::first_of(&physical.evaluate(&batch)?.into_array(1)?, self.data_type)
    }
}
