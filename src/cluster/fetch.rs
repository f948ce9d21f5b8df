//! Reads the rows that a task left on its executor.
//!
//! Ballista's own reader cannot send a token, takes blocks in random order, and holds each one whole in memory.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::array::RecordBatch;
use arrow::datatypes::SchemaRef;
use arrow_flight::flight_service_client::FlightServiceClient;
use ballista_core::client::BlockDataStream;
use ballista_core::serde::protobuf::{self, PartitionLocation};
use ballista_core::serde::scheduler::{Action, ShuffleFileKind};
use ballista_prost::Message;
use datafusion_common::error::DataFusionError;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryFutureExt, TryStreamExt};
use tokio::runtime::Handle;

use super::network::{Connection, MAX_MESSAGE_BYTES, Network, cause};
use super::wire;
use crate::error::{Error, Result};

/// The Flight action that sends a shuffle file's bytes as they are.
const SEND_BLOCK: &str = "IO_BLOCK_TRANSPORT";

#[derive(Clone)]
pub struct Fetcher {
    network: Network,
    /// Drives the connections, so that a thread which is busy with rows does not seem dead to its peers.
    runtime: Handle,
    has_failed: Arc<AtomicBool>,
}

impl Fetcher {
    pub fn new(network: Network, runtime: Handle) -> Self {
        Self { network, runtime, has_failed: Arc::default() }
    }

    /// Whether an executor failed to give its rows, in which case a new job may well succeed.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// Connects when it is first polled. The rows are unpacked to `schema`.
    pub fn rows(&self, block: PartitionLocation, schema: SchemaRef) -> BoxStream<'static, Result<RecordBatch>> {
        let count = block.partition_stats.as_ref().map_or(0, |figures| figures.num_rows);
        if count == 0 {
            return stream::empty().boxed();
        }
        let (fetcher, address) = (self.clone(), address_of(&block));
        let opening = fetcher.clone().open(block);
        let runtime = self.runtime.clone();
        let batches = async move { runtime.spawn(opening).await.map_err(Error::internal)? }.try_flatten_stream();
        let mut missing = count;
        let checked = move |batch: Option<Result<RecordBatch>>| match batch {
            Some(batch) => Some(batch.inspect(|batch| missing -= batch.num_rows() as i64)),
            None => (missing != 0).then(|| Err(fetcher.failure(&address, "it sent the wrong number of rows"))),
        };
        let batches = batches.map(Some).chain(stream::iter([None])).map(checked).filter_map(std::future::ready);
        batches.map(move |batch| wire::unpack(&batch?, &schema)).boxed()
    }

    /// Fails unless the executor that holds a block still answers.
    pub async fn probe(&self, block: &PartitionLocation) -> Result<()> {
        let address = address_of(block);
        let answer = self.client(&address)?.list_actions(arrow_flight::Empty {}).await;
        answer.map(drop).map_err(|status| self.failure(&address, cause(&status)))
    }

    async fn open(self, block: PartitionLocation) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let address = address_of(&block);
        let request = arrow_flight::Action::new(SEND_BLOCK, request_for(block)?);
        let answer = self.client(&address)?.do_action(request).await;
        let chunks = answer.map_err(|status| self.failure(&address, cause(&status)))?.into_inner();
        let bytes = chunks.map_ok(|chunk| chunk.body).map_err(|status| DataFusionError::Execution(cause(&status)));
        let batches = BlockDataStream::try_new(bytes).await.map_err(|error| self.failure(&address, error))?;
        Ok(batches.map_err(move |error| self.failure(&address, error)).boxed())
    }

    fn client(&self, address: &str) -> Result<FlightServiceClient<Connection>> {
        Ok(FlightServiceClient::new(self.network.connection(address)?).max_decoding_message_size(MAX_MESSAGE_BYTES))
    }

    fn failure(&self, address: &str, cause: impl Display) -> Error {
        self.has_failed.store(true, Relaxed);
        Error::execution(format!("Cannot fetch rows from the Ballista executor at {address}: {cause}"))
    }
}

pub fn address_of(block: &PartitionLocation) -> String {
    match &block.executor_meta {
        Some(executor) if executor.host.contains(':') => format!("[{}]:{}", executor.host, executor.port),
        Some(executor) => format!("{}:{}", executor.host, executor.port),
        None => String::new(),
    }
}

fn request_for(block: PartitionLocation) -> Result<Vec<u8>> {
    let layout = block.layout();
    let block: ballista_core::serde::scheduler::PartitionLocation = block.try_into().map_err(Error::internal)?;
    let action = Action::FetchPartition {
        job_id: block.partition_id.job_id,
        stage_id: block.partition_id.stage_id,
        partition_id: block.partition_id.partition_id,
        host: block.executor_meta.host,
        port: block.executor_meta.port,
        file_id: block.file_id,
        layout,
        file_kind: ShuffleFileKind::Data,
        byte_ranges: Vec::new(),
    };
    let action: protobuf::Action = action.try_into().map_err(Error::internal)?;
    Ok(action.encode_to_vec())
}
