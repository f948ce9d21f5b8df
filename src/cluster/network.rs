//! Connections and listening ports. Every request carries the cluster's token, and every port demands it.

use std::fmt::Display;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use tokio::signal::unix::{SignalKind, signal};
use tonic::metadata::AsciiMetadataValue;
use tonic::service::interceptor::InterceptedService;
use tonic::service::{Interceptor, InterceptorLayer, Routes};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Code, Request, Status};

use super::secret::Secret;
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};

/// Ballista's usual port.
pub const DEFAULT_SCHEDULER: &str = "127.0.0.1:50050";
/// The scheduler's answer about a job also says, in this header, how many tasks the live executors can run at once.
pub const SLOTS_HEADER: &str = "hivesh-slots";
/// A request that names a job in this header is never answered. When its connection closes, the job is cancelled.
pub const HOLD_HEADER: &str = "hivesh-hold";
/// One answer to an executor holds a task for each of its slots, and each task names all the statement's files.
pub const MAX_MESSAGE_BYTES: usize = 1 << 30;

const AUTHORIZATION: &str = "authorization";
const SCHEME: &str = "Bearer ";

pub type Connection = InterceptedService<Channel, Credential>;
pub type Scheduler = SchedulerGrpcClient<Connection>;

#[derive(Clone)]
pub struct Network {
    pub secret: Secret,
    /// How long a peer may be silent.
    pub timeout: Duration,
}

impl Network {
    pub fn new(settings: &Settings) -> Result<Self> {
        // Ballista notes an executor's heartbeats in whole seconds.
        let timeout = settings.get(&keys::CLUSTER_TIMEOUT).clamp(Duration::from_secs(2), Duration::from_hours(24));
        Ok(Self { secret: Secret::read(settings)?, timeout })
    }

    /// Connects at the first request, and waits for each answer to begin for the timeout. It needs a runtime.
    pub fn connection(&self, address: &str) -> Result<Connection> {
        self.connect(self.endpoint(address)?.timeout(self.timeout))
    }

    /// As [`Self::connection`], but waits for as long as the peer lives.
    pub fn patient_connection(&self, address: &str) -> Result<Connection> {
        self.connect(self.endpoint(address)?)
    }

    fn endpoint(&self, address: &str) -> Result<Endpoint> {
        let endpoint = Endpoint::from_shared(format!("http://{address}")).ok();
        let endpoint = endpoint.filter(|endpoint| endpoint.uri().port().is_some() && !address.contains(['/', '@']));
        Ok(endpoint
            .ok_or_else(|| Error::execution(format!("'{address}' is not an address of the form HOST:PORT")))?
            .connect_timeout(self.timeout)
            .http2_keep_alive_interval(self.timeout / 2)
            .keep_alive_timeout(self.timeout))
    }

    fn connect(&self, endpoint: Endpoint) -> Result<Connection> {
        let token = AsciiMetadataValue::try_from(format!("{SCHEME}{}", self.secret.token()));
        let mut token = token.map_err(Error::internal)?;
        token.set_sensitive(true);
        Ok(InterceptedService::new(endpoint.connect_lazy(), Credential(token)))
    }

    pub fn scheduler(&self, address: &str) -> Result<Scheduler> {
        Ok(SchedulerGrpcClient::new(self.connection(address)?).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    /// Finds an address at which a service takes work. Unless there is a secret, it must be on loopback.
    pub fn resolve(&self, address: &str) -> Result<SocketAddr> {
        let unusable = |reason: &dyn Display| Error::command(format!("Cannot use the address '{address}': {reason}"));
        let found = address.to_socket_addrs().map_err(|error| unusable(&error).hint("Give it as HOST:PORT."))?;
        let found = found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| unusable(&"the host is unknown"))?;
        if !found.ip().is_loopback() && !self.secret.is_set {
            return Err(unusable(&"it is beyond loopback, and the cluster has no secret")
                .hint(format!("Give every service and client one: --hiveconf {}=FILE", keys::SECRET_FILE.name())));
        }
        Ok(found)
    }

    /// The address that was bound, and the server, which runs until it fails.
    pub fn listen(
        &self,
        address: &str,
        routes: Routes,
    ) -> Result<(SocketAddr, impl Future<Output = Result<()>> + use<>)> {
        let listener = TcpIncoming::bind(self.resolve(address)?)
            .map_err(|error| Error::command(format!("Cannot listen on {address}: {error}")))?;
        let (bound, secret) = (listener.local_addr()?, self.secret.clone());
        let guard = InterceptorLayer::new(move |request: Request<()>| {
            let header = request.metadata().get(AUTHORIZATION);
            match header.and_then(|header| header.as_bytes().strip_prefix(SCHEME.as_bytes())) {
                Some(token) if secret.admits(token) => Ok(request),
                _ => Err(Status::unauthenticated("the cluster's secret is missing or wrong")),
            }
        });
        let server = Server::builder().layer(guard).add_routes(routes);
        let listener = listener.with_nodelay(Some(true)).with_keepalive(Some(self.timeout));
        Ok((bound, async { server.serve_with_incoming(listener).await.map_err(Error::command) }))
    }
}

#[derive(Clone)]
pub struct Credential(AsciiMetadataValue);

impl Interceptor for Credential {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(AUTHORIZATION, self.0.clone());
        Ok(request)
    }
}

/// The innermost reason for a failed request, such as `Connection refused`.
pub fn cause(status: &Status) -> String {
    let innermost = std::iter::successors(std::error::Error::source(status), |error| error.source()).last();
    innermost.map_or_else(|| status.message().to_owned(), ToString::to_string)
}

pub fn scheduler_error(address: &str, status: &Status) -> Error {
    let problem =
        |what: &str| Error::execution(format!("The Ballista scheduler at {address} {what}: {}", cause(status)));
    match status.code() {
        Code::Unauthenticated => problem("refused the request")
            .hint(format!("{} must name a file with the scheduler's secret.", keys::SECRET_FILE.name())),
        Code::Unavailable | Code::Cancelled | Code::Unknown => problem("cannot be reached")
            .hint(format!("Start it with `hive --service scheduler`, or correct {}.", keys::SCHEDULER.name())),
        _ => problem("failed"),
    }
}

/// Ends at Ctrl-C, or when the process is asked to stop.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
