//! Java's names for classes of characters.

use super::translate::NOTHING;

/// These hold only ASCII, and have the same names in the `regex` crate.
const POSIX: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

/// The members of the class `\p{name}`.
pub(super) fn property(name: &str) -> String {
    if POSIX.contains(&name) {
        return format!("[:{}:]", name.to_ascii_lowercase());
    }
    let known = java_class(name).or_else(|| block(name.strip_prefix("In")?));
    known.map_or_else(|| format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(name)), str::to_owned)
}

fn java_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "javaLowerCase" => r"\p{Lowercase}",
        "javaUpperCase" => r"\p{Uppercase}",
        "javaLetter" => r"\p{L}",
        "javaDigit" | "IsDigit" => r"\p{Nd}",
        "javaLetterOrDigit" => r"\p{L}\p{Nd}",
        "javaWhitespace" => r"\x1C-\x1F[\s&&[^\x85\xA0\x{2007}\x{202F}]]",
        "Cs" => NOTHING,
        _ => return None,
    })
}

/// The `regex` crate knows scripts and categories, but not Unicode's blocks. These are the ones in common use.
fn block(name: &str) -> Option<&'static str> {
    Some(match name.replace(['_', ' ', '-'], "").to_ascii_lowercase().as_str() {
        "basiclatin" => r"\x00-\x7F",
        "latin1supplement" => r"\x80-\xFF",
        "combiningdiacriticalmarks" => r"\x{300}-\x{36F}",
        "greek" => r"\x{370}-\x{3FF}",
        "cyrillic" => r"\x{400}-\x{4FF}",
        "arabic" => r"\x{600}-\x{6FF}",
        "generalpunctuation" => r"\x{2000}-\x{206F}",
        "cjksymbolsandpunctuation" => r"\x{3000}-\x{303F}",
        "hiragana" => r"\x{3040}-\x{309F}",
        "katakana" => r"\x{30A0}-\x{30FF}",
        "cjkunifiedideographs" => r"\x{4E00}-\x{9FFF}",
        "hangulsyllables" => r"\x{AC00}-\x{D7AF}",
        "halfwidthandfullwidthforms" => r"\x{FF00}-\x{FFEF}",
        "emoticons" => r"\x{1F600}-\x{1F64F}",
        _ => return None,
    })
}
