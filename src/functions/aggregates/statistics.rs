//! Variance, covariance and regression. Each formula is arranged as Hive's is, so that the last digit agrees.

use arrow::datatypes::Float64Type;

use super::{measure, summable};
use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Fold};

const ONE: &[Param] = &[summable("value").to(&HiveType::Double)];
const PAIR: &[Param] = &[measure("y").to(&HiveType::Double), measure("x").to(&HiveType::Double)];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["variance", "var_pop"],
        signature: Generic(ONE),
        doc: "The population variance.",
        examples: &[("variance(x) from (select explode(array(1, 5)) x) t", "4.0")],
        body: Aggregate(|call| statistic::<Spread>(call, population_variance)),
    },
    Function {
        names: &["var_samp"],
        signature: Generic(ONE),
        doc: "The sample variance; NULL for one row.",
        examples: &[("var_samp(x) from (select explode(array(1, 5)) x) t", "8.0")],
        body: Aggregate(|call| statistic::<Spread>(call, sample_variance)),
    },
    Function {
        names: &["std", "stddev", "stddev_pop"],
        signature: Generic(ONE),
        doc: "The population standard deviation.",
        examples: &[("stddev(x) from (select explode(array(1, 5)) x) t", "2.0")],
        body: Aggregate(|call| statistic::<Spread>(call, |state| population_variance(state).map(f64::sqrt))),
    },
    Function {
        names: &["stddev_samp"],
        signature: Generic(ONE),
        doc: "The sample standard deviation; NULL for one row.",
        examples: &[("stddev_samp(x) from (select explode(array(1, 3, 5)) x) t", "2.0")],
        body: Aggregate(|call| statistic::<Spread>(call, |state| sample_variance(state).map(f64::sqrt))),
    },
    Function {
        names: &["covar_pop"],
        signature: Generic(PAIR),
        doc: "The population covariance.",
        examples: &[("covar_pop(2 * x, x) from (select explode(array(1, 5)) x) t", "8.0")],
        body: Aggregate(|call| covariance(call, |[count, .., products]| (count > 0.0).then(|| products / count))),
    },
    Function {
        names: &["covar_samp"],
        signature: Generic(PAIR),
        doc: "The sample covariance; NULL for one row.",
        examples: &[("covar_samp(2 * x, x) from (select explode(array(1, 5)) x) t", "16.0")],
        body: Aggregate(|call| {
            covariance(call, |[count, .., products]| (count > 1.0).then(|| products / (count - 1.0)))
        }),
    },
    Function {
        names: &["corr"],
        signature: Generic(PAIR),
        doc: "Pearson's correlation coefficient; NULL if y or x does not vary.",
        examples: &[("corr(-x, x) from (select explode(array(1, 1, 3, 3)) x) t", "-1.0")],
        body: Aggregate(|call| {
            statistic::<Moments>(call, |[.., xx, yy, xy]| (xx != 0.0 && yy != 0.0).then(|| xy / yy.sqrt() / xx.sqrt()))
        }),
    },
    Function {
        names: &["regr_slope"],
        signature: Generic(PAIR),
        doc: "The slope of the least-squares line of y on x.",
        examples: &[("regr_slope(2 * x + 3, x) from (select explode(array(1, 5)) x) t", "2.0")],
        body: Aggregate(|call| statistic::<Moments>(call, |[.., xx, _, xy]| (xx != 0.0).then(|| xy / xx))),
    },
    Function {
        names: &["regr_intercept"],
        signature: Generic(PAIR),
        doc: "Where the least-squares line of y on x meets x = 0.",
        examples: &[("regr_intercept(2 * x + 3, x) from (select explode(array(1, 5)) x) t", "3.0")],
        body: Aggregate(|call| {
            statistic::<Moments>(call, |[_, mean_x, mean_y, xx, _, xy]| (xx != 0.0).then(|| mean_y - xy / xx * mean_x))
        }),
    },
    Function {
        names: &["regr_r2"],
        signature: Generic(PAIR),
        doc: "The coefficient of determination of the least-squares line of y on x.",
        examples: &[("regr_r2(2 * x + 3, x) from (select explode(array(1, 5)) x) t", "1.0")],
        body: Aggregate(|call| {
            statistic::<Moments>(call, |[.., xx, yy, xy]| {
                (xx != 0.0).then(|| if yy == 0.0 { 1.0 } else { xy * xy / xx / yy })
            })
        }),
    },
    Function {
        names: &["regr_sxx"],
        signature: Generic(PAIR),
        doc: "The sum of the squared deviations of x, over the rows in which neither y nor x is NULL.",
        examples: &[("regr_sxx(2 * x, x) from (select explode(array(1, 5)) x) t", "8.0")],
        body: Aggregate(|call| Ok(statistic::<Spread>(call, squared_deviations)?.reading(&[1, 0]))),
    },
    Function {
        names: &["regr_syy"],
        signature: Generic(PAIR),
        doc: "The sum of the squared deviations of y, over the rows in which neither y nor x is NULL.",
        examples: &[("regr_syy(2 * x, x) from (select explode(array(1, 5)) x) t", "32.0")],
        body: Aggregate(|call| statistic::<Spread>(call, squared_deviations)),
    },
    Function {
        names: &["regr_sxy"],
        signature: Generic(PAIR),
        doc: "The sum of the products of the deviations of y and x.",
        examples: &[("regr_sxy(2 * x, x) from (select explode(array(1, 5)) x) t", "16.0")],
        body: Aggregate(|call| statistic::<Moments>(call, |[count, .., xy]| (count > 0.0).then_some(xy))),
    },
];

