//! `OVER` and `WINDOW`.

use datafusion_expr::Expr;
use itertools::Itertools;

use super::expr::{Level, find};
use super::{Resolver, Scope, Source};
use crate::error::{Error, Result};
use crate::functions::{self, Bound, Environment, Frame, Function, Kind, Over, SortKey, Typed};
use crate::plan::{ColumnId, Columns, Operator, Window};
use crate::syntax::ast::{self, ExprKind, FrameBound, FrameUnits};
use crate::types::HiveType;

type Named = [(ast::Ident, ast::Window)];

pub(super) fn windowed(expr: &ast::Expr) -> Option<(&ast::Call, &ast::Window)> {
    let ExprKind::Call(call) = &expr.kind else { return None };
    Some((call, call.over.as_ref()?))
}

impl Resolver<'_> {
    /// Computes the window calls within `exprs`. Those with the same keys share an operator.
    pub(super) fn lift_windows(&mut self, source: &mut Source, exprs: &[&ast::Expr], named: &Named) -> Result<()> {
        let mut windows = Vec::new();
        let is_lifted = |expr: &ast::Expr| windowed(expr).is_some() || self.sized_collection(expr).is_some();
        for outer in find(exprs.iter().copied(), &is_lifted) {
            let (expr, count_distinct) = self.sized_collection(outer).unzip();
            let expr = expr.unwrap_or(outer);
            let Some((call, window)) = windowed(expr) else { continue };
            self.lift_windows(source, &expr.children(), named)?;
            let mut over = self.over(window, named, &source.scope)?;
            self.fix_random_keys(&mut source.node, &mut over.partition_by, &mut over.order_by);
            // Within a window call, `lead` and `lag` need no window of their own.
            let mut shifts = Vec::new();
            for shift in find(&call.arguments, &is_bare_shift) {
                let value =
                    self.window(shift, None, Over { frame: None, ..over.clone() }, &source.scope, &mut shifts)?;
                source.scope.lift(shift, value);
            }
            add_windows(source, shifts);
            let over = Over { distinct: call.distinct || count_distinct == Some(true), ..over };
            let count = count_distinct.map(|_| functions::lookup("count")).transpose()?;
            let value = self.window(expr, count, over, &source.scope, &mut windows)?;
            source.scope.lift(outer, if count.is_some() { self.cast(value, &HiveType::Int)? } else { value });
        }
        add_windows(source, windows);
        Ok(())
    }

    /// For `size(collect_set(x) over …)` or the same with `collect_list`: the inner call, and whether it makes a set.
    ///
    /// That is a count, whereas an array for each row would grow with the square of the partition.
    fn sized_collection<'e>(&self, expr: &'e ast::Expr) -> Option<(&'e ast::Expr, bool)> {
        let is_named = |call: &ast::Call, name| self.function(&call.name).is_ok_and(|found| found.name() == name);
        let size = self.call_of_kind(expr, Kind::Scalar).filter(|call| is_named(call, "size") && !call.distinct)?;
        let [inner] = &size.arguments[..] else { return None };
        let (call, _) = windowed(inner)?;
        let has_one_value = matches!(&call.arguments[..], [only] if !matches!(only.kind, ExprKind::Star(_)));
        let is_set = is_named(call, "collect_set");
        (has_one_value && (is_set || is_named(call, "collect_list"))).then_some((inner, is_set))
    }

    /// Adds the call `expr` to `windows`, with `instead` in place of its own function, and gives its value.
    fn window(
        &mut self,
        expr: &ast::Expr,
        instead: Option<&'static Function>,
        over: Over,
        scope: &Scope,
        windows: &mut Vec<Window>,
    ) -> Result<Typed> {
        let ExprKind::Call(call) = &expr.kind else { return Err(Error::internal("A window has no call")) };
        let arguments = self.arguments(call, scope, Level::Groups)?;
        let function = instead.map_or_else(|| self.function(&call.name), Ok)?;
        let bound = function.bind_window(arguments, over.clone(), &self.planner.environment);
        let bound = bound.map_err(|error| error.at(expr.span))?;
        let same = windows.iter().position(|window| has_keys(window, &over)).unwrap_or_else(|| {
            windows.push(Window {
                partition: over.partition_by,
                order: over.order_by,
                calls: Vec::new(),
                leaders: None,
            });
            windows.len() - 1
        });
        let calls = &mut windows[same].calls;
        let known = calls.iter().find(|(_, known)| *known == bound.expr).map(|(id, _)| *id);
        let id = known.unwrap_or_else(|| self.define(&format!("{}_window_{}", call.name, calls.len()), bound, calls));
        Ok(self.columns.value(id))
    }

    fn over(&mut self, window: &ast::Window, named: &Named, scope: &Scope) -> Result<Over> {
        let chain = inherited(window, named)?;
        let partition = chain.iter().map(|window| &window.partition_by[..]).find(|keys| !keys.is_empty());
        let partition = partition.unwrap_or_default().iter().map(|key| self.bind(key, scope).map(|key| key.expr));
        let partition_by = partition.try_collect()?;
        let order = chain.iter().map(|window| &window.order_by[..]).find(|keys| !keys.is_empty());
        let key = |item: &ast::OrderItem| {
            Ok(SortKey {
                value: self.bind(&item.expr, scope)?,
                ascending: !item.descending,
                nulls_first: item.nulls_first,
            })
        };
        let order_by = order.unwrap_or_default().iter().map(key).collect::<Result<_>>()?;
        let frame = chain.iter().find_map(|window| window.frame).map(|frame| Frame {
            rows: frame.units == FrameUnits::Rows,
            start: bound(frame.start),
            end: bound(frame.end),
        });
        Ok(Over { partition_by, order_by, frame, ..Over::default() })
    }
}

