//! Which Hive Metastore the settings name.

use std::fmt;

use itertools::Itertools;
use sha2::{Digest, Sha256};
use url::{Host, Url};

use crate::error::{Error, Result};
use crate::settings::{Settings, keys, secrets};

const DEFAULT_PORT: u16 = 9083;

/// The servers of one Metastore, in the order in which they are tried.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(super) servers: Vec<Server>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Server {
    pub host: String,
    pub port: u16,
}

impl Address {
    /// `None` for the embedded metastore.
    pub fn of(settings: &Settings) -> Result<Option<Self>> {
        let named = [&keys::METASTORE_URIS, &keys::STANDALONE_METASTORE_URIS].map(|key| settings.get(key));
        let uris = named.iter().find(|uris| !uris.trim().is_empty()).into_iter().flat_map(|uris| uris.split(','));
        let servers: Vec<_> = uris.map(str::trim).filter(|uri| !uri.is_empty()).map(Server::parse).try_collect()?;
        Ok((!servers.is_empty()).then(|| Self { servers: servers.into_iter().unique().collect() }))
    }

    /// A file name that is the same for the same servers in any order.
    pub fn folder_name(&self) -> String {
        let servers = self.servers.iter().sorted().collect_vec();
        let host: String =
            servers[0].host.chars().filter(|c| c.is_alphanumeric() || ".-".contains(*c)).take(100).collect();
        format!("{host}-{}-{}", servers[0].port, hex::encode(&Sha256::digest(servers.iter().join(","))[..4]))
    }
}

impl Server {
    fn parse(uri: &str) -> Result<Self> {
        let url = Url::parse(uri).ok().filter(|url| url.scheme() == "thrift" && url.username().is_empty());
        let host = match url.as_ref().and_then(Url::host) {
            Some(Host::Ipv6(address)) => address.to_string(),
            Some(host) => host.to_string().to_lowercase(),
            None => {
                let (key, uri) = (keys::METASTORE_URIS.name(), secrets::hide_uri_passwords(uri));
                return Err(Error::command(format!("{key} expects thrift://HOST:PORT, not '{uri}'")));
            }
        };
        Ok(Self { host, port: url.and_then(|url| url.port()).unwrap_or(DEFAULT_PORT) })
    }
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "thrift://[{host}]:{port}") } else { write!(f, "thrift://{host}:{port}") }
    }
}
