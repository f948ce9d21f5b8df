//! MD5 (RFC 1321) of several messages at once, one in each lane of a vector.
//!
//! Each step of one digest waits for the step before it, so a lone digest leaves the processor mostly idle.

use std::array;
use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x16};

pub const LANES: usize = 16;
const BLOCK: usize = 64;
const START: [u32; 4] = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];

static SINES: LazyLock<[u32; 64]> =
    LazyLock::new(|| array::from_fn(|step| ((step as f64 + 1.0).sin().abs() * 2_f64.powi(32)) as u32));

/// Takes as long as if every message were the longest.
pub fn digests(messages: [&[u8]; LANES]) -> [[u8; 16]; LANES] {
    dispatch!(Level::new(), simd => digests_with(simd, messages))
}

#[inline(always)]
fn digests_with<S: Simd>(simd: S, messages: [&[u8]; LANES]) -> [[u8; 16]; LANES] {
    let (mut state, mut digests) = (START.map(|word| u32x16::splat(simd, word)), [[0; 16]; LANES]);
    for index in 0..=messages.map(last_block).into_iter().max().unwrap_or(0) {
        let mut words = [[0; LANES]; BLOCK / 4];
        for (lane, message) in messages.iter().enumerate() {
            for (words, bytes) in words.iter_mut().zip(block(message, index).as_chunks().0) {
                words[lane] = u32::from_le_bytes(*bytes);
            }
        }
        compress(simd, &mut state, &words);
        for lane in (0..LANES).filter(|&lane| last_block(messages[lane]) == index) {
            for (bytes, word) in digests[lane].as_chunks_mut().0.iter_mut().zip(&state) {
                *bytes = word[lane].to_le_bytes();
            }
        }
    }
    digests
}

/// A message is followed by a set bit, then zeros, and then its length in eight bytes.
fn last_block(message: &[u8]) -> usize {
    (message.len() + 8) / BLOCK
}

#[inline(always)]
fn block(message: &[u8], index: usize) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    if let Some(rest) = message.get(index * BLOCK..) {
        if let Some(whole) = rest.first_chunk() {
            return *whole;
        }
        block[..rest.len()].copy_from_slice(rest);
        block[rest.len()] = 0x80;
    }
    if index == last_block(message) {
        block[BLOCK - 8..].copy_from_slice(&(8 * message.len() as u64).to_le_bytes());
    }
    block
}

#[inline(always)]
fn compress<S: Simd>(simd: S, state: &mut [u32x16<S>; 4], words: &[[u32; LANES]; BLOCK / 4]) {
    let ([mut a, mut b, mut c, mut d], sines) = (*state, &*SINES);
    for (round, turns) in [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]].iter().enumerate() {
        for step in 16 * round..16 * (round + 1) {
            let (mixed, word) = match round {
                0 => (d ^ (b & (c ^ d)), step),
                1 => (c ^ (d & (b ^ c)), 5 * step + 1),
                2 => (b ^ c ^ d, 3 * step + 5),
                _ => (c ^ (b | !d), 7 * step),
            };
            let sum = a + u32x16::load_array_ref(simd, &words[word % 16]) + sines[step] + mixed;
            let turn: u32 = turns[step % 4];
            (a, b, c, d) = (d, b + ((sum << turn) | (sum >> (32 - turn))), b, c);
        }
    }
    *state = [state[0] + a, state[1] + b, state[2] + c, state[3] + d];
}
