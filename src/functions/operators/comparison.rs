//! Comparisons, `IN` and `BETWEEN`.

use std::sync::Arc;

use arrow::compute::and_kleene;
use arrow::compute::kernels::cmp::{gt_eq, lt_eq};
use arrow::datatypes::{DECIMAL256_MAX_PRECISION, DataType};
use datafusion_common::tree_node::TreeNode;
use datafusion_expr::{Cast, Expr, Operator, binary_expr};
use indexmap::IndexMap;

use super::cast;
use super::literals::decimal_from;
use super::logic::junction;
use crate::functions::Environment;
use crate::functions::collections::field_at;
use crate::functions::framework::prelude::*;
use crate::settings::keys::STRICT_TYPE_SAFETY;
use crate::types::{can_cast, comparison_type, decimal};

const MIXED_CANDIDATES: &str = "The arguments for IN should be the same type!";

/// `IN` and `BETWEEN` may copy an operand into several comparisons, so nesting them multiplies its size at each level.
const MOST_COPIED_PARTS: usize = 20_000;

macro_rules! comparison {
    ($names:expr, $operator:ident, $doc:literal, $examples:expr) => {
        Function {
            names: &$names,
            signature: Generic(&[primitive("a"), primitive("b")]),
            doc: $doc,
            examples: &$examples,
            body: Scalar(|call| {
                let environment = call.environment;
                let [left, right] = call.operands()?;
                compare(left, Operator::$operator, right, environment)
            }),
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    comparison!(["=", "=="], Eq, "Whether a equals b. A string meets a number as a double.", [("'1.0' = 1", "true")]),
    comparison!(
        ["<=>"],
        IsNotDistinctFrom,
        "Like `=`, but NULL equals NULL and nothing else.",
        [("null <=> null", "true")]
    ),
    comparison!(["<>", "!="], NotEq, "Whether a differs from b.", [("1 <> 2", "true"), ("null <> 1", "NULL")]),
    comparison!(["<"], Lt, "Whether a is less than b. Strings compare by their UTF-8 bytes.", [("'B' < 'a'", "true")]),
    comparison!(["<="], LtEq, "Whether a is less than or equal to b.", [("1 <= 1", "true")]),
    comparison!([">"], Gt, "Whether a is greater than b.", [("'10' > 9", "true"), ("'10' > '9'", "false")]),
    comparison!([">="], GtEq, "Whether a is greater than or equal to b.", [("1 >= 2", "false")]),
    Function {
        names: &["in"],
        signature: Generic(&[any("a"), any("candidate").repeated()]),
        doc: "`a in (candidate, ...)` is true if a equals a candidate; otherwise NULL if any of them is NULL.",
        examples: &[
            ("1 in (1, null)", "true"),
            ("2 in (1, null)", "NULL"),
            ("(1, 'a') in ((1, 'a'), (2, 'b'))", "true"),
        ],
        body: Scalar(membership),
    },
    Function {
        names: &["between"],
        signature: Generic(&[primitive("a"), primitive("low"), primitive("high")]),
        doc: "`a between low and high` is `a >= low and a <= high`.",
        examples: &[("2 between 1 and 3", "true")],
        body: Scalar(between),
    },
];

fn compare(left: Typed, operator: Operator, right: Typed, environment: &Environment) -> Result<Typed> {
    let right = interpreted(right, &left, environment)?;
    let left = interpreted(left, &right, environment)?;
    if let (HiveType::BigInt, HiveType::String) | (HiveType::String, HiveType::BigInt) =
        (&left.data_type, &right.data_type)
    {
        environment.settings.allow(&STRICT_TYPE_SAFETY, "Unsafe compares between different types")?;
    }
    let common = comparison_type(&left.data_type, &right.data_type).unwrap_or(HiveType::Double).or(HiveType::Boolean);
    if !can_cast(&left.data_type, &common) || !can_cast(&right.data_type, &common) {
        let (left, right) = (left.data_type, right.data_type);
        return Err(Error::numbered(10016, format!("Argument type mismatch: cannot compare {left} with {right}")));
    }
    let wide = wide_decimal(&left.data_type, &right.data_type, &common);
    let operand = |value: Typed| match &wide {
        Some(wide) => Ok(Expr::Cast(Cast::new(Box::new(value.expr), wide.clone()))),
        None => cast(value, &common, environment).map(|value| value.expr),
    };
    Ok(Typed::new(binary_expr(operand(left)?, operator, operand(right)?), HiveType::Boolean))
}

/// The type to compare in when no 38 digits hold both, since rounding one would make different numbers equal.
fn wide_decimal(left: &HiveType, right: &HiveType, common: &HiveType) -> Option<DataType> {
    let scale = decimal::digits_of(left).1.max(decimal::digits_of(right).1);
    matches!(common, HiveType::Decimal(_, kept) if *kept < scale)
        .then_some(DataType::Decimal256(DECIMAL256_MAX_PRECISION, scale as i8))
}

/// A constant as a value of the type that it is compared with, where it is one (`TypeCheckProcFactory.interpretNodeAs`).
/// The other side then needs no conversion, and `bigint_column = '9007199254740993'` is exact.
fn interpreted(constant: Typed, other: &Typed, environment: &Environment) -> Result<Typed> {
    let (from, to) = (&constant.data_type, &other.data_type);
    if constant.constant().is_none() || other.constant().is_some() || from == to {
        return Ok(constant);
    }
    let is_column = matches!(other.expr, Expr::Column(_));
    let is_exact = |data_type: &HiveType| data_type.is_numeric() && !data_type.is_floating();
    let text =
        || cast(constant.clone(), &HiveType::String, environment).ok()?.constant()?.try_as_str()?.map(str::to_owned);
    let if_lossless = |value: Typed| {
        let converted = cast(value.clone(), to, environment)?;
        Ok(if cast(converted.clone(), &value.data_type, environment)? == value { converted } else { value })
    };
    match to {
        _ if is_exact(from) && is_exact(to) => if_lossless(constant),
        _ if from.is_string() && to.is_datetime() => cast(constant, to, environment),
        HiveType::Char(_) if from.is_string() => {
            Ok(text().map_or(constant.clone(), |text| Typed::string(text.trim_end_matches(' '))))
        }
        _ if !is_column || !(from.is_string() || from.is_floating()) => Ok(constant),
        HiveType::Float => cast(constant, to, environment),
        _ if is_exact(to) => text().and_then(|text| decimal_from(&text)).map_or(Ok(constant.clone()), if_lossless),
        _ => Ok(constant),
    }
}

/// An operand for one more comparison.
fn copy(operand: &Typed) -> Result<Typed> {
    let mut parts = 0;
    let is_too_large = operand.expr.exists(|_| {
        parts += 1;
        Ok(parts > MOST_COPIED_PARTS)
    })?;
    if is_too_large {
        let message = format!("An operand of IN or BETWEEN expands to more than {MOST_COPIED_PARTS} terms");
        return Err(Error::semantic(message).hint("Compute the operand as a column of a subquery."));
    }
    Ok(operand.clone())
}

/// Each candidate meets the value in their own common type, so `text IN ('a', 1)` compares strings and also numbers.
fn membership(call: Call) -> Result<Typed> {
    if let HiveType::Struct(fields) = call.data_type(0) {
        let width = fields.len();
        return row_membership(call, width);
    }
    let environment = call.environment;
    let mut tests = Vec::new();
    let mut lists: IndexMap<HiveType, Vec<Expr>> = IndexMap::new();
    for index in 1..call.args.len() {
        let candidate = interpreted(call.args[index].clone(), &call.args[0], environment)?;
        let common = comparison_type(call.data_type(0), &candidate.data_type);
        let common = common.ok_or_else(|| call.wrong_arguments(MIXED_CANDIDATES))?.or(HiveType::Boolean);
        if wide_decimal(call.data_type(0), &candidate.data_type, &common).is_some() {
            tests.push(compare(copy(&call.args[0])?, Operator::Eq, candidate, environment)?.expr);
            continue;
        }
        let candidate = cast(candidate, &common, environment)?;
        lists.entry(common).or_default().push(candidate.expr);
    }
    for (common, mut list) in lists {
        let value = if tests.is_empty() { call.args[0].clone() } else { copy(&call.args[0])? };
        let value = cast(value, &common, environment)?.expr;
        tests.push(if list.len() == 1 { value.eq(list.remove(0)) } else { value.in_list(list, false) });
    }
    Ok(junction(Operator::Or, tests))
}

/// `(a, b) IN (…)` as equalities, which partition pruning understands.
fn row_membership(call: Call, width: usize) -> Result<Typed> {
    if call.types().any(|row| !matches!(row, HiveType::Struct(fields) if fields.len() == width)) {
        return Err(call.wrong_arguments(MIXED_CANDIDATES));
    }
    let field = |row: &Typed, index| field_at(copy(row)?, index, call.environment);
    let equals = |candidate: &Typed| {
        let fields = (0..width).map(|index| {
            Ok(compare(field(&call.args[0], index)?, Operator::Eq, field(candidate, index)?, call.environment)?.expr)
        });
        Ok(junction(Operator::And, fields.collect::<Result<_>>()?).expr)
    };
    Ok(junction(Operator::Or, call.args[1..].iter().map(equals).collect::<Result<_>>()?))
}

/// Two comparisons, which pruning understands, unless they would compute a call twice.
fn between(mut call: Call) -> Result<Typed> {
    for bound in 1..3 {
        call.args[bound] = interpreted(call.args[bound].clone(), &call.args[0], call.environment)?;
    }
    let value = &call.args[0];
    // Arrow, unlike DataFusion, takes -0.0 to be less than 0.0.
    let needs_no_conversion = call.types().all(|other| *other == value.data_type) && !value.data_type.is_floating();
    if value.expr.is_volatile() || (needs_no_conversion && matches!(value.expr, Expr::ScalarFunction(_))) {
        call.convert_all(&call.joined_type(0..3, comparison_type)?.or(HiveType::Boolean))?;
        return call.kernel(HiveType::Boolean, |args| {
            let value = args.array(0)?;
            Ok(Arc::new(and_kleene(&gt_eq(&value, args.get(1))?, &lt_eq(&value, args.get(2))?)?))
        });
    }
    let environment = call.environment;
    let [value, low, high] = call.operands()?;
    let above = compare(copy(&value)?, Operator::GtEq, low, environment)?;
    Ok(junction(Operator::And, vec![above.expr, compare(value, Operator::LtEq, high, environment)?.expr]))
}
