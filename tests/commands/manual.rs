//! The examples of `docs/statements.md`, run in their order as one script.

use std::fs;

use crate::support::{Sandbox, project_path};

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn every_example_runs() {
    let page = fs::read_to_string(project_path("docs/statements.md")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("visits.csv", "/home,3\n/cart,1\n");
    sandbox.write("all.hql", blocks(&page, "sql").concat());
    assert_eq!(sandbox.with_args(&["--check", "-f", "all.hql"]).status, 0);
    let printed = sandbox.ok(&blocks(&page, "sql").concat());
    assert!(printed.contains(blocks(&page, "text")[0]), "{printed}");
}
