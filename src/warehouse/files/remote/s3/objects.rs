//! Listing, describing, copying and deleting objects.

use std::io::{self, ErrorKind};
use std::time::SystemTime;

use chrono::DateTime;
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use sha1::{Digest, Sha1};

use super::bucket::{ENCRYPTION_HEADER, KMS_KEY_HEADER};
use super::multipart::LARGEST_SINGLE_COPY;
use super::requests::{Connection, Headers, ONLY_IF_ABSENT, Request, Response, field, unintelligible};
use crate::warehouse::files::Stamp;
use crate::warehouse::files::remote::changed_while_read;

/// A copy has a new time, and maybe a new ETag, so it carries its original's stamp in this header.
const STAMP_HEADER: &str = "x-amz-meta-hivesh-stamp";
/// The starts of the other headers that a copy takes over.
const KEPT_HEADERS: [&str; 7] = [
    "x-amz-meta-",
    "x-amz-storage-class",
    "cache-control",
    "content-disposition",
    "content-encoding",
    "content-language",
    "content-type",
];
const CONCURRENT_DELETES: usize = 32;

/// An object, or with a key that ends in a slash a folder.
pub struct Entry {
    pub key: String,
    pub len: u64,
    pub modified: SystemTime,
}

/// A listing under way.
pub struct Listing {
    prefix: String,
    /// Whether what lies deeper than one level is given only as its folder.
    is_shallow: bool,
    page_size: usize,
    token: Option<String>,
    pub is_complete: bool,
    pub entries: Vec<Entry>,
}

impl Listing {
    pub fn deep(prefix: &str) -> Self {
        Self {
            prefix: prefix.to_owned(),
            is_shallow: false,
            page_size: 1000,
            token: None,
            is_complete: false,
            entries: Vec::new(),
        }
    }

    pub fn shallow(prefix: &str) -> Self {
        Self { is_shallow: true, ..Self::deep(prefix) }
    }

    pub async fn add_page(&mut self, connection: &Connection) -> io::Result<()> {
        let mut request = Request::new(Method::GET, "").query("list-type", 2).query("encoding-type", "url");
        request = request.query("prefix", &self.prefix).query("max-keys", self.page_size);
        if self.is_shallow {
            request = request.query("delimiter", "/");
        }
        if let Some(token) = self.token.take() {
            request = request.query("continuation-token", token);
        }
        let response = connection.send(request).await.map_err(io::Error::other)?;
        let document = response.document()?;
        let root = Some(document.root_element()).filter(|root| root.tag_name().name() == "ListBucketResult");
        let root = root.ok_or_else(unintelligible)?;
        let is_escaped = field(root, "EncodingType") == Some("url");
        for node in root.children().filter(|node| matches!(node.tag_name().name(), "Contents" | "CommonPrefixes")) {
            let entry = entry(node, is_escaped).filter(|entry| entry.key.starts_with(&self.prefix));
            self.entries.push(entry.ok_or_else(unintelligible)?);
        }
        self.is_complete = field(root, "IsTruncated") != Some("true");
        self.token = field(root, "NextContinuationToken").map(str::to_owned);
        if self.is_complete || self.token.is_some() { Ok(()) } else { Err(unintelligible()) }
    }

    pub async fn all(mut self, connection: &Connection) -> io::Result<Vec<Entry>> {
        while !self.is_complete {
            self.add_page(connection).await?;
        }
        Ok(self.entries)
    }

    pub async fn first(mut self, connection: &Connection) -> io::Result<Option<Entry>> {
        self.page_size = 1;
        // A page can be empty although more follow.
        while !self.is_complete && self.entries.is_empty() {
            self.add_page(connection).await?;
        }
        Ok(self.entries.into_iter().next())
    }
}

fn entry(node: roxmltree::Node, is_escaped: bool) -> Option<Entry> {
    let unescaped = |key: &str| match is_escaped {
        true => Some(percent_decode_str(&key.replace('+', " ")).decode_utf8().ok()?.into_owned()),
        false => Some(key.to_owned()),
    };
    if let Some(prefix) = field(node, "Prefix") {
        return Some(Entry { key: unescaped(prefix)?, len: 0, modified: SystemTime::UNIX_EPOCH });
    }
    Some(Entry {
        key: unescaped(field(node, "Key")?)?,
        len: field(node, "Size")?.parse().ok()?,
        modified: DateTime::parse_from_rfc3339(field(node, "LastModified")?).ok()?.into(),
    })
}

/// All that is known of one object.
pub struct Object {
    pub entry: Entry,
    pub etag: String,
    pub stamp: Stamp,
    /// What a copy of it is to be made with.
    pub headers: Headers,
}

