//! `AND`, `OR`, `NOT` and the `IS` tests, in SQL's three-valued logic.

use datafusion_common::ScalarValue;
use datafusion_expr::{Expr, Operator, binary_expr};

use crate::functions::framework::prelude::*;

const CONDITIONS: &[Param] = &[boolean("a"), boolean("b").repeated()];

macro_rules! test {
    ($name:literal, $param:expr, $test:expr, $doc:literal, $example:expr) => {
        Function {
            names: &[$name],
            signature: Generic(&[$param]),
            doc: $doc,
            examples: &[$example],
            body: Scalar(|mut call| Ok(Typed::new($test(call.args.remove(0).expr), HiveType::Boolean))),
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["and"],
        signature: Generic(CONDITIONS),
        doc: "False if any condition is false; otherwise NULL if any is NULL, and otherwise true.",
        examples: &[("true and null", "NULL"), ("false and null", "false")],
        body: Scalar(|call| Ok(junction(Operator::And, call.into_exprs()))),
    },
    Function {
        names: &["or"],
        signature: Generic(CONDITIONS),
        doc: "True if any condition is true; otherwise NULL if any is NULL, and otherwise false.",
        examples: &[("true or null", "true"), ("false or null", "NULL")],
        body: Scalar(|call| Ok(junction(Operator::Or, call.into_exprs()))),
    },
    Function {
        names: &["not", "!"],
        signature: Generic(&[boolean("a")]),
        doc: "The opposite of a condition; NULL stays NULL.",
        examples: &[("not 1 = 2", "true")],
        body: Scalar(|mut call| Ok(Typed::new(!call.args.remove(0).expr, HiveType::Boolean))),
    },
    test!("isnull", any("a"), Expr::is_null, "The same as `a is null`.", ("isnull(null)", "true")),
    test!("isnotnull", any("a"), Expr::is_not_null, "The same as `a is not null`.", ("isnotnull('')", "true")),
    test!("istrue", CONDITION, Expr::is_true, "The same as `a is true`; never NULL.", ("istrue(null)", "false")),
    test!("isnottrue", CONDITION, Expr::is_not_true, "The same as `a is not true`.", ("isnottrue(null)", "true")),
    test!("isfalse", CONDITION, Expr::is_false, "The same as `a is false`; never NULL.", ("isfalse(1 = 2)", "true")),
    test!("isnotfalse", CONDITION, Expr::is_not_false, "The same as `a is not false`.", ("isnotfalse(null)", "true")),
];

const CONDITION: Param = primitive("a").to(&HiveType::Boolean);

/// Joins conditions with `AND` or `OR`, leaving out the constants that cannot matter.
pub fn junction(operator: Operator, mut conditions: Vec<Expr>) -> Typed {
    let neutral = operator == Operator::And;
    let is = |condition: &Expr, value: bool| condition.as_literal() == Some(&ScalarValue::Boolean(Some(value)));
    if conditions.iter().any(|condition| is(condition, !neutral)) {
        return Typed::literal(!neutral, HiveType::Boolean);
    }
    conditions.retain(|condition| !is(condition, neutral));
    // A balanced tree, since DataFusion recurses over it and a script may chain thousands.
    match itertools::Itertools::tree_reduce(conditions.into_iter(), |left, right| binary_expr(left, operator, right)) {
        Some(joined) => Typed::new(joined, HiveType::Boolean),
        None => Typed::literal(neutral, HiveType::Boolean),
    }
}
