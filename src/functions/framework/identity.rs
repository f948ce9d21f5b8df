//! How DataFusion tells one bound function from another, given that it cannot compare closures.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::Call;
use crate::types::HiveType;

/// What makes two bound functions the same one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    pub name: &'static str,
    pub returns: HiveType,
    fingerprint: u64,
}

impl Identity {
    pub fn new(call: &Call, returns: &HiveType) -> Self {
        Self { name: call.name, returns: returns.clone(), fingerprint: call.fingerprint() }
    }
}

/// A field that follows from an [`Identity`] beside it, and so takes no part in comparing, hashing or printing.
#[derive(Clone)]
pub(super) struct Opaque<T>(pub T);

impl<T> PartialEq for Opaque<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Opaque<T> {}

impl<T> Hash for Opaque<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
    }
}