impl Object {
    fn of(key: &str, response: &Response, encryption: &Headers) -> Option<Self> {
        let len = response.header("content-length")?.parse().ok()?;
        let modified = DateTime::parse_from_rfc2822(response.header("last-modified")?).ok()?;
        let etag = response.header("etag")?.to_owned();
        let carried = response.header(STAMP_HEADER).and_then(|stamp| serde_json::from_str::<Stamp>(stamp).ok());
        let stamp = carried.filter(|stamp| stamp.0 == len).or_else(|| {
            let digest = Sha1::digest(format!("{etag} {key}"));
            Some(Stamp(len, modified.timestamp(), i64::from_be_bytes(*digest.first_chunk()?)))
        })?;
        // Who may read an object that has a key of its own must not change when it moves.
        let has_key = response.header(KMS_KEY_HEADER).is_some();
        let is_kept = |name: &&str| {
            let is_plain = *name != STAMP_HEADER && KEPT_HEADERS.iter().any(|start| name.starts_with(start));
            is_plain || (has_key && name.starts_with(ENCRYPTION_HEADER))
        };
        let names = response.headers.keys().map(|name| name.as_str()).filter(is_kept);
        let mut headers =
            names.filter_map(|name| Some((name.to_owned(), response.header(name)?.to_owned()))).collect_vec();
        headers.extend(encryption.iter().filter(|_| !has_key).cloned());
        headers.push((STAMP_HEADER.to_owned(), serde_json::to_string(&stamp).ok()?));
        Some(Self { entry: Entry { key: key.to_owned(), len, modified: modified.into() }, etag, stamp, headers })
    }
}

impl Connection {
    pub async fn object(&self, key: &str) -> io::Result<Option<Object>> {
        if key.is_empty() {
            return Ok(None);
        }
        match self.send(Request::new(Method::HEAD, key)).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            response => Object::of(key, &response?, &self.encryption).map(Some).ok_or_else(unintelligible),
        }
    }

    pub async fn put(&self, key: &str, body: Vec<u8>) -> io::Result<()> {
        self.send(Request::new(Method::PUT, key).headers(&self.encryption).body(body)).await.map(drop)
    }

    /// The copy appears whole or not at all, and replaces nothing.
    pub async fn copy(&self, source: &Object, to: &str) -> io::Result<()> {
        let outcome = if source.entry.len > LARGEST_SINGLE_COPY {
            self.copy_in_parts(source, to).await
        } else {
            let request = self.copy_request(source, to).header("x-amz-metadata-directive", "REPLACE");
            self.send(request.headers(&source.headers).header(ONLY_IF_ABSENT, "*")).await.map(drop)
        };
        // If only the answer to an attempt was lost, the next one has found the copy in its way.
        match outcome {
            Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => {
                if self.object(to).await?.is_some_and(|copy| copy.stamp == source.stamp) { Ok(()) } else { Err(error) }
            }
            outcome => outcome,
        }
    }

    pub fn copy_request(&self, source: &Object, to: &str) -> Request {
        Request::new(Method::PUT, to).header("x-amz-copy-source", self.copy_source(&source.entry.key))
    }

    /// Takes a copy back if its source was replaced meanwhile. `x-amz-copy-source-if-match` would save a request, but
    /// some servers compare it with another ETag than the one that they gave.
    pub async fn confirm_copy(&self, source: &Object, to: &str) -> io::Result<()> {
        if self.object(&source.entry.key).await?.is_some_and(|found| found.etag != source.etag) {
            self.delete(to).await?;
            return Err(changed_while_read().into());
        }
        Ok(())
    }

    pub async fn delete(&self, key: &str) -> io::Result<()> {
        match self.send(Request::new(Method::DELETE, key)).await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    /// Deletes the objects, then the markers from the deepest up, as a server with real folders needs.
    pub async fn delete_below(&self, prefix: &str) -> io::Result<()> {
        let keys = Listing::deep(prefix).all(self).await?.into_iter().map(|entry| entry.key);
        // A URL cannot name a key with such a part: it would name another.
        let keys = keys.filter(|key| !key.split('/').any(|name| matches!(name, "." | "..")));
        let levels =
            keys.into_group_map_by(|key| if key.ends_with('/') { key.matches('/').count() } else { usize::MAX });
        for (_, keys) in levels.into_iter().sorted().rev() {
            let deletions = stream::iter(keys).map(|key| async move { self.delete(&key).await });
            deletions.buffer_unordered(CONCURRENT_DELETES).try_collect::<()>().await?;
        }
        Ok(())
    }
}
