//! XPath 1.0 on XML text. No DTD or external entity is ever read.

use sxd_document::dom::Document;
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value, XPath};

use crate::functions::framework::prelude::*;
use crate::functions::framework::{Compiled, Output};

const PARAMS: &[Param] = &[string("xml"), string("path")];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["xpath"],
        signature: Generic(PARAMS),
        doc: "An array of the values of the text nodes and attributes that the path selects.",
        examples: &[("xpath('<a><b>x</b><b>y</b></a>', 'a/b/text()')", r#"["x","y"]"#)],
        body: Scalar(|call| call.kernel(HiveType::array(HiveType::String), |args| evaluate(args, node_values))),
    },
    Function {
        names: &["xpath_string"],
        signature: Method(PARAMS),
        doc: "The text of the first node that the path selects; an empty string if there is none.",
        examples: &[(r#"xpath_string('<a><b>x</b><b id="2">y</b></a>', 'a/b[@id="2"]')"#, "y")],
        body: Kernel(HiveType::String, |args| evaluate(args, |value| value.map(Value::into_string))),
    },
    Function {
        names: &["xpath_boolean"],
        signature: Method(PARAMS),
        doc: "Whether the path is true, or selects a node.",
        examples: &[("xpath_boolean('<a><b/></a>', 'a/b')", "true")],
        body: Kernel(HiveType::Boolean, |args| evaluate(args, |value| value.map(Value::into_boolean))),
    },
    Function {
        names: &["xpath_double", "xpath_number"],
        signature: Method(PARAMS),
        doc: "The path's value as a double; NaN if it is not a number.",
        examples: &[("xpath_double('<a><b>2</b><b>3</b></a>', 'a/b[1] div a/b[2] * 3')", "2.0")],
        body: Kernel(HiveType::Double, |args| evaluate(args, number)),
    },
    Function {
        names: &["xpath_float"],
        signature: Method(PARAMS),
        doc: "The path's value as a float; NaN if it is not a number.",
        examples: &[("xpath_float('<a>1.5</a>', 'a')", "1.5")],
        body: Kernel(HiveType::Float, |args| evaluate(args, |value| Some(number(value)? as f32))),
    },
    Function {
        names: &["xpath_long"],
        signature: Method(PARAMS),
        doc: "The path's value as a bigint; 0 if it is not a number.",
        examples: &[("xpath_long('<a><b>2</b><b>3</b></a>', 'sum(a/b)')", "5")],
        body: Kernel(HiveType::BigInt, |args| evaluate(args, |value| Some(number(value)? as i64))),
    },
    Function {
        names: &["xpath_int"],
        signature: Method(PARAMS),
        doc: "The path's value as an int; 0 if it is not a number.",
        examples: &[("xpath_int('<a><b/><b/></a>', 'count(a/b)')", "2")],
        body: Kernel(HiveType::Int, |args| evaluate(args, |value| Some(number(value)? as i32))),
    },
    Function {
        names: &["xpath_short"],
        signature: Method(PARAMS),
        doc: "The path's value as a smallint; 0 if it is not a number.",
        examples: &[("xpath_short('<a>x</a>', 'a')", "0")],
        body: Kernel(HiveType::SmallInt, |args| evaluate(args, |value| Some(number(value)? as i32 as i16))),
    },
];

fn number(value: Option<Value>) -> Option<f64> {
    value.map(Value::into_number)
}

fn node_values(value: Option<Value>) -> Result<List<Vec<String>>> {
    let nodes = match value {
        Some(Value::Nodeset(nodes)) => nodes.document_order(),
        Some(_) => return Err(Error::execution("The path of xpath must select nodes").hint("Use xpath_string.")),
        None => Vec::new(),
    };
    let valued = nodes.iter().filter(|node| !matches!(node, Node::Element(_) | Node::Root(_)));
    Ok(List(valued.map(Node::string_value).collect()))
}

/// `convert` is given `None` where the XML or the path is NULL or empty.
fn evaluate<R: Output>(args: &Args, convert: fn(Option<Value>) -> R) -> Result<ArrayRef> {
    // A compiled path cannot move between threads, so each batch compiles its own.
    let mut paths = Compiled::new(None, &compile);
    args.map(|xml: Option<&str>, path: Option<&str>| {
        let Some((xml, source)) = xml.zip(path).filter(|(xml, path)| !xml.is_empty() && !path.is_empty()) else {
            return Ok(convert(None));
        };
        let package = sxd_document::parser::parse(xml)
            .map_err(|error| Error::execution(format!("Invalid XML at byte {} of '{xml:.60}'", error.location())))?;
        simplify(package.as_document());
        let (path, context) = paths.get(source)?;
        let value = path.evaluate(context, package.as_document().root());
        Ok(convert(Some(value.map_err(|error| invalid(source, error))?)))
    })
}

/// Takes elements out of their namespaces, which Hive ignores, and joins text that the parser cut at each entity.
fn simplify(document: Document) {
    let mut pending: Vec<_> = document.root().children().into_iter().filter_map(|child| child.element()).collect();
    while let Some(element) = pending.pop() {
        if element.name().namespace_uri().is_some() {
            element.set_name(element.name().local_part());
        }
        let children = element.children();
        pending.extend(children.iter().filter_map(|child| child.element()));
        for run in children.chunk_by(|left, right| left.text().and(right.text()).is_some()).filter(|run| run.len() > 1)
        {
            let texts: Vec<_> = run.iter().filter_map(|child| child.text()).collect();
            texts[0].set_text(&texts.iter().map(|text| text.text()).collect::<String>());
            texts[1..].iter().for_each(|text| text.remove_from_parent());
        }
    }
}

fn compile(source: &str) -> Result<(XPath, Context<'static>)> {
    let path = Factory::new().build(source).map_err(|error| invalid(source, error))?;
    let mut context = Context::new();
    // As in Hive, no prefix is bound to a document's namespace. The library insists that each is bound to something.
    for before in source.split(':').rev().skip(1) {
        let prefix = before.rsplit(|character: char| !character.is_alphanumeric() && !"_-.".contains(character)).next();
        context.set_namespace(prefix.unwrap_or_default(), "unbound");
    }
    Ok((path.ok_or_else(|| invalid(source, "it is empty"))?, context))
}

fn invalid(source: &str, reason: impl std::fmt::Display) -> Error {
    Error::execution(format!("Invalid XPath '{source}': {reason}"))
}
