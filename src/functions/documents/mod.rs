//! Reads parts of JSON, URLs and XML.

mod json_path;
mod url;
mod xpath;

use super::Function;
pub(super) use url::Url;

pub(super) static FUNCTIONS: &[&[Function]] = &[json_path::FUNCTIONS, url::FUNCTIONS, xpath::FUNCTIONS];
