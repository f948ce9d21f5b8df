use super::framework::prelude::*;

pub(super) static FUNCTIONS: &[&[Function]] = &[SEARCH];

static SEARCH: &[Function] = &[Function {
    names: &["instr"],
    signature: Generic(&[printable("text"), printable("needle").optional()]),
    doc: "One-based position of needle in text; 0 when absent.",
    examples: &[("instr('hive', 'v')", "3")],
    body: Kernel(HiveType::Int, |args| {
        args.map(str::trim)?;
        args.write(|out: &mut String, text: &str, Optional(_): Optional<i32>| out.push_str(text))?;
        args.map(|text: &str, needle: &str| text.find(needle).map(|at| at as i32))
    }),
}];
