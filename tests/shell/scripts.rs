//! Flags, streams and exit statuses, as Hive's `CliDriver` has them.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use regex::Regex;

use crate::support::{Outcome, Sandbox};

#[test]
fn rows_go_to_stdout_and_commentary_to_stderr() {
    let outcome = Sandbox::new().with_args(&["-e", "select 1, null; set a=b; show tables"]);
    assert_eq!(outcome.stdout, "1\tNULL\n");
    let stderr = Regex::new(r"\d+\.\d{3}").unwrap().replace_all(&outcome.stderr, "T");
    assert_eq!(stderr, "OK\nTime taken: T seconds, Fetched: 1 row(s)\nOK\nTime taken: T seconds\n");
}

#[test]
fn statuses_are_hives() {
    let sandbox = Sandbox::new();
    sandbox.ok("create table t (a int, b int)");
    let scripts = [
        ("selec 1", 64),
        ("select * from nosuch", 17),
        ("select c from t", 20),
        ("select nosuch(a) from t", 27),
        ("select a, b from t group by a", 41),
        ("use nosuch", 88),
        ("create table t (a int)", 1),
        ("source nosuch", 1),
        ("set hive.cli.print.header=maybe", 1),
        ("!exit 7", 7),
        ("dfs -ls /nosuch", 1),
        ("quit; selec", 0),
        ("set hive.cli.errors.ignore=true; selec; select 1", 0),
        ("set hive.cli.errors.ignore=true; select 1; selec", 64),
    ];
    for (script, status) in scripts {
        assert_eq!(sandbox.run(script).status, status, "{script}");
    }
    let flags: [(&[&str], i32); 7] = [
        (&["--nosuch"], 1),
        (&["-H"], 2),
        (&["-e", "", "-f", "x"], 2),
        (&["-f", "nosuch"], 3),
        (&["--database", "nosuch", "-e", ""], 88),
        (&["--help"], 0),
        (&["--version"], 0),
    ];
    for (flags, status) in flags {
        assert_eq!(sandbox.with_args(flags).status, status, "{flags:?}");
    }
}

#[test]
fn an_error_shows_the_true_line_a_caret_and_the_fix() {
    let sandbox = Sandbox::new();
    sandbox.write("job.hql", "-- one\ncreate table visits (a int);\n\nselect '名', a\n  from vists;\nselect 2;");
    let outcome = sandbox.with_args(&["-S", "-f", "job.hql"]);
    let expected = "FAILED: SemanticException [Error 10001]: Line 5:7 Table not found 'vists'\n  --> job.hql:5\n    \
                    5 |   from vists;\n               ^^^^^\nDid you mean 'visits'?\n"
        .replace("vists;", "vists");
    assert_eq!((outcome.stdout, outcome.stderr), (String::new(), expected));
}

#[test]
fn piped_input_survives_errors_and_needs_no_last_semicolon() {
    let sandbox = Sandbox::new();
    let input = File::open(sandbox.write("in", "select 1;\nselec;\nselect\n2")).unwrap();
    let outcome = Outcome::from(sandbox.hive().arg("-S").stdin(input).output().unwrap());
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, "1\n2\n"));
    assert!(outcome.stderr.starts_with("FAILED: ParseException line 2:0"), "{}", outcome.stderr);
}

#[test]
fn init_files_run_silently_and_replace_hiverc() {
    let sandbox = Sandbox::new();
    sandbox.write(".hiverc", "set hivevar:from=rc; create database if not exists d;");
    sandbox.write("init.hql", "set hivevar:from=init;");
    let outcome = sandbox.with_args(&["-e", "set from"]);
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("from=rc\n", ""));
    let flags = ["-i", "init.hql", "--database=d", "-e", "select '${from}', current_database()"];
    assert_eq!(sandbox.with_args(&flags).stdout, "init\td\n");
}

#[test]
fn verbose_echoes_before_substitution() {
    assert_eq!(Sandbox::new().with_args(&["-v", "-d", "a=1", "-e", "select ${a}"]).stdout, "select ${a}\n1\n");
}

#[test]
fn scripts_saved_on_windows_run() {
    let sandbox = Sandbox::new();
    let script = "\u{feff}set hivevar:a=名\r\n;\r\nselect '${a}';\r\n";
    sandbox.write("utf8.hql", script);
    sandbox.write("utf16.hql", script.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    sandbox.write("gbk.hql", b"select 1;\nselect '\xc3\xfb';");
    assert_eq!(sandbox.ok("source utf8.hql; source utf16.hql"), "名\n名\n");
    assert!(sandbox.with_args(&["-f", "gbk.hql"]).stderr.contains("line 2 is not UTF-8"));
}

#[test]
fn a_script_that_sources_itself_is_stopped() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.hql", "set hive.cli.errors.ignore=true; source loop.hql; source loop.hql;");
    let outcome = sandbox.run("source loop.hql");
    assert_eq!(
        outcome.stdout,
        "Query returned non-zero code: 1, cause: source is nested deeper than the limit of 64\n"
    );
}

#[test]
fn hadoop_commands_reach_the_sessions_file_system() {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "x\ny\n");
    assert_eq!(sandbox.ok("!hdfs dfs -put a.txt /a; !hadoop fs -cat /a | wc -l | tr -d ' '"), "2\n");
    assert_eq!(sandbox.with_args(&["dfs", "-cat", "/a"]).stdout, "x\ny\n");
    let real = sandbox.path("a.txt");
    assert_eq!(sandbox.ok(&format!("set fs.defaultFS=file:///; !hdfs dfs -cat {}", real.display())), "x\ny\n");
}

#[test]
fn a_closed_pipe_is_quiet_and_the_script_goes_on() {
    let sandbox = Sandbox::new();
    let script = "select posexplode(split(space(200000), ' ')); create table after (a int)";
    let mut child =
        sandbox.hive().args(["-S", "-e", script]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    assert_eq!(sandbox.ok("show tables"), "after\n");
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    for flags in [&["--completions", "bash"][..], &["--man"]] {
        assert!(Sandbox::new().with_args(flags).stdout.contains("outputformat"));
    }
}