fn is_bare_shift(expr: &ast::Expr) -> bool {
    matches!(&expr.kind, ExprKind::Call(call) if call.over.is_none() && ["lead", "lag"].contains(&call.name.name.as_str()))
}

fn add_windows(source: &mut Source, windows: Vec<Window>) {
    windows.into_iter().for_each(|window| source.node.update(|node| node.then(Operator::Window(window))));
}

/// A window, and then each named window that it builds on.
fn inherited<'w>(mut window: &'w ast::Window, named: &'w Named) -> Result<Vec<&'w ast::Window>> {
    let mut chain = vec![window];
    while let Some(base) = &window.base {
        if chain.len() > named.len() + 1 {
            return Err(Error::semantic(format!("Cycle in Window references {base}")).at(base.span));
        }
        let missing = || {
            let error = Error::semantic(format!("Window Spec refers to an unknown source {base}")).at(base.span);
            error.suggest(&base.name, named.iter().map(|(name, _)| &name.name))
        };
        window = &named.iter().find(|(name, _)| name.name == base.name).ok_or_else(missing)?.1;
        chain.push(window);
    }
    Ok(chain)
}

fn bound(bound: FrameBound) -> Bound {
    match bound {
        FrameBound::UnboundedPreceding => Bound::UnboundedPreceding,
        FrameBound::Preceding(distance) => Bound::Preceding(distance),
        FrameBound::CurrentRow => Bound::CurrentRow,
        FrameBound::Following(distance) => Bound::Following(distance),
        FrameBound::UnboundedFollowing => Bound::UnboundedFollowing,
    }
}

fn has_keys(window: &Window, over: &Over) -> bool {
    window.partition == over.partition_by && window.order == over.order_by
}

/// An operator that numbers the rows of each partition, and the column that holds the numbers.
pub(super) fn row_number(
    columns: &mut Columns,
    environment: &Environment,
    partition: Vec<Expr>,
    order: Vec<SortKey>,
) -> Result<(Operator, ColumnId)> {
    let over = Over { partition_by: partition.clone(), order_by: order.clone(), ..Over::default() };
    let call = functions::lookup("row_number")?.bind_window(Vec::new(), over, environment)?;
    let number = columns.add("row_number", call.data_type);
    Ok((Operator::Window(Window { partition, order, calls: vec![(number, call.expr)], leaders: None }), number))
}
