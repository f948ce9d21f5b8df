//! Calls Java methods by name. There is no JVM, so only those in [`super::methods`] exist.

use itertools::Itertools;

use super::methods::{self, Outcome};
use super::value::{Rows, Value, convert_arguments};
use crate::functions::framework::prelude::*;
use crate::functions::{bind, operators};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["reflect", "java_method"],
        signature: Generic(&[text("class"), text("method"), primitive("argument").optional().repeated()]),
        doc: "The result of a static Java method, as a string; NULL if it throws. The common methods of Math, String, \
              Integer, Long, Double, Boolean, System, Thread, UUID, URLEncoder, URLDecoder and DigestUtils are known.",
        examples: &[("reflect('java.net.URLEncoder', 'encode', 'a&b c', 'UTF-8')", "a%26b+c")],
        body: Scalar(reflect),
    },
    Function {
        names: &["reflect2"],
        signature: Generic(&[primitive("value"), text("method"), primitive("argument").optional().repeated()]),
        doc: "The result of a Java method of the value. The common methods of strings, numbers and timestamps are known.",
        examples: &[("reflect2('hive', 'startsWith', 'h'), reflect2(300, 'byteValue')", "true\t44")],
        body: Scalar(reflect_on_value),
    },
];

fn name_at(call: &Call, index: usize) -> Result<String> {
    Ok(call.required_constant(index)?.try_as_str().flatten().unwrap_or("null").to_owned())
}

fn reflect(call: Call) -> Result<Typed> {
    let (class, method) = (name_at(&call, 0)?, name_at(&call, 1)?);
    if let ("org.apache.commons.codec.digest.DigestUtils", [_, _, _]) = (class.as_str(), &call.args[..])
        && let Some(digest) = digest(&call, &method)
    {
        return digest;
    }
    let name = format!("{class}.{method}");
    invocation(call, &name, move |values| methods::of_class(&class, &method, &values[2..])).map(|(text, _)| text)
}

fn digest(call: &Call, method: &str) -> Option<Result<Typed>> {
    let (function, bits) = match method.strip_suffix("Hex")? {
        function @ ("md5" | "sha" | "sha1") => (function, None),
        other => ("sha2", Some(Typed::literal(other.strip_prefix("sha")?.parse::<i32>().ok()?, HiveType::Int))),
    };
    Some(bind(function, call.args[2..].iter().cloned().chain(bits).collect(), call.environment))
}

fn reflect_on_value(call: Call) -> Result<Typed> {
    let (method, environment) = (name_at(&call, 1)?, call.environment);
    let own = match (call.data_type(0), method.as_str(), call.args.len()) {
        (HiveType::Timestamp | HiveType::Date, "getYear" | "getMonth" | "getDay", 2) => &method[3..],
        (HiveType::Timestamp, "getHours" | "getMinutes" | "getSeconds", 2) => &method[3..method.len() - 1],
        (HiveType::Timestamp, "toEpochMilli", 2) => "to_epoch_milli",
        (HiveType::String, "getBytes", 2) => "binary",
        _ => {
            let name = format!("{}.{method}", call.data_type(0));
            let (text, returns) =
                invocation(call, &name, move |values| methods::of_value(&values[0], &method, &values[2..]))?;
            return operators::cast(text, &returns, environment);
        }
    };
    bind(own, call.args[..1].to_vec(), environment)
}

/// The result as text, and its own type. The method's own arguments follow the first two. A trial on sample arguments shows whether the method exists.
fn invocation(
    mut call: Call,
    name: &str,
    method: impl for<'v> Fn(&'v [Value<'v>]) -> Option<Outcome<'v>> + Send + Sync + 'static,
) -> Result<(Typed, HiveType)> {
    convert_arguments(&mut call)?;
    let samples: Vec<_> = call.types().map(sample).collect();
    let Some(trial) = method(&samples) else {
        return Err(Error::numbered(
            10014,
            format!("Java method {name}({}) is not available", call.types().skip(2).join(", ")),
        )
        .hint("There is no JVM. Write it in HiveQL with CREATE TEMPORARY MACRO, or run it with TRANSFORM."));
    };
    let returns = trial.as_ref().map_or(HiveType::String, type_of);
    let text = call.volatile_kernel(HiveType::String, move |args| {
        let mut rows = Rows::new(args)?;
        args.write_rows(|out, row| method(rows.get(row))?.map(|result| out.push_str(&result.text())))
    })?;
    Ok((text, returns))
}

fn sample(data_type: &HiveType) -> Value<'static> {
    match data_type {
        HiveType::Boolean => Value::Boolean(true),
        HiveType::BigInt => Value::Integer(0, 64),
        HiveType::Float => Value::Float(0.0),
        HiveType::Double => Value::Double(0.0),
        integer if integer.is_integer() => Value::Integer(0, 32),
        _ => Value::Text("0".into()),
    }
}

fn type_of(value: &Value) -> HiveType {
    match value {
        Value::Boolean(_) => HiveType::Boolean,
        Value::Integer(_, 8) => HiveType::TinyInt,
        Value::Integer(_, 16) => HiveType::SmallInt,
        Value::Integer(_, 32) => HiveType::Int,
        Value::Integer(..) => HiveType::BigInt,
        Value::Float(_) => HiveType::Float,
        Value::Double(_) => HiveType::Double,
        Value::Null | Value::Text(_) => HiveType::String,
    }
}
