//! Writes bound expressions as Hive's `getExprString` does.

use arrow::datatypes::DataType;
use datafusion_common::ScalarValue;
use datafusion_expr::expr::InList;
use datafusion_expr::{BinaryExpr, Case, Expr, Operator};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::functions::{Typed, WindowCall};
use crate::plan::exprs::terms;
use crate::plan::{ColumnId, Columns, Node, Operator as PlanOperator};
use crate::types::{Formatter, HiveType, Zone};

/// The functions that are written between their two arguments, besides those whose names are symbols.
const INFIX_WORDS: &[&str] = &["like", "rlike", "regexp", "div"];

pub struct Speller<'a> {
    labels: &'a Columns,
    names: HashMap<ColumnId, String>,
    zone: Zone,
}

impl<'a> Speller<'a> {
    /// Gives each column under `root` a name of its own. With several tables, theirs carry the table's alias.
    pub fn new(root: &Node, labels: &'a Columns, zone: Zone) -> Self {
        let is_qualified = root.scans().count() > 1;
        let (mut names, mut taken) = (HashMap::default(), HashSet::default());
        let mut spare_names = (0..).map(|number| format!("_col{number}"));
        for node in root.descendants().collect_vec().into_iter().rev() {
            for id in node.operator.defines() {
                let mut name = match &node.operator {
                    PlanOperator::Scan(scan) if is_qualified => format!("{}.{}", scan.alias, labels[id].name),
                    _ => labels[id].name.clone(),
                };
                let is_scanned = matches!(node.operator, PlanOperator::Scan(_));
                while name.is_empty() || !taken.insert(name.clone()) && !is_scanned {
                    name = spare_names.next().unwrap_or_default();
                }
                names.entry(id).or_insert(name);
            }
        }
        Self { labels, names, zone }
    }

    pub fn name(&self, id: ColumnId) -> &str {
        self.names.get(&id).unwrap_or(&self.labels[id].name)
    }

    pub fn names(&self, ids: impl IntoIterator<Item = ColumnId>) -> String {
        ids.into_iter().map(|id| self.name(id)).join(", ")
    }

