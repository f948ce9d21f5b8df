//! Hive's name and details for each operator of a plan.

use datafusion_expr::Expr;
use itertools::Itertools;
use serde_json::{Value, json};

use super::expressions::Speller;
use super::{Chain, Explanation, Section, inner_stage_name};
use crate::functions::{SortKey, Typed};
use crate::plan::exprs::{Equality, substitute};
use crate::plan::{Aggregate, Definition, JoinKind, Node, Operator, Query, Readings, Scan, Window, estimated_rows};

const STATISTICS: &str = "Statistics:";

/// The bytes in a row that comes from no file.
const DEFAULT_WIDTH: f64 = 8.0;

pub struct Step {
    pub operator: &'static str,
    pub details: Section,
}

impl Step {
    pub fn new(operator: &'static str) -> Self {
        Self { operator, details: Section::new() }
    }

    /// Adds a detail, unless it is empty.
    fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        let value = value.into();
        if !(value.is_null() || value == "" || value == json!([])) {
            self.details.insert(key.to_owned(), value);
        }
        self
    }
}

pub struct Describer<'a> {
    explanation: &'a mut Explanation,
    query: &'a Query,
    readings: Option<&'a Readings>,
    speller: Speller<'a>,
}

impl<'a> Describer<'a> {
    pub fn new(explanation: &'a mut Explanation, query: &'a Query, readings: Option<&'a Readings>) -> Self {
        Self { speller: Speller::new(query.root(), query.labels(), explanation.zone), explanation, query, readings }
    }

    /// The last stage, and its limit. Hive shows the result's columns before a final limit.
    pub fn whole_query(mut self) -> (Chain, Option<usize>) {
        let root = self.query.root();
        let (body, limit) = match root.operator {
            Operator::Limit { count, .. } => (&root.inputs[0], Some(count)),
            _ => (root, None),
        };
        let (input, definitions) = match &body.operator {
            Operator::Compute(definitions) => (&body.inputs[0], &definitions[..]),
            _ => (body, &[][..]),
        };
        let mut chain = self.chain(input);
        chain.steps.push(self.result_columns(definitions).with(STATISTICS, statistics(estimated_rows(body), body)));
        if limit.is_some() {
            self.push(root, &mut chain);
        }
        (chain, limit)
    }

    /// `definitions` are of columns that are computed only for the result.
    fn result_columns(&self, definitions: &[Definition]) -> Step {
        let defined = |id| definitions.iter().find(|(defined, _)| *defined == id).map(|(_, value)| value.clone());
        let values = self.query.values();
        let spelled = |value: &Typed| self.speller.typed(&substitute(value.expr.clone(), defined), &value.data_type);
        Step::new("Select Operator")
            .with("expressions:", values.iter().map(spelled).join(", "))
            .with("outputColumnNames:", (0..values.len()).map(|index| format!("_col{index}")).join(", "))
    }

    fn chain(&mut self, node: &Node) -> Chain {
        let mut chain = match (&node.operator, node.inputs.first()) {
            (Operator::Union { .. }, _) | (_, None) => Chain::default(),
            (_, Some(first)) => self.chain(first),
        };
        self.push(node, &mut chain);
        chain
    }