fn statistic<F: Fold>(call: Call, finish: fn(F::State) -> Option<f64>) -> Result<Aggregation> {
    Ok(call.folding::<F, _>(HiveType::Double, finish))
}

/// `GenericUDAFCovariance` takes its first argument as x.
fn covariance(call: Call, finish: fn([f64; 6]) -> Option<f64>) -> Result<Aggregation> {
    Ok(statistic::<Moments>(call, finish)?.reading(&[1, 0]))
}

fn squared_deviations([count, _, squares]: [f64; 3]) -> Option<f64> {
    (count > 0.0).then_some(squares)
}

fn population_variance([count, _, squares]: [f64; 3]) -> Option<f64> {
    (count > 0.0).then(|| squares / count)
}

fn sample_variance([count, _, squares]: [f64; 3]) -> Option<f64> {
    (count > 1.0).then(|| squares / (count - 1.0))
}

/// The count, the sum, and the sum of squared deviations, updated by the method of Chan, Golub and LeVeque.
struct Spread;

impl Fold for Spread {
    type Number = Float64Type;
    type Input = [f64; 1];
    type State = [f64; 3];

    #[inline]
    fn add([count, sum, squares]: &mut Self::State, [value]: Self::Input) {
        *count += 1.0;
        *sum += value;
        if *count > 1.0 {
            let gap = *count * value - *sum;
            *squares += gap * gap / (*count * (*count - 1.0));
        }
    }

    fn merge(state: &mut Self::State, later: Self::State) {
        let ([n, sum, squares], [m, later_sum, later_squares]) = (*state, later);
        if n == 0.0 {
            *state = later;
        } else if m > 0.0 {
            let gap = m / n * sum - later_sum;
            *state = [n + m, sum + later_sum, squares + (later_squares + n / m / (n + m) * gap * gap)];
        }
    }
}

/// The count, the means of x and y, and the sums of the products of their deviations: xx, yy and xy.
struct Moments;

impl Fold for Moments {
    type Number = Float64Type;
    type Input = [f64; 2];
    type State = [f64; 6];

    #[inline]
    fn add([count, mean_x, mean_y, xx, yy, xy]: &mut Self::State, [y, x]: Self::Input) {
        let (dx, dy) = (x - *mean_x, y - *mean_y);
        *count += 1.0;
        *mean_x += dx / *count;
        *mean_y += dy / *count;
        if *count > 1.0 {
            *xx += dx * (x - *mean_x);
            *yy += dy * (y - *mean_y);
            *xy += dx * (y - *mean_y);
        }
    }

    fn merge(state: &mut Self::State, later: Self::State) {
        let ([n, mean_x, mean_y, xx, yy, xy], [m, later_x, later_y, later_xx, later_yy, later_xy]) = (*state, later);
        if n == 0.0 {
            *state = later;
        } else if m > 0.0 {
            let (count, dx, dy) = (n + m, mean_x - later_x, mean_y - later_y);
            *state = [
                count,
                (mean_x * n + later_x * m) / count,
                (mean_y * n + later_y * m) / count,
                xx + (later_xx + dx * dx * n * m / count),
                yy + (later_yy + dy * dy * n * m / count),
                xy + (later_xy + dx * dy * (n * m / count)),
            ];
        }
    }
}
