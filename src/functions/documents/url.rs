//! The parts of a URL, as `java.net.URL` finds them: nothing is decoded or normalised.

use crate::functions::framework::prelude::*;
use crate::types::find_either;

/// Java refuses a URL whose protocol it has no handler for.
const PROTOCOLS: [&str; 7] = ["http", "https", "ftp", "file", "mailto", "jar", "netdoc"];

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["parse_url"],
    signature: Method(&[string("url"), string("part"), string("key").optional()]),
    doc: "One part of a URL: PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF. With QUERY and a key, that \
          parameter's value.",
    examples: &[(
        "parse_url('http://example.com/a?x=1', 'HOST'), parse_url('http://example.com/a?x=1', 'QUERY', 'x')",
        "example.com\t1",
    )],
    body: Kernel(HiveType::String, |args| args.map(parse_url)),
}];

fn parse_url<'a>(url: &'a str, part: &str, Optional(key): Optional<&str>) -> Option<&'a str> {
    let url = Url::parse(url)?;
    match key {
        Some(key) => url.parameter(key).filter(|_| part == "QUERY"),
        None => url.part(part),
    }
}

pub struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: &'a str,
    /// The path and the query.
    file: &'a str,
    fragment: Option<&'a str>,
}

/// The text before the first `mark`, and the text after it if there is one.
fn cut(text: &str, mark: u8) -> (&str, Option<&str>) {
    find_either(text.as_bytes(), 0, [mark; 2]).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (protocol, rest) = cut(text.trim_matches(|character| character <= ' '), b':');
        let protocol = PROTOCOLS.into_iter().find(|known| known.eq_ignore_ascii_case(protocol))?;
        let (rest, fragment) = cut(rest?, b'#');
        let (authority, file) = match rest.strip_prefix("//").filter(|rest| !rest.starts_with("//")) {
            Some(rest) => {
                let (authority, file) = rest.split_at(find_either(rest.as_bytes(), 0, *b"/?").unwrap_or(rest.len()));
                (Some(authority), file)
            }
            None => (None, rest),
        };
        let (user, address) = match cut(authority.unwrap_or_default(), b'@') {
            (_, Some(address)) if address.contains('@') => (None, ""),
            (user, Some(address)) => (Some(user), address),
            (address, None) => (None, address),
        };
        Some(Self { protocol, authority, user, host: host(address)?, file, fragment })
    }

    pub fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => Some(self.protocol),
            "AUTHORITY" => self.authority,
            "USERINFO" => self.user,
            "HOST" => Some(self.host),
            "FILE" => Some(self.file),
            "PATH" => Some(cut(self.file, b'?').0),
            "QUERY" => cut(self.file, b'?').1,
            "REF" => self.fragment,
            _ => None,
        }
    }

    pub fn parameter(&self, key: &str) -> Option<&'a str> {
        self.part("QUERY")?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
    }
}

/// `None` if the port is not a number.
fn host(address: &str) -> Option<&str> {
    let end = if address.starts_with('[') { address.find(']')? + 1 } else { cut(address, b':').0.len() };
    let (host, port) = address.split_at(end);
    let is_valid = matches!(port, "" | ":") || port.strip_prefix(':')?.parse::<i32>().is_ok_and(|port| port >= -1);
    is_valid.then_some(host)
}
