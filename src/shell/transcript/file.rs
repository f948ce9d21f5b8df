//! The transcript format: statements after `hive> `, each followed by what it should print.

use std::fmt;

const PROMPT: &str = "hive> ";
const CONTINUATION: &str = "    >";
const REMARK: &str = "##";
const FIXED: &str = "## fixed:";

#[derive(Default)]
pub struct Transcript {
    pub steps: Vec<Step>,
    closing_remarks: Vec<String>,
}

pub struct Step {
    pub line: usize,
    remarks: Vec<String>,
    pub statement: String,
    pub expected: Vec<String>,
}

impl Step {
    /// Whether a remark protects the expected lines from `--update`.
    pub fn is_fixed(&self) -> bool {
        self.remarks.iter().any(|remark| remark.starts_with(FIXED))
    }
}

impl Transcript {
    pub fn parse(text: &str) -> Self {
        let mut steps: Vec<Step> = Vec::new();
        let mut remarks = Vec::new();
        for (index, line) in text.split_terminator('\n').enumerate() {
            if let Some(statement) = line.strip_prefix(PROMPT) {
                let remarks = std::mem::take(&mut remarks);
                steps.push(Step { line: index + 1, remarks, statement: statement.to_owned(), expected: Vec::new() });
                continue;
            }
            match (steps.last_mut().filter(|_| !line.starts_with(REMARK)), line.strip_prefix(CONTINUATION)) {
                (None, _) => remarks.push(line.to_owned()),
                (Some(step), Some(more)) if step.expected.is_empty() => {
                    step.statement.extend(["\n", more.strip_prefix(' ').unwrap_or(more)]);
                }
                (Some(step), _) => step.expected.push(line.to_owned()),
            }
        }
        Self { steps, closing_remarks: remarks }
    }
}

impl fmt::Display for Transcript {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in &self.steps {
            let statement = format!("{PROMPT}{}", step.statement.replace('\n', &format!("\n{CONTINUATION} ")));
            step.remarks.iter().chain([&statement]).chain(&step.expected).try_for_each(|line| writeln!(f, "{line}"))?;
        }
        self.closing_remarks.iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}
