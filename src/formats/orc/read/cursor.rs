//! Opens the streams of one column at the start of a row group.

use orc_rust::proto::stream::Kind;

use super::file::Stripe;
use super::runs::{Booleans, Runs};
use super::stream::Stream;
use crate::error::Result;
use crate::formats::orc::damaged;
use crate::formats::orc::integers::Sign;

/// The row index lists a column's positions without naming their streams, so these must be opened in ORC's order.
pub struct Cursor<'a> {
    stripe: &'a Stripe,
    column: u32,
    /// `None` at the start of the stripe.
    positions: Option<Vec<u64>>,
    used: usize,
}

impl<'a> Cursor<'a> {
    pub fn at_start(stripe: &'a Stripe, column: u32) -> Self {
        Self { stripe, column, positions: None, used: 0 }
    }

    pub fn at_group(stripe: &'a Stripe, column: u32, group: usize) -> Result<Self> {
        let index = (group > 0).then(|| stripe.row_index(column)).transpose()?;
        let positions = index.map(|index| index.into_iter().nth(group).unwrap_or_default().positions);
        Ok(Self { positions, ..Self::at_start(stripe, column) })
    }

    pub fn plain(&mut self, kind: Kind) -> Stream {
        let stream = self.stripe.stream(self.column, kind);
        let offset = self.next();
        let within_block = if stream.is_compressed() { self.next() } else { 0 };
        stream.starting_at(offset, within_block)
    }

    pub fn bytes(&mut self, kind: Kind) -> Runs<u8> {
        Runs::bytes(self.plain(kind)).skipping(self.next())
    }

    pub fn booleans(&mut self, kind: Kind) -> Booleans {
        Booleans::new(self.bytes(kind), self.next())
    }

    pub fn integers(&mut self, kind: Kind, sign: Sign, is_version_2: bool) -> Runs<i64> {
        Runs::integers(self.plain(kind), sign, is_version_2).skipping(self.next())
    }

    /// Checks that the index had as many positions as the streams took.
    pub fn finish(self) -> Result<()> {
        let fits = self.positions.is_none_or(|positions| positions.len() == self.used);
        if fits { Ok(()) } else { Err(damaged("its row index does not match its streams")) }
    }

    fn next(&mut self) -> usize {
        self.used += 1;
        self.positions.iter().flatten().nth(self.used - 1).map_or(0, |&position| position as usize)
    }
}
