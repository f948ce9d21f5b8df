//! `TABLESAMPLE`.

use itertools::Itertools;

use super::{Resolver, Source};
use crate::error::{Error, Result};
use crate::functions::Typed;
use crate::plan::{Operator, Portion};
use crate::syntax::ast::{self, SampleKind};
use crate::types::HiveType;
use crate::types::hash::Version;
use crate::warehouse::Table;

impl Resolver<'_> {
    pub(super) fn sample(
        &mut self,
        mut rows: Source,
        source: &ast::TableSource,
        table: Option<&Table>,
    ) -> Result<Source> {
        let Some(sample) = &source.sample else { return Ok(rows) };
        match (&sample.kind, &mut rows.node.operator) {
            (SampleKind::Bucket { bucket, buckets, on }, _) => {
                let test =
                    self.bucket_test(*bucket, *buckets, on, &rows, table).map_err(|error| error.at(sample.span))?;
                rows.node = rows.node.filter(vec![test.expr]);
            }
            (SampleKind::Rows(count), _) => {
                rows.node = rows.node.then(Operator::Limit { offset: 0, count: *count as usize })
            }
            (SampleKind::Percent(percent), _) if !(0.0..=100.0).contains(percent) => {
                return Err(Error::semantic("Sampling percentage should be between 0 and 100").at(sample.span));
            }
            (SampleKind::Percent(percent), Operator::Scan(scan)) => scan.portion = Some(Portion::Percent(*percent)),
            (SampleKind::Bytes(bytes), Operator::Scan(scan)) => scan.portion = Some(Portion::Bytes(*bytes)),
            _ => return Err(Error::unsupported("Sampling a view or WITH query by size").at(sample.span)),
        }
        Ok(rows)
    }

    fn bucket_test(
        &mut self,
        bucket: u64,
        buckets: u64,
        on: &[ast::Expr],
        rows: &Source,
        table: Option<&Table>,
    ) -> Result<Typed> {
        if !(1..=buckets).contains(&bucket) {
            return Err(Error::numbered(10061, "Numerator should not be bigger than denominator in sample clause"));
        }
        let keys = match table.and_then(|table| table.storage.buckets.as_ref()) {
            _ if !on.is_empty() => on.iter().map(|key| self.bind(key, &rows.scope)).try_collect()?,
            Some(clustered) => {
                let column =
                    |name: &String| rows.scope.star(None).find(|column| column.name.eq_ignore_ascii_case(name));
                clustered.columns.iter().filter_map(column).map(|column| column.value.clone()).collect()
            }
            None => {
                let error = Error::numbered(10060, "Sampling expression needed for non-bucketed table");
                return Err(error.hint("Add ON and a column, or ON rand()."));
            }
        };
        let version = table.map(|table| table.bucketing_version(self.planner.environment.zone));
        let hash = self.call(if version == Some(Version::Murmur) { "murmur_hash" } else { "hash" }, keys)?;
        let number = |number: u64| Typed::literal(number as i64, HiveType::BigInt);
        let positive = self.call("&", vec![hash, Typed::literal(i32::MAX, HiveType::Int)])?;
        self.call("=", vec![self.call("%", vec![positive, number(buckets)])?, number(bucket - 1)])
    }
}
