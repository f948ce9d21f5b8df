//! Random tables through each format, whole and damaged.

use std::fs;

use hivesh::formats::Layout;
use hivesh::formats::registry::{self, StoredAs};
use hivesh::settings::Settings;
use hivesh::types::HiveType;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::Sandbox;
use crate::support::files::{lines, read_all, write};
use crate::support::random::{Domain, Generator};

const TABLES: u64 = 60;
const TEXT: Domain = Domain { exact_nesting: false, ..Domain::ALL };

/// Each table takes one of `variants` as its properties.
fn round_trips(format: StoredAs, domain: Domain, variants: &[&[(&str, &str)]]) {
    let sandbox = Sandbox::new();
    for seed in 0..TABLES {
        let random = &mut StdRng::seed_from_u64(seed);
        let sizes = [0, 1, 7, 100, if seed % 20 == 0 { 9000 } else { 600 }];
        let sizes: Vec<usize> = (0..random.random_range(0..5)).map(|_| *sizes.choose(random).unwrap()).collect();
        let properties =
            variants[seed as usize % variants.len()].iter().map(|&(name, value)| (name.into(), value.into()));
        let mut generator = Generator { random, domain };
        let layout = Layout {
            properties: properties.collect(),
            ..Layout::new(format, generator.columns(), &Settings::default())
        };
        let batches: Vec<_> =
            sizes.iter().map(|&rows| generator.batch(&layout.columns, rows + 1).slice(1, rows)).collect();
        let (path, place) = (sandbox.path("file"), format!("seed {seed}, {:?}", layout.columns));
        write(&layout, &batches, &path).expect(&place);
        let read = lines(&layout.columns, &read_all(&layout, &path, 1 + seed % 4).expect(&place));
        let written = lines(&layout.columns, &batches);
        assert_eq!(read.iter().zip(&written).find(|(read, written)| read != written), None, "{place}");
        assert_eq!(read.len(), written.len(), "{place}");
    }
}

#[test]
fn orc_round_trips() {
    let small = [("orc.row.index.stride", "13"), ("orc.compress.size", "300"), ("orc.stripe.size", "20000")];
    let codecs = ["NONE", "SNAPPY", "LZO", "LZ4", "ZSTD"].map(|codec| [("orc.compress", codec)]);
    let variants: Vec<&[_]> = codecs.iter().map(|codec| &codec[..]).chain([&small[..], &[]]).collect();
    round_trips(registry::ORC, Domain::ALL, &variants);
}

#[test]
fn parquet_round_trips() {
    let variants: &[&[_]] = &[&[], &[("parquet.compression", "GZIP")], &[("parquet.enable.dictionary", "false")]];
    round_trips(registry::PARQUET, Domain { unions: false, ..Domain::ALL }, variants);
}

#[test]
fn escaped_text_round_trips() {
    let escaped = [("escape.delim", "\\"), ("hive.serialization.extend.nesting.levels", "true")];
    let commas =
        [&escaped[..], &[("field.delim", ","), ("skip.header.line.count", "2"), ("skip.footer.line.count", "1")]]
            .concat();
    round_trips(registry::TEXTFILE, TEXT, &[&escaped, &commas]);
}

#[test]
fn plain_text_round_trips() {
    let domain = Domain { pieces: &["a", " b", "\\", "\"", ",", "数据"], ..TEXT };
    round_trips(registry::TEXTFILE, domain, &[&[], &[("field.delim", "\t"), ("serialization.encoding", "GBK")]]);
}

#[test]
fn json_round_trips() {
    round_trips(registry::JSONFILE, Domain::ALL, &[&[]]);
}

/// Unless it is told to mind their case, the SerDe folds a map's keys.
#[test]
fn openx_json_round_trips() {
    let format = StoredAs { serde: registry::Serde::OpenXJson, ..registry::TEXTFILE };
    round_trips(format, Domain { unions: false, ..Domain::ALL }, &[&[("case.insensitive", "false")]]);
}

