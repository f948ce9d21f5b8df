//! Functions that choose among their arguments.

use std::sync::Arc;

use arrow::array::{Array, BooleanArray};
use arrow::buffer::NullBuffer;
use arrow::compute::kernels::cmp::{gt, lt};
use arrow::compute::kernels::zip::zip;
use arrow::compute::{is_not_null, nullif};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Case, Expr, Operator};
use itertools::Itertools;

use super::framework::prelude::*;
use super::operators::compare;
use crate::types::{comparison_type, union_type};

const EXTREMES: &[Param] = &[primitive("a"), primitive("b").repeated()];

pub(super) static FUNCTIONS: &[&[Function]] = &[&[
    Function {
        names: &["if"],
        signature: Generic(&[boolean("condition"), any("then"), any("otherwise")]),
        doc: "The second argument if the condition is true, and the third if it is false or NULL.",
        examples: &[("if(1 < 2, 'yes', 'no')", "yes"), ("if(null, 1, 2.5D)", "2.5")],
        body: Scalar(searched_case),
    },
    Function {
        names: &["when"],
        signature: Generic(&[any("condition"), any("result").repeated()]),
        doc: "`case when a then b [when c then d]... [else e] end` is the result of the first true condition.",
        examples: &[("case when 1 > 2 then 'a' when 2 > 1 then 'b' end", "b")],
        body: Scalar(searched_case),
    },
    Function {
        names: &["case"],
        signature: Generic(&[any("value"), any("candidate"), any("result").repeated()]),
        doc: "`case a when b then c [when d then e]... [else f] end` is the result of the first candidate that equals a.",
        examples: &[("case 'x' when 'y' then 1 when 'x' then 2 end", "2")],
        body: Scalar(simple_case),
    },
    Function {
        names: &["coalesce"],
        signature: Generic(&[any("value").repeated()]),
        doc: "The first argument that is not NULL.",
        examples: &[("coalesce(null, null, 3)", "3")],
        body: Scalar(coalesce),
    },
    Function {
        names: &["nvl"],
        signature: Generic(&[any("value"), any("default")]),
        doc: "The value, or the default if it is NULL.",
        examples: &[("nvl(null, 'x')", "x")],
        body: Scalar(coalesce),
    },
    Function {
        names: &["nullif"],
        signature: Generic(&[any("a"), any("b")]),
        doc: "NULL if a equals b, and otherwise a.",
        examples: &[("nullif(1, 1)", "NULL"), ("nullif('a', 'b')", "a")],
        body: Scalar(null_if_equal),
    },
    Function {
        names: &["greatest"],
        signature: Generic(EXTREMES),
        doc: "The largest argument; NULL if any is NULL.",
        examples: &[("greatest(1, 5, 3)", "5"), ("greatest(1, null)", "NULL")],
        body: Scalar(|call| extreme(call, |a, b| Ok(gt(a, b)?))),
    },
    Function {
        names: &["least"],
        signature: Generic(EXTREMES),
        doc: "The smallest argument; NULL if any is NULL.",
        examples: &[("least('b', 'a', 'C')", "C")],
        body: Scalar(|call| extreme(call, |a, b| Ok(lt(a, b)?))),
    },
    Function {
        names: &["assert_true"],
        signature: Generic(&[boolean("condition")]),
        doc: "NULL if the condition is true; otherwise the statement fails.",
        examples: &[("assert_true(1 < 2)", "NULL")],
        body: Scalar(|call| {
            // Volatile, so that it fails only if a row reaches it.
            call.volatile_kernel(HiveType::Void, |args| {
                let condition = args.reader::<bool>(0)?;
                let holds = (0..args.rows()).all(|row| condition(row) == Some(true));
                if holds { Ok(args.nulls()) } else { Err(Error::execution("ASSERT_TRUE(): assertion failed.")) }
            })
        }),
    },
]];

/// Arguments from `first` on are pairs of a test and a result, and perhaps a last result. Gives the indexes of each.
fn branches(call: &Call, first: usize) -> (Vec<usize>, Vec<usize>) {
    let count = call.args.len();
    (first..count).partition(|index| (index - first).is_multiple_of(2) && index + 1 < count)
}

