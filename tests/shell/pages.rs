//! The manual stays true.

use std::fmt::Write;
use std::fs;

use hivesh::settings::{Settings, keys};

use crate::support::{Sandbox, assert_page_is_current, project_path};

#[test]
fn the_settings_page_is_current() {
    let mut page = String::from(
        "# Settings\n\nGive these with `set KEY=VALUE;` or `--hiveconf KEY=VALUE`. Any other key is accepted and has no effect.\n\
         This page is generated from `src/settings/keys`.\n",
    );
    for (area, declarations) in keys::AREAS.iter().filter(|(_, declarations)| !declarations.is_empty()) {
        write!(page, "\n## {area}\n\n| Key | Default | Meaning |\n|---|---|---|\n").unwrap();
        for key in *declarations {
            let default = if key.default.is_empty() { String::new() } else { format!("`{}`", key.default) };
            let choices =
                if key.choices.is_empty() { String::new() } else { format!(" One of `{}`.", key.choices.join("`, `")) };
            let cells = [format!("`{}`", key.name), default, format!("{}{choices}", key.help.trim())];
            writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")).unwrap();
        }
    }
    assert_page_is_current("docs/settings.md", &page);
}

#[test]
fn each_key_is_declared_once_with_a_valid_default() {
    for key in keys::all() {
        assert_eq!(keys::all().filter(|other| other.name == key.name).count(), 1, "{}", key.name);
        Settings::default().set(key.name, key.default).unwrap();
    }
}

#[test]
fn the_tutorial_runs() {
    let page = fs::read_to_string(project_path("docs/tutorial.md")).unwrap();
    let blocks: String = page.split("```text\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let sandbox = Sandbox::new();
    for file in ["us.txt", "cn.txt"] {
        fs::copy(project_path("examples").join(file), sandbox.path(file)).unwrap();
    }
    sandbox.write("tutorial.txt", blocks);
    let outcome = sandbox.with_args(&["--test", "tutorial.txt"]);
    assert_eq!(outcome.status, 0, "{}", outcome.stdout);
}

#[test]
fn the_bundled_example_runs_twice() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        let output = sandbox.hive().current_dir(project_path("")).args(["-f", "examples/visits.hql"]).output().unwrap();
        let stdout = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && stdout.contains("│ US      │      3 │    36 │"), "{stdout}");
    }
}

#[test]
fn help_explains_a_statement_with_an_example() {
    let sandbox = Sandbox::new();
    for statement in
        ["load", "create table", "insert", "select", "alter table", "msck", "undo", "dfs", "set", "explain"]
    {
        let text = sandbox.ok(&format!("help {statement}")).to_lowercase();
        assert!(text.lines().any(|line| line.starts_with("    ") && line.contains(statement)), "{statement}: {text}");
    }
    assert!(sandbox.run("help instr").stderr.contains("describe function extended instr"));
}
