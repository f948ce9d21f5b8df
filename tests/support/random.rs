//! Random schemas and rows.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{cast, nullif};
use hivesh::types::{self, Column, HiveType, Zone, arrow_schema, list_array, map_array, struct_array};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// 0001-01-01 and 9999-12-31.
const DAYS: std::ops::RangeInclusive<i32> = -719_162..=2_932_896;
const NANOS_PER_DAY: i128 = 86_400_000_000_000;

/// What a format can hold.
#[derive(Clone, Copy)]
pub struct Domain {
    /// How deeply types nest.
    pub depth: usize,
    pub unions: bool,
    /// Whether it tells apart an empty list, a list of an empty string, and a list of a NULL. Text does not.
    pub exact_nesting: bool,
    /// The smallest step of a timestamp, in nanoseconds.
    pub tick: i128,
    /// Strings are made of these.
    pub pieces: &'static [&'static str],
    /// Whether columns may have a type, once the rest is ruled out.
    pub allows: fn(&HiveType) -> bool,
}

impl Domain {
    pub const ALL: Self = Self {
        depth: 3,
        unions: true,
        exact_nesting: true,
        tick: 1,
        pieces: &[
            "a",
            "Z",
            "0",
            " x",
            ",",
            "\\",
            "\n",
            "\t",
            "\u{1}",
            "\u{2}",
            "\"",
            "é",
            "数据",
            "🐝",
            "a long run of letters",
        ],
        allows: |_| true,
    };
}

pub struct Generator<'a> {
    pub random: &'a mut StdRng,
    pub domain: Domain,
}

