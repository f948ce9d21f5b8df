//! Between bytes and text.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{MESSAGE, write_hex};
use crate::functions::framework::prelude::*;
use crate::functions::math::write_in_base;
use crate::types::{Charset, parse};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["hex"],
        signature: Method(MESSAGE),
        doc: "An integer, or the bytes of a string or binary, in hexadecimal.",
        examples: &[("hex(255), hex('Az')", "FF\t417A")],
        body: Scalar(hex),
    },
    Function {
        names: &["unhex"],
        signature: Method(&[string("digits")]),
        doc: "The bytes that hexadecimal digits stand for; NULL if anything else is among them.",
        examples: &[("cast(unhex('4869') as string)", "Hi")],
        body: Kernel(HiveType::Binary, |args| {
            args.map(|digits: &str| {
                if digits.len() % 2 == 1 { hex::decode(format!("0{digits}")) } else { hex::decode(digits) }.ok()
            })
        }),
    },
    Function {
        names: &["base64"],
        signature: Method(&[binary("bytes")]),
        doc: "The bytes in Base64, on one line.",
        examples: &[("base64(binary('hive'))", "aGl2ZQ==")],
        body: Kernel(HiveType::String, |args| {
            args.write(|out: &mut String, bytes: &[u8]| STANDARD.encode_string(bytes, out))
        }),
    },
    Function {
        names: &["unbase64"],
        signature: Method(&[string("text")]),
        doc: "The bytes that Base64 text stands for. The URL-safe alphabet is read too, and other characters are skipped.",
        examples: &[("cast(unbase64('aGl2ZQ==') as string)", "hive")],
        body: Kernel(HiveType::Binary, |args| args.map(|text: &str| parse::base64(text.as_bytes()))),
    },
    Function {
        names: &["encode"],
        signature: Generic(&[text("text"), text("charset")]),
        doc: "The text's bytes in a character set, such as UTF-8, UTF-16BE, ISO-8859-1 or GBK.",
        examples: &[("hex(encode('中', 'UTF-16BE'))", "4E2D")],
        body: Scalar(|call| {
            call.compiling_kernel(1, Charset::named, HiveType::Binary, |args, charsets| {
                args.map(|text: &str, name: &str| {
                    charsets
                        .get(name)?
                        .encode(text)
                        .ok_or_else(|| Error::execution(format!("{name} cannot hold '{text}'")))
                })
            })
        }),
    },
    Function {
        names: &["decode"],
        signature: Generic(&[binary("bytes"), text("charset")]),
        doc: "The text that bytes stand for in a character set.",
        examples: &[("decode(unhex('D6D0'), 'GBK')", "中")],
        body: Scalar(|call| {
            call.compiling_kernel(1, Charset::named, HiveType::String, |args, charsets| {
                args.write(|out: &mut String, bytes: &[u8], name: &str| {
                    charsets.get(name).map(|charset| out.push_str(&charset.decode(bytes)))
                })
            })
        }),
    },
];

fn hex(mut call: Call) -> Result<Typed> {
    if call.data_type(0).is_integer() {
        call.convert(0, &HiveType::BigInt)?;
        return call.kernel(HiveType::String, |args| {
            args.write(|out: &mut String, number: i64| write_in_base(out, number as u64, 16))
        });
    }
    call.convert_to_bytes(0)?;
    call.kernel(HiveType::String, |args| args.write(|out: &mut String, bytes: &[u8]| write_hex(out, bytes, b'A')))
}
