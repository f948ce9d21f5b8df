//! The indented text of a plan.

use serde_json::Value;

use super::{CHILDREN, Explanation};

const INDENT: usize = 2;

impl Explanation {
    pub fn lines(&self) -> Vec<String> {
        let mut lines = vec!["STAGE DEPENDENCIES:".to_owned()];
        for (index, stage) in self.stages.iter().enumerate() {
            let name = self.stage_name(index);
            lines.push(match stage.depends_on[..] {
                [] => format!("  {name} is a root stage"),
                _ => format!("  {name} depends on stages: {}", self.stage_names(&stage.depends_on)),
            });
        }
        lines.extend([String::new(), "STAGE PLANS:".to_owned()]);
        for (index, stage) in self.stages.iter().enumerate() {
            lines.push(format!("  Stage: {}", self.stage_name(index)));
            push_lines(&stage.plan, 2 * INDENT, &mut lines);
            lines.push(String::new());
        }
        lines
    }
}

fn push_lines(value: &Value, indent: usize, lines: &mut Vec<String>) {
    let line = |text: &str| format!("{:indent$}{text}", "");
    match value {
        Value::Object(section) => {
            for (key, value) in section {
                match value {
                    Value::String(text) => lines.push(line(&format!("{key} {text}"))),
                    _ if key == CHILDREN => push_lines(value, indent, lines),
                    _ => {
                        lines.push(line(key));
                        push_lines(value, indent + INDENT, lines);
                    }
                }
            }
        }
        Value::Array(items) => items.iter().for_each(|item| push_lines(item, indent, lines)),
        Value::String(text) => lines.push(line(text)),
        other => lines.push(line(&other.to_string())),
    }
}