impl Generator<'_> {
    pub fn columns(&mut self) -> Vec<Column> {
        self.fields(self.domain.depth)
    }

    pub fn batch(&mut self, columns: &[Column], rows: usize) -> RecordBatch {
        let arrays = columns.iter().map(|column| self.nullable(&column.data_type, rows)).collect();
        RecordBatch::try_new(arrow_schema(columns), arrays).unwrap()
    }

    fn fields(&mut self, depth: usize) -> Vec<Column> {
        (0..self.random.random_range(1..6))
            .map(|number| Column::new(format!("c{number}"), self.data_type(depth)))
            .collect()
    }

    fn data_type(&mut self, depth: usize) -> HiveType {
        use HiveType::*;
        let precision = self.random.random_range(1..=38);
        let data_type = match self.random.random_range(0..if depth == 0 { 14 } else { 20 }) {
            0 => Decimal(precision, self.random.random_range(0..=precision)),
            1 => Varchar(precision.into()),
            2 => Char(precision.into()),
            number @ ..14 => [Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, String, Binary, Date, Timestamp]
                [number - 3]
                .clone(),
            14 | 15 => HiveType::array(self.data_type(depth - 1)),
            16 => HiveType::map([String, Int].choose(self.random).unwrap().clone(), self.data_type(depth - 1)),
            17 if self.domain.unions => {
                Union(self.fields(depth - 1).into_iter().map(|field| field.data_type).collect())
            }
            _ => Struct(self.fields(depth - 1)),
        };
        if (self.domain.allows)(&data_type) { data_type } else { self.data_type(depth) }
    }

    fn nullable(&mut self, data_type: &HiveType, rows: usize) -> ArrayRef {
        let share = *[0.0, 0.0, 0.2, 0.95, 1.0].choose(self.random).unwrap();
        let nulls: Vec<bool> = (0..rows).map(|_| self.random.random_bool(share)).collect();
        nullif(&self.values(data_type, rows), &nulls.into()).unwrap()
    }

    fn inner(&mut self, data_type: &HiveType, rows: usize) -> ArrayRef {
        if self.domain.exact_nesting { self.nullable(data_type, rows) } else { self.values(data_type, rows) }
    }

    fn values(&mut self, data_type: &HiveType, rows: usize) -> ArrayRef {
        match data_type {
            HiveType::Array(element) => {
                let offsets = self.offsets(rows);
                list_array(offsets.clone(), self.inner(element, offsets[rows] as usize), None).unwrap()
            }
            HiveType::Map(key, value) => {
                let offsets = self.offsets(rows);
                let keys = cast(&Int32Array::from_iter_values(0..offsets[rows]), &key.arrow()).unwrap();
                map_array(offsets.clone(), keys, self.inner(value, offsets[rows] as usize), None).unwrap()
            }
            HiveType::Struct(fields) => {
                struct_array(fields, fields.iter().map(|field| self.inner(&field.data_type, rows)).collect(), None)
                    .unwrap()
            }
            HiveType::Union(alternatives) => self.union(alternatives, rows),
            _ => self.primitives(data_type, rows),
        }
    }

    fn offsets(&mut self, rows: usize) -> OffsetBuffer<i32> {
        OffsetBuffer::from_lengths((0..rows).map(|_| self.length()))
    }

    fn length(&mut self) -> usize {
        self.random.random_range(usize::from(!self.domain.exact_nesting)..4)
    }

    fn union(&mut self, alternatives: &[HiveType], rows: usize) -> ArrayRef {
        let tags: Vec<i8> = (0..rows).map(|_| self.random.random_range(0..alternatives.len() as i8)).collect();
        let mut columns = vec![Arc::new(Int8Array::from(tags.clone())) as ArrayRef];
        for (alternative, own) in alternatives.iter().zip(0..) {
            let others: Vec<bool> = tags.iter().map(|&tag| tag != own).collect();
            columns.push(nullif(&self.inner(alternative, rows), &others.into()).unwrap());
        }
        struct_array(&HiveType::union_fields(alternatives), columns, None::<NullBuffer>).unwrap()
    }

    fn primitives(&mut self, data_type: &HiveType, rows: usize) -> ArrayRef {
        let (numbers, tick) = (self.numbers(rows), self.domain.tick);
        let day = |number: i64| DAYS.start() + number.rem_euclid(DAYS.count() as i64) as i32;
        let each = numbers.iter().copied();
        match data_type {
            HiveType::Boolean => Arc::new(BooleanArray::from_iter(each.map(|number| number & 1 == 1))),
            HiveType::TinyInt => Arc::new(Int8Array::from_iter_values(each.map(|number| number as i8))),
            HiveType::SmallInt => Arc::new(Int16Array::from_iter_values(each.map(|number| number as i16))),
            HiveType::Int => Arc::new(Int32Array::from_iter_values(each.map(|number| number as i32))),
            HiveType::BigInt => Arc::new(Int64Array::from(numbers)),
            HiveType::Float => {
                Arc::new(Float32Array::from_iter_values(each.map(|number| f32::from_bits(number as u32))))
            }
            HiveType::Double => {
                Arc::new(Float64Array::from_iter_values(each.map(|number| f64::from_bits(number as u64))))
            }
            HiveType::Date => Arc::new(Date32Array::from_iter_values(each.map(day))),
            HiveType::Decimal(precision, _) => {
                let digits = each.map(|number| i128::from(number).wrapping_pow(3) % 10_i128.pow((*precision).into()));
                Arc::new(Decimal128Array::from_iter_values(digits).with_data_type(data_type.arrow()))
            }
            HiveType::Timestamp => {
                // Small numbers fall around 1970, where the sign of a timestamp changes.
                let nanos =
                    each.map(|number| i128::from(number) * 1_000_003 % (i128::from(-DAYS.start()) * NANOS_PER_DAY));
                Arc::new(
                    Decimal128Array::from_iter_values(nanos.map(|nanos| nanos / tick * tick))
                        .with_data_type(data_type.arrow()),
                )
            }
            _ => {
                let words: Vec<String> = (0..self.random.random_range(1..=rows.max(1))).map(|_| self.word()).collect();
                let text = StringViewArray::from_iter_values(each.map(|number| &words[number as usize % words.len()]));
                types::cast(&(Arc::new(text) as ArrayRef), &HiveType::String, data_type, Zone::UTC).unwrap()
            }
        }
    }

    /// Runs, progressions and noise of every width, which is what encoders tell apart.
    fn numbers(&mut self, count: usize) -> Vec<i64> {
        let mut numbers = Vec::new();
        while numbers.len() < count {
            let (shift, length) = (self.random.random_range(0..64), *[1, 3, 9, 40, 700].choose(self.random).unwrap());
            let (kind, mut any) = (self.random.random_range(0..4), || self.random.random::<i64>() >> shift);
            let (first, step) = (any(), any());
            numbers.extend((0..length).map(|index| match kind {
                0 => first,
                1 => first.wrapping_add(step.wrapping_mul(index)),
                2 if index % 7 == 0 => [i64::MIN, i64::MAX][index as usize % 2],
                _ => any(),
            }));
        }
        numbers.truncate(count);
        numbers
    }

    /// It starts with a letter, so that cutting it to a `char(1)` leaves something.
    fn word(&mut self) -> String {
        let pieces = (0..self.length()).map(|_| *self.domain.pieces.choose(self.random).unwrap());
        let word: String = pieces.collect();
        if self.domain.exact_nesting { word } else { format!("w{word}") }
    }
}

/// The first `count` seeds. With `HIVESH_FUZZ_FROM`, every seed from that one on, each announced: see `scripts/fuzz`.
pub fn seeds(count: u64) -> impl Iterator<Item = (u64, StdRng)> {
    let from = std::env::var("HIVESH_FUZZ_FROM").ok().map(|from| from.parse().unwrap());
    from.map_or(0..count, |from| from..u64::MAX).map(move |seed| {
        from.inspect(|_| println!("seed {seed}"));
        (seed, StdRng::seed_from_u64(seed))
    })
}
