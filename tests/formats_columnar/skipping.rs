//! Stripes and row groups that no wanted row is in are not read.

use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, RecordBatch};
use arrow::datatypes::{DataType, Field};
use datafusion_common::ScalarValue;
use datafusion_expr::{ColumnarValue, Operator, Volatility, create_udf};
use datafusion_physical_expr::expressions::{binary, col, is_null, lit};
use datafusion_physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use hivesh::formats::registry::{ORC, PARQUET};
use hivesh::formats::{Filter, Layout, ReadRequest};
use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::types::{Column, HiveType, Zone, arrow_schema, cast};
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::support::Sandbox;
use crate::support::files::{lines, read, write};
use crate::support::random::{Domain, Generator};

fn numbers(values: impl IntoIterator<Item = Option<i32>>, data_type: &HiveType) -> ArrayRef {
    cast(&(Arc::new(Int32Array::from_iter(values)) as ArrayRef), &HiveType::Int, data_type, Zone::UTC).unwrap()
}

/// The rows of the blocks that are read for `predicate`. They all meet a first condition that notes them, and passes all.
fn rows_tested(layout: &Layout, path: &Path, predicate: Arc<dyn PhysicalExpr>) -> Vec<RecordBatch> {
    let (schema, seen) = (arrow_schema(&layout.columns), Arc::new(Mutex::new(Vec::new())));
    let (noted, noted_schema) = (Arc::clone(&seen), Arc::clone(&schema));
    let note = move |values: &[ColumnarValue]| {
        noted.lock().push(RecordBatch::try_new(noted_schema.clone(), ColumnarValue::values_to_arrays(values)?)?);
        Ok(ColumnarValue::Scalar(true.into()))
    };
    let note = create_udf("note", Vec::new(), DataType::Boolean, Volatility::Volatile, Arc::new(note));
    let columns = schema.fields().iter().map(|field| col(field.name(), &schema).unwrap()).collect();
    let result = Arc::new(Field::new("noted", DataType::Boolean, true));
    let note = ScalarFunctionExpr::new("note", Arc::new(note), columns, result, Arc::default());
    let predicate = binary(Arc::new(note), Operator::And, predicate, &schema).unwrap();
    let filter = Some(Filter { predicate, kept_columns: 1 });
    read(ReadRequest { filter, ..ReadRequest::all(layout.clone(), Monitor::default()) }, path, 1).unwrap();
    seen.lock().clone()
}

/// Three blocks of ten rows: 10 to 19, 20 to 29, and 30 to 38 with a NULL.
#[test]
fn blocks_outside_the_filter_are_skipped() {
    let sandbox = Sandbox::new();
    let path = sandbox.path("file");
    for format in [ORC, PARQUET] {
        for data_type in [HiveType::SmallInt, HiveType::BigInt, HiveType::Decimal(9, 2), HiveType::String] {
            let layout = Layout::new(format, vec![Column::new("n", data_type.clone())], &Settings::default());
            let schema = arrow_schema(&layout.columns);
            let five = |first: i32| numbers((first..first + 5).map(|n| (n < 39).then_some(n)), &data_type);
            let batches =
                (10..40).step_by(5).map(|first| RecordBatch::try_new(schema.clone(), vec![five(first)]).unwrap());
            write(&layout, &batches.collect::<Vec<_>>(), &path).unwrap();
            let rows_read =
                |predicate| rows_tested(&layout, &path, predicate).iter().map(RecordBatch::num_rows).sum::<usize>();
            let column = col("n", &schema).unwrap();
            let compared = |(operator, value)| {
                let value = lit(ScalarValue::try_from_array(&numbers([Some(value)], &data_type), 0).unwrap());
                rows_read(binary(column.clone(), operator, value, &schema).unwrap())
            };
            let conditions = [
                (Operator::Eq, 29),
                (Operator::GtEq, 29),
                (Operator::Gt, 29),
                (Operator::Lt, 10),
                (Operator::LtEq, 10),
            ];
            assert_eq!(conditions.map(compared), [10, 20, 10, 0, 10], "{data_type} in {}", format.names[0]);
            assert_eq!(rows_read(is_null(column).unwrap()), 10, "{data_type} in {}", format.names[0]);
        }
    }
}

/// Every stream of every type must then start at the row group's own place.
#[test]
fn orc_row_groups_outside_the_filter_are_skipped() {
    const ROWS: i32 = 300;
    let sandbox = Sandbox::new();
    let path = sandbox.path("file");
    for seed in 0..80 {
        let random = &mut StdRng::seed_from_u64(seed);
        let (stride, wanted) = (random.random_range(1..50), random.random_range(0..ROWS));
        let mut generator = Generator { random, domain: Domain::ALL };
        let mut layout = Layout::new(ORC, generator.columns(), &Settings::default());
        let mut arrays = generator.batch(&layout.columns, ROWS as usize).columns().to_vec();
        arrays.push(numbers((0..ROWS).map(Some), &HiveType::Int));
        layout.columns.push(Column::new("n", HiveType::Int));
        let codec = if seed % 2 == 0 { ("orc.compress", "NONE") } else { ("orc.compress.size", "256") };
        layout
            .properties
            .extend([("orc.row.index.stride".into(), stride.to_string()), (codec.0.into(), codec.1.into())]);
        let batch = RecordBatch::try_new(arrow_schema(&layout.columns), arrays).unwrap();
        write(&layout, std::slice::from_ref(&batch), &path).unwrap();

        let predicate = binary(col("n", &batch.schema()).unwrap(), Operator::Eq, lit(wanted), &batch.schema()).unwrap();
        let read = rows_tested(&layout, &path, predicate);
        let start = wanted - wanted % stride;
        let group = batch.slice(start as usize, stride.min(ROWS - start) as usize);
        assert_eq!(lines(&layout.columns, &read), lines(&layout.columns, &[group]), "seed {seed}");
    }
}

/// Bounds leave NaN out, and it is greater than any number.
#[test]
fn nan_is_not_skipped() {
    for format in ["orc", "parquet"] {
        let script = format!(
            "create table t (x double) stored as {format}; insert into t values (1), ('NaN'), (2);
            create table plain as select * from t; select count(*) from t where x > 5; select count(*) from plain where x > 5;"
        );
        let counts = Sandbox::new().ok(&script);
        assert_eq!(counts.lines().next(), counts.lines().nth(1), "{format}");
    }
}
