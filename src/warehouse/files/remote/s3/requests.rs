//! Signed requests to one bucket, with their retries and their errors.
//!
//! object_store signs them and carries them. Its own calls are not used, since they cannot name a folder's marker, whose
//! key ends in a slash, nor copy an object of more than 5 GB.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use bytes::{BufMut, Bytes, BytesMut};
use futures::StreamExt;
use http::{HeaderMap, Method, StatusCode};
use itertools::Itertools;
use object_store::aws::{AwsAuthorizer, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpError, HttpErrorKind, HttpRequest};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::redirect::Policy;

use super::bucket::{Bucket, Options};
use super::credentials;
use crate::error::{Error, Result};
use crate::settings::{Settings, keys};
use crate::warehouse::files::remote::{Calls, changed_while_read, mount_hint};

const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_KEY: &AsciiSet = &ESCAPED_IN_QUERY.remove(b'/');
/// The pauses double from this, so that all of them take about five seconds.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const RETRIES: u32 = 6;
const RETRIES_TO_CONNECT: u32 = 2;
/// A request is given one more timeout for each so many bytes that it sends.
const BYTES_PER_TIMEOUT: usize = 2 << 20;
/// Keeps an object from being replaced. A server that does not know it is asked again without.
pub const ONLY_IF_ABSENT: &str = "if-none-match";

pub type Headers = Vec<(String, String)>;

pub struct Request {
    method: Method,
    key: String,
    query: Vec<(&'static str, String)>,
    headers: Headers,
    body: Bytes,
}

impl Request {
    pub fn new(method: Method, key: &str) -> Self {
        Self { method, key: key.to_owned(), query: Vec::new(), headers: Vec::new(), body: Bytes::new() }
    }

    pub fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn headers(mut self, headers: &Headers) -> Self {
        self.headers.extend_from_slice(headers);
        self
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }
}

pub struct Response {
    status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn document(&self) -> io::Result<roxmltree::Document<'_>> {
        let document =
            str::from_utf8(&self.body).ok().and_then(|text| roxmltree::Document::parse(text.trim_start()).ok());
        document.ok_or_else(unintelligible)
    }

    /// The text of a child of the document's root.
    pub fn field(&self, name: &str) -> Option<String> {
        field(self.document().ok()?.root_element(), name).map(str::to_owned)
    }
}

pub fn field<'a>(parent: roxmltree::Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.tag_name().name() == name)?.text()
}

pub fn unintelligible() -> io::Error {
    io::Error::other("the answer is not one that S3 would give")
}

pub struct Connection {
    bucket: Bucket,
    http: HttpClient,
    credentials: Option<AwsCredentialProvider>,
    pub encryption: Headers,
    pub calls: Arc<Calls>,
    /// Names the service in messages.
    title: String,
}

