//! What the client sends to every task of a statement.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::added_files::AddedFile;
use super::secret::Secret;
use super::{fragment, wire};
use crate::error::{Error, Result};
use crate::exec::Limits;
use crate::exec::operators::Flow;
use crate::exec::write::{Destination, Scheme};
use crate::plan::{Ending, Operator, Planner, Query, Recipe, Spread, Stage};

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\n");

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub recipe: Recipe,
    pub slots: usize,
    pub added_files: Vec<AddedFile>,
    pub writing: Option<Writing>,
    /// Of the stages that the client planned.
    pub fingerprint: [u8; 32],
}

/// Present if the last stage writes files.
#[derive(Serialize, Deserialize)]
pub struct Writing {
    pub scheme: Scheme,
    pub staging: PathBuf,
}

/// A job, ready for the scheduler.
pub struct Submission {
    pub plan: Vec<u8>,
    /// Of the result.
    pub schema: SchemaRef,
    /// Of each stage.
    pub parts: Vec<usize>,
}

impl Order {
    pub fn submission(
        query: &Query,
        planner: &Planner<'_>,
        destination: Option<&Destination>,
        slots: usize,
        secret: &Secret,
    ) -> Result<Submission> {
        let writing = destination.map(|to| Writing { scheme: to.scheme.clone(), staging: to.staging.path.stored() });
        let limits = Limits { threads: 1, ..Limits::new(&planner.environment.settings) };
        let receive = &|_, schema| Ok(Flow::from_batches(schema, Vec::new()));
        let stages = query.stages(planner, Spread { slots, part: 0, limits, receive }, ending(writing.as_ref()))?;
        let last = stages.last().ok_or_else(|| Error::internal("A statement has no stage"))?;
        let (schema, packed) = match writing {
            Some(_) => (Arc::clone(&wire::PIECES), Arc::clone(&wire::PIECES)),
            None => (last.job.flow.schema(), wire::schema_of(last)),
        };
        let runs_script = query.root().descendants().any(|node| matches!(node.operator, Operator::Transform { .. }));
        let added_files = planner.added_files.iter().filter(|_| runs_script).map(|path| AddedFile::read(path));
        let order = Self {
            recipe: query.recipe()?.clone(),
            slots,
            added_files: added_files.collect::<Result<_>>()?,
            writing,
            fingerprint: fingerprint(&stages),
        };
        let plan = fragment::encode_plan(&stages, &packed, &order.seal(secret)?.into())?;
        Ok(Submission { plan, schema, parts: stages.iter().map(|stage| stage.parts).collect() })
    }

    fn seal(&self, secret: &Secret) -> Result<Vec<u8>> {
        let mut encoded = Vec::from(VERSION);
        rmp_serde::encode::write_named(&mut encoded, self).map_err(Error::internal)?;
        secret.seal(zstd::encode_all(encoded.as_slice(), 1)?)
    }

    pub fn unseal(sealed: &[u8], secret: &Secret) -> Result<Self> {
        let encoded = zstd::decode_all(secret.unseal(sealed)?.as_slice())?;
        let encoded = encoded.strip_prefix(VERSION.as_bytes()).ok_or_else(|| mismatch("is of another version"))?;
        let mut decoder = rmp_serde::Deserializer::from_read_ref(encoded);
        // The parser has bounded the depth already.
        decoder.set_max_depth(u16::MAX.into());
        Self::deserialize(&mut decoder).map_err(|_| mismatch("cannot read the statement"))
    }
}

pub fn ending(writing: Option<&Writing>) -> Ending {
    writing.map_or(Ending::Rows, |writing| Ending::Files(writing.scheme.buckets.clone()))
}

/// Covers all that tasks must agree on to exchange rows.
pub fn fingerprint(stages: &[Stage]) -> [u8; 32] {
    let mut outline = String::new();
    for Stage { job, parts, inputs, route } in stages {
        let route = route.as_ref().map(|route| (route.parts, &route.label));
        let _ = writeln!(outline, "{parts} {inputs:?} {route:?} {}", job.flow.schema());
    }
    Sha256::digest(outline).into()
}

pub fn mismatch(problem: &str) -> Error {
    Error::execution(format!("A Ballista executor {problem}")).hint("Run the same build of hive on every machine.")
}
