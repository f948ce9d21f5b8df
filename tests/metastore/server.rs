//! A mock Hive Metastore on loopback, which a test can make fail, and a `hive` that uses it.

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use hivesh::warehouse::thrift::Record;
use parking_lot::{Mutex, MutexGuard};
use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier, TMessageType, TOutputProtocol,
};

use super::catalog::{Catalog, Exception};
use crate::support::Sandbox;

pub const VERSIONS: [u8; 3] = [2, 3, 4];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refuse,
    CloseBefore,
    /// Does the work, and gives no answer.
    CloseAfter,
    Hang,
}

/// Sees each call first, and may change the catalog as another client would.
type Hook = Box<dyn FnMut(&mut Catalog, &str, &Record) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    pub catalog: Catalog,
    pub calls: Vec<(String, Record)>,
    pub hook: Option<Hook>,
}

pub struct Cluster {
    pub sandbox: Sandbox,
    pub uri: String,
    state: Arc<Mutex<State>>,
}

pub fn is_write(method: &str) -> bool {
    ["create", "add", "alter", "drop"].iter().any(|verb| method.starts_with(verb))
}

impl Cluster {
    /// Its warehouse is the sandbox's folder `warehouse`.
    pub fn new(version: u8) -> Self {
        let (sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        std::fs::create_dir(sandbox.path("warehouse")).unwrap();
        let state = Arc::new(Mutex::new(State {
            catalog: Catalog::new(version, &sandbox.path("warehouse")),
            ..State::default()
        }));
        let (uri, shared) = (format!("thrift://{}", listener.local_addr().unwrap()), Arc::clone(&state));
        thread::spawn(move || {
            for stream in listener.incoming() {
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(&stream?, &state));
            }
        });
        Self { sandbox, uri, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn intercept(&self, hook: impl FnMut(&mut Catalog, &str, &Record) -> Option<Fault> + Send + 'static) {
        self.state().hook = Some(Box::new(hook));
    }

    /// The arguments of each call of a method so far.
    pub fn calls(&self, method: &str) -> Vec<Record> {
        self.state().calls.iter().filter(|(name, _)| name == method).map(|(_, arguments)| arguments.clone()).collect()
    }

    pub fn script(&self, statements: &str) -> String {
        format!("set hive.metastore.uris={}; set hive.exec.dynamic.partition.mode=nonstrict; {statements}", self.uri)
    }

    #[track_caller]
    pub fn ok(&self, statements: &str) -> String {
        self.sandbox.ok(&self.script(statements))
    }

    #[track_caller]
    pub fn fails(&self, statements: &str, cause: &str) {
        let message = self.sandbox.fails(&self.script(statements));
        assert!(message.contains(cause), "{statements}\n{message}");
    }
}

fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> thrift::Result<()> {
    let mut input = TBinaryInputProtocol::new(BufReader::new(stream), true);
    loop {
        let (call, arguments) = (input.read_message_begin()?, Record::read(&mut input)?);
        let mut guard = state.lock();
        let State { catalog, calls, hook } = &mut *guard;
        calls.push((call.name.clone(), arguments.clone()));
        let answer = match hook.as_mut().and_then(|hook| hook(catalog, &call.name, &arguments)) {
            None => catalog.answer(&call.name, &arguments),
            Some(Fault::Refuse) => Err(Exception::Declared(3, "Permission denied")),
            Some(Fault::CloseBefore) => return Ok(()),
            Some(Fault::CloseAfter) => {
                catalog.answer(&call.name, &arguments).ok();
                return Ok(());
            }
            Some(Fault::Hang) => {
                drop(guard);
                return Ok(io::copy(&mut stream, &mut io::sink()).map(drop)?);
            }
        };
        let (kind, reply) = match answer {
            Ok(result) => (TMessageType::Reply, Record::new().with_optional(0, result)),
            Err(Exception::Declared(number, text)) => {
                (TMessageType::Reply, Record::new().with(number, Record::new().with(1, text)))
            }
            Err(Exception::UnknownMethod) => {
                (TMessageType::Exception, Record::new().with(1, "Invalid method name").with(2, 1))
            }
        };
        let mut bytes = Vec::new();
        let mut output = TBinaryOutputProtocol::new(&mut bytes, true);
        output.write_message_begin(&TMessageIdentifier { message_type: kind, ..call })?;
        reply.write(&mut output)?;
        stream.write_all(&bytes)?;
    }
}
