//! The hashes that place a row in a bucket. Other engines rely on them, so every oddity of Hive's is kept.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::*;
use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use super::calendar::{NANOS_PER_SECOND, split_seconds};
use super::{HiveType, Zone, decimal};

/// A table's `bucketing_version`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Version {
    /// Version 1, also the function `hash`: Java's hash codes. Timestamps are taken to be in the zone.
    Java(Zone),
    /// Version 2, also the function `murmur_hash`.
    Murmur,
}

/// One hash for each row of the columns, of which there must be at least one.
pub fn hash_rows<'a>(columns: impl IntoIterator<Item = (&'a ArrayRef, &'a HiveType)>, version: Version) -> Vec<i32> {
    let hashes = columns.into_iter().map(|(array, data_type)| hash_column(array, data_type, version));
    hashes
        .reduce(|left, right| left.into_iter().zip(right).map(|(left, right)| combine(left, right)).collect())
        .unwrap_or_default()
}

#[inline]
pub fn bucket_of(hash: i32, buckets: usize) -> usize {
    (hash & i32::MAX) as usize % buckets
}

#[inline]
fn combine(hash: i32, next: i32) -> i32 {
    hash.wrapping_mul(31).wrapping_add(next)
}

fn hash_column(array: &ArrayRef, data_type: &HiveType, version: Version) -> Vec<i32> {
    let mut hashes = match (data_type, version) {
        (HiveType::Void, _) => vec![0; array.len()],
        (HiveType::Boolean, _) => array.as_boolean().values().iter().map(i32::from).collect(),
        (HiveType::TinyInt, _) => each::<Int8Type>(array, i32::from),
        _ if !data_type.is_primitive() => hash_nested(array, data_type, version),
        (_, Version::Java(zone)) => java_hashes(array, data_type, zone),
        (_, Version::Murmur) => murmur_hashes(array, data_type),
    };
    if let Some(nulls) = array.nulls() {
        hashes.iter_mut().zip(nulls).filter(|(_, valid)| !valid).for_each(|(hash, _)| *hash = 0);
    }
    hashes
}

fn hash_nested(array: &ArrayRef, data_type: &HiveType, version: Version) -> Vec<i32> {
    let fold = |offsets: &[i32], hashes: Vec<i32>, join: fn(i32, i32) -> i32| {
        offsets
            .windows(2)
            .map(|ends| hashes[ends[0] as usize..ends[1] as usize].iter().copied().fold(0, join))
            .collect()
    };
    match data_type {
        HiveType::Array(element) => {
            let list = array.as_list::<i32>();
            fold(list.value_offsets(), hash_column(list.values(), element, version), combine)
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            // `hashCodeMurmur` hashes a map's values the old way.
            let old = if version == Version::Murmur { Version::Java(Zone::system()) } else { version };
            let entries = hash_column(map.keys(), key, version).into_iter().zip(hash_column(map.values(), value, old));
            fold(map.value_offsets(), entries.map(|(key, value)| key ^ value).collect(), i32::wrapping_add)
        }
        HiveType::Struct(fields) => {
            hash_rows(array.as_struct().columns().iter().zip(fields.iter().map(|field| &field.data_type)), version)
        }
        HiveType::Union(alternatives) => {
            // Every alternative but the tagged one is NULL, and so hashes to zero.
            let fields = array.as_struct().columns()[1..].iter().zip(alternatives);
            fields.fold(vec![0; array.len()], |sum, (field, data_type)| {
                sum.into_iter().zip(hash_column(field, data_type, version)).map(|(sum, hash)| sum | hash).collect()
            })
        }
        _ => hash_column(array, data_type, version),
    }
}

fn each<T: ArrowPrimitiveType>(array: &dyn Array, hash: impl Fn(T::Native) -> i32) -> Vec<i32> {
    array.as_primitive::<T>().values().iter().copied().map(hash).collect()
}

fn each_bytes(array: &dyn Array, hash: impl Fn(&[u8]) -> i32) -> Vec<i32> {
    match array.as_string_view_opt() {
        Some(texts) => texts.bytes_iter().map(hash).collect(),
        None => array.as_binary_view().bytes_iter().map(hash).collect(),
    }
}

