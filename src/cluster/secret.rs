//! The cluster's secret, which never leaves the machine, and the two keys that come from it.
//!
//! The token admits a request to a service. It travels in the clear, so the other key seals each order: whoever copies
//! a token off the network can neither read the credentials in an order nor make one up.

use std::fs;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hmac;

use crate::error::{Error, Result};
use crate::settings::{Settings, keys};

/// A shorter secret could be guessed from a token.
const LEAST_BYTES: usize = 16;
const TOKEN_PURPOSE: &[u8] = b"hivesh token";
const SEAL_PURPOSE: &[u8] = b"hivesh seal";

/// With no secret set, this is the empty one, which serves only on loopback.
#[derive(Clone)]
pub struct Secret {
    key: hmac::Key,
    pub is_set: bool,
}

impl Secret {
    pub fn read(settings: &Settings) -> Result<Self> {
        let path = settings.get(&keys::SECRET_FILE);
        if path.is_empty() {
            return Ok(Self { key: hmac::Key::new(hmac::HMAC_SHA256, &[]), is_set: false });
        }
        // The name is left out, in case the secret itself was given as the name.
        let file = format!("The file that {} names", keys::SECRET_FILE.name());
        let content = fs::read(path).map_err(|error| Error::execution(format!("{file} cannot be read: {error}")))?;
        if content.trim_ascii().len() < LEAST_BYTES {
            return Err(Error::execution(format!("{file} must hold at least {LEAST_BYTES} characters"))
                .hint("Make one with: (umask 077; openssl rand -hex 32 > FILE)"));
        }
        Ok(Self { key: hmac::Key::new(hmac::HMAC_SHA256, content.trim_ascii()), is_set: true })
    }

    pub fn token(&self) -> String {
        hex::encode(hmac::sign(&self.key, TOKEN_PURPOSE))
    }

    /// Compares in constant time.
    pub fn admits(&self, token: &[u8]) -> bool {
        hex::decode(token).is_ok_and(|token| hmac::verify(&self.key, TOKEN_PURPOSE, &token).is_ok())
    }

    pub fn seal(&self, mut content: Vec<u8>) -> Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        let sealing =
            self.cipher().seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut content);
        sealing.map_err(|_| Error::internal("An order could not be sealed"))?;
        content.extend(nonce);
        Ok(content)
    }

    pub fn unseal(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let refusal = || Error::execution("An executor refused work that was not sealed with the cluster's secret");
        let (content, nonce) = sealed.split_last_chunk().ok_or_else(refusal)?;
        let mut content = content.to_vec();
        let opened = self.cipher().open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut content);
        Ok(opened.map_err(|_| refusal())?.to_vec())
    }

    fn cipher(&self) -> LessSafeKey {
        let key = UnboundKey::new(&CHACHA20_POLY1305, hmac::sign(&self.key, SEAL_PURPOSE).as_ref());
        LessSafeKey::new(key.expect("SHA-256 gives as many bytes as ChaCha20 takes"))
    }
}