#[test]
fn text_with_a_long_separator_round_trips() {
    let format = StoredAs { serde: registry::Serde::MultiDelimit, ..registry::TEXTFILE };
    let domain = Domain { pieces: &["a", " b", "<", ",", "数据"], ..TEXT };
    round_trips(format, domain, &[&[("field.delim", "|#|")], &[("field.delim", "→")]]);
}

/// OpenCSVSerde reads NULL back as an empty string.
#[test]
fn csv_round_trips() {
    let format = StoredAs { serde: registry::Serde::OpenCsv, ..registry::TEXTFILE };
    let pieces = &["a", " b", "\\", "\"", ",", "'", "\t", "数据"];
    let domain = Domain { depth: 0, pieces, allows: |data_type| *data_type == HiveType::String, ..TEXT };
    let sandbox = Sandbox::new();
    for seed in 0..TABLES {
        let mut generator = Generator { random: &mut StdRng::seed_from_u64(seed), domain };
        let layout = Layout::new(format, generator.columns(), &Settings::default());
        let batches = [generator.batch(&layout.columns, 50)];
        write(&layout, &batches, &sandbox.path("file")).unwrap();
        let filled = |batches| {
            Vec::from_iter(lines(&layout.columns, batches).into_iter().flatten().map(Option::unwrap_or_default))
        };
        assert_eq!(filled(&read_all(&layout, &sandbox.path("file"), 1).unwrap()), filled(&batches), "seed {seed}");
    }
}

#[test]
fn avro_round_trips() {
    let allows = |data_type: &HiveType| match data_type {
        HiveType::Map(key, _) => **key == HiveType::String,
        other => !matches!(other, HiveType::TinyInt | HiveType::SmallInt),
    };
    round_trips(registry::AVRO, Domain { unions: false, tick: 1_000_000, allows, ..Domain::ALL }, &[&[]]);
}

#[test]
fn sequence_files_round_trip() {
    round_trips(registry::SEQUENCEFILE, Domain { pieces: &["a", " b", "\n", ",", "数据"], ..TEXT }, &[&[]]);
    round_trips(StoredAs { serde: registry::Serde::LazyBinary, ..registry::SEQUENCEFILE }, Domain::ALL, &[&[]]);
}

#[test]
fn rcfiles_round_trip() {
    // Its default SerDe cannot hold an empty binary value.
    round_trips(registry::RCFILE, Domain { allows: |data_type| *data_type != HiveType::Binary, ..Domain::ALL }, &[&[]]);
    let domain = Domain { pieces: &["a", " b", "\n", ",", "数据"], ..TEXT };
    round_trips(StoredAs { serde: registry::Serde::Columnar, ..registry::RCFILE }, domain, &[&[]]);
}

/// Neither format has checksums, so a changed byte may change a value. It must not change the number of rows.
#[test]
fn damaged_columnar_files_fail_or_keep_their_rows() {
    const ROWS: usize = 200;
    let sandbox = Sandbox::new();
    let path = sandbox.path("file");
    for seed in 0..TABLES {
        let random = &mut StdRng::seed_from_u64(seed);
        let mut generator = Generator { random, domain: Domain { unions: seed % 2 == 0, ..Domain::ALL } };
        let mut layout = Layout::new(
            [registry::ORC, registry::PARQUET][seed as usize % 2],
            generator.columns(),
            &Settings::default(),
        );
        if seed % 4 < 2 {
            layout.properties.extend(
                [("orc.compress", "NONE"), ("parquet.compression", "NONE")]
                    .map(|(name, value)| (name.into(), value.into())),
            );
        }
        write(&layout, &[generator.batch(&layout.columns, ROWS)], &path).unwrap();
        let whole = fs::read(&path).unwrap();
        for _ in 0..40 {
            let (mut damaged, place) = (whole.clone(), random.random_range(1..whole.len()));
            damaged[place] = random.random();
            fs::write(&path, damaged).unwrap();
            if let Ok(batches) = read_all(&layout, &path, 1) {
                assert_eq!(lines(&layout.columns, &batches).len(), ROWS, "seed {seed}, byte {place}");
            }
            fs::write(&path, &whole[..place]).unwrap();
            assert!(read_all(&layout, &path, 1).is_err(), "seed {seed}, cut at {place}");
        }
    }
}
