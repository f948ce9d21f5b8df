//! Pipes rows through a program, for `TRANSFORM`.

pub struct Script;
