//! The JUnit XML report that CI servers read.

use std::io;

use sxd_document::{Package, writer};

use super::Verdict;
use crate::shell::terminal::visible;

pub fn write(verdicts: &[Verdict], destination: &mut impl io::Write) -> io::Result<()> {
    let package = Package::new();
    let document = package.as_document();
    let suite = document.create_element("testsuite");
    suite.set_attribute_value("name", "hive");
    suite.set_attribute_value("tests", &verdicts.len().to_string());
    suite.set_attribute_value("failures", &verdicts.iter().filter(|verdict| !verdict.passed()).count().to_string());
    for verdict in verdicts {
        let case = document.create_element("testcase");
        case.set_attribute_value("classname", "hive");
        // XML has no way to write most control characters.
        case.set_attribute_value("name", &visible(&verdict.path.to_string_lossy()));
        case.set_attribute_value("time", &format!("{:.3}", verdict.time.as_secs_f64()));
        if !verdict.passed() {
            let failure = document.create_element("failure");
            failure.set_text(&visible(&verdict.failures.concat()));
            case.append_child(failure);
        }
        suite.append_child(case);
    }
    document.root().append_child(suite);
    writer::format_document(&document, destination)
}
