//! Functions that choose among their arguments.

mod cases;
mod choices;

use arrow::compute::kernels::cmp::{gt, lt};

use self::cases::{searched_case, simple_case};
use self::choices::{coalesce, extreme, null_if_equal};
use super::framework::prelude::*;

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
        signature: Generic(&[primitive("a"), primitive("b")]),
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
