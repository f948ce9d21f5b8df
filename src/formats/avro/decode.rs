//! Reads values of a file's schema as those of the table's, by Avro's rules of schema resolution.

use std::mem::discriminant;

use super::binary::{Cursor, damaged};
use super::builder::{Builder, Values};
use super::defaults::encoded_default;
use super::schema::{Field, Schema};
use super::skip::{Skip, skip_all};
use crate::error::{Error, Result};
use crate::types::writable::read_big_integer;
use crate::types::{HiveType, Zone, calendar, decimal};

/// How to read one value.
pub enum Step {
    Null,
    Boolean,
    Integer,
    Float,
    Double,
    Date,
    Timestamp {
        nanos_per_unit: i128,
        zone: Zone,
    },
    Bytes(Option<usize>),
    Enum(Vec<String>),
    Decimal {
        size: Option<usize>,
        stored_scale: u8,
        precision: u8,
        scale: u8,
    },
    /// An array's element, or a map's key and value.
    Items(Vec<Step>),
    Record(Vec<FieldStep>),
    /// The file has a union.
    Branches(Vec<Step>),
    /// The table has a union, and this is the value's place in it.
    Tagged(usize, Box<Step>),
    /// It fails only if such a value occurs.
    Mismatch(Error),
}

/// The numbers are positions among the wanted fields.
pub enum FieldStep {
    Read(usize, Step),
    Skip(Vec<Skip>),
    Default(usize, Vec<u8>, Step),
}

/// Matches stored schemas to wanted ones.
#[derive(Clone, Copy)]
pub struct Resolver {
    /// The zone from which the file's timestamps were converted to UTC.
    pub zone: Zone,
}

impl Resolver {
    pub fn fields(self, stored: &[Field], wanted: &[Field]) -> Result<Vec<FieldStep>> {
        let mut steps: Vec<_> = stored.iter().map(|field| FieldStep::Skip(vec![Skip::of(&field.schema)])).collect();
        for (position, field) in wanted.iter().enumerate() {
            match find(stored, field).filter(|&index| matches!(steps[index], FieldStep::Skip(_))) {
                Some(index) => {
                    steps[index] = FieldStep::Read(position, self.value(&stored[index].schema, &field.schema, field)?)
                }
                None => {
                    let lacking =
                        || Error::execution(format!("the file lacks the field {}, which has no default", field.name));
                    let bytes = encoded_default(field).ok_or_else(lacking)?;
                    steps.push(FieldStep::Default(position, bytes, self.value(&field.schema, &field.schema, field)?));
                }
            }
        }
        steps.dedup_by(|later, earlier| {
            let (FieldStep::Skip(earlier), FieldStep::Skip(later)) = (earlier, later) else { return false };
            earlier.append(later);
            true
        });
        Ok(steps)
    }

    fn value(self, stored: &Schema, wanted: &Schema, field: &Field) -> Result<Step> {
        if let Schema::Union(branches) = stored {
            return branches
                .iter()
                .map(|branch| self.value(branch, wanted, field))
                .collect::<Result<_>>()
                .map(Step::Branches);
        }
        let alternatives = wanted.alternatives();
        let mut by_likeness: Vec<_> = alternatives.into_iter().enumerate().collect();
        by_likeness.sort_by_key(|(_, alternative)| !is_same_kind(stored, alternative));
        for (tag, alternative) in by_likeness {
            match self.plain(stored, alternative, field)? {
                Some(step) if wanted.is_tagged() && *stored != Schema::Null => {
                    return Ok(Step::Tagged(tag, Box::new(step)));
                }
                Some(step) => return Ok(step),
                None => {}
            }
        }
        let (name, stored, wanted) = (&field.name, stored.hive_type(), wanted.hive_type());
        Ok(Step::Mismatch(Error::execution(format!(
            "field {name}: the file holds {stored}, which cannot be read as {wanted}"
        ))))
    }

    /// Neither is a union.
    fn plain(self, stored: &Schema, wanted: &Schema, field: &Field) -> Result<Option<Step>> {
        use Schema::*;
        Ok(Some(match (stored, wanted) {
            (Null, _) => Step::Null,
            (Array(stored), Array(wanted)) => Step::Items(vec![self.value(stored, wanted, field)?]),
            (Map(stored), Map(wanted)) => Step::Items(vec![Step::Bytes(None), self.value(stored, wanted, field)?]),
            (Record { fields: stored, .. }, Record { fields: wanted, .. }) => {
                Step::Record(self.fields(stored, wanted)?)
            }
            (_, Array(_) | Map(_) | Record { .. }) => return Ok(None),
            _ => return Ok(self.primitive(stored, wanted)),
        }))
    }

    fn primitive(self, stored: &Schema, wanted: &Schema) -> Option<Step> {
        use {HiveType as To, Schema::*};
        let timestamp =
            |nanos_per_unit, local| Step::Timestamp { nanos_per_unit, zone: if local { Zone::UTC } else { self.zone } };
        Some(match (stored, wanted.hive_type()) {
            (Boolean, To::Boolean) => Step::Boolean,
            (Int | Date, To::Date) => Step::Date,
            (Int | Date, To::Int) | (Int | Date | Long | Timestamp { .. }, To::BigInt | To::Float | To::Double) => {
                Step::Integer
            }
            (Long, To::Timestamp) => timestamp(super::schema::NANOS_PER_MILLI, false),
            (&Timestamp { nanos_per_unit, local }, To::Timestamp) => timestamp(nanos_per_unit, local),
            (Float, To::Float | To::Double) => Step::Float,
            (Double, To::Double) => Step::Double,
            (&Decimal { scale: stored_scale, size, .. }, To::Decimal(precision, scale)) => {
                Step::Decimal { size, stored_scale, precision, scale }
            }
            (&Bytes(size), To::Decimal(precision, scale)) => {
                Step::Decimal { size, stored_scale: scale, precision, scale }
            }
            (Enum(symbols), to) if to.is_string() => Step::Enum(symbols.clone()),
            (Text(_) | Bytes(None), to) if to.is_string() || to == To::Binary => Step::Bytes(None),
            (Bytes(size) | Decimal { size, .. }, To::Binary) => Step::Bytes(*size),
            _ => return None,
        })
    }
}