impl Connection {
    pub fn new(bucket: &Bucket, settings: &Settings, calls: Arc<Calls>) -> Result<Self> {
        let options = Options { bucket: &bucket.name, settings };
        let credentials = credentials::provider(bucket, &options)?;
        // Loading the system's certificates takes longer than most statements. A redirect would carry the token away.
        let transport = reqwest::Client::builder().tls_built_in_root_certs(bucket.url().starts_with("https:"));
        let transport = if bucket.is_on_loopback() { transport.no_proxy() } else { transport };
        let transport = transport.redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT).http1_only().build();
        Ok(Self {
            http: HttpClient::new(transport.map_err(Error::execution)?),
            encryption: options.encryption_headers()?,
            title: format!("S3 at {}", bucket.url()),
            bucket: bucket.clone(),
            credentials,
            calls,
        })
    }

    /// How a request names an object to be copied.
    pub fn copy_source(&self, key: &str) -> String {
        format!("/{}/{}", self.bucket.name, utf8_percent_encode(key, ESCAPED_IN_KEY))
    }

    /// Every request is safe to repeat. A missing object is `NotFound`, and a condition that fails `AlreadyExists`.
    pub async fn send(&self, mut request: Request) -> io::Result<Response> {
        let mut retries = 0;
        loop {
            let (error, most_retries) = match self.exchange(&request).await? {
                Ok(response) if response.status.is_success() => return Ok(response),
                Ok(response) if response.status == StatusCode::NOT_IMPLEMENTED => {
                    request.headers.retain(|(name, _)| name != ONLY_IF_ABSENT);
                    (self.refusal(&response), 1)
                }
                Ok(response) => {
                    let may_pass =
                        response.status.is_server_error() || matches!(response.status.as_u16(), 408 | 409 | 429);
                    (self.refusal(&response), if may_pass { RETRIES } else { 0 })
                }
                Err(error) if error.kind() == HttpErrorKind::Connect => (self.unreachable(&error), RETRIES_TO_CONNECT),
                Err(error) => (self.unreachable(&error), RETRIES),
            };
            if retries >= most_retries {
                return Err(error);
            }
            tokio::time::sleep((FIRST_PAUSE * (1 << retries)).mul_f64(rand::random_range(0.5..1.0))).await;
            retries += 1;
        }
    }

    /// One attempt. The outer error, such as a timeout, is not worth another.
    async fn exchange(&self, request: &Request) -> io::Result<Result<Response, HttpError>> {
        let (signed, patience) = (self.signed(request).await?, 1 + (request.body.len() / BYTES_PER_TIMEOUT) as u32);
        let (head, body) = match self.calls.timed(&self.title, patience, self.http.execute(signed)).await? {
            Ok(response) => response.into_parts(),
            Err(error) => return Ok(Err(error)),
        };
        let (mut chunks, mut body) = (body.bytes_stream(), Vec::new());
        while let Some(chunk) = self.calls.timed(&self.title, 1, chunks.next()).await? {
            match chunk {
                Ok(chunk) => body.push(chunk),
                Err(error) => return Ok(Err(error)),
            }
        }
        let mut response = Response { status: head.status, headers: head.headers, body: joined(body) };
        // A copy, or the end of an upload, can fail after its status has been sent.
        if request.method != Method::GET && response.status.is_success() && response.field("Code").is_some() {
            response.status = StatusCode::INTERNAL_SERVER_ERROR;
        }
        Ok(Ok(response))
    }

    async fn signed(&self, request: &Request) -> io::Result<HttpRequest> {
        let mut url = format!("{}/{}", self.bucket.url(), utf8_percent_encode(&request.key, ESCAPED_IN_KEY));
        if !request.query.is_empty() {
            let pair =
                |(name, value): &(&str, String)| format!("{name}={}", utf8_percent_encode(value, ESCAPED_IN_QUERY));
            url = format!("{url}?{}", request.query.iter().map(pair).join("&"));
        }
        let mut builder = http::Request::builder().method(request.method.clone()).uri(url);
        if matches!(request.method, Method::PUT | Method::POST) {
            builder = builder.header("content-length", request.body.len());
        }
        let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
        let mut signed = builder.body(request.body.clone().into()).map_err(io::Error::other)?;
        if let Some(provider) = &self.credentials {
            let credential = self.calls.timed("The source of S3's credentials", 1, provider.get_credential()).await?;
            let credential =
                credential.map_err(|error| Error::execution(error).context("Cannot get credentials for S3"))?;
            AwsAuthorizer::new(&credential, "s3", &self.bucket.region).authorize(&mut signed, None);
        }
        Ok(signed)
    }

    /// Gives only the code and the message, since the rest of the answer can quote the credentials.
    fn refusal(&self, response: &Response) -> io::Error {
        let code = response.field("Code").unwrap_or_else(|| response.status.to_string());
        let message = response.field("Message").map(|message| format!(": {message}")).unwrap_or_default();
        let error = Error::execution(format!("{}: {code}{message}", self.title));
        match (response.status.as_u16(), response.header("x-amz-bucket-region")) {
            (301 | 400, Some(region)) if region != self.bucket.region => {
                error.hint(format!("The bucket is in another region: set {}={region};", keys::S3_REGION.name())).into()
            }
            (403, _) => {
                let hint =
                    format!("Check {}, its secret, and what they may do in this bucket.", keys::S3_ACCESS_KEY.name());
                io::Error::new(ErrorKind::PermissionDenied, error.hint(hint))
            }
            (404, _) if code != "NoSuchBucket" => io::Error::new(ErrorKind::NotFound, error),
            (412, _) => io::Error::new(ErrorKind::AlreadyExists, error),
            (416, _) => changed_while_read().into(),
            _ => error.into(),
        }
    }

    fn unreachable(&self, error: &HttpError) -> io::Error {
        let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        Error::execution(format!("Cannot reach {}: {cause}", self.title))
            .hint(mount_hint(&self.bucket.spellings()[0]))
            .into()
    }
}

fn joined(chunks: Vec<Bytes>) -> Bytes {
    let mut whole = BytesMut::with_capacity(chunks.iter().map(Bytes::len).sum());
    chunks.into_iter().for_each(|chunk| whole.put(chunk));
    whole.freeze()
}
