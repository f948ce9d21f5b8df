//! `set`, `reset` and substitution, as Hive's `SetProcessor` and `VariableSubstitution` have them.

use crate::support::Sandbox;

#[test]
fn flags_define_variables_and_hivevar_wins() {
    let query = "select '${a}', '${b}', '${hiveconf:c}', '${env:TZ}', '${nosuch}'";
    let flags = ["--hivevar", "a=1", "-da=2", "--define", "b=x=y", "-hiveconf", "c=3", "-S", "-e", query];
    assert_eq!(Sandbox::new().with_args(&flags).stdout, "1\tx=y\t3\tUTC\t${nosuch}\n");
}

#[test]
fn references_nest_and_can_be_turned_off() {
    let script =
        "set hivevar:n=1; set hivevar:v1=deep; select '${v${n}}'; set hive.variable.substitute=false; select '${n}'";
    assert_eq!(Sandbox::new().ok(script), "deep\n${n}\n");
}

#[test]
fn runaway_substitution_is_refused() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails("set hivevar:a=x${a}; select '${a}'").contains("deeper than 40"));
    let bomb = format!("set hivevar:a={}; select '${{a}}'", "${a}".repeat(5000));
    assert!(sandbox.fails(&bomb).contains("limit of 64 MB"));
}

#[test]
fn a_variable_cannot_turn_sql_into_a_command() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fails("set hivevar:a=!touch ran; ${a}").contains("ParseException"));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn set_shows_values_and_reset_restores_them() {
    let script = "set hive.cli.prompt=b; set mine = 'q' ; set hive.cli.prompt; reset; set hive.cli.prompt; set mine; \
                  reset -d hive.cli.prompt; set hive.cli.prompt; set nosuch; set hivevar:nosuch";
    let outcome = Sandbox::new().with_args(&["--hiveconf", "hive.cli.prompt=a", "-e", script]);
    let expected = "hive.cli.prompt=b\nhive.cli.prompt=a\nmine='q'\nhive.cli.prompt=hive\nnosuch is undefined\n\
                    Query returned non-zero code: 1, cause: nosuch is undefined as a hive variable\n";
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (1, expected, ""));
}

#[test]
fn only_a_near_miss_gets_a_suggestion() {
    let outcome =
        Sandbox::new().run("set hive.exec.parallel=true; set mapreduce.job.reduces=3; set hive.cli.print.headr=true");
    assert_eq!(outcome.stderr, "Warning: hive.cli.print.headr has no effect. Did you mean hive.cli.print.header?\n");
}

#[test]
fn secrets_are_never_listed_or_echoed() {
    let script = "set fs.s3a.secret.key=hunter2; set hivevar:db=mysql://me:hunter2@host/db; set; set -v; set fs.s3a.secret.key; set db";
    let output = Sandbox::new().hive().env("API_TOKEN", "hunter2").args(["-v", "-e", script]).output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!printed.contains("hunter2") && printed.contains("fs.s3a.secret.key is a hidden config\n"), "{printed}");
}

#[test]
fn a_uris_password_may_hold_slashes() {
    use hivesh::settings::secrets::hide_uri_passwords;

    assert_eq!(hide_uri_passwords("'s3a://AK:SE/KR+ET@b/x@y'"), "'s3a://AK:********@b/x@y'");
    assert_eq!(hide_uri_passwords("s3a://AK:/x@b s3a://AK:p@ss@b"), "s3a://AK:**@b s3a://AK:****@b");
    for plain in ["hdfs://nn:8020/mail=a@b", "hdfs://me@nn:8020/x", "file:///a:b@c"] {
        assert_eq!(hide_uri_passwords(plain), plain);
    }
}
