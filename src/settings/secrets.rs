//! Recognises credentials, to keep them out of listings, echoes, messages and history.

use std::ops::Range;

const MARKERS: &[&str] = &[
    "password",
    "passwd",
    "paswd",
    "pswd",
    "secret",
    "token",
    "credential",
    "access.key",
    "access_key",
    "account.key",
    "encryption.key",
    "api_key",
    "apikey",
    "private_key",
    "private.key",
];

/// Whether a setting or variable of this name holds a credential.
pub fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    MARKERS.iter().any(|marker| name.contains(marker))
}

/// Whether a statement gives a value to a secret name, in `set`, a `-D` option or a quoted property, or has a
/// password in a URI.
pub fn reveals_secret(statement: &str) -> bool {
    let sets = statement.trim_start().get(..4).is_some_and(|word| word.trim_end().eq_ignore_ascii_case("set"));
    let assigns = statement.rsplit('=').skip(1).any(|before| {
        let name = before.split_whitespace().next_back().unwrap_or_default();
        is_secret(name) && (sets || name.starts_with('-') || name.ends_with(['\'', '"']))
    });
    assigns || has_uri_password(statement)
}

/// Whether a value has a password inside it, as a URI or a JDBC address may.
pub(super) fn holds_password(value: &str) -> bool {
    has_uri_password(value) || value.to_ascii_lowercase().contains("password=")
}

fn has_uri_password(text: &str) -> bool {
    uri_passwords(text).next().is_some()
}

/// The text with stars in place of the password of each URI.
pub fn hide_uri_passwords(text: &str) -> String {
    let mut hidden = text.to_owned();
    for password in uri_passwords(text) {
        hidden.replace_range(password.clone(), &"*".repeat(password.len()));
    }
    hidden
}

fn uri_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        let uri = text[start..].split([' ', '\n', '\'', '"']).next()?;
        let authority = uri.split('/').next()?;
        let (user, after) = authority.split_once(':')?;
        let has_port = after.parse::<u16>().is_ok();
        // An S3 key may hold slashes, so what is no port runs on to the `@`.
        let end = authority.rfind('@').or_else(|| uri.find('@').filter(|_| !has_port))?;
        (end > user.len()).then(|| start + user.len() + 1..start + end)
    })
}
