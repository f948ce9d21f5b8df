//! Hive's paths into JSON.

use std::borrow::Cow;

use crate::formats::json::{Json, Shape};
use crate::functions::framework::prelude::*;

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["get_json_object"],
    signature: Method(&[string("json"), string("path")]),
    doc: "The value at a path, as text; NULL if it is absent or the JSON is not valid. $ is the root, .key a member, \
          [n] an element and [*] every element.",
    examples: &[(
        r#"get_json_object('{"a":[{"n":1},{"n":2}]}', '$.a[1].n'), get_json_object('{"a":[{"n":1},{"n":2}]}', '$.a[*].n')"#,
        "2\t[1,2]",
    )],
    body: Scalar(|call| {
        call.compiling_kernel(
            1,
            |path| Ok(Path::new(path)),
            HiveType::String,
            |args, paths| {
                let (documents, sources) = (args.reader::<&str>(0)?, args.reader::<&str>(1)?);
                let mut shapes = args.get(1).is_constant.then(Vec::new);
                args.map_rows(|row| {
                    let Some((document, source)) = documents(row).zip(sources(row)) else { return Ok(None) };
                    Ok(paths.get(source)?.as_ref().and_then(|path| path.read(document, shapes.as_mut())))
                })
            },
        )
    }),
}];

struct Path {
    steps: Vec<Step>,
    /// Whether the outermost value must be an array or must be an object; `None` for `$` alone.
    root_is_array: Option<bool>,
}

enum Step {
    Key(String),
    /// `None` is `[*]`.
    Indices(Vec<Option<usize>>),
}

/// What a path has reached: one value, or a new array of several.
enum Reached<'a> {
    One(Json<'a>),
    Many(Vec<Json<'a>>),
}

impl Path {
    /// `None` for a path that can match nothing.
    fn new(path: &str) -> Option<Self> {
        let rest = path.strip_prefix('$')?;
        if rest.is_empty() {
            return Some(Self { steps: Vec::new(), root_is_array: None });
        }
        let rest = if rest.starts_with('[') { rest } else { rest.strip_prefix('.')? };
        let root_is_array = rest.starts_with('[');
        let mut steps = Vec::new();
        for (index, segment) in rest.split('.').enumerate() {
            if index > 0 || !root_is_array {
                // `UDFJson` takes these characters for the key, and ignores whatever follows them but indices.
                let in_key = |character: char| {
                    character.is_ascii_alphanumeric() || character.is_ascii_whitespace() || "_-:".contains(character)
                };
                steps.push(Step::Key(
                    segment.split(|character| !in_key(character)).next().filter(|key| !key.is_empty())?.into(),
                ));
            }
            let bracketed = segment.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
            let indices: Vec<_> = bracketed
                .filter_map(|index| if index == "*" { Some(None) } else { index.parse().ok().map(Some) })
                .collect();
            steps.extend((!indices.is_empty()).then_some(Step::Indices(indices)));
        }
        Some(Self { steps, root_is_array: Some(root_is_array) })
    }

    /// `shapes` remembers, for each step, which member of the last document it took. It serves one path only.
    #[inline]
    fn read<'a>(&self, document: &'a str, mut shapes: Option<&mut Vec<Shape<'a, bool>>>) -> Option<Cow<'a, str>> {
        shapes.iter_mut().for_each(|shapes| shapes.resize_with(self.steps.len(), Shape::default));
        let root = Json::document(document);
        let root_is_array = self.root_is_array.unwrap_or(root.is_array());
        let mut reached =
            (if root_is_array { root.is_array() } else { root.is_object() }).then_some(Reached::One(root))?;
        for (index, step) in self.steps.iter().enumerate() {
            reached = match (step, reached) {
                (Step::Key(key), Reached::One(object)) if object.is_object() => Reached::One(match &mut shapes {
                    Some(shapes) => member(&mut shapes[index], object, key)?,
                    None => object.member(key)?,
                }),
                (Step::Key(key), array) => members_of_each(array.elements()?, key)?,
                (Step::Indices(indices), array) if let [Some(at)] = indices[..] => {
                    Reached::One(*array.elements()?.get(at)?)
                }
                (Step::Indices(indices), array) => indexed(array, indices)?,
            };
        }
        match reached {
            Reached::One(value) => value.text(),
            Reached::Many(values) => Json::array_text(&values),
        }
    }
}

impl<'a> Reached<'a> {
    fn elements(self) -> Option<Vec<Json<'a>>> {
        match self {
            Self::One(array) => array.elements(),
            Self::Many(values) => Some(values),
        }
    }
}

/// [`Json::member`], for one of many similar objects.
#[inline]
fn member<'a>(shape: &mut Shape<'a, bool>, object: Json<'a>, key: &str) -> Option<Json<'a>> {
    let mut found = None;
    shape.walk(object, |name| name == key, |is_wanted, value| found = if is_wanted { Some(value) } else { found })?;
    found
}

/// A key applied to an array gathers that member of each object, and flattens those that are arrays.
fn members_of_each<'a>(objects: Vec<Json<'a>>, key: &str) -> Option<Reached<'a>> {
    let members = objects.into_iter().filter_map(|object| object.member(key)).filter(|member| !member.is_null());
    let values: Vec<_> = members.flat_map(|member| member.elements().unwrap_or_else(|| vec![member])).collect();
    (!values.is_empty()).then_some(Reached::Many(values))
}

fn indexed<'a>(array: Reached<'a>, indices: &[Option<usize>]) -> Option<Reached<'a>> {
    let pick = |elements: Vec<Json<'a>>, index: Option<usize>| match index {
        Some(index) => Vec::from_iter(elements.get(index).copied()),
        None => elements,
    };
    let mut values = pick(array.elements()?, indices[0]);
    for &index in &indices[1..] {
        values = values.into_iter().filter_map(Json::elements).flat_map(|elements| pick(elements, index)).collect();
    }
    match values[..] {
        [] => None,
        [value] => Some(Reached::One(value)),
        _ => Some(Reached::Many(values)),
    }
}
