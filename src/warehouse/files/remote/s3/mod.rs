//! An S3 bucket as a file system, laid out as Hadoop's s3a does it.
//!
//! A folder exists if any key begins with its path and a slash. An empty object of just that key, its marker, keeps an
//! empty one in being.

mod bucket;
mod credentials;
mod multipart;
mod objects;
mod requests;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use http::Method;

pub use self::bucket::{Bucket, SCHEMES};
use self::multipart::NewObject;
use self::objects::{Entry, Listing, Object};
use self::requests::{Connection, Request};
use super::calls::Calls;
use super::{Client, Fetch, Upload, changed_while_read};
use crate::error::Result;
use crate::settings::Settings;
use crate::warehouse::files::file_system::{FileSystem, NameFilter};
use crate::warehouse::files::{FilePath, FileStatus, Stamp, checkpoint};

/// Ends the key of a marker as EMR and Hadoop's old s3n write it.
const OLD_MARKER_SUFFIX: &str = "_$folder$";

pub struct S3(Arc<Connection>);

impl S3 {
    pub fn new(bucket: &Bucket, settings: &Settings, calls: Arc<Calls>) -> Result<Self> {
        Ok(Self(Arc::new(Connection::new(bucket, settings, calls)?)))
    }

    fn call<T: Send + 'static, F>(&self, call: impl FnOnce(Arc<Connection>) -> F) -> io::Result<T>
    where
        F: Future<Output = io::Result<T>> + Send + 'static,
    {
        self.0.calls.run(call(Arc::clone(&self.0)))
    }

    fn objects(&self, first: &FilePath, second: &FilePath) -> io::Result<(Option<Object>, Option<Object>)> {
        let (first, second) = (key(first), key(second));
        self.call(|s3| async move { futures::try_join!(s3.object(&first), s3.object(&second)) })
    }

    fn delete(&self, key: String) -> io::Result<()> {
        self.call(|s3| async move { s3.delete(&key).await })
    }

    /// Every object and marker below a folder, with keys that start there.
    fn all_below(&self, folder: &FilePath) -> io::Result<Vec<Entry>> {
        let listing = Listing::deep(&prefix(folder));
        Ok(relative(self.call(|s3| async move { listing.all(&s3).await })?, folder))
    }
}

fn key(path: &FilePath) -> String {
    path.uri().path()[1..].to_owned()
}

/// What the keys in a folder begin with, which is also the key of its marker.
fn prefix(folder: &FilePath) -> String {
    let key = key(folder);
    if key.is_empty() { key } else { key + "/" }
}

fn relative(mut entries: Vec<Entry>, folder: &FilePath) -> Vec<Entry> {
    let start = prefix(folder).len();
    entries.retain(|entry| !entry.key.ends_with(OLD_MARKER_SUFFIX));
    entries.iter_mut().for_each(|entry| drop(entry.key.drain(..start)));
    entries
}

fn described(path: FilePath, is_folder: bool, entry: &Entry) -> FileStatus {
    let (len, mode) = if is_folder { (0, 0o777) } else { (entry.len, 0o666) };
    FileStatus { path, is_folder, is_link: false, len, modified: entry.modified, mode, ownership: None }
}

/// S3 allows keys such as `a//b` and `a/../b`, which no path names.
fn is_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
}

impl FileSystem for S3 {
    fn status(&self, path: &FilePath) -> io::Result<Option<FileStatus>> {
        let (key, listing) = (key(path), Listing::deep(&prefix(path)));
        let (inside, object) = self.call(|s3| async move {
            // The listing's error comes first, since it has a message.
            let (inside, object) = futures::join!(listing.first(&s3), s3.object(&key));
            Ok((inside?, object?))
        })?;
        let root =
            path.parent().is_none().then(|| Entry { key: String::new(), len: 0, modified: SystemTime::UNIX_EPOCH });
        let folder = inside.or(root).map(|entry| described(path.clone(), true, &entry));
        Ok(folder.or_else(|| object.map(|object| described(path.clone(), false, &object.entry))))
    }

    fn list(&self, folder: &FilePath, wanted: NameFilter) -> io::Result<Vec<FileStatus>> {
        let (mut deep, shallow) = (Listing::deep(&prefix(folder)), Listing::shallow(&prefix(folder)));
        // Most folders fit in one deep page. It dates their subfolders, and unlike a shallow listing on some servers, it
        // never shows one that has just been emptied.
        let entries = self.call(|s3| async move {
            deep.add_page(&s3).await?;
            if deep.is_complete { Ok(deep.entries) } else { shallow.all(&s3).await }
        })?;
        let mut children = BTreeMap::new();
        for entry in &relative(entries, folder) {
            let (name, is_folder) =
                entry.key.split_once('/').map_or((entry.key.as_str(), false), |(name, _)| (name, true));
            let is_new = children.get(name).is_none_or(|known: &FileStatus| is_folder && !known.is_folder);
            if is_new && is_name(name) && wanted(name.as_ref()) {
                children.insert(name.to_owned(), described(folder.join(name), is_folder, entry));
            }
        }
        Ok(children.into_values().collect())
    }

