//! An LZO1X compressor that uses only the commands that ORC's own does.
//!
//! `lzokay` also uses the format's matches of two bytes, on which ORC's C++ reader fails.

const SHORTEST_MATCH: usize = 4;
/// How far back a match reaches if its command has three bytes, and if it has two.
const FAR: usize = 16 << 10;
const NEAR: usize = 2 << 10;
const HASH_BITS: u32 = 12;
const END: [u8; 3] = [17, 0, 0];

pub fn compress(block: &[u8]) -> Vec<u8> {
    let (mut out, mut last_seen) = (Vec::new(), [0; 1 << HASH_BITS]);
    let (mut written, mut at) = (0, 0);
    while let Some(&word) = block[at..].first_chunk::<SHORTEST_MATCH>() {
        let slot = u32::from_le_bytes(word).wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS);
        let earlier = std::mem::replace(&mut last_seen[slot as usize], at);
        if !(1..=FAR).contains(&(at - earlier)) || !block[earlier..].starts_with(&word) {
            at += 1;
            continue;
        }
        let length = block[at..].iter().zip(&block[earlier..]).take_while(|(new, old)| new == old).count();
        write_literals(&block[written..at], &mut out);
        write_match(at - earlier, length, &mut out);
        at += length;
        written = at;
    }
    write_literals(&block[written..], &mut out);
    out.extend(END);
    out
}

fn write_literals(literals: &[u8], out: &mut Vec<u8>) {
    match (literals.len(), out.len()) {
        (0, _) => {}
        (count @ ..=238, 0) => out.push(17 + count as u8),
        // The match before them has two spare bits.
        (count @ ..=3, end) => out[end - 2] |= count as u8,
        (count, _) => write_length(0, 15, count - 3, out),
    }
    out.extend(literals);
}

fn write_match(distance: usize, length: usize, out: &mut Vec<u8>) {
    let back = distance - 1;
    if length <= 8 && distance <= NEAR {
        out.extend([((length - 1) << 5 | (back & 7) << 2) as u8, (back >> 3) as u8]);
    } else {
        write_length(32, 31, length - 2, out);
        out.extend(((back << 2) as u16).to_le_bytes());
    }
}

/// A length up to `most` shares the command's byte. The rest of a longer one follows, as a zero for each 255.
fn write_length(command: u8, most: usize, length: usize, out: &mut Vec<u8>) {
    if length <= most {
        return out.push(command | length as u8);
    }
    let rest = length - most - 1;
    out.push(command);
    out.extend(std::iter::repeat_n(0, rest / 255));
    out.push((rest % 255 + 1) as u8);
}
