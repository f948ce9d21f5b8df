//! Casts to dates and timestamps, from those and from numbers.

use arrow::array::ArrayRef;
use arrow::datatypes::{Date32Type, Decimal128Type};

use super::numbers::to_number;
use super::{cast, convert};
use crate::error::Result;
use crate::types::calendar::{checked_timestamp, day_of, midnight};
use crate::types::{HiveType, Zone, decimal};

pub fn to_time(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: Zone) -> Result<ArrayRef> {
    use HiveType::*;
    Ok(match (from, to) {
        (Date, Timestamp) => convert::<Date32Type, Decimal128Type>(array, to, |days| Some(midnight(days))),
        (Timestamp, Date) => convert::<Decimal128Type, Date32Type>(array, to, |nanos| Some(day_of(nanos))),
        (Timestamp, _) => convert::<Decimal128Type, Decimal128Type>(array, to, |local| Some(zone.to_utc(local))),
        (TimestampLocalTz, Timestamp) => {
            convert::<Decimal128Type, Decimal128Type>(array, to, |utc| Some(zone.to_local(utc)))
        }
        (Date | TimestampLocalTz, _) => cast(&cast(array, from, &Timestamp, zone)?, &Timestamp, to, zone)?,
        _ => from_number(array, from)?,
    })
}

/// An integer counts milliseconds and any other number seconds, with what is finer than a nanosecond cut off.
fn from_number(array: &ArrayRef, from: &HiveType) -> Result<ArrayRef> {
    let (scale, nanos_scale) = match from {
        HiveType::Float => return from_number(&to_number(array, from, &HiveType::Double)?, &HiveType::Double),
        HiveType::Double => (24, 9),
        HiveType::Decimal(_, scale) => (*scale, 9),
        _ => (0, 6),
    };
    let decimals = to_number(array, from, &HiveType::Decimal(HiveType::MAX_PRECISION, scale))?;
    Ok(convert::<Decimal128Type, Decimal128Type>(&decimals, &HiveType::Timestamp, |value| {
        checked_timestamp(match scale.checked_sub(nanos_scale) {
            Some(finer) => decimal::div_rem(value, decimal::power(finer)).0,
            None => decimal::checked_mul(value, decimal::power(nanos_scale - scale))?,
        })
    }))
}
