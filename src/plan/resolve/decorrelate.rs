//! Frees a subquery of its references to the outer query, by turning them into the conditions of a join.
//!
//! Conditions rise through the subquery's operators, and an equality passes a grouping as one more key. Where that is
//! not enough, the subquery is joined with the distinct outer values that it reads, which leaves only equalities.

use datafusion_expr::{Expr, Operator as Op, lit};
use foldhash::HashMap;
use itertools::Itertools;

use super::Resolver;
use super::window::row_number;
use crate::error::{Error, Result};
use crate::functions::Environment;
use crate::plan::exprs::{Equality, all_of, columns_in, if_else, null_safe_equal, reads_any, substitute, terms};
use crate::plan::lower::value_of_no_rows;
use crate::plan::{Aggregate, ColumnId, ColumnSet, Columns, Definition, JoinKind, Node, Operator};
use crate::types::HiveType;

pub(super) struct Decorrelator<'a> {
    columns: &'a mut Columns,
    environment: &'a Environment,
    outer: &'a Node,
    outer_columns: ColumnSet,
}

/// An aggregate with no keys, which gives a row even for an outer row that nothing matches.
struct Totals {
    node: Node,
    conditions: Vec<Expr>,
    /// Give `count` its 0 after an outer join.
    defaults: Vec<Definition>,
}

impl<'a> Decorrelator<'a> {
    pub fn new(resolver: &'a mut Resolver<'_>, outer: &'a Node) -> Self {
        Self {
            columns: resolver.columns,
            environment: &resolver.planner.environment,
            outer,
            outer_columns: outer.output_set(),
        }
    }

    /// The outer rows with the columns of a subquery that has at most one row, and the condition under which it has one.
    pub fn join_single_row(&mut self, mut node: Node) -> Result<(Node, Expr)> {
        let Some(input) = node.inputs.pop() else { return Ok((self.outer.clone(), lit(true))) };
        if let Operator::Aggregate(aggregate) = node.operator {
            return Ok((self.totals(input, aggregate)?.joined_to(self.outer.clone()), lit(true)));
        }
        let (joined, present) = self.join_single_row(input)?;
        Ok(match node.operator {
            Operator::Compute(definitions) => (joined.compute(definitions), present),
            Operator::Filter(predicates) => (joined, present.and(all_of(predicates).is_true())),
            Operator::Limit { offset, count } if offset > 0 || count == 0 => (joined, lit(false)),
            _ => (joined, present),
        })
    }

    /// Rows that read no outer column, and the conditions that pick those of one outer row.
    pub fn pull(&mut self, mut node: Node) -> Result<(Node, Vec<Expr>)> {
        if let Operator::Aggregate(aggregate) = &mut node.operator
            && aggregate.keys.is_empty()
        {
            let totals = self.totals(node.inputs.remove(0), std::mem::take(aggregate))?;
            return Ok(self.for_every_outer_row(totals));
        }
        let pulled: Vec<_> =
            std::mem::take(&mut node.inputs).into_iter().map(|input| self.pull(input)).try_collect()?;
        let (inputs, mut below): (Vec<_>, Vec<_>) = pulled.into_iter().unzip();
        node.inputs = inputs;
        let mut rising = Vec::new();
        match &mut node.operator {
            Operator::Filter(own) | Operator::Join { kind: JoinKind::Inner, conditions: own } => {
                *own = std::mem::take(own).into_iter().flat_map(|term| terms(term, Op::And)).collect();
                rising.extend(own.extract_if(.., |term| reads_any(term, &self.outer_columns)));
            }
            Operator::Join { kind, conditions } if !kind.pads()[0] => conditions.append(&mut below[1]),
            _ => {}
        }
        rising.extend(below.into_iter().flatten());
        let reads_outer = node.operator.exprs_mut().iter().any(|expr| reads_any(expr, &self.outer_columns));
        if rising.is_empty() && !reads_outer {
            return Ok((node, rising));
        }
        let needs_keys = match &node.operator {
            Operator::Aggregate(_) | Operator::Limit { .. } => true,
            Operator::Window(_) | Operator::Union { .. } | Operator::Transform { .. } => return Err(unsupported()),
            Operator::Join { kind, .. } if kind.pads()[0] => return Err(unsupported()),
            _ => false,
        };
        if reads_outer || (needs_keys && !self.are_keys(&rising)) {
            rising = self.join_outer_values(&mut node, rising);
        }
        if needs_keys { self.for_each_key(node, rising) } else { Ok((node, rising)) }
    }

