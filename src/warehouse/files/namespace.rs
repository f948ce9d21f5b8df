//! From the paths that users type to locations, and from locations to paths on a file system.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::location::{self, Location};
use super::{FilePath, Services, file_system_of};
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};
use crate::warehouse::{DEFAULT_DATABASE, Database, partition_name, user_name};

/// The file systems that a statement can reach, under its settings.
#[derive(Clone, Debug)]
pub struct Namespace {
    /// The root of the file system that a path with no scheme is in.
    default_root: Location,
    /// Each prefix and the folder on disk that holds it, longest prefix first.
    mounts: Vec<(Location, PathBuf)>,
    warehouse_dir: String,
    services: Arc<Services>,
    settings: Settings,
}

impl Namespace {
    pub(in crate::warehouse) fn new(stand_in: PathBuf, services: Arc<Services>, settings: &Settings) -> Result<Self> {
        let mut mounts = vec![(Location::new("", "/"), stand_in), (Location::new(Location::LOCAL, "/"), "/".into())];
        for mount in settings.get(&keys::FS_MOUNTS).split(',').map(str::trim).filter(|mount| !mount.is_empty()) {
            let (prefix, folder) = parse_mount(mount).map_err(|error| error.context(keys::FS_MOUNTS.name()))?;
            // Under another spelling, a mounted prefix must not lead to the real service.
            let service = services.get(prefix.file_system(), settings);
            let spellings =
                service.iter().flat_map(|service| service.spellings()).map(|name| Location::new(name, prefix.path()));
            mounts
                .extend([prefix.clone()].into_iter().chain(spellings).unique().map(|prefix| (prefix, folder.clone())));
        }
        mounts.sort_by_key(|(prefix, _)| std::cmp::Reverse(prefix.path().len()));
        let (default_file_system, _) = location::split(&settings.get(&keys::DEFAULT_FS));
        Ok(Self {
            default_root: Location::new(&default_file_system, "/"),
            mounts,
            warehouse_dir: settings.get(&keys::WAREHOUSE_DIR),
            services,
            settings: settings.clone(),
        })
    }

    /// What a path means without `LOCAL`. A relative one starts at `/user/NAME`, or on the real disk at the current folder.
    pub fn resolve(&self, text: &str) -> Result<Location> {
        if text.is_empty() {
            return Err(Error::semantic("Can not create a Path from an empty string"));
        }
        let default = &self.default_root;
        let (file_system, path) = location::split(text);
        Ok(match file_system.as_str() {
            "" if default.is_local() => Location::local(&std::path::absolute(path)?),
            "" if path.starts_with('/') => default.join(path),
            "" => default.join(&format!("user/{}/{path}", user_name())),
            // `hdfs:///path` names no host, so it means the default file system.
            "hdfs:" if default.file_system().is_empty() || default.file_system().starts_with("hdfs:") => {
                default.join(path)
            }
            _ => Location::new(&file_system, path),
        })
    }

    /// What a path means after `LOCAL`: one with no scheme is on the real disk.
    pub fn resolve_local(&self, text: &str) -> Result<Location> {
        if text.is_empty() || !location::split(text).0.is_empty() {
            return self.resolve(text);
        }
        Ok(Location::local(&std::path::absolute(text)?))
    }

    /// Where a location is: in a mounted folder if there is one, and otherwise on its service. It need not exist, and
    /// no service is contacted yet.
    pub fn path(&self, location: &Location) -> Result<FilePath> {
        let found = self.mounts.iter().find_map(|(prefix, folder)| Some((folder, location.relative_to(prefix)?)));
        match found {
            Some((folder, "")) => Ok(folder.clone().into()),
            Some((folder, relative)) => Ok(folder.join(relative).into()),
            None => self.remote_path(location),
        }
    }

    fn remote_path(&self, location: &Location) -> Result<FilePath> {
        let service = self.services.get(location.file_system(), &self.settings);
        let service = service.map_err(|error| error.context(format!("Cannot reach {location}")))?;
        Ok(FilePath::remote(service, location.path()))
    }

    /// The reverse of [`FilePath::stored`].
    pub fn stored_path(&self, stored: &Path) -> Result<FilePath> {
        match file_system_of(stored) {
            Some(_) => self.remote_path(&Location::parse(&stored.to_string_lossy())?),
            None => Ok(stored.to_owned().into()),
        }
    }

    /// Why a location means nothing on this machine, if so, as another cluster's host or a bucket with no credentials
    /// does. DDL passes over such a folder, so that a cluster's scripts run unedited. It never excuses the default file
    /// system, nor a service that is only down.
    pub fn out_of_reach(&self, location: &Location) -> Option<Error> {
        if location.file_system() == self.default_root.file_system() {
            return None;
        }
        match self.path(location) {
            Ok(path) => path
                .service()
                .filter(|service| !service.is_offline())?
                .client()
                .err()
                .map(|error| error.context(format!("Cannot reach {location}"))),
            Err(error) => Some(error),
        }
    }

    /// Every location that names this path, the one under the deepest mount first.
    pub fn aliases(&self, path: &FilePath) -> Vec<Location> {
        let within = path.within();
        if let Some(service) = path.service() {
            return service.spellings().iter().map(|name| Location::new(name, &within.to_string_lossy())).collect();
        }
        let mut found: Vec<_> = self
            .mounts
            .iter()
            .filter_map(|(prefix, folder)| Some((prefix, within.strip_prefix(folder).ok()?)))
            .collect();
        found.sort_by_key(|(_, relative)| relative.as_os_str().len());
        found.into_iter().map(|(prefix, relative)| prefix.join(&relative.to_string_lossy())).collect()
    }

    /// The location by which users know this path.
    pub fn location(&self, path: &FilePath) -> Location {
        self.aliases(path).into_iter().next().unwrap_or_else(|| path.uri())
    }

    /// For a path that is missing from the stand-in, a hint that it exists on the real disk, if it does.
    pub fn local_hint(&self, text: &str) -> Option<String> {
        let local = self.resolve_local(text).ok()?;
        let exists = self.resolve(text).ok()? != local && local.is_local() && Path::new(local.path()).exists();
        exists.then(|| format!("That path exists on the local disk, where its name is file://{}", local.path()))
    }

    /// Where a database goes when it is given no `LOCATION`.
    pub fn database_location(&self, name: &str) -> Result<Location> {
        Ok(self.resolve(&self.warehouse_dir)?.join(&format!("{}.db", partition_name::escape(name))))
    }

    /// Where a table goes when it is given no `LOCATION`.
    pub fn table_location(&self, database: &Database, name: &str) -> Result<Location> {
        if matches!(name, "" | "." | "..") {
            return Err(Error::ddl(format!("'{name}' is not a valid table name")));
        }
        // As in Hive's `Warehouse`, the default database follows the setting, whatever location it has stored.
        let parent = if database.name == DEFAULT_DATABASE {
            self.resolve(&self.warehouse_dir)?
        } else {
            database.location.clone()
        };
        Ok(parent.join(&partition_name::escape(name)))
    }
}

fn parse_mount(mount: &str) -> Result<(Location, PathBuf)> {
    let Some((prefix, folder)) = mount.split_once('=') else {
        return Err(Error::semantic(format!("'{mount}' is not of the form PREFIX=FOLDER")));
    };
    let folder = match location::split(folder.trim()) {
        (file_system, path) if matches!(file_system.as_str(), "" | Location::LOCAL) => std::path::absolute(path)?,
        _ => return Err(Error::semantic(format!("'{folder}' is not a local folder"))),
    };
    Ok((Location::parse(prefix.trim())?, Location::local(&folder).path().into()))
}
