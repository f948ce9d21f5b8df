//! Percentiles and histograms.

use std::sync::Arc;

use arrow::array::{AsArray, Float64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{Float64Type, Int64Type};
use itertools::Itertools;

use super::histogram::{Bin, histogram, quantile};
use super::measure;
use crate::functions::framework::prelude::*;
use crate::functions::framework::{Aggregation, Keep, Output};
use crate::types::{Column, list_array, struct_array};

const DEFAULT_BINS: usize = 10_000;

const FRACTION: Param = Param::new("fraction", "a number or an array of numbers", |found| match found {
    HiveType::Array(element) => element.is_numeric() || element.is_string() || **element == HiveType::Void,
    _ => found.is_numeric() || found.is_string(),
});

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["percentile"],
        signature: Method(&[bigint("value"), FRACTION]),
        doc: "The exact percentile of integers, interpolated between neighbours. An array of fractions gives an array.",
        examples: &[(
            "percentile(x, 0.5), percentile(x, array(0, 1)) from (select explode(array(1, 4)) x) t",
            "2.5\t[1.0,4.0]",
        )],
        body: Aggregate(percentile),
    },
    Function {
        names: &["percentile_approx"],
        signature: Generic(&[measure("value").to(&HiveType::Double), FRACTION, integer("bins").optional()]),
        doc: "A percentile read from a histogram of at most that many bins (10,000 if omitted). An array of fractions gives an array.",
        examples: &[("percentile_approx(x, 0.5) from (select explode(array(1, 2, 4.5, 5, 19)) x) t", "3.25")],
        body: Aggregate(percentile_approx),
    },
    Function {
        names: &["histogram_numeric"],
        signature: Generic(&[measure("value").to(&HiveType::Double), int("bins")]),
        doc: "A histogram with bins of uneven width, as an array of each bin's centre x and height y.",
        examples: &[(
            "histogram_numeric(x, 2) from (select explode(array(1, 2, 9)) x) t",
            r#"[{"x":1.5,"y":2.0},{"x":9.0,"y":1.0}]"#,
        )],
        body: Aggregate(histogram_numeric),
    },
];

/// What the second argument may hold.
#[derive(Clone, Copy)]
struct Fractions {
    allows: fn(f64) -> bool,
    range: &'static str,
}

impl Fractions {
    /// From one row of numbers, or of arrays of them.
    fn read(self, values: &ArrayRef, row: usize) -> Result<Vec<f64>> {
        let values = values.as_list_opt::<i32>().map_or_else(|| values.slice(row, 1), |lists| lists.value(row));
        let values =
            values.as_primitive::<Float64Type>().iter().map(|value| value.filter(|value| (self.allows)(*value)));
        values
            .collect::<Option<_>>()
            .ok_or_else(|| Error::execution(format!("A percentile's fraction must lie {}", self.range)))
    }

    /// `percentiles` is given a group's values, if it has any, and the fractions in its first row.
    fn aggregation(
        self,
        mut call: Call,
        percentiles: impl Fn(&ArrayRef, &[f64]) -> Vec<Option<f64>> + Send + Sync + 'static,
    ) -> Result<Aggregation> {
        let many = matches!(call.data_type(1), HiveType::Array(_));
        let returns = if many { HiveType::array(HiveType::Double) } else { HiveType::Double };
        call.convert(1, &returns)?;
        let constant = call.constant(1).map(|constant| self.read(&constant.to_array()?, 0)).transpose()?;
        let (data_type, inputs) = (returns.arrow(), if constant.is_some() { &[0][..] } else { &[0, 1] });
        let aggregation = call.reducing(returns, Keep::All, move |args, ranges| {
            let results = ranges.iter().map(|rows| {
                let Some(first) = rows.clone().next() else { return Ok(None) };
                let fractions = constant.clone().map_or_else(|| self.read(&args[1], first), Ok)?;
                Ok(Some(percentiles(&args[0].slice(first, rows.len()), &fractions)))
            });
            if many {
                Output::collect(results.map_ok(|results| results.map(List)), &data_type)
            } else {
                Output::collect(results.map_ok(|results| results?[0]), &data_type)
            }
        });
        Ok(aggregation.reading(inputs))
    }
}

fn percentile(call: Call) -> Result<Aggregation> {
    let fractions = Fractions { allows: |fraction| (0.0..=1.0).contains(&fraction), range: "from 0 to 1" };
    fractions.aggregation(call, |values, fractions| {
        let mut values = values.as_primitive::<Int64Type>().values().to_vec();
        fractions.iter().map(|&fraction| Some(interpolated(&mut values, fraction))).collect()
    })
}

fn interpolated(values: &mut [i64], fraction: f64) -> f64 {
    let position = (values.len() - 1) as f64 * fraction;
    let (_, &mut low, above) = values.select_nth_unstable(position as usize);
    match above.iter().min() {
        Some(&high) if high != low && position.fract() > 0.0 => {
            (position.ceil() - position) * low as f64 + (position - position.floor()) * high as f64
        }
        _ => low as f64,
    }
}

fn percentile_approx(call: Call) -> Result<Aggregation> {
    let limit = call.constant_count(2, 1)?.unwrap_or(DEFAULT_BINS);
    let fractions =
        Fractions { allows: |fraction| fraction > 0.0 && fraction < 1.0, range: "strictly between 0 and 1" };
    fractions.aggregation(call, move |values, fractions| {
        let bins = histogram(values.as_primitive::<Float64Type>().values(), limit);
        fractions.iter().map(|&fraction| quantile(&bins, fraction)).collect()
    })
}

fn histogram_numeric(call: Call) -> Result<Aggregation> {
    let limit = call.constant_count(1, 2)?.unwrap_or(DEFAULT_BINS);
    let fields = vec![Column::new("x", HiveType::Double), Column::new("y", HiveType::Double)];
    let aggregation =
        call.reducing(HiveType::array(HiveType::Struct(fields.clone())), Keep::All, move |args, ranges| {
            let values = args[0].as_primitive::<Float64Type>().values();
            let histograms: Vec<_> = ranges.iter().map(|rows| histogram(&values[rows.clone()], limit)).collect();
            let column =
                |read: fn(&Bin) -> f64| Arc::new(histograms.iter().flatten().map(read).collect::<Float64Array>()) as _;
            let bins = struct_array(&fields, vec![column(|bin| bin.centre), column(|bin| bin.height)], None)?;
            let valid: NullBuffer = ranges.iter().map(|rows| !rows.is_empty()).collect();
            list_array(OffsetBuffer::from_lengths(histograms.iter().map(Vec::len)), bins, Some(valid))
        });
    Ok(aggregation.reading(&[0]))
}