/// Hive's names have no case, but Avro's do, and an exact match wins.
fn find(stored: &[Field], wanted: &Field) -> Option<usize> {
    let position = |matches: &dyn Fn(&String) -> bool| stored.iter().position(|field| matches(&field.name));
    position(&|name| *name == wanted.name)
        .or_else(|| position(&|name| wanted.aliases.contains(name)))
        .or_else(|| position(&|name| name.eq_ignore_ascii_case(&wanted.name)))
}

fn is_same_kind(stored: &Schema, wanted: &Schema) -> bool {
    match (stored, wanted) {
        (Schema::Record { name: stored, .. }, Schema::Record { name: wanted, .. }) => stored == wanted,
        (Schema::Enum(_) | Schema::Bytes(_), _) => stored == wanted,
        _ => discriminant(stored) == discriminant(wanted),
    }
}

#[inline]
pub fn decode_record(steps: &[FieldStep], input: &mut Cursor<'_>, builders: &mut [Builder]) -> Result<()> {
    for step in steps {
        match step {
            FieldStep::Read(position, step) => decode(step, input, &mut builders[*position])?,
            FieldStep::Skip(skips) => skip_all(skips, input)?,
            FieldStep::Default(position, bytes, step) => decode(step, &mut Cursor(bytes), &mut builders[*position])?,
        }
    }
    Ok(())
}

fn decode(step: &Step, input: &mut Cursor<'_>, builder: &mut Builder) -> Result<()> {
    let step = if let Step::Branches(branches) = step { input.choice(branches)? } else { step };
    if decode_value(step, input, &mut builder.values)?.is_some() {
        builder.valid.append_non_null();
    } else {
        builder.push_null();
    }
    Ok(())
}

/// Gives `None`, and adds nothing, for NULL and for a value that the type cannot hold.
#[inline]
fn decode_value(step: &Step, input: &mut Cursor<'_>, values: &mut Values) -> Result<Option<()>> {
    match (step, values) {
        (Step::Null, _) => return Ok(None),
        (Step::Boolean, Values::Boolean(values)) => values.push(input.array()? != [0]),
        (Step::Integer, Values::Int(values)) => {
            values.push(input.long()?.try_into().map_err(|_| damaged("an int is too large"))?);
        }
        (Step::Integer, Values::Long(values)) => values.push(input.long()?),
        (Step::Integer, Values::Float(values)) => values.push(input.long()? as f32),
        (Step::Integer, Values::Double(values)) => values.push(input.long()? as f64),
        (Step::Float, Values::Float(values)) => values.push(f32::from_le_bytes(input.array()?)),
        (Step::Float, Values::Double(values)) => values.push(f32::from_le_bytes(input.array()?).into()),
        (Step::Double, Values::Double(values)) => values.push(f64::from_le_bytes(input.array()?)),
        (Step::Bytes(size), Values::Bytes(values)) => values.push(input.bytes(*size)?),
        (Step::Enum(symbols), Values::Bytes(values)) => values.push(input.choice(symbols)?.as_bytes()),
        (Step::Date, Values::Int(values)) => {
            return Ok(calendar::checked_days(input.long()?).map(|days| values.push(days)));
        }
        (Step::Timestamp { nanos_per_unit, zone }, Values::Wide(values)) => {
            return Ok(local_time(i128::from(input.long()?) * nanos_per_unit, *zone).map(|nanos| values.push(nanos)));
        }
        (&Step::Decimal { size, stored_scale, precision, scale }, Values::Wide(values)) => {
            let value = read_big_integer(input.bytes(size)?)
                .and_then(|value| decimal::rescale(value, stored_scale, precision, scale));
            return Ok(value.map(|value| values.push(value)));
        }
        (Step::Items(steps), Values::Items { lengths, parts }) => {
            let before = parts[0].valid.len();
            input
                .items(|input| steps.iter().zip(&mut *parts).try_for_each(|(step, part)| decode(step, input, part)))?;
            lengths.push(parts[0].valid.len() - before);
        }
        (Step::Record(steps), Values::Fields(fields)) => decode_record(steps, input, fields)?,
        (Step::Tagged(tag, step), Values::Fields(fields)) => decode_alternative(*tag, step, input, fields)?,
        (Step::Mismatch(error), _) => return Err(error.clone()),
        _ => return Err(Error::internal("an Avro value does not fit its column")),
    }
    Ok(Some(()))
}

fn decode_alternative(tag: usize, step: &Step, input: &mut Cursor<'_>, fields: &mut [Builder]) -> Result<()> {
    for (index, field) in fields.iter_mut().enumerate() {
        match &mut field.values {
            Values::Tag(tags) => {
                tags.push(tag as i8);
                field.valid.append_non_null();
            }
            _ if index == tag + 1 => decode(step, input, field)?,
            _ => field.push_null(),
        }
    }
    Ok(())
}

/// The instant may lie just outside the years that a timestamp holds, when the local time does not.
fn local_time(utc: i128, zone: Zone) -> Option<i128> {
    calendar::checked_timestamp(utc - utc.signum() * calendar::NANOS_PER_DAY)?;
    calendar::checked_timestamp(zone.to_local(utc))
}
