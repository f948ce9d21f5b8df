//! AES as Java's `Cipher.getInstance("AES")` has it: ECB mode with PKCS #5 padding.

use aes::cipher::{Array, BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256};

use crate::functions::framework::prelude::*;

const BLOCK: usize = 16;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["aes_encrypt"],
        signature: Generic(&[bytes("message"), bytes("key")]),
        doc: "Encrypts with AES in ECB mode, so equal blocks stay equal. NULL unless the key has 16, 24 or 32 bytes.",
        examples: &[("base64(aes_encrypt('hive', '0123456789abcdef'))", "Ju9S2Ti75ZWgPKkowikYMQ==")],
        body: Kernel(HiveType::Binary, |args| with_cipher(args, encrypt)),
    },
    Function {
        names: &["aes_decrypt"],
        signature: Generic(&[binary("encrypted"), bytes("key")]),
        doc: "Reverses aes_encrypt; NULL if the key's size or the padding is wrong.",
        examples: &[("string(aes_decrypt(unbase64('Ju9S2Ti75ZWgPKkowikYMQ=='), '0123456789abcdef'))", "hive")],
        body: Kernel(HiveType::Binary, |args| with_cipher(args, decrypt)),
    },
];

/// Works in place on whole blocks.
trait Cipher {
    fn encrypt(&self, bytes: &mut [u8]);
    fn decrypt(&self, bytes: &mut [u8]);
}

impl<C: BlockCipherEncrypt + BlockCipherDecrypt> Cipher for C {
    fn encrypt(&self, bytes: &mut [u8]) {
        self.encrypt_blocks(Array::slice_as_chunks_mut(bytes).0);
    }

    fn decrypt(&self, bytes: &mut [u8]) {
        self.decrypt_blocks(Array::slice_as_chunks_mut(bytes).0);
    }
}

fn keyed(key: &[u8]) -> Option<Box<dyn Cipher>> {
    Some(match key.len() {
        16 => Box::new(Aes128::new_from_slice(key).ok()?),
        24 => Box::new(Aes192::new_from_slice(key).ok()?),
        _ => Box::new(Aes256::new_from_slice(key).ok()?),
    })
}

fn with_cipher(args: &Args, apply: fn(&dyn Cipher, Vec<u8>) -> Option<Vec<u8>>) -> Result<ArrayRef> {
    let (mut last_key, mut cipher) = (Vec::new(), None);
    args.map(|input: &[u8], key: &[u8]| {
        if key != last_key {
            (last_key, cipher) = (key.to_vec(), keyed(key));
        }
        apply(cipher.as_deref()?, input.to_vec())
    })
}

fn encrypt(cipher: &dyn Cipher, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    let padding = BLOCK - bytes.len() % BLOCK;
    bytes.resize(bytes.len() + padding, padding as u8);
    cipher.encrypt(&mut bytes);
    Some(bytes)
}

fn decrypt(cipher: &dyn Cipher, mut bytes: Vec<u8>) -> Option<Vec<u8>> {
    if !bytes.len().is_multiple_of(BLOCK) {
        return None;
    }
    cipher.decrypt(&mut bytes);
    let Some(&padding) = bytes.last() else { return Some(bytes) };
    let start = (1..=BLOCK).contains(&padding.into()).then(|| bytes.len() - usize::from(padding))?;
    let is_padding = bytes.drain(start..).all(|byte| byte == padding);
    is_padding.then_some(bytes)
}
