//! The file shell's output, messages and statuses, which are those of Hadoop 3.3's client.

use std::fs;

use crate::support::{Outcome, Sandbox};

fn dfs(sandbox: &Sandbox, command: &str) -> Outcome {
    sandbox.hive().env("HADOOP_USER_NAME", "ann").arg("dfs").args(command.split(' ')).output().unwrap().into()
}

#[track_caller]
fn ok(sandbox: &Sandbox, command: &str) -> String {
    let outcome = dfs(sandbox, command);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""), "{command}");
    outcome.stdout
}

fn with_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.txt", "a\nb\nc\nd\n");
    sandbox.write("b.txt", "last\n");
    sandbox.write("tree/sub/big", "x".repeat(3893));
    ok(&sandbox, "-mkdir /v /v/e");
    ok(&sandbox, "-put a.txt b.txt tree /v");
    sandbox
}

#[test]
fn listings() {
    let sandbox = with_files();
    ok(&sandbox, "-chmod 640 /v/*.txt");
    ok(&sandbox, "-chmod 1777 /v/e");
    ok(&sandbox, "-chmod -R a=rX,u+w /v/tree");
    let time = regex::Regex::new(r"\d{4}-\d\d-\d\d \d\d:\d\d").unwrap();
    assert_eq!(
        time.replace_all(&ok(&sandbox, "-ls -h /v /v/tree/sub/big"), "TIME"),
        "Found 4 items\n\
         -rw-r-----   1 ann supergroup          8 TIME /v/a.txt\n\
         -rw-r-----   1 ann supergroup          5 TIME /v/b.txt\n\
         drwxrwxrwt   - ann supergroup          0 TIME /v/e\n\
         drwxr-xr-x   - ann supergroup          0 TIME /v/tree\n\
         -rw-r--r--   1 ann supergroup      3.8 K TIME /v/tree/sub/big\n"
    );
    assert_eq!(ok(&sandbox, "-ls -C -R /v/tree"), "/v/tree/sub\n/v/tree/sub/big\n");
    assert_eq!(ok(&sandbox, "-ls -C -d /v/{a.txt,tree/sub} /v/?"), "/v/a.txt\n/v/tree/sub\n/v/e\n");
    assert_eq!(
        ok(&sandbox, "-du /v"),
        "8     8     /v/a.txt\n5     5     /v/b.txt\n0     0     /v/e\n3893  3893  /v/tree\n"
    );
    assert_eq!(ok(&sandbox, "-count /v"), "           4            3               3906 /v\n");
    assert_eq!(ok(&sandbox, "-find /v -iname B*"), "/v/b.txt\n/v/tree/sub/big\n");
    assert_eq!(ok(&sandbox, "-stat %n:%b:%F /v/a.txt"), "a.txt:8:regular file\n");
    let status = |test| dfs(&sandbox, &format!("-test {test}")).status;
    assert_eq!(["-d /v", "-f /v", "-z /v", "-s /v/a.txt", "-e /nope"].map(status), [0, 1, 0, 0, 1]);
}

#[test]
fn relative_paths_start_at_the_users_folder_and_keep_their_form() {
    let sandbox = with_files();
    ok(&sandbox, "-mkdir rel");
    ok(&sandbox, "-put a.txt");
    assert_eq!(ok(&sandbox, "-ls -C"), "a.txt\nrel\n");
    assert_eq!(ok(&sandbox, "-ls -C ./rel/../a.txt /user/ann/a.txt"), "a.txt\n/user/ann/a.txt\n");
    assert_eq!(ok(&sandbox, "-rm -r rel"), "Deleted rel\n");
}

