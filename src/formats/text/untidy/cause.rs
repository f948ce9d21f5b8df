use crate::formats::Layout;
use crate::formats::text::TextOptions;
pub struct Suspect<'a> {
    pub layout: &'a Layout,
    pub options: &'a TextOptions,
    pub text: &'a [u8],
    pub number: usize,
}
pub struct Cause {
    pub what: String,
    pub fix: String,
}
impl Suspect<'_> {
    pub fn cause(&self, column: usize) -> Cause {
        let _ = (self.options, self.text, self.number);
        Cause { what: format!("gives NULL for {}", self.layout.columns[column].name), fix: String::new() }
    }
}
