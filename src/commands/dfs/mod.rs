use std::io::{Read, Write};

use super::Context;

pub fn run(_: &mut Context, _: &[String], _: &mut dyn Read, _: &mut dyn Write, _: &mut dyn Write) -> i32 {
    todo!()
}