    fn totals(&mut self, input: Node, mut aggregate: Aggregate) -> Result<Totals> {
        let (input, mut conditions) = self.pull(input)?;
        let mut node = input.then(Operator::Aggregate(aggregate.clone()));
        let reads_outer = node.operator.exprs_mut().iter().any(|expr| reads_any(expr, &self.outer_columns));
        if conditions.is_empty() && !reads_outer {
            return Ok(Totals { node, conditions, defaults: Vec::new() });
        }
        let mut defaults = Vec::new();
        for (id, call) in &mut aggregate.calls {
            let empty = value_of_no_rows(call, self.columns)?;
            if !empty.is_null() {
                let found = self.columns.copy(*id);
                defaults
                    .push((std::mem::replace(id, found), if_else(found.expr().is_null(), lit(empty), found.expr())));
            }
        }
        node.operator = Operator::Aggregate(aggregate);
        if reads_outer || !self.are_keys(&conditions) {
            conditions = self.join_outer_values(&mut node, conditions);
        }
        let (node, conditions) = self.for_each_key(node, conditions)?;
        Ok(Totals { node, conditions, defaults })
    }

    fn for_every_outer_row(&mut self, mut totals: Totals) -> (Node, Vec<Expr>) {
        if totals.conditions.is_empty() {
            return (totals.node, Vec::new());
        }
        let (values, conditions) = self.outer_values(totals.conditions.iter_mut().collect());
        (totals.joined_to(values), conditions)
    }

    fn are_keys(&self, conditions: &[Expr]) -> bool {
        conditions.iter().all(|condition| Equality::of(condition, &self.outer_columns).is_some())
    }

    /// Joins the outer values to the input of `node`, and makes it and the `conditions` from below it read those.
    fn join_outer_values(&mut self, node: &mut Node, mut conditions: Vec<Expr>) -> Vec<Expr> {
        let readers = conditions.iter_mut().chain(node.operator.exprs_mut()).collect();
        let (values, equalities) = self.outer_values(readers);
        node.inputs[0].update(|input| input.join(JoinKind::Inner, values, conditions));
        equalities
    }

    /// The distinct values of the outer columns in `readers`, which now read those, and the equalities between the two.
    fn outer_values(&mut self, readers: Vec<&mut Expr>) -> (Node, Vec<Expr>) {
        let read = columns_in(readers.iter().map(|reader| &**reader));
        let read = read.intersection(&self.outer_columns).copied().sorted().collect_vec();
        let copies: HashMap<_, _> = read.iter().map(|&id| (id, self.columns.copy(id))).collect();
        for reader in readers {
            *reader = substitute(std::mem::take(reader), |id| Some(copies.get(&id)?.expr()));
        }
        let keys = read.iter().map(|id| (copies[id], id.expr())).collect();
        let equalities = read.iter().map(|id| null_safe_equal(id.expr(), copies[id].expr())).collect();
        (self.outer.clone().distinct(keys), equalities)
    }

    /// Makes a grouping or limit apply to each value of the equalities' inner sides by itself.
    fn for_each_key(&mut self, mut node: Node, equalities: Vec<Expr>) -> Result<(Node, Vec<Expr>)> {
        let sides = equalities.iter().filter_map(|equality| Equality::of(equality, &self.outer_columns)).collect_vec();
        let inner = sides.iter().map(|side| side.right.clone()).collect_vec();
        match &mut node.operator {
            Operator::Aggregate(aggregate) => {
                let mut restate = |side: Equality<'_>| {
                    let key = match ColumnId::of(side.right) {
                        Some(id) => self.columns.copy(id),
                        None => self.columns.add("key", HiveType::Void),
                    };
                    aggregate.keys.insert(0, (key, side.right.clone()));
                    let outer = side.left.clone();
                    if side.null_safe { null_safe_equal(outer, key.expr()) } else { outer.eq(key.expr()) }
                };
                let restated = sides.into_iter().map(&mut restate).collect();
                return Ok((node, restated));
            }
            &mut Operator::Limit { offset, count } => {
                let input = node.inputs.remove(0);
                let order = if let Operator::Sort { keys, .. } = &input.operator { keys.clone() } else { Vec::new() };
                let (window, number) = row_number(self.columns, self.environment, inner, order)?;
                let bound = |rows: usize| lit(i32::try_from(rows).unwrap_or(i32::MAX));
                let range =
                    vec![number.expr().gt(bound(offset)), number.expr().lt_eq(bound(offset.saturating_add(count)))];
                node = input.then(window).filter(range);
            }
            _ => {}
        }
        Ok((node, equalities))
    }
}

impl Totals {
    fn joined_to(self, left: Node) -> Node {
        let kind = if self.conditions.is_empty() { JoinKind::Inner } else { JoinKind::Left };
        left.join(kind, self.node, self.conditions).compute(self.defaults)
    }
}

fn unsupported() -> Error {
    let message = "Unsupported SubQuery Expression: it reads the outer query below a window function, UNION, TRANSFORM, RIGHT or FULL JOIN";
    Error::numbered(10249, message)
}
