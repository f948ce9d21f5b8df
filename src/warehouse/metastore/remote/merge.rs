//! Carries a change over to a struct that holds more than the change knew of, or that someone else has edited too.

use itertools::Itertools;

use crate::warehouse::thrift::{Record, Value};

/// Which side wins a field that both have changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Change,
    Current,
}

pub struct Merged {
    pub record: Record,
    pub has_conflict: bool,
}

/// `current`, with each field and each map's entry that differs between `from` and `to` as it is in `to`.
pub fn merge(from: &Record, to: &Record, current: &Record, winner: Winner) -> Merged {
    let mut merger = Merger { winner, has_conflict: false };
    Merged { record: merger.records(from, to, current), has_conflict: merger.has_conflict }
}

/// Whether `current` has all that `written` has. A server may add fields and properties, and leave out empty ones.
pub fn holds(current: &Record, written: &Record) -> bool {
    written.0.iter().all(|(field, written)| holds_value(current.get(*field), written))
}

fn holds_value(current: Option<&Value>, written: &Value) -> bool {
    match written {
        Value::Struct(written) => holds(current.map_or(&Record::new(), Value::record), written),
        Value::Map(_, _, entries) => entries.iter().all(|(key, value)| holds_value(entry(current, key), value)),
        Value::List(_, items) => {
            let found = current.map_or(&[][..], Value::items);
            found.len() == items.len() && found.iter().zip(items).all(|(found, item)| holds_value(Some(found), item))
        }
        Value::Bytes(bytes) => current.map_or(&[][..], Value::bytes) == bytes,
        _ => current.is_none_or(|current| current == written),
    }
}

struct Merger {
    winner: Winner,
    has_conflict: bool,
}

impl Merger {
    fn records(&mut self, from: &Record, to: &Record, current: &Record) -> Record {
        let fields = [from, to, current].into_iter().flat_map(|record| record.0.keys()).unique();
        Record(fields.filter_map(|&id| Some((id, self.values(from.get(id), to.get(id), current.get(id))?))).collect())
    }

    fn values(&mut self, from: Option<&Value>, to: Option<&Value>, current: Option<&Value>) -> Option<Value> {
        match (from, to, current) {
            _ if from == to => current.cloned(),
            _ if current == from || current == to => to.cloned(),
            (Some(Value::Struct(from)), Some(Value::Struct(to)), Some(Value::Struct(current))) => {
                Some(self.records(from, to, current).into())
            }
            (Some(Value::Map(.., old)), Some(Value::Map(.., new)), Some(Value::Map(key_type, value_type, now))) => {
                let mut keys: Vec<_> = [old, new, now].into_iter().flatten().map(|(key, _)| key).collect();
                keys.sort_by_cached_key(|key| (key.bytes(), key.texts()));
                let merged = keys.into_iter().dedup().filter_map(|key| {
                    Some((key.clone(), self.values(entry(from, key), entry(to, key), entry(current, key))?))
                });
                Some(Value::Map(*key_type, *value_type, merged.collect()))
            }
            _ => {
                self.has_conflict = true;
                if self.winner == Winner::Change { to.cloned() } else { current.cloned() }
            }
        }
    }
}

fn entry<'a>(map: Option<&'a Value>, key: &Value) -> Option<&'a Value> {
    let Value::Map(_, _, entries) = map? else { return None };
    entries.iter().find(|(known, _)| known == key).map(|(_, value)| value)
}
