//! Reads and writes a tree of values through the `thrift` crate's protocols.

use itertools::Itertools;
use thrift::ProtocolErrorKind::{DepthLimit, InvalidData};
use thrift::protocol::{
    TFieldIdentifier, TInputProtocol, TListIdentifier, TMapIdentifier, TOutputProtocol, TSetIdentifier,
    TStructIdentifier,
};
use thrift::{Result, new_protocol_error};

use super::{Record, Type, Value};

/// Several times the depth of any of Hive's structs.
const MAX_DEPTH: usize = 48;

impl Record {
    pub fn read(input: &mut dyn TInputProtocol) -> Result<Self> {
        read_struct(input, 0)
    }

    pub fn write(&self, output: &mut dyn TOutputProtocol) -> Result<()> {
        output.write_struct_begin(&TStructIdentifier::new(""))?;
        for (&id, value) in &self.0 {
            output.write_field_begin(&TFieldIdentifier { name: None, field_type: value.kind(), id: Some(id) })?;
            write(value, output)?;
            output.write_field_end()?;
        }
        output.write_field_stop()?;
        output.write_struct_end()
    }
}

fn read_struct(input: &mut dyn TInputProtocol, depth: usize) -> Result<Record> {
    let mut record = Record::new();
    input.read_struct_begin()?;
    loop {
        let field = input.read_field_begin()?;
        if field.field_type == Type::Stop {
            return input.read_struct_end().map(|()| record);
        }
        record.0.insert(field.id.unwrap_or_default(), read(field.field_type, input, depth + 1)?);
        input.read_field_end()?;
    }
}

fn read(kind: Type, input: &mut dyn TInputProtocol, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        return Err(new_protocol_error(DepthLimit, "values are nested too deeply"));
    }
    let items = |input: &mut dyn TInputProtocol, kind: Type, size: i32| -> Result<Vec<Value>> {
        (0..size).map(|_| read(kind, input, depth + 1)).collect()
    };
    Ok(match kind {
        Type::Bool => Value::Bool(input.read_bool()?),
        Type::I08 => Value::I8(input.read_i8()?),
        Type::I16 => Value::I16(input.read_i16()?),
        Type::I32 => Value::I32(input.read_i32()?),
        Type::I64 => Value::I64(input.read_i64()?),
        Type::Double => Value::Double(input.read_double()?),
        Type::String => Value::Bytes(input.read_bytes()?),
        Type::Struct => Value::Struct(read_struct(input, depth)?),
        Type::List => {
            let TListIdentifier { element_type, size } = input.read_list_begin()?;
            let list = Value::List(element_type, items(input, element_type, size)?);
            input.read_list_end().map(|()| list)?
        }
        Type::Set => {
            let TSetIdentifier { element_type, size } = input.read_set_begin()?;
            let set = Value::Set(element_type, items(input, element_type, size)?);
            input.read_set_end().map(|()| set)?
        }
        Type::Map => {
            let TMapIdentifier { key_type, value_type, size } = input.read_map_begin()?;
            let (keys, values) = (key_type.unwrap_or(Type::String), value_type.unwrap_or(Type::String));
            let mut entry = || Result::Ok((read(keys, input, depth + 1)?, read(values, input, depth + 1)?));
            let mut entries: Vec<_> = (0..size).map(|_| entry()).try_collect()?;
            entries.sort_by(|a, b| a.0.bytes().cmp(b.0.bytes()));
            input.read_map_end().map(|()| Value::Map(keys, values, entries))?
        }
        other => return Err(new_protocol_error(InvalidData, format!("a value of type {other}"))),
    })
}

fn write(value: &Value, output: &mut dyn TOutputProtocol) -> Result<()> {
    match value {
        Value::Bool(flag) => output.write_bool(*flag),
        Value::I8(number) => output.write_i8(*number),
        Value::I16(number) => output.write_i16(*number),
        Value::I32(number) => output.write_i32(*number),
        Value::I64(number) => output.write_i64(*number),
        Value::Double(number) => output.write_double(*number),
        Value::Bytes(bytes) => output.write_bytes(bytes),
        Value::Struct(record) => record.write(output),
        Value::List(kind, items) => {
            output.write_list_begin(&TListIdentifier::new(*kind, items.len() as i32))?;
            items.iter().try_for_each(|item| write(item, output))?;
            output.write_list_end()
        }
        Value::Set(kind, items) => {
            output.write_set_begin(&TSetIdentifier::new(*kind, items.len() as i32))?;
            items.iter().try_for_each(|item| write(item, output))?;
            output.write_set_end()
        }
        Value::Map(keys, values, entries) => {
            output.write_map_begin(&TMapIdentifier::new(*keys, *values, entries.len() as i32))?;
            entries.iter().flat_map(|(key, value)| [key, value]).try_for_each(|item| write(item, output))?;
            output.write_map_end()
        }
    }
}