fn java_hashes(array: &dyn Array, data_type: &HiveType, zone: Zone) -> Vec<i32> {
    let instant = |nanos| {
        let (seconds, nanos) = split_seconds(nanos);
        java_long(seconds << 30 | i64::from(nanos))
    };
    let bytes =
        |seed| each_bytes(array, |bytes| bytes.iter().fold(seed, |hash, byte| combine(hash, (*byte as i8).into())));
    match data_type {
        HiveType::SmallInt => each::<Int16Type>(array, i32::from),
        HiveType::Int | HiveType::IntervalYearMonth => each::<Int32Type>(array, |value| value),
        HiveType::Date => each::<Date32Type>(array, |days| days),
        HiveType::BigInt => each::<Int64Type>(array, java_long),
        HiveType::Float => each::<Float32Type>(array, |value| value.to_bits() as i32),
        HiveType::Double => each::<Float64Type>(array, |value| java_long(value.to_bits() as i64)),
        HiveType::Decimal(_, scale) => each::<Decimal128Type>(array, |value| java_decimal(value, *scale)),
        HiveType::Timestamp => each::<Decimal128Type>(array, |local| instant(zone.to_utc(local))),
        HiveType::TimestampLocalTz => each::<Decimal128Type>(array, instant),
        HiveType::IntervalDayTime => each::<Decimal128Type>(array, java_interval),
        HiveType::String => bytes(0),
        _ => bytes(1),
    }
}

fn java_long(value: i64) -> i32 {
    (value ^ (value >> 32)) as i32
}

/// `BigDecimal.hashCode`.
fn java_decimal(value: i128, scale: u8) -> i32 {
    let (value, scale) = decimal::normalize(value, scale);
    let magnitude = [96, 64, 32, 0].iter().fold(0, |hash, shift| combine(hash, (value.unsigned_abs() >> shift) as i32));
    combine(magnitude.wrapping_mul(value.signum() as i32), scale.into())
}

/// Commons Lang's `HashCodeBuilder` over the seconds and the nanoseconds.
fn java_interval(nanos: i128) -> i32 {
    let parts = [java_long((nanos / NANOS_PER_SECOND) as i64), (nanos % NANOS_PER_SECOND) as i32];
    parts.iter().fold(17i32, |hash, part| hash.wrapping_mul(37).wrapping_add(*part))
}

fn murmur_hashes(array: &dyn Array, data_type: &HiveType) -> Vec<i32> {
    let int = |value: i32| murmur3(&value.to_be_bytes());
    match data_type {
        HiveType::SmallInt => each::<Int16Type>(array, |value| murmur3(&value.to_be_bytes())),
        HiveType::Int | HiveType::IntervalYearMonth => each::<Int32Type>(array, int),
        HiveType::Date => each::<Date32Type>(array, int),
        HiveType::BigInt => each::<Int64Type>(array, |value| murmur3(&value.to_be_bytes())),
        // Hive takes the bits as an integer, and then converts that integer back to floating point.
        HiveType::Float => each::<Float32Type>(array, |value| murmur3(&(value.to_bits() as i32 as f32).to_be_bytes())),
        HiveType::Double => each::<Float64Type>(array, |value| murmur3(&(value.to_bits() as i64 as f64).to_be_bytes())),
        HiveType::Decimal(_, scale) => each::<Decimal128Type>(array, |value| {
            murmur3(&BigInt::from(decimal::normalize(value, *scale).0).to_signed_bytes_be())
        }),
        HiveType::Timestamp | HiveType::TimestampLocalTz => each::<Decimal128Type>(array, |nanos| {
            let mut bytes = Vec::new();
            super::writable::write_timestamp(nanos, &mut bytes);
            murmur3(&bytes)
        }),
        HiveType::IntervalDayTime => each::<Decimal128Type>(array, |nanos| int(java_interval(nanos))),
        _ => each_bytes(array, murmur3),
    }
}

/// 32-bit Murmur3 with Hive's seed. Unlike the original, it takes the last bytes as signed.
#[inline]
fn murmur3(bytes: &[u8]) -> i32 {
    let scramble = |block: u32| block.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let (blocks, tail) = bytes.as_chunks();
    let mut hash = blocks.iter().fold(104_729u32, |hash, block| {
        (hash ^ scramble(u32::from_le_bytes(*block))).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    hash ^=
        scramble(tail.iter().enumerate().fold(0, |block, (index, byte)| block ^ (*byte as i8 as u32) << (8 * index)));
    hash ^= bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}
