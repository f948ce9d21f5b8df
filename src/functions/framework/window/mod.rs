//! Window functions, and the one implementation of DataFusion's trait for them.
//!
//! DataFusion computes frames a row at a time, with its own typing. So the keys of the `OVER` clause travel as extra
//! arguments, and a kernel finds partitions, peers and frames itself, for any number of whole sorted partitions at once.

mod frames;
mod over;
mod partitions;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion_common::error::Result as DataFusionResult;
use datafusion_common::internal_err;
use datafusion_expr::expr::{Sort, WindowFunction};
use datafusion_expr::function::{PartitionEvaluatorArgs, WindowUDFFieldArgs};
use datafusion_expr::{
    Expr, PartitionEvaluator, Signature, Volatility, WindowFunctionDefinition, WindowUDF, WindowUDFImpl,
};

use super::Call;
use super::identity::{Identity, Opaque};
use crate::error::Result;
use crate::functions::Typed;
use crate::types::HiveType;
pub use over::{Bound, Frame, Over, SortKey};
pub use partitions::Partitions;

type Kernel = dyn Fn(&Partitions) -> Result<ArrayRef> + Send + Sync;

/// What a bound window expression holds that DataFusion's own fields do not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WindowCall {
    /// How many of the expression's arguments are the function's own. The keys follow.
    pub args: usize,
    pub frame: Frame,
    pub distinct: bool,
    partition_keys: usize,
    /// The type of the only sort key, if a `RANGE` frame measures distances along it.
    measure: Option<HiveType>,
    kernel: Opaque<Arc<Kernel>>,
}

impl WindowCall {
    pub fn of(function: &WindowFunction) -> Option<&Self> {
        let WindowFunctionDefinition::WindowUDF(function) = &function.fun else { return None };
        function.inner().downcast_ref::<Adapter>().map(|adapter| &adapter.call)
    }

    /// `values` are all the expression's arguments, on any number of whole partitions, each in its sort order.
    pub fn compute(&self, values: &[ArrayRef], rows: usize) -> Result<ArrayRef> {
        (self.kernel.0)(&Partitions::new(self, values, rows)?)
    }
}

impl Call<'_> {
    /// A call that `kernel` computes, with one value for each row.
    pub fn window_kernel(
        self,
        returns: HiveType,
        over: Over,
        kernel: impl Fn(&Partitions) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        over.bind(Identity::new(&self, &returns), self.into_exprs(), kernel)
    }
}

impl Over {
    pub(super) fn bind(
        self,
        identity: Identity,
        args: Vec<Expr>,
        kernel: impl Fn(&Partitions) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        let frame = self.checked_frame()?;
        let call = WindowCall {
            args: args.len(),
            frame,
            distinct: self.distinct,
            partition_keys: self.partition_by.len(),
            measure: self.order_by.first().filter(|_| frame.measures()).map(|key| key.value.data_type.clone()),
            kernel: Opaque(Arc::new(kernel)),
        };
        let signature = Signature::user_defined(Volatility::Immutable);
        Ok(self.expression(args, Adapter { identity, call, signature }))
    }

    fn expression(self, mut args: Vec<Expr>, adapter: Adapter) -> Typed {
        let returns = adapter.identity.returns.clone();
        args.extend(self.partition_by.iter().chain(self.order_by.iter().map(|key| &key.value.expr)).cloned());
        let mut function = WindowFunction::new(Arc::new(WindowUDF::from(adapter)), args);
        function.params.partition_by = self.partition_by;
        function.params.order_by =
            self.order_by.into_iter().map(|key| Sort::new(key.value.expr, key.ascending, key.nulls_first)).collect();
        Typed::new(function.into(), returns)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Adapter {
    identity: Identity,
    call: WindowCall,
    signature: Signature,
}

impl WindowUDFImpl for Adapter {
    fn name(&self) -> &str {
        self.identity.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn field(&self, args: WindowUDFFieldArgs) -> DataFusionResult<FieldRef> {
        Ok(Arc::new(Field::new(args.name(), self.identity.returns.arrow(), true)))
    }

    fn partition_evaluator(&self, _: PartitionEvaluatorArgs) -> DataFusionResult<Box<dyn PartitionEvaluator>> {
        internal_err!("window functions run through WindowCall::compute")
    }
}
