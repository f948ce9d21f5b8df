//! Turns a call and a kernel into an expression: the one implementation of DataFusion's scalar function trait.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use datafusion_common::ScalarValue;
use datafusion_common::error::Result as DataFusionResult;
use datafusion_expr::{ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};

use super::identity::{Identity, Opaque};
use super::repeats::Repeats;
use super::{Args, Call, Compiled};
use crate::error::Result;
use crate::functions::Typed;
use crate::types::HiveType;

type Kernel = dyn Fn(&Args) -> Result<ArrayRef> + Send + Sync;

impl Call<'_> {
    /// A call that `kernel` computes. On constants it runs at once, and gives a constant.
    pub fn kernel(
        self,
        returns: HiveType,
        kernel: impl Fn(&Args) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        self.scalar(returns, Volatility::Immutable, Arc::new(kernel))
    }

    /// A call whose result may differ from row to row on equal arguments, such as `rand()`.
    pub fn volatile_kernel(
        self,
        returns: HiveType,
        kernel: impl Fn(&Args) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        self.scalar(returns, Volatility::Volatile, Arc::new(kernel))
    }

    /// A kernel whose argument at `index` is a pattern, path or format. A constant is compiled once, now.
    pub fn compiling_kernel<T: Send + Sync + 'static>(
        self,
        index: usize,
        compile: impl Fn(&str) -> Result<T> + Send + Sync + 'static,
        returns: HiveType,
        kernel: impl Fn(&Args, &mut Compiled<T>) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Result<Typed> {
        let constant = self.constant_text(index).map(&compile).transpose()?;
        self.kernel(returns, move |args| kernel(args, &mut Compiled::new(constant.as_ref(), &compile)))
    }

    fn scalar(self, returns: HiveType, volatility: Volatility, kernel: Arc<Kernel>) -> Result<Typed> {
        let adapter = Adapter {
            identity: Identity::new(&self, &returns),
            arrow_type: returns.arrow(),
            signature: Signature::user_defined(volatility),
            kernel: Opaque(kernel),
            repeats: Opaque((volatility == Volatility::Immutable && returns.is_primitive()).then(Repeats::default)),
        };
        let constants: Option<Vec<_>> = self.args.iter().map(Typed::constant).collect();
        if let (Some(constants), Volatility::Immutable) = (constants, volatility) {
            let values = constants.into_iter().cloned().map(ColumnarValue::Scalar).collect();
            return Typed::first_of(&adapter.run(values, 1)?, returns);
        }
        Ok(Typed::new(ScalarUDF::new_from_impl(adapter).call(self.into_exprs()), returns))
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Adapter {
    identity: Identity,
    arrow_type: DataType,
    signature: Signature,
    kernel: Opaque<Arc<Kernel>>,
    /// `None` where each row needs a result of its own, or copying one costs as much as computing it.
    repeats: Opaque<Option<Repeats>>,
}

impl Adapter {
    fn run(&self, values: Vec<ColumnarValue>, rows: usize) -> Result<ArrayRef> {
        (self.kernel.0)(&Args::new(values, rows, self.arrow_type.clone())?)
    }
}

impl Typed {
    /// The Hive type of `expr`, if it is a call of a kernel: what `EXPLAIN` needs to spell a cast.
    pub fn kernel_type(expr: &Expr) -> Option<&HiveType> {
        let Expr::ScalarFunction(call) = expr else { return None };
        call.func.inner().downcast_ref::<Adapter>().map(|adapter| &adapter.identity.returns)
    }
}

impl ScalarUDFImpl for Adapter {
    fn name(&self) -> &str {
        self.identity.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, types: &[DataType]) -> DataFusionResult<Vec<DataType>> {
        Ok(types.to_vec())
    }

    fn return_type(&self, _: &[DataType]) -> DataFusionResult<DataType> {
        Ok(self.arrow_type.clone())
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> DataFusionResult<ColumnarValue> {
        let constant = call.args.iter().all(|arg| matches!(arg, ColumnarValue::Scalar(_)));
        if constant && self.signature.volatility == Volatility::Immutable {
            return ScalarValue::try_from_array(&self.run(call.args, 1)?, 0).map(ColumnarValue::Scalar);
        }
        Ok(ColumnarValue::Array(match &self.repeats.0 {
            Some(repeats) => repeats.run(call.args, call.number_rows, |values, rows| self.run(values, rows))?,
            None => self.run(call.args, call.number_rows)?,
        }))
    }
}
