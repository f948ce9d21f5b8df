//! SequenceFile and RCFile, with each SerDe and codec, whole and damaged.
//!
//! Hive 2.3.9 wrote the files in `files/`: a SequenceFile of text rows compressed by record and one of binary rows
//! compressed by block, and an RCFile with each SerDe.

use std::fs;

use hivesh::formats::Layout;
use hivesh::formats::registry::{RCFILE, SEQUENCEFILE, Serde, StoredAs};
use hivesh::settings::Settings;
use hivesh::types::HiveType;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::support::files::{lines, read_all, write};
use crate::support::random::{Domain, Generator, seeds};
use crate::support::{Sandbox, project_path};

const FORMS: [(StoredAs, Serde); 4] = [
    (SEQUENCEFILE, Serde::LazySimple),
    (SEQUENCEFILE, Serde::LazyBinary),
    (RCFILE, Serde::Columnar),
    (RCFILE, Serde::LazyBinaryColumnar),
];
const CODECS: [&str; 6] = ["", "deflate", "gzip", "snappy", "zstd", "bzip2"];
const BATCH_ROWS: usize = 25;
const BATCHES: usize = 6;

/// Writes a random table of several blocks, in the form and with the codec that the seed chooses.
fn random_file(seed: u64, forms: &[(StoredAs, Serde)], sandbox: &Sandbox) -> (Layout, Vec<Vec<Option<String>>>) {
    let ((format, serde), codec) =
        (forms[seed as usize % forms.len()], CODECS[seed as usize / forms.len() % CODECS.len()]);
    let mut settings = Settings::default();
    settings.set("hive.exec.compress.output", &(!codec.is_empty()).to_string()).unwrap();
    settings.set("mapred.output.compression.codec", codec).unwrap();
    let domain = match serde {
        Serde::LazySimple | Serde::Columnar => {
            Domain { exact_nesting: false, pieces: &["a", " b", "\n", "数据"], ..Domain::ALL }
        }
        Serde::LazyBinaryColumnar => Domain { allows: |data_type| *data_type != HiveType::Binary, ..Domain::ALL },
        _ => Domain::ALL,
    };
    let mut generator = Generator { random: &mut StdRng::seed_from_u64(seed), domain };
    let layout = Layout::new(StoredAs { serde, ..format }, generator.columns(), &settings);
    let batches = Vec::from_iter((0..BATCHES).map(|_| generator.batch(&layout.columns, BATCH_ROWS)));
    write(&layout, &batches, &sandbox.path("file")).unwrap();
    let rows = lines(&layout.columns, &batches);
    (layout, rows)
}

#[test]
fn rows_come_back_wherever_the_file_is_split() {
    let sandbox = Sandbox::new();
    for seed in 0..48 {
        let (layout, rows) = random_file(seed, &FORMS, &sandbox);
        for pieces in [1, 2, 7, 200] {
            let read = read_all(&layout, &sandbox.path("file"), pieces).unwrap();
            assert_eq!(lines(&layout.columns, &read), rows, "seed {seed}, {pieces} pieces");
        }
    }
}

/// Neither format has checksums or an end mark, so a changed byte may change a value, and a cut between two records
/// cannot be seen.
fn check_damage(forms: &[(StoredAs, Serde)]) {
    let sandbox = Sandbox::new();
    let path = sandbox.path("file");
    for (seed, mut random) in seeds(10) {
        let (layout, rows) = random_file(seed, forms, &sandbox);
        let whole = fs::read(&path).unwrap();
        for _ in 0..50 {
            let (mut damaged, place) = (whole.clone(), random.random_range(1..whole.len()));
            damaged[place] = random.random();
            fs::write(&path, damaged).unwrap();
            if let Ok(batches) = read_all(&layout, &path, 1) {
                assert_eq!(lines(&layout.columns, &batches).len(), rows.len(), "seed {seed}, byte {place}");
            }
            fs::write(&path, &whole[..place]).unwrap();
            if let Ok(batches) = read_all(&layout, &path, 1) {
                assert!(rows.starts_with(&lines(&layout.columns, &batches)), "seed {seed}, cut at {place}");
                fs::write(&path, &whole[..place - 1]).unwrap();
                assert!(read_all(&layout, &path, 1).is_err(), "seed {seed}, cut at {}", place - 1);
            }
        }
    }
}

#[test]
fn damage_to_a_sequencefile_is_an_error_or_keeps_the_rows() {
    check_damage(&FORMS[..2]);
}

#[test]
fn damage_to_an_rcfile_is_an_error_or_keeps_the_rows() {
    check_damage(&FORMS[2..]);
}

#[test]
fn files_that_hive_wrote_are_read() {
    const COLUMNS: &str = "b boolean, t tinyint, s smallint, i int, l bigint, f float, d double, de decimal(20,4), \
        st string, v varchar(5), c char(4), bi binary, da date, ts timestamp, a array<string>, m map<string,int>, \
        r struct<x:int,y:array<double>>, u uniontype<int,string>";
    let folder = project_path("tests/formats_hadoop/files");
    let expected = fs::read_to_string(folder.join("rows.txt")).unwrap();
    for ((format, serde), file) in FORMS.into_iter().zip(["text.seq", "binary.seq", "text.rc", "binary.rc"]) {
        let script = format!(
            "create table t ({COLUMNS}) row format serde '{}' stored as {};
             load data local inpath '{}' into table t; select * from t order by b",
            serde.class(),
            format.names[0],
            folder.join(file).display()
        );
        assert_eq!(Sandbox::new().ok(&script), expected, "{file}");
    }
}

#[test]
fn an_rcfile_follows_changes_to_its_columns() {
    let script = "create table t (id int, v varchar(3), s struct<a:int>) stored as rcfile;
                  insert into t select 1, '', named_struct('a', 2);
                  set hive.metastore.disallow.incompatible.col.type.changes=false;
                  alter table t replace columns (id bigint, v varchar(3), s struct<a:int,b:int>, added string);
                  select added, s, length(v), id from t; select count(*) from t";
    assert_eq!(Sandbox::new().ok(script), "NULL\t{\"a\":2,\"b\":null}\t0\t1\n1\n");
}
