//! Percentiles and histograms.

use std::sync::Arc;

use arrow::array::{AsArray, Float64Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::datatypes::{Float64Type, Int64Type};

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

/// The constant second argument.
struct Fractions {
    values: Vec<f64>,
    returns: HiveType,
}

impl Fractions {
    fn take(call: &mut Call, allowed: fn(f64) -> bool, range: &str) -> Result<Self> {
        let many = matches!(call.data_type(1), HiveType::Array(_));
        let returns = if many { HiveType::array(HiveType::Double) } else { HiveType::Double };
        call.convert(1, &returns)?;
        let out_of_range = call.wrong_arguments(format_args!("a fraction must lie {range}"));
        let constant = call.take_constant(1)?.to_array()?;
        let values = constant.as_list_opt::<i32>().map_or_else(|| Arc::clone(&constant), |list| list.value(0));
        let values = values.as_primitive::<Float64Type>().iter().map(|value| value.filter(|value| allowed(*value)));
        Ok(Self { values: values.collect::<Option<_>>().ok_or(out_of_range)?, returns })
    }

    /// `percentiles` is given the values of each group that has any, and the fractions.
    fn aggregation(
        self,
        call: Call,
        percentiles: impl Fn(&ArrayRef, &[f64]) -> Vec<Option<f64>> + Send + Sync + 'static,
    ) -> Aggregation {
        call.reducing(self.returns.clone(), Keep::All, move |args, ranges| {
            let results = ranges.iter().map(|rows| {
                (!rows.is_empty()).then(|| percentiles(&args[0].slice(rows.start, rows.len()), &self.values))
            });
            match self.returns {
                HiveType::Double => Output::collect(results.map(|results| results?[0]), &self.returns.arrow()),
                _ => Output::collect(results.map(|results| results.map(List)), &self.returns.arrow()),
            }
        })
    }
}

fn percentile(mut call: Call) -> Result<Aggregation> {
    let fractions = Fractions::take(&mut call, |fraction| (0.0..=1.0).contains(&fraction), "from 0 to 1")?;
    Ok(fractions.aggregation(call, |values, fractions| {
        let mut values = values.as_primitive::<Int64Type>().values().to_vec();
        fractions.iter().map(|&fraction| Some(interpolated(&mut values, fraction))).collect()
    }))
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

fn percentile_approx(mut call: Call) -> Result<Aggregation> {
    let limit = call.take_count(2, 1)?.unwrap_or(DEFAULT_BINS);
    let fractions =
        Fractions::take(&mut call, |fraction| fraction > 0.0 && fraction < 1.0, "strictly between 0 and 1")?;
    Ok(fractions.aggregation(call, move |values, fractions| {
        let bins = histogram(values.as_primitive::<Float64Type>().values(), limit);
        fractions.iter().map(|&fraction| quantile(&bins, fraction)).collect()
    }))
}

fn histogram_numeric(mut call: Call) -> Result<Aggregation> {
    let limit = call.take_count(1, 2)?.unwrap_or(DEFAULT_BINS);
    let fields = vec![Column::new("x", HiveType::Double), Column::new("y", HiveType::Double)];
    Ok(call.reducing(HiveType::array(HiveType::Struct(fields.clone())), Keep::All, move |args, ranges| {
        let values = args[0].as_primitive::<Float64Type>().values();
        let histograms: Vec<_> = ranges.iter().map(|rows| histogram(&values[rows.clone()], limit)).collect();
        let column =
            |read: fn(&Bin) -> f64| Arc::new(histograms.iter().flatten().map(read).collect::<Float64Array>()) as _;
        let bins = struct_array(&fields, vec![column(|bin| bin.centre), column(|bin| bin.height)], None)?;
        let valid: NullBuffer = ranges.iter().map(|rows| !rows.is_empty()).collect();
        list_array(OffsetBuffer::from_lengths(histograms.iter().map(Vec::len)), bins, Some(valid))
    }))
}