fn searched_case(mut call: Call) -> Result<Typed> {
    let (conditions, results) = branches(&call, 0);
    for index in conditions {
        if !matches!(call.data_type(index), HiveType::Boolean | HiveType::Void) {
            return Err(call.wrong_type(index, "a boolean"));
        }
        call.convert(index, &HiveType::Boolean)?;
    }
    let returns = call.unify(results)?;
    case(None, call.into_exprs(), returns)
}

fn simple_case(mut call: Call) -> Result<Typed> {
    let (candidates, results) = branches(&call, 1);
    let compared = || std::iter::once(0).chain(candidates.iter().copied());
    let common = call.joined_type(compared(), comparison_type)?.max(HiveType::Boolean);
    compared().try_for_each(|index| call.convert(index, &common))?;
    let returns = call.unify(results)?;
    let mut exprs = call.into_exprs();
    case(Some(exprs.remove(0)), exprs, returns)
}

/// DataFusion's `CASE`, which evaluates a result only for the rows that take it, less the branches that constants decide.
fn case(value: Option<Expr>, exprs: Vec<Expr>, returns: HiveType) -> Result<Typed> {
    let mut pairs = exprs.into_iter().map(Box::new).tuples();
    let mut branches: Vec<(Box<Expr>, Box<Expr>)> = pairs.by_ref().collect();
    let mut otherwise = pairs.into_buffer().next();
    if value.is_none() {
        let always = ScalarValue::Boolean(Some(true));
        if let Some(last) = branches.iter().position(|(condition, _)| condition.as_literal() == Some(&always)) {
            otherwise = branches.drain(last..).next().map(|(_, result)| result);
        }
        branches.retain(|(condition, _)| condition.as_literal().is_none());
    }
    match otherwise {
        Some(only) if branches.is_empty() => Ok(Typed::new(*only, returns)),
        None if branches.is_empty() => Typed::null(returns),
        _ => Ok(Typed::new(Expr::Case(Case::new(value.map(Box::new), branches, otherwise)), returns)),
    }
}

fn coalesce(mut call: Call) -> Result<Typed> {
    let returns = call.unify(0..call.args.len())?;
    call.args.retain(|arg| !arg.is_null());
    if let Some(last) = call.args.iter().position(|arg| arg.constant().is_some()) {
        call.args.truncate(last + 1);
    }
    if call.args.len() < 2 {
        return call.args.pop().map_or_else(|| Typed::null(returns), Ok);
    }
    call.kernel(returns, |args| {
        args.all()[1..].iter().try_fold(args.array(0)?, |found, next| match found.logical_null_count() {
            0 => Ok(found),
            _ => Ok(zip(&is_not_null(&found)?, &found, next)?),
        })
    })
}

fn null_if_equal(call: Call) -> Result<Typed> {
    if *call.data_type(0) == HiveType::Void {
        return Err(call.wrong_type(0, "of a known type"));
    }
    call.joined_type(0..2, union_type)?;
    let environment = call.environment;
    let [value, other] = call.operands()?;
    let equal = compare(value.clone(), Operator::Eq, other, environment)?;
    let null = Typed::null(value.data_type.clone())?;
    case(None, vec![equal.expr, null.expr, value.expr], value.data_type)
}

fn extreme(mut call: Call, beats: fn(&ArrayRef, &ArrayRef) -> Result<BooleanArray>) -> Result<Typed> {
    let returns = call.joined_type(0..call.args.len(), comparison_type).unwrap_or(HiveType::Double);
    call.convert_all(&returns)?;
    if call.args.iter().any(Typed::is_null) {
        return Typed::null(returns);
    }
    call.kernel(returns, move |args| {
        let arrays = args.arrays()?;
        let best = arrays[1..]
            .iter()
            .try_fold(Arc::clone(&arrays[0]), |best, next| Ok::<_, Error>(zip(&beats(next, &best)?, next, &best)?))?;
        match arrays.iter().fold(None, |nulls, array| NullBuffer::union(nulls.as_ref(), array.nulls())) {
            Some(valid) => Ok(nullif(&best, &BooleanArray::new(!valid.inner(), None))?),
            None => Ok(best),
        }
    })
}
