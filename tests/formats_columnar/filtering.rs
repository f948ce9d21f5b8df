//! Readers that filter as they decode give the rows that were written, filtered afterwards.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, RecordBatch};
use datafusion_common::ScalarValue;
use datafusion_expr::Operator;
use datafusion_physical_expr::PhysicalExpr;
use datafusion_physical_expr::expressions::{binary, col, is_null, lit};
use hivesh::formats::registry::{ORC, PARQUET};
use hivesh::formats::{Filter, Layout, ReadRequest, all_of};
use hivesh::monitor::Monitor;
use hivesh::settings::Settings;
use hivesh::types::{Column, HiveType, arrow_schema};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{WriterProperties, WriterVersion};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::support::Sandbox;
use crate::support::files::{lines, read, write};
use crate::support::random::{Domain, Generator, seeds};

/// More than two batches.
const ROWS: usize = 17_000;

/// Random columns, and then the row's number.
fn table(random: &mut StdRng, domain: Domain) -> (Vec<Column>, RecordBatch) {
    let mut generator = Generator { random, domain };
    let mut columns = generator.columns();
    let mut arrays = generator.batch(&columns, ROWS).columns().to_vec();
    arrays.push(Arc::new(Int32Array::from_iter_values(0..ROWS as i32)) as ArrayRef);
    columns.push(Column::new("n", HiveType::Int));
    let batch = RecordBatch::try_new(arrow_schema(&columns), arrays).unwrap();
    (columns, batch)
}

fn condition(random: &mut StdRng, batch: &RecordBatch) -> Arc<dyn PhysicalExpr> {
    let (schema, position) = (batch.schema(), random.random_range(0..batch.num_columns()));
    let (column, values) = (col(schema.field(position).name(), &schema).unwrap(), batch.column(position));
    if values.data_type().is_nested() || random.random_bool(0.2) {
        return is_null(column).unwrap();
    }
    let value = lit(ScalarValue::try_from_array(values, random.random_range(0..ROWS)).unwrap());
    let operators = [Operator::Eq, Operator::GtEq, Operator::LtEq, Operator::IsDistinctFrom];
    binary(column, *operators.choose(random).unwrap(), value, &schema).unwrap()
}

fn check_filters(seed: u64, random: &mut StdRng, layout: &Layout, batch: &RecordBatch, path: &Path) {
    for conditions in [0, 1, 1, 2] {
        let predicate = all_of(Vec::from_iter((0..conditions).map(|_| condition(random, batch))));
        let filter = predicate.map(|predicate| Filter { predicate, kept_columns: batch.num_columns() });
        let expected = filter.as_ref().map_or_else(|| batch.clone(), |filter| filter.apply(batch).unwrap());
        let read =
            read(ReadRequest { filter, ..ReadRequest::all(layout.clone(), Monitor::default()) }, path, 1).unwrap();
        assert!(lines(&layout.columns, &read) == lines(&layout.columns, &[expected]), "seed {seed}");
    }
}

#[test]
fn our_own_files() {
    let sandbox = Sandbox::new();
    for (seed, mut random) in seeds(12) {
        let (columns, batch) = table(&mut random, Domain { depth: 1, unions: false, ..Domain::ALL });
        let layout = Layout::new([ORC, PARQUET][seed as usize % 2], columns, &Settings::default());
        write(&layout, std::slice::from_ref(&batch), &sandbox.path("file")).unwrap();
        check_filters(seed, &mut random, &layout, &batch, &sandbox.path("file"));
    }
}

/// A full dictionary gives way to plain pages in version 1, and in version 2 to encodings that only the crate reads.
#[test]
fn parquet_pages_of_every_size_and_encoding() {
    let sandbox = Sandbox::new();
    for (seed, mut random) in seeds(24) {
        let allows = |data_type: &HiveType| *data_type != HiveType::Timestamp;
        let (columns, batch) = table(&mut random, Domain { depth: 0, allows, ..Domain::ALL });
        let properties = WriterProperties::builder()
            .set_writer_version([WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][seed as usize % 2])
            .set_dictionary_enabled(random.random_bool(0.8))
            .set_dictionary_page_size_limit(*[100, 40_000, 1 << 20].choose(&mut random).unwrap())
            .set_write_batch_size(random.random_range(50..1000))
            .set_data_page_row_count_limit(*[100, 5000, ROWS].choose(&mut random).unwrap());
        let file = File::create(sandbox.path("file")).unwrap();
        let mut writer = ArrowWriter::try_new(file, batch.schema(), Some(properties.build())).unwrap();
        writer.write(&batch).and_then(|()| writer.close()).unwrap();
        let layout = Layout::new(PARQUET, columns, &Settings::default());
        check_filters(seed, &mut random, &layout, &batch, &sandbox.path("file"));
    }
}

/// Only a row that the first condition drops has the word that the second fails on.
#[test]
fn a_dictionary_is_not_tested_in_place_of_rows_where_that_would_differ() {
    for format in ["orc", "parquet"] {
        let counts = Sandbox::new().ok(&format!(
            "create table t stored as {format} as select n, if(n < 9, 'bad', 'good') as word
            from (select posexplode(split(space(1999), ' ')) as (n, blank)) numbers;
            select count(*) from t where n >= 9 and assert_true(word = 'good') is null;
            select count(*) between 500 and 1500 from t where word = 'good' and rand() * length(word) < 2;"
        ));
        assert_eq!(counts, "1991\ntrue\n", "{format}");
    }
}
