//! Settings from `HIVE_CONF_DIR` and `HADOOP_CONF_DIR`.

use crate::support::{Outcome, Sandbox};

fn site(properties: &[(&str, &str)]) -> String {
    let property =
        |(name, value): &(&str, &str)| format!("<property><name>{name}</name><value>{value}</value></property>");
    format!(
        "<?xml version=\"1.0\"?>\n<configuration>{}</configuration>",
        properties.iter().map(property).collect::<String>()
    )
}

fn hive(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    let mut command = sandbox.hive();
    command.env("HIVE_CONF_DIR", sandbox.path("hive")).env("HADOOP_CONF_DIR", sandbox.path("hadoop"));
    command.env("HADOOP_USER_NAME", "ann").env("ZONE", "east").arg("-S").args(arguments).output().unwrap().into()
}

#[test]
fn later_files_win_unless_a_property_is_final() {
    let sandbox = Sandbox::new();
    sandbox.write("hadoop/core-site.xml", site(&[("a", "core"), ("b", "core"), ("c", "core"), ("d", "core")]));
    sandbox.write(
        "hadoop/hdfs-site.xml",
        r#"<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
             <property><name> b </name><value>hd<!-- split -->fs</value><final>true</final></property>
             <xi:include href="more.xml"/>
             <xi:include href="missing.xml"><xi:fallback><property name="f" value="fallback"/></xi:fallback></xi:include>
           </configuration>"#,
    );
    sandbox.write("hadoop/more.xml", site(&[("e", "included")]));
    sandbox.write("hadoop/hive-site.xml", site(&[("a", "shadowed")]));
    sandbox.write("hive/hive-site.xml", site(&[("b", "hive"), ("c", "hive"), ("d", "")]));
    let printed = hive(&sandbox, &["-e", "set a; set b; set c; set d; set e; set f"]).stdout;
    assert_eq!(printed, "a=core\nb=hdfs\nc=hive\nd=core\ne=included\nf=fallback\n");
}

#[test]
fn references_follow_flags_and_set_and_reset_returns_to_the_files() {
    let sandbox = Sandbox::new();
    let path = "${root}/${user.name}/${env.ZONE}/${env.NO_SUCH:-none}/${unknown}";
    sandbox.write("hive/hive-site.xml", site(&[("root", "/site"), ("path", path), ("hive.cli.print.header", "false")]));
    let script = "set path; set root=/set; set path; set path=own; set root=/again; set path; reset; set path";
    let printed = hive(&sandbox, &["--hiveconf", "root=/flag", "-e", script]).stdout;
    let path = |root: &str| format!("path={root}/ann/east/none/${{unknown}}\n");
    assert_eq!(printed, [path("/flag"), path("/set"), "path=own\n".into(), path("/flag")].concat());
}

#[test]
fn secrets_stay_hidden() {
    let sandbox = Sandbox::new();
    let properties = [
        ("fs.s3a.secret.key", "hunter2"),
        ("copy", "${fs.s3a.secret.key}"),
        ("javax.jdo.option.ConnectionURL", "jdbc:mysql://db/hive?user=hive&amp;password=hunter2"),
        ("hive.conf.hidden.list", "own.pin"),
        ("own.pin", "hunter2"),
    ];
    sandbox.write("hive/hive-site.xml", site(&properties));
    let printed = hive(&sandbox, &["-e", "set -v; set copy; set hiveconf:own.pin; select transform(1) using 'env'"]);
    assert!(printed.stdout.contains("copy is a hidden config") && !printed.stdout.contains("hunter2"), "{printed:?}");
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    for (text, fault) in [
        ("<configuration>\n<property></configuration>".to_owned(), "hive-site.xml: expected 'property' tag"),
        ("<settings/>".to_owned(), "hive-site.xml: its top element is not <configuration>"),
        ("<configuration><include href='hive-site.xml'/></configuration>".to_owned(), "it includes itself"),
        (site(&[("hive.cli.print.header", "yes")]), "hive-site.xml: 'SET hive.cli.print.header=yes' FAILED"),
        (site(&[("a", "${b}${b}"), ("b", "${c}"), ("c", "${b}${b}")]), "substitution depth too large"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("hive/hive-site.xml", text);
        let outcome = hive(&sandbox, &["-e", "select 1"]);
        assert!(outcome.status == 1 && outcome.stderr.contains(fault), "{outcome:?}");
    }
}

#[test]
fn transcripts_stay_away_from_the_cluster() {
    let sandbox = Sandbox::new();
    let cluster = format!("file://{}", sandbox.path("cluster").display());
    sandbox.write("hive/hive-site.xml", site(&[("hive.metastore.warehouse.dir", &cluster), ("name", "cluster")]));
    sandbox.write(
        "case.txt",
        "hive> create table t (a int);\nhive> !hdfs dfs -mkdir /made;\nhive> set name;\nname is undefined\n",
    );
    assert_eq!(hive(&sandbox, &["--test", "case.txt"]).stdout, "1 passed, 0 failed (3 statements)\n");
    assert!(!sandbox.path("cluster").exists());
}