    fn files_below(&self, folder: &FilePath, wanted: NameFilter) -> io::Result<Vec<FileStatus>> {
        let mut files = Vec::new();
        for entry in self.all_below(folder)? {
            if entry.key.is_empty()
                || entry.key.ends_with('/')
                || !entry.key.split('/').all(|name| wanted(name.as_ref()))
            {
                continue;
            }
            if !entry.key.split('/').all(is_name) {
                return Err(io::Error::other(format!("it holds the key '{}', which is not a path", entry.key)));
            }
            files.push(described(folder.join(&entry.key), false, &entry));
        }
        files.sort_unstable_by(|a, b| a.path.within().cmp(b.path.within()));
        Ok(files)
    }

    fn total_size(&self, folder: &FilePath) -> io::Result<u64> {
        Ok(self.all_below(folder)?.iter().map(|entry| entry.len).sum())
    }

    fn stamp(&self, path: &FilePath) -> io::Result<Option<Stamp>> {
        let key = key(path);
        Ok(self.call(|s3| async move { s3.object(&key).await })?.map(|object| object.stamp))
    }

    fn is_writable(&self, _: &FilePath) -> bool {
        true
    }

    fn create_folder(&self, path: &FilePath) -> io::Result<()> {
        let marker = prefix(path);
        if marker.is_empty() { Ok(()) } else { self.call(|s3| async move { s3.put(&marker, Vec::new()).await }) }
    }

    fn create_folders(&self, path: &FilePath) -> io::Result<()> {
        self.create_folder(path)
    }

    fn remove_folder(&self, path: &FilePath) -> io::Result<()> {
        let marker = prefix(path);
        // With no key, the request would be for the bucket itself.
        if marker.is_empty() { Ok(()) } else { self.delete(marker) }
    }

    fn rename(&self, from: &FilePath, to: &FilePath) -> io::Result<()> {
        let (source, target) = self.objects(from, to)?;
        let (source, to) = (source.ok_or(ErrorKind::NotFound)?, key(to));
        if target.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.call(|s3| async move {
            s3.copy(&source, &to).await?;
            s3.confirm_copy(&source, &to).await
        })?;
        checkpoint()?;
        self.delete(key(from))
    }

    fn remove_tree(&self, path: &FilePath) -> io::Result<()> {
        let prefix = prefix(path);
        self.call(|s3| async move {
            // Not every user may list uploads.
            s3.abandon_uploads_below(&prefix).await.ok();
            s3.delete_below(&prefix).await
        })
    }

    /// As in s3a, objects have no permissions to change, nor a time that can be set.
    fn set_mode(&self, _: &FilePath, _: u32) -> io::Result<()> {
        Ok(())
    }

    fn set_modified(&self, _: &FilePath, _: SystemTime) -> io::Result<()> {
        Ok(())
    }

    fn moves_by_copying(&self) -> bool {
        true
    }

    fn remove_copy(&self, from: &FilePath, to: &FilePath) -> io::Result<()> {
        match self.objects(from, to)? {
            (Some(original), Some(copy)) if original.stamp == copy.stamp => self.delete(key(to)),
            _ => Ok(()),
        }
    }
}

impl Client for S3 {
    fn open(&self, path: &FilePath) -> Fetch {
        // Every range must come from the same version of the object as the first.
        let file = Arc::new((Arc::clone(&self.0), key(path), OnceLock::new()));
        Box::new(move |range| {
            let file = Arc::clone(&file);
            Box::pin(async move {
                let (connection, key, first_etag) = &*file;
                let request =
                    Request::new(Method::GET, key).header("range", format!("bytes={}-{}", range.start, range.end - 1));
                let response = connection.send(request).await?;
                let etag = response.header("etag").map(str::to_owned);
                let is_same = *first_etag.get_or_init(|| etag.clone()) == etag;
                if is_same && response.body.len() as u64 == range.end - range.start {
                    Ok(response.body)
                } else {
                    Err(changed_while_read().into())
                }
            })
        })
    }

    fn create(&self, path: &FilePath) -> io::Result<Box<dyn Upload>> {
        Ok(Box::new(NewObject::new(Arc::clone(&self.0), key(path))))
    }
}