#[test]
fn contents_travel_both_ways() {
    let sandbox = with_files();
    ok(&sandbox, "-cp /v/tree /v/e");
    ok(&sandbox, "-mv /v/b.txt /v/e/tree/c.txt");
    ok(&sandbox, "-appendToFile b.txt /v/a.txt");
    ok(&sandbox, "-get /v/e got");
    ok(&sandbox, "-getmerge -nl /v merged");
    assert_eq!(fs::read_to_string(sandbox.path("got/tree/c.txt")).unwrap(), "last\n");
    assert_eq!(fs::read_to_string(sandbox.path("merged")).unwrap(), "a\nb\nc\nd\nlast\n\n");
    assert_eq!(ok(&sandbox, "-tail /v/e/tree/sub/big").len(), 1024);
    ok(&sandbox, "-put -f -p b.txt /v/a.txt");
    let modified = |path| sandbox.path(path).metadata().unwrap().modified().unwrap();
    assert_eq!(modified("home/fs/v/a.txt"), modified("b.txt"));
    assert_eq!(sandbox.ok("!echo piped | gzip | hdfs dfs -put - /v/p.gz; dfs -text /v/a.txt /v/p.gz"), "last\npiped\n");
}

#[test]
fn a_bad_path_is_reported_and_the_others_still_run() {
    let sandbox = with_files();
    for (command, message) in [
        ("-ls /v/z*", "ls: `/v/z*': No such file or directory"),
        ("-mkdir /v", "mkdir: `/v': File exists"),
        ("-mkdir /x/y", "mkdir: `/x': No such file or directory"),
        ("-mkdir -p /v/a.txt", "mkdir: `/v/a.txt': Is not a directory"),
        ("-put a.txt /v", "put: `/v/a.txt': File exists"),
        ("-put nope /v", "put: `nope': No such file or directory"),
        ("-put a.txt /no/where", "put: `/no/where': No such file or directory: `/no/where'"),
        ("-put a.txt /v/new/", "put: `/v/new/': No such file or directory: `/v/new'"),
        ("-put a.txt b.txt /v/a.txt", "put: `/v/a.txt': Is not a directory"),
        ("-put a.txt b.txt /v/zz", "put: `/v/zz': No such file or directory"),
        ("-get /v/a.txt b.txt", "get: `b.txt': File exists"),
        ("-cat /v/e", "cat: `/v/e': Is a directory"),
        ("-cp /v/e /v/e/x", "cp: `/v/e' to `/v/e/x': is a subdirectory of itself"),
        ("-mv /v/a.txt /v/b.txt", "mv: `/v/b.txt': File exists"),
        ("-mv /v/a.txt file:///zz", "mv: `/v/a.txt': Does not match target filesystem"),
        ("-touchz /v/a.txt", "touchz: `/v/a.txt': Not a zero-length file"),
        ("-rm -f /v/e", "rm: `/v/e': Is a directory"),
        ("-rmdir /v/tree", "rmdir: `/v/tree': Directory is not empty"),
    ] {
        assert_eq!(
            dfs(&sandbox, command),
            Outcome { stdout: String::new(), stderr: format!("{message}\n"), status: 1 }
        );
    }
    let outcome = dfs(&sandbox, "-rm /v/nope /v/a.txt");
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, "Deleted /v/a.txt\n"));
    assert_eq!(ok(&sandbox, "-rm -f /v/nope"), "");
    let local = sandbox.path("b.txt").display().to_string();
    assert!(dfs(&sandbox, &format!("-cat {local}")).stderr.contains(&format!("file://{local}")));
}

#[test]
fn bad_usage_exits_with_255() {
    let sandbox = Sandbox::new();
    for (command, message) in [
        ("-rm -rf /v", "-rm: Illegal option -rf"),
        ("-put", "-put: Not enough arguments: expected 1 but got 0"),
        ("-head /a /b", "-head: Too many arguments: expected 1 but got 2"),
        ("-test /v", "-test: No test flag given"),
        ("-chmod 999 /v", "-chmod: chmod : mode '999' does not match the expected pattern."),
        ("-bogus", "-bogus: Unknown command"),
    ] {
        let outcome = dfs(&sandbox, command);
        assert_eq!((outcome.status, outcome.stderr.lines().next()), (255, Some(message)));
    }
}