    /// Adds the node to the chain that its first input ends.
    fn push(&mut self, node: &Node, chain: &mut Chain) {
        let speller = &self.speller;
        let step = match &node.operator {
            Operator::Scan(scan) if shown_filters(scan).is_empty() => self.scan(scan),
            Operator::Scan(scan) => {
                let rows = scan.files.as_ref().map_or(0, |files| files.rows());
                chain.steps.push(self.scan(scan).with(STATISTICS, statistics(rows as f64, node)));
                self.filter(&shown_filters(scan))
            }
            Operator::Values { columns, .. } => Step::new("TableScan")
                .with("alias:", "_dummy_table")
                .with("Row Limit Per Split:", columns.is_empty().then_some("1"))
                .with("outputColumnNames:", speller.names(columns.iter().copied())),
            Operator::Compute(definitions) => self.definitions(Step::new("Select Operator"), definitions),
            Operator::Filter(conditions) => self.filter(conditions),
            Operator::Join { kind, conditions } => {
                let stage = self.input_stages(&node.inputs[1..], chain);
                self.join(*kind, conditions, &node.inputs[0]).with("input stages:", stage)
            }
            Operator::Aggregate(aggregate) => {
                self.aggregate(aggregate).with("outputColumnNames:", speller.names(node.operator.defines()))
            }
            Operator::Window(window) => self.window(window),
            Operator::Generate { function, arrays, outer } => {
                let step = Step::new("UDTF Operator").with("function name:", *function);
                self.definitions(step.with("outer lateral view:", outer.then_some("true")), arrays)
            }
            Operator::Transform { arguments, columns, script } => Step::new("Transform Operator")
                .with("command:", script.command.as_str())
                .with("expressions:", speller.typed_list(arguments))
                .with("outputColumnNames:", speller.names(columns.iter().copied())),
            Operator::Union { columns, sources } => {
                let sources = sources.iter().map(|columns| speller.names(columns.iter().copied())).collect_vec();
                let columns = speller.names(columns.iter().copied());
                let step = Step::new("Union").with("input stages:", self.input_stages(&node.inputs, chain));
                step.with("input columns:", numbered(sources)).with("outputColumnNames:", columns)
            }
            Operator::Sort { keys, distribute } => self.sort(keys, distribute),
            Operator::Limit { offset, count } => Step::new("Limit")
                .with("Number of rows:", count.to_string())
                .with("Offset of rows:", (*offset > 0).then(|| offset.to_string())),
        };
        chain
            .steps
            .push(step.with(STATISTICS, statistics(estimated_rows(node), node)).with("Actual:", self.actual(node)));
    }

    /// Makes a stage of each input, and gives their names.
    fn input_stages(&mut self, inputs: &[Node], chain: &mut Chain) -> String {
        let stage = |input| {
            let input = self.chain(input);
            let stage = self.explanation.add_pipeline(input);
            chain.depends_on.push(stage);
            inner_stage_name(stage)
        };
        inputs.iter().map(stage).join(", ")
    }

    fn actual(&self, node: &Node) -> Option<String> {
        let reading = self.readings?.of(node)?;
        let milliseconds = reading.time.as_secs_f64() * 1000.0;
        Some(format!("Num rows: {} Data size: {} Time: {milliseconds:.1} ms", reading.rows, reading.bytes))
    }

    fn scan(&self, scan: &Scan) -> Step {
        let step = Step::new("TableScan").with("alias:", scan.alias.as_str());
        if !self.explanation.extended {
            return step;
        }
        let pruner = (!scan.partition_filters.is_empty()).then(|| self.speller.predicate(&scan.partition_filters));
        step.with("table:", scan.table.full_name())
            .with("location:", scan.table.location.as_ref().map(|location| location.as_str()))
            .with("input format:", scan.table.storage.input_format.as_str())
            .with("partition filter:", pruner)
            .with("partitions:", scan.partitions.iter().map(|partition| partition.name.as_str()).collect_vec())
    }

    fn filter(&self, conditions: &[Expr]) -> Step {
        Step::new("Filter Operator").with("predicate:", self.speller.predicate(conditions))
    }

    fn definitions(&self, step: Step, definitions: &[Definition]) -> Step {
        step.with("expressions:", self.speller.typed_list(definitions.iter().map(|(_, value)| value)))
            .with("outputColumnNames:", self.speller.names(definitions.iter().map(|(id, _)| *id)))
    }

