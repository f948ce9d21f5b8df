//! Digests, checksums and hashes.

use sha1::Sha1;
use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::{MESSAGE, md5, write_hex};
use crate::functions::framework::prelude::*;
use crate::types::hash::{Version, hash_rows};

const VALUES: &[Param] = &[any("value").optional().repeated()];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["md5"],
        signature: Method(MESSAGE),
        doc: "The MD5 digest, in hexadecimal.",
        examples: &[("md5('hive')", "8a4ac216fb230da3834de641b3e5d0f7")],
        body: Scalar(md5_of_each),
    },
    Function {
        names: &["sha1", "sha"],
        signature: Method(MESSAGE),
        doc: "The SHA-1 digest, in hexadecimal.",
        examples: &[("sha1('hive')", "801d027309b0f931b1c155dc9f844a295cd51a2b")],
        body: Scalar(digest::<Sha1>),
    },
    Function {
        names: &["sha2"],
        signature: Generic(&[bytes("message"), int("bits")]),
        doc: "The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and any other size gives NULL.",
        examples: &[("sha2('hive', 224)", "0e279eb0e374cd1b96e8c2465e2c94d9b71d515ec543f8c4fdd4e6d3")],
        body: Scalar(|call| match call.constant_integer(1) {
            Some(224) => digest::<Sha224>(call),
            Some(0 | 256) => digest::<Sha256>(call),
            Some(384) => digest::<Sha384>(call),
            Some(512) => digest::<Sha512>(call),
            _ if call.constant(1).is_none() => Err(call.wrong_type(1, "a constant")),
            _ => Typed::null(HiveType::String),
        }),
    },
    Function {
        names: &["crc32"],
        signature: Method(MESSAGE),
        doc: "The CRC-32 checksum.",
        examples: &[("crc32('hive')", "3698179064")],
        body: Scalar(|mut call| {
            call.convert_to_bytes(0)?;
            call.kernel(HiveType::BigInt, |args| args.map(|message: &[u8]| i64::from(crc32fast::hash(message))))
        }),
    },
    Function {
        names: &["hash"],
        signature: Generic(VALUES),
        doc: "Java's hash code of the values, which places rows in the buckets of tables from before Hive 3.",
        examples: &[("hash('hive'), hash('a', 1)", "3202928\t3008")],
        body: Scalar(|call| hash(Version::Java(call.environment.zone), call)),
    },
    Function {
        names: &["murmur_hash"],
        signature: Generic(VALUES),
        doc: "The Murmur3 hash of the values, which places rows in buckets.",
        examples: &[("murmur_hash(1) = murmur_hash(1L), murmur_hash(null)", "false\t0")],
        body: Scalar(|call| hash(Version::Murmur, call)),
    },
];

fn digest<D: Digest>(mut call: Call) -> Result<Typed> {
    call.convert_to_bytes(0)?;
    call.kernel(HiveType::String, |args| {
        args.write(|out: &mut String, message: &[u8]| write_hex(out, &D::digest(message), b'a'))
    })
}

fn md5_of_each(mut call: Call) -> Result<Typed> {
    call.convert_to_bytes(0)?;
    call.kernel(HiveType::String, |args| {
        let (message, mut digests) = (args.reader::<&[u8]>(0)?, [[0; 16]; md5::LANES]);
        args.write_rows(|out, row| {
            if row % md5::LANES == 0 {
                let message = |lane| Some(row + lane).filter(|row| *row < args.rows()).and_then(&message);
                digests = md5::digests(std::array::from_fn(|lane| message(lane).unwrap_or_default()));
            }
            message(row).map(|_| write_hex(out, &digests[row % md5::LANES], b'a'))
        })
    })
}

fn hash(version: Version, call: Call) -> Result<Typed> {
    if call.args.is_empty() {
        return Ok(Typed::literal(0, HiveType::Int));
    }
    let types: Vec<_> = call.types().cloned().collect();
    call.kernel(HiveType::Int, move |args| {
        let hashes = hash_rows(args.arrays()?.iter().zip(&types), version);
        args.map_rows(|row| hashes[row])
    })
}
