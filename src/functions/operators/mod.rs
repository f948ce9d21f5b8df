use super::{Environment, Typed};
use crate::error::Result;
use crate::types::HiveType;

pub fn cast(_value: Typed, _to: &HiveType, _environment: &Environment) -> Result<Typed> {
    todo!()
}