    fn join(&self, kind: JoinKind, conditions: &[Expr], left: &Node) -> Step {
        let left_columns = left.output_set();
        let (keys, residual): (Vec<_>, Vec<_>) = conditions
            .iter()
            .map(|condition| Equality::of(condition, &left_columns).ok_or(condition))
            .partition_result();
        let name = match kind {
            JoinKind::Inner => "Inner",
            JoinKind::Left => "Left Outer",
            JoinKind::Right => "Right Outer",
            JoinKind::Full => "Full Outer",
            JoinKind::Semi => "Left Semi",
            JoinKind::Anti => "Anti",
            JoinKind::Mark(_) => "Mark",
        };
        let sides = [keys.iter().map(|key| key.left).collect_vec(), keys.iter().map(|key| key.right).collect()];
        let null_safes = keys.iter().map(|key| key.null_safe).collect_vec();
        let mark = if let JoinKind::Mark(column) = kind { Some(self.speller.name(column)) } else { None };
        Step::new("Join Operator")
            .with("condition map:", vec![format!("{name} Join 0 to 1")])
            .with("keys:", (!keys.is_empty()).then(|| numbered(sides.map(|side| self.speller.typed_list(side)))))
            .with("nullSafes:", null_safes.contains(&true).then(|| format!("{null_safes:?}")))
            .with(
                "residual filter predicates:",
                residual.iter().map(|term| format!("{{{}}}", self.speller.text(term))).join(" "),
            )
            .with("outputColumnNames:", mark)
    }

    fn aggregate(&self, aggregate: &Aggregate) -> Step {
        Step::new("Group By Operator")
            .with("aggregations:", self.speller.list(aggregate.calls.iter().map(|(_, call)| call)))
            .with("keys:", self.speller.typed_list(aggregate.keys.iter().map(|(_, key)| key)))
            .with("grouping sets:", aggregate.sets.as_ref().map(|sets| sets.masks.iter().join(", ")))
            .with("mode:", "hash")
    }

    fn window(&self, window: &Window) -> Step {
        let direction = |key: &SortKey| {
            let (order, nulls) =
                (if key.ascending { "ASC" } else { "DESC" }, if key.nulls_first { "FIRST" } else { "LAST" });
            format!("{} {order} NULLS {nulls}", self.speller.text(&key.value.expr))
        };
        let function = |(id, call): &Definition| format!("{} = {}", self.speller.name(*id), self.speller.text(call));
        Step::new("PTF Operator")
            .with("order by:", window.order.iter().map(direction).join(", "))
            .with("partition by:", self.speller.list(&window.partition))
            .with("TopN:", window.leaders.map(|leaders| leaders.rows.to_string()))
            .with("window functions:", window.calls.iter().map(function).collect_vec())
    }

    fn sort(&self, keys: &[SortKey], distribute: &[Typed]) -> Step {
        Step::new("Reduce Output Operator")
            .with("key expressions:", self.speller.typed_list(keys.iter().map(|key| &key.value.expr)))
            .with("null sort order:", String::from_iter(keys.iter().map(|key| if key.nulls_first { 'a' } else { 'z' })))
            .with("sort order:", String::from_iter(keys.iter().map(|key| if key.ascending { '+' } else { '-' })))
            .with("Map-reduce partition columns:", self.speller.typed_list(distribute.iter().map(|value| &value.expr)))
    }
}

/// As in Hive, a filter that has pruned every partition stays in sight.
fn shown_filters(scan: &Scan) -> Vec<Expr> {
    let pruners = scan.partition_filters.iter().filter(|_| scan.partitions.is_empty());
    pruners.chain(&scan.filters).cloned().collect()
}

/// One line for each input, after its number.
fn numbered(lines: impl IntoIterator<Item = String>) -> Section {
    lines.into_iter().enumerate().map(|(index, line)| (index.to_string(), line.into())).collect()
}

/// The estimates on which the planner acts. A row is taken to be as wide as the widest of the tables behind it.
fn statistics(rows: f64, node: &Node) -> String {
    let widths =
        node.scans().flat_map(|scan| &scan.files).map(|files| files.scan.bytes() as f64 / files.rows().max(1) as f64);
    let width = widths.reduce(f64::max);
    let (basic, columns) = match width {
        None => ("COMPLETE", "COMPLETE"),
        Some(0.0) => ("PARTIAL", "NONE"),
        Some(_) => ("COMPLETE", "NONE"),
    };
    let bytes = rows * width.unwrap_or(DEFAULT_WIDTH);
    format!("Num rows: {rows:.0} Data size: {bytes:.0} Basic stats: {basic} Column stats: {columns}")
}