    /// `a (type: int), b (type: string)`.
    pub fn typed_list<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        exprs.into_iter().map(|expr| self.typed(expr, &self.type_of(expr))).join(", ")
    }

    pub fn typed(&self, expr: &Expr, data_type: &HiveType) -> String {
        let text = expr.as_literal().map_or_else(|| self.text(expr), |value| self.literal(value, data_type));
        format!("{text} (type: {data_type})")
    }

    pub fn predicate<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> String {
        self.typed(&crate::plan::exprs::all_of(conditions.into_iter().cloned()), &HiveType::Boolean)
    }

    pub fn list<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        exprs.into_iter().map(|expr| self.text(expr)).join(", ")
    }

    pub fn text(&self, expr: &Expr) -> String {
        let suffixed = |operand: &Expr, suffix| format!("{} is {suffix}", self.text(operand));
        match expr {
            Expr::Column(column) => ColumnId::of(expr).map_or(column.name(), |id| self.name(id)).to_owned(),
            Expr::Literal(value, _) => self.literal(value, &self.type_of(expr)),
            Expr::BinaryExpr(BinaryExpr { op: op @ (Operator::And | Operator::Or), .. }) => {
                let separator = if *op == Operator::And { " and " } else { " or " };
                format!("({})", terms(expr.clone(), *op).iter().map(|term| self.text(term)).join(separator))
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                format!("({} {} {})", self.beside(left, right), symbol(*op), self.beside(right, left))
            }
            Expr::Not(operand) => format!("(not {})", self.text(operand)),
            Expr::Negative(operand) => format!("(- {})", self.text(operand)),
            Expr::IsNull(operand) => suffixed(operand, "null"),
            Expr::IsNotNull(operand) => suffixed(operand, "not null"),
            Expr::IsTrue(operand) => suffixed(operand, "true"),
            Expr::IsNotTrue(operand) => suffixed(operand, "not true"),
            Expr::IsFalse(operand) => suffixed(operand, "false"),
            Expr::IsNotFalse(operand) => suffixed(operand, "not false"),
            Expr::InList(InList { expr, list, negated }) => {
                let items = list.iter().map(|item| self.beside(item, expr)).join(", ");
                format!("({}){} IN ({items})", self.text(expr), if *negated { " NOT" } else { "" })
            }
            Expr::Cast(cast) => self.cast(&cast.expr, &self.type_of(expr)),
            Expr::Case(case) => self.case(case),
            Expr::ScalarFunction(call) => self.call(call.name(), &call.args, expr),
            Expr::AggregateFunction(call) => {
                let distinct = if call.params.distinct { "DISTINCT " } else { "" };
                format!("{}({distinct}{})", call.func.name(), self.list(&call.params.args))
            }
            Expr::WindowFunction(function) if let Some(call) = WindowCall::of(function) => {
                format!("{}({})", function.fun.name(), self.list(&function.params.args[..call.args]))
            }
            other => other.to_string(),
        }
    }

    /// A constant does not say whether it is a decimal or a timestamp, but what it is compared with does.
    fn beside(&self, expr: &Expr, other: &Expr) -> String {
        match (expr.as_literal(), self.type_of(other)) {
            (Some(value), data_type) if value.data_type() == data_type.arrow() => self.literal(value, &data_type),
            _ => self.text(expr),
        }
    }

    fn literal(&self, value: &ScalarValue, data_type: &HiveType) -> String {
        let array = value.to_array().ok().filter(|array| *array.data_type() == data_type.arrow());
        let Some(array) = array else { return value.to_string() };
        let Some(text) = Formatter::new(&array, data_type, self.zone).text(0) else { return "null".to_owned() };
        match data_type {
            HiveType::TinyInt => format!("{text}Y"),
            HiveType::SmallInt => format!("{text}S"),
            HiveType::BigInt => format!("{text}L"),
            HiveType::Double => format!("{text}D"),
            HiveType::Date => format!("DATE'{text}'"),
            HiveType::Timestamp | HiveType::TimestampLocalTz => format!("TIMESTAMP'{text}'"),
            HiveType::IntervalYearMonth | HiveType::IntervalDayTime => format!("INTERVAL'{text}'"),
            _ if data_type.is_string() => format!("'{}'", escaped(&text)),
            _ => escaped(&text),
        }
    }

    fn cast(&self, operand: &Expr, to: &HiveType) -> String {
        let operand = self.text(operand);
        let function = match to {
            HiveType::Boolean => "Boolean",
            HiveType::TinyInt => "Byte",
            HiveType::SmallInt => "Short",
            HiveType::Int => "Integer",
            HiveType::BigInt => "Long",
            HiveType::Float => "Float",
            HiveType::Double => "Double",
            HiveType::String => "String",
            _ => return format!("CAST( {operand} AS {to})"),
        };
        format!("UDFTo{function}({operand})")
    }

    fn case(&self, case: &Case) -> String {
        let part = |word, expr: &Expr| format!("{word}({}) ", self.text(expr));
        let operand = case.expr.iter().map(|operand| part("", operand));
        let branches = case.when_then_expr.iter().map(|(when, then)| part("WHEN ", when) + &part("THEN ", then));
        let otherwise = case.else_expr.iter().map(|otherwise| part("ELSE ", otherwise));
        format!("CASE {}END", operand.chain(branches).chain(otherwise).join(""))
    }

    fn call(&self, name: &str, arguments: &[Expr], whole: &Expr) -> String {
        let is_operator = !name.starts_with(char::is_alphabetic) || INFIX_WORDS.contains(&name);
        match (name, arguments) {
            ("cast", [operand]) => self.cast(operand, &self.type_of(whole)),
            ("when", [branches @ .., otherwise]) => {
                let branches = branches.iter().cloned().map(Box::new).tuples().collect();
                self.case(&Case::new(None, branches, Some(Box::new(otherwise.clone()))))
            }
            ("between", [value, low, high]) => {
                format!("{} BETWEEN {} AND {}", self.text(value), self.beside(low, value), self.beside(high, value))
            }
            ("index", [base, index]) => format!("{}[{}]", self.text(base), self.text(index)),
            (".", [base, field]) => format!("{}.{}", self.text(base), self.text(field).trim_matches('\'')),
            (_, [operand]) if is_operator => format!("({name} {})", self.text(operand)),
            (_, [left, right]) if is_operator => {
                format!("({} {name} {})", self.beside(left, right), self.beside(right, left))
            }
            _ => format!("{name}({})", self.list(arguments)),
        }
    }

    fn type_of(&self, expr: &Expr) -> HiveType {
        if let Some(known) = ColumnId::of(expr).map(|id| &self.labels[id].data_type).or(Typed::kernel_type(expr)) {
            return known.clone();
        }
        match expr {
            Expr::Literal(value, _) => plain_type(&value.data_type()),
            Expr::Cast(cast) => plain_type(cast.field.data_type()),
            Expr::BinaryExpr(binary) if binary.op.is_numerical_operators() => self.type_of(&binary.left),
            Expr::Negative(operand) => self.type_of(operand),
            Expr::Case(case) => case.when_then_expr.first().map_or(HiveType::Void, |(_, then)| self.type_of(then)),
            _ => HiveType::Boolean,
        }
    }
}

fn symbol(operator: Operator) -> String {
    match operator {
        Operator::NotEq => "<>".to_owned(),
        Operator::IsNotDistinctFrom => "<=>".to_owned(),
        other => other.to_string(),
    }
}

/// The simplest Hive type that is held in this way.
fn plain_type(held: &DataType) -> HiveType {
    use HiveType::*;
    match held {
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            Decimal(*precision, *scale as u8)
        }
        DataType::List(element) => HiveType::array(plain_type(element.data_type())),
        _ => [Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, String, Binary, Date]
            .into_iter()
            .find(|candidate| candidate.arrow() == *held)
            .unwrap_or(Void),
    }
}

/// Keeps a value on its one line.
fn escaped(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}
