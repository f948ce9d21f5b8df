//! One row of several parts of a document, which is parsed once for them all.

use std::borrow::Cow;

use arrow::buffer::OffsetBuffer;

use super::explode::inline;
use crate::formats::json::{Json, Shape};
use crate::functions::documents::Url;
use crate::functions::framework::prelude::*;
use crate::functions::framework::{GeneratedColumn, Output, Share};
use crate::types::{Column, TextBuilder, list_array, struct_array};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["json_tuple"],
        signature: Generic(&[text("json"), text("key").repeated()]),
        doc: "One row with the outermost object's member for each key, as text. All are NULL if the JSON is not valid.",
        examples: &[(r#"json_tuple('{"a":1,"b":[2]}', 'a', 'b', 'c')"#, "1\t[2]\tNULL")],
        body: Generator(|call, share| tuple(call, share, json_members)),
    },
    Function {
        names: &["parse_url_tuple"],
        signature: Generic(&[text("url"), text("part").repeated()]),
        doc: "One row with those parts of a URL, named as for parse_url. QUERY:key is one parameter's value.",
        examples: &[("parse_url_tuple('http://example.com/p?a=1', 'HOST', 'QUERY:a')", "example.com\t1")],
        body: Generator(|call, share| tuple(call, share, |args| read_all(args, url_parts))),
    },
];

fn json_members(args: &Args) -> Result<Vec<ArrayRef>> {
    let (mut shape, keys_vary) = (Shape::default(), args.all()[1..].iter().any(|key| !key.is_constant));
    read_all(args, |document, keys, values| {
        if keys_vary {
            shape = Shape::default();
        }
        let first_place = |name: &str| keys.iter().position(|key| *key == Some(name));
        shape.walk(Json::document(document), first_place, |place, value| {
            for at in place.into_iter().flat_map(|first| (first..keys.len()).filter(move |at| keys[*at] == keys[first]))
            {
                values[at] = value.text();
            }
        })
    })
}

fn url_parts<'a>(url: &'a str, names: &[Option<&str>], values: &mut [Option<Cow<'a, str>>]) -> Option<()> {
    let url = Url::parse(url)?;
    for (name, value) in names.iter().zip(values) {
        let part = |name: &str| name.strip_prefix("QUERY:").map_or_else(|| url.part(name), |key| url.parameter(key));
        *value = name.and_then(part).map(Cow::Borrowed);
    }
    Some(())
}

/// Binds as `inline` of an array of one struct.
fn tuple(call: Call, share: Share, read: fn(&Args) -> Result<Vec<ArrayRef>>) -> Result<Vec<GeneratedColumn>> {
    let (name, environment) = (call.name, call.environment);
    let fields: Vec<_> =
        (0..call.args.len() - 1).map(|index| Column::new(format!("c{index}"), HiveType::String)).collect();
    let rows = call.kernel(HiveType::array(HiveType::Struct(fields.clone())), move |args| {
        let structs = struct_array(&fields, read(args)?, None)?;
        list_array(OffsetBuffer::from_repeated_length(1, args.rows()), structs, None)
    })?;
    inline(&Call::new(name, vec![share(rows)], environment))
}

/// `read` fills in a value for each name, or gives `None` for a document that is not valid.
fn read_all<'a>(
    args: &'a Args,
    mut read: impl FnMut(&'a str, &[Option<&str>], &mut [Option<Cow<'a, str>>]) -> Option<()>,
) -> Result<Vec<ArrayRef>> {
    let (documents, name_readers) = (args.reader::<&str>(0)?, args.readers::<&str>(1)?);
    let mut builders: Vec<_> = name_readers.iter().map(|_| TextBuilder::with_capacity(args.rows())).collect();
    let (mut names, mut values) = (Vec::new(), vec![None; builders.len()]);
    for row in 0..args.rows() {
        names.clear();
        names.extend(name_readers.iter().map(|name| name(row)));
        let is_valid = documents(row).and_then(|document| read(document, &names, &mut values)).is_some();
        for (builder, value) in builders.iter_mut().zip(&mut values) {
            value.take().filter(|_| is_valid).append_to(builder)?;
        }
    }
    Ok(builders.into_iter().map(TextBuilder::finish).collect())
}
