//! One socket to a server, over which a call and its reply go in Thrift's binary protocol.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use thrift::protocol::{
    TBinaryInputProtocol, TBinaryOutputProtocol, TInputProtocol, TMessageIdentifier, TMessageType, TOutputProtocol,
};

use super::client::Client;
use crate::warehouse::thrift::Record;

/// How often a wait looks whether the statement was cancelled.
pub const POLL: Duration = Duration::from_millis(50);

pub struct Connection {
    stream: TcpStream,
    is_framed: bool,
    calls: i32,
}

/// A stream whose every wait is limited, and which keeps the error that the `thrift` crate would blur.
struct Patient<'a> {
    stream: &'a TcpStream,
    timeout: Duration,
    client: &'a Client,
    failure: Option<io::Error>,
}

impl Connection {
    pub fn new(stream: TcpStream, is_framed: bool) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(POLL))?;
        stream.set_write_timeout(Some(POLL))?;
        Ok(Self { stream, is_framed, calls: 0 })
    }

    /// A server closes a connection that has long been idle.
    pub fn is_open(&self) -> bool {
        let peeked = self.stream.set_nonblocking(true).and_then(|()| self.stream.peek(&mut [0]));
        self.stream.set_nonblocking(false).is_ok() && peeked.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
    }

    pub fn exchange(
        &mut self,
        method: &str,
        arguments: &Record,
        timeout: Duration,
        client: &Client,
    ) -> io::Result<(TMessageType, Record)> {
        self.calls = self.calls.wrapping_add(1);
        let call = TMessageIdentifier::new(method, TMessageType::Call, self.calls);
        let mut stream = Patient { stream: &self.stream, timeout, client, failure: None };
        stream.write_all(&self.encode(&call, arguments).map_err(io::Error::other)?)?;
        match self.decode(BufReader::with_capacity(1 << 16, &mut stream)) {
            Ok((reply, record)) if reply.sequence_number == call.sequence_number => Ok((reply.message_type, record)),
            _ => Err(stream.failure.unwrap_or_else(|| io::Error::other("its answer is not that of a Metastore"))),
        }
    }

    fn encode(&self, call: &TMessageIdentifier, arguments: &Record) -> thrift::Result<Vec<u8>> {
        let mut message = Vec::new();
        let mut output = TBinaryOutputProtocol::new(&mut message, true);
        output.write_message_begin(call)?;
        arguments.write(&mut output)?;
        if self.is_framed {
            message.splice(..0, (message.len() as u32).to_be_bytes());
        }
        Ok(message)
    }

    fn decode(&self, mut stream: impl Read) -> thrift::Result<(TMessageIdentifier, Record)> {
        if self.is_framed {
            stream.read_exact(&mut [0; 4])?;
        }
        let mut input = TBinaryInputProtocol::new(stream, true);
        Ok((input.read_message_begin()?, Record::read(&mut input)?))
    }
}

impl Read for Patient<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.failure = Some(match self.client.wait(self.timeout, || self.stream.read(buffer)) {
            Ok(0) => io::Error::other("it closed the connection"),
            Ok(count) => return Ok(count),
            Err(error) => error,
        });
        Ok(0)
    }
}

impl Write for Patient<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.client.wait(self.timeout, || self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
