//! Windows: `exec` arranges the rows, and `functions` computes the values.

use std::sync::Arc;

use arrow::datatypes::Schema;
use datafusion_expr::Expr;
use itertools::Itertools;

use super::{Layout, Lowering, Order, only_wanted, with_inputs};
use crate::error::{Error, Result};
use crate::exec::operators::{Flow, WindowKernel, WindowSpec, evaluate};
use crate::functions::WindowCall;
use crate::plan::{ColumnSet, Node, Window};

impl Lowering<'_> {
    pub(super) fn window(&mut self, input: &Node, window: &Window, wanted: &ColumnSet, order: Order) -> Result<Flow> {
        let calls = only_wanted(&window.calls, wanted);
        if calls.is_empty() {
            return self.node(input, wanted, order);
        }
        let flow = self.node(input, &with_inputs(wanted, calls.iter().map(|(_, call)| call)), Order::Any)?;
        let layout = Layout::of(&flow)?;
        let added = self.columns.schema(&calls.iter().map(|(id, _)| *id).collect_vec());
        let spec = WindowSpec {
            partition: layout.compile_all(window.partition.iter().filter(|key| key.as_literal().is_none()))?,
            order: layout.sort_keys(&window.order)?,
            calls: calls.iter().map(|(_, call)| kernel(call, &layout)).try_collect()?,
            leaders: window.leaders,
            schema: Arc::new(Schema::new([&layout.schema().fields()[..], &added.fields()[..]].concat())),
            budget: self.budget.clone(),
        };
        let flow = self.by_keys(flow, spec.partition.clone())?;
        let threads = self.threads(&flow);
        Ok(flow.window(spec, threads)?)
    }
}

fn kernel(call: &Expr, layout: &Layout) -> Result<WindowKernel> {
    let unbound = || Error::internal("A window function was bound to no call");
    let Expr::WindowFunction(function) = call else { return Err(unbound()) };
    let (call, arguments) =
        (WindowCall::of(function).ok_or_else(unbound)?.clone(), layout.compile_all(&function.params.args)?);
    Ok(Box::new(move |batch| {
        let values: Vec<_> = arguments.iter().map(|argument| evaluate(argument, batch)).try_collect()?;
        Ok(call.compute(&values, batch.num_rows())?)
    }))
}
