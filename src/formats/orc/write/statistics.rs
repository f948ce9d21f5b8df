//! The statistics of a column in a row group, a stripe or a file, by which readers skip data.

use orc_rust::proto;

use crate::formats::orc::decimal_text;

/// Longer strings are left out of the statistics, as in Java's writer.
const MAX_BOUND_BYTES: usize = 1024;
const NANOS_PER_MILLI: i128 = 1_000_000;

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Not counting NULLs.
    pub count: u64,
    pub has_null: bool,
    pub values: Values,
}

#[derive(Clone, Debug, Default)]
pub enum Values {
    #[default]
    Opaque,
    Boolean {
        trues: u64,
    },
    Integer(Option<Bounds<i64>>, i128),
    /// The sum is NaN if any value is, which tells readers not to trust the bounds.
    Double(Option<Bounds<f64>>, f64),
    Decimal(Option<Bounds<i128>>, u8),
    Text(Option<Bounds<String>>, i64),
    Binary(i64),
    Date(Option<Bounds<i32>>),
    Timestamp(Option<Bounds<i128>>),
}

/// The least and the greatest value.
type Bounds<T> = (T, T);

pub fn bounds<T: PartialOrd + Copy>(values: impl IntoIterator<Item = T>) -> Option<Bounds<T>> {
    values.into_iter().map(|value| (value, value)).reduce(cover)
}

fn cover<T: PartialOrd>(a: Bounds<T>, b: Bounds<T>) -> Bounds<T> {
    (if b.0 < a.0 { b.0 } else { a.0 }, if b.1 > a.1 { b.1 } else { a.1 })
}

fn merged<T: PartialOrd>(a: Option<Bounds<T>>, b: Option<Bounds<T>>) -> Option<Bounds<T>> {
    a.into_iter().chain(b).reduce(cover)
}

impl Statistics {
    pub fn merge(self, other: Self) -> Self {
        use Values::{Binary, Boolean, Date, Decimal, Double, Integer, Text, Timestamp};
        let values = match (self.values, other.values) {
            (Boolean { trues: a }, Boolean { trues: b }) => Boolean { trues: a + b },
            (Integer(a, sum), Integer(b, more)) => Integer(merged(a, b), sum + more),
            (Double(a, sum), Double(b, more)) => Double(merged(a, b), sum + more),
            (Decimal(a, scale), Decimal(b, _)) => Decimal(merged(a, b), scale),
            (Text(a, bytes), Text(b, more)) => Text(merged(a, b), bytes + more),
            (Binary(bytes), Binary(more)) => Binary(bytes + more),
            (Date(a), Date(b)) => Date(merged(a, b)),
            (Timestamp(a), Timestamp(b)) => Timestamp(merged(a, b)),
            (_, values) => values,
        };
        Self { count: self.count + other.count, has_null: self.has_null || other.has_null, values }
    }

    pub fn to_proto(&self) -> proto::ColumnStatistics {
        let mut all = proto::ColumnStatistics {
            number_of_values: Some(self.count),
            has_null: Some(self.has_null),
            ..Default::default()
        };
        match self.values.clone() {
            Values::Opaque => {}
            Values::Boolean { trues } => all.bucket_statistics = Some(proto::BucketStatistics { count: vec![trues] }),
            Values::Integer(bounds, sum) => {
                let (minimum, maximum) = bounds.unzip();
                all.int_statistics = Some(proto::IntegerStatistics { minimum, maximum, sum: sum.try_into().ok() });
            }
            Values::Double(bounds, sum) => {
                let (minimum, maximum) = bounds.unzip();
                all.double_statistics = Some(proto::DoubleStatistics { minimum, maximum, sum: Some(sum) });
            }
            Values::Decimal(bounds, scale) => {
                let (minimum, maximum) =
                    bounds.map(|(min, max)| (decimal_text(min, scale), decimal_text(max, scale))).unzip();
                all.decimal_statistics = Some(proto::DecimalStatistics { minimum, maximum, sum: None });
            }
            Values::Text(Some((min, max)), _) if min.len().max(max.len()) > MAX_BOUND_BYTES => {}
            Values::Text(bounds, bytes) => {
                let (minimum, maximum) = bounds.unzip();
                all.string_statistics =
                    Some(proto::StringStatistics { minimum, maximum, sum: Some(bytes), ..Default::default() });
            }
            Values::Binary(bytes) => all.binary_statistics = Some(proto::BinaryStatistics { sum: Some(bytes) }),
            Values::Date(bounds) => {
                let (minimum, maximum) = bounds.unzip();
                all.date_statistics = Some(proto::DateStatistics { minimum, maximum });
            }
            Values::Timestamp(bounds) => {
                let millis = |nanos: i128| nanos.div_euclid(NANOS_PER_MILLI) as i64;
                let (minimum_utc, maximum_utc) = bounds.map(|(min, max)| (millis(min), millis(max))).unzip();
                all.timestamp_statistics =
                    Some(proto::TimestampStatistics { minimum_utc, maximum_utc, ..Default::default() });
            }
        }
        all
    }
}
