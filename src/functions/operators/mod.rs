//! Literals, casts and operators. Where one of DataFusion's own operators behaves as Hive's does, the call binds to it,
//! so that joins, push-down and pruning can see it.

mod arithmetic;
mod casts;
mod comparison;
mod decimals;
mod literals;
mod logic;
mod times;

pub use super::collections::field;
pub use casts::cast;
use literals::narrowed;
pub use literals::{as_printed, interval, literal};

use super::framework::prelude::*;
use crate::types::converts_implicitly;

pub(super) static FUNCTIONS: &[&[Function]] =
    &[arithmetic::FUNCTIONS, comparison::FUNCTIONS, logic::FUNCTIONS, casts::FUNCTIONS];

pub(super) use arithmetic::positive_remainder;

/// A number, or a string that is read as one. Passed on as it is.
pub(super) const fn number(name: &'static str) -> Param {
    Param::new(name, "a number", |found| converts_implicitly(found, &HiveType::Double))
}

impl Call<'_> {
    /// The type in which `rule` joins the arguments at `indexes`.
    pub(super) fn joined_type(
        &self,
        indexes: impl IntoIterator<Item = usize>,
        rule: fn(&HiveType, &HiveType) -> Option<HiveType>,
    ) -> Result<HiveType> {
        indexes.into_iter().try_fold(HiveType::Void, |joined, index| {
            rule(&joined, self.data_type(index))
                .ok_or_else(|| self.wrong_type(index, format!("compatible with {joined}")))
        })
    }

    /// Converts the arguments at `indexes` to their common type, and gives it.
    pub(super) fn unify(&mut self, indexes: impl IntoIterator<Item = usize> + Clone) -> Result<HiveType> {
        let common = self.joined_type(indexes.clone(), crate::types::common_type)?;
        indexes.into_iter().try_for_each(|index| self.convert(index, &common))?;
        Ok(common)
    }

    /// The arguments, of which the signature has ensured that there are `N`.
    pub(super) fn operands<const N: usize>(self) -> Result<[Typed; N]> {
        self.args.try_into().map_err(|_| Error::internal(format!("{} has the wrong number of operands", self.name)))
    }
}
