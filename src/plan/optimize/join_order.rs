//! Orders inner joins greedily: the pair with the smallest estimated result is joined first.

use datafusion_expr::{BinaryExpr, Expr, Operator as Op};
use itertools::Itertools;

use super::estimate::{estimated_rows, share, unfiltered_rows};
use crate::plan::exprs::columns_in;
use crate::plan::{JoinKind, Node, Operator};

/// A set of a join's inputs, one bit each.
type Inputs = u64;

pub fn order_joins(node: &mut Node) {
    if !(3..=Inputs::BITS as usize).contains(&count_inputs(node)) {
        return node.inputs.iter_mut().for_each(order_joins);
    }
    let (mut inputs, mut conditions) = (Vec::new(), Vec::new());
    flatten(std::mem::take(node), &mut inputs, &mut conditions);
    inputs.iter_mut().for_each(order_joins);
    *node = Graph::new(inputs, conditions).join_all();
}

/// A condition such as `rand() < 0.5` has to stay with the rows that it was written for.
fn is_movable_join(node: &Node) -> bool {
    matches!(&node.operator, Operator::Join { kind: JoinKind::Inner, conditions } if !conditions.iter().any(Expr::is_volatile))
}

fn count_inputs(node: &Node) -> usize {
    if is_movable_join(node) { node.inputs.iter().map(count_inputs).sum() } else { 1 }
}

fn flatten(node: Node, inputs: &mut Vec<Node>, all_conditions: &mut Vec<Expr>) {
    if !is_movable_join(&node) {
        return inputs.push(node);
    }
    node.inputs.into_iter().for_each(|input| flatten(input, inputs, all_conditions));
    if let Operator::Join { conditions, .. } = node.operator {
        all_conditions.extend(conditions);
    }
}

struct Graph {
    parts: Vec<Part>,
    edges: Vec<Edge>,
}

/// Inputs that have been joined already.
struct Part {
    node: Node,
    inputs: Inputs,
    rows: f64,
}

struct Edge {
    condition: Expr,
    inputs: Inputs,
    /// For an equality, about how many values the key has.
    key_values: Option<f64>,
}

impl Graph {
    fn new(inputs: Vec<Node>, conditions: Vec<Expr>) -> Self {
        let tables = inputs.iter().map(|input| (input.output_set(), unfiltered_rows(input))).collect_vec();
        let edge = |condition: Expr| {
            let columns = columns_in([&condition]);
            let read = tables.iter().positions(|(outputs, _)| !outputs.is_disjoint(&columns)).collect_vec();
            let smallest = read.iter().map(|&input| tables[input].1).reduce(f64::min);
            let key_values = smallest.filter(|_| operands(&condition).is_some());
            Edge { condition, inputs: read.iter().map(|input| 1 << input).sum(), key_values }
        };
        let mut edges = conditions.into_iter().map(edge).collect_vec();
        share_key_values(&mut edges);
        let part = |(index, node): (usize, Node)| Part { rows: estimated_rows(&node), node, inputs: 1 << index };
        Self { parts: inputs.into_iter().enumerate().map(part).collect(), edges }
    }

    fn join_all(mut self) -> Node {
        while let Some((left, right, (_, rows))) = self.cheapest_pair() {
            let right = self.parts.remove(right);
            let left = &mut self.parts[left];
            (left.inputs, left.rows) = (left.inputs | right.inputs, rows);
            let applicable = self.edges.extract_if(.., |edge| edge.inputs & !left.inputs == 0);
            let conditions = applicable.map(|edge| edge.condition).collect();
            left.node.update(|left| left.join(JoinKind::Inner, right.node, conditions));
        }
        self.parts.remove(0).node
    }

    fn cheapest_pair(&self) -> Option<(usize, usize, (bool, f64))> {
        let pairs = (0..self.parts.len()).flat_map(|right| (0..right).map(move |left| (left, right)));
        let costs = pairs.map(|(left, right)| (left, right, self.cost(&self.parts[left], &self.parts[right])));
        costs.min_by(|(.., one), (.., other)| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)))
    }

    /// Whether the join has no key, and its rows.
    fn cost(&self, left: &Part, right: &Part) -> (bool, f64) {
        let edges = self.edges.iter().filter(|edge| edge.inputs & !(left.inputs | right.inputs) == 0);
        let key_values = edges.clone().filter_map(|edge| edge.key_values).reduce(f64::max);
        let others = edges.filter(|edge| edge.key_values.is_none()).map(|edge| &edge.condition);
        (key_values.is_none(), (left.rows * right.rows * share(others) / key_values.unwrap_or(1.0)).max(1.0))
    }
}

fn operands(condition: &Expr) -> Option<[&Expr; 2]> {
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: Op::Eq | Op::IsNotDistinctFrom, right }) => Some([left, right]),
        _ => None,
    }
}

/// Keys that are equal to one another have no more values than the smallest table among them has rows.
fn share_key_values(edges: &mut [Edge]) {
    let meet = |one: &Edge, other: &Edge| {
        let both = operands(&one.condition).zip(operands(&other.condition));
        both.is_some_and(|(one, other)| one.iter().any(|operand| other.contains(operand)))
    };
    let neighbours = (0..edges.len()).cartesian_product(0..edges.len());
    let neighbours = neighbours.filter(|&(one, other)| meet(&edges[one], &edges[other])).collect_vec();
    while let Some(&(larger, smaller)) =
        neighbours.iter().find(|&&(one, other)| edges[one].key_values > edges[other].key_values)
    {
        edges[larger].key_values = edges[smaller].key_values;
    }
}
