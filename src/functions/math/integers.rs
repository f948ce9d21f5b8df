//! Shifts, bases and factorials.

use crate::functions::framework::prelude::*;
use crate::types::print::push_ascii;

const SHIFT: &[Param] = &[integer("a"), int("bits")];

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["shiftleft"],
        signature: Method(SHIFT),
        doc: "The bits of an int or bigint moved left. As in Java, the distance wraps at the type's width.",
        examples: &[("shiftleft(1, 4)", "16")],
        body: Scalar(|call| shift(call, i32::wrapping_shl, i64::wrapping_shl)),
    },
    Function {
        names: &["shiftright"],
        signature: Method(SHIFT),
        doc: "The bits moved right, keeping the sign.",
        examples: &[("shiftright(-16, 2)", "-4")],
        body: Scalar(|call| shift(call, i32::wrapping_shr, i64::wrapping_shr)),
    },
    Function {
        names: &["shiftrightunsigned"],
        signature: Method(SHIFT),
        doc: "The bits moved right, filling with zeros.",
        examples: &[("shiftrightunsigned(-16, 28)", "15")],
        body: Scalar(|call| {
            shift(call, |a, bits| (a as u32).wrapping_shr(bits) as i32, |a, bits| (a as u64).wrapping_shr(bits) as i64)
        }),
    },
    Function {
        names: &["bin"],
        signature: Method(&[bigint("a")]),
        doc: "An integer in base 2; a negative one in two's complement.",
        examples: &[("bin(5)", "101")],
        body: Kernel(HiveType::String, |args| args.write(|out: &mut String, a: i64| write_in_base(out, a as u64, 2))),
    },
    Function {
        names: &["conv"],
        signature: Method(&[string("digits"), int("from"), int("to")]),
        doc: "A number rewritten from one base to another, each 2 to 36, as an unsigned 64-bit integer; signed if to is negative.",
        examples: &[("conv('ff', 16, 10)", "255"), ("conv('-10', 10, -16)", "-A")],
        body: Kernel(HiveType::String, |args| args.write(change_base)),
    },
    Function {
        names: &["factorial"],
        signature: Generic(&[int("n")]),
        doc: "The factorial of n; NULL outside 0 to 20.",
        examples: &[("factorial(5)", "120")],
        body: Kernel(HiveType::BigInt, |args| {
            args.map(|n: i32| (0..=20).contains(&n).then(|| (1..=i64::from(n)).product::<i64>()))
        }),
    },
];

fn shift(mut call: Call, int: fn(i32, u32) -> i32, bigint: fn(i64, u32) -> i64) -> Result<Typed> {
    if *call.data_type(0) == HiveType::BigInt {
        return call.kernel(HiveType::BigInt, move |args| args.map(|a: i64, bits: i32| bigint(a, bits as u32)));
    }
    call.convert(0, &HiveType::Int)?;
    call.kernel(HiveType::Int, move |args| args.map(|a: i32, bits: i32| int(a, bits as u32)))
}

/// Reads up to the first character that is no digit; a number too large for 64 bits becomes the largest.
fn change_base(out: &mut String, text: &str, from: i32, to: i32) -> Option<()> {
    let is_base = |base: &u32| (2..=36).contains(base);
    let (from, base) = (u32::try_from(from).ok().filter(is_base)?, Some(to.unsigned_abs()).filter(is_base)?);
    let negative = text.chars().next()? == '-';
    let digits = text[negative.into()..].chars().map_while(|digit| digit.to_digit(from));
    let read = digits.fold(0u64, |value, digit| value.saturating_mul(from.into()).saturating_add(digit.into())) as i64;
    let value = match (to < 0, negative) {
        (true, _) => read.unsigned_abs(),
        (false, true) if read < 0 => u64::MAX,
        (false, true) => -read as u64,
        (false, false) => read as u64,
    };
    if to < 0 && (negative || read < 0) {
        out.push('-');
    }
    write_in_base(out, value, base);
    Some(())
}

/// With letters in upper case.
#[inline]
pub fn write_in_base(out: &mut String, mut value: u64, base: u32) {
    const DIGITS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (mut digits, mut start) = ([0; u64::BITS as usize], u64::BITS as usize);
    while value > 0 || start == digits.len() {
        start -= 1;
        (digits[start], value) = (DIGITS[(value % u64::from(base)) as usize], value / u64::from(base));
    }
    push_ascii(out, digits[start..].iter().copied());
}
