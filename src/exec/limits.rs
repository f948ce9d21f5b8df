//! How much of the machine a statement may use.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::settings::{Settings, keys};

/// More threads than this only cost memory.
const MAX_THREADS: usize = 1024;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
static MEMORY: LazyLock<usize> = LazyLock::new(|| machine_memory().min(container_memory().unwrap_or(usize::MAX)));

#[derive(Clone, Debug)]
pub struct Limits {
    pub threads: usize,
    /// Bytes that operators may hold in all.
    pub memory: usize,
    pub spill_folder: PathBuf,
}

impl Limits {
    pub fn new(settings: &Settings) -> Self {
        let folder = settings.get(&keys::SPILL_FOLDER);
        Self {
            threads: match settings.get(&keys::THREADS) {
                0 => *CORES,
                threads => threads.min(MAX_THREADS),
            },
            memory: match settings.get(&keys::MEMORY_LIMIT).0 {
                0 => *MEMORY / 2,
                bytes => bytes as usize,
            },
            spill_folder: if folder.is_empty() { std::env::temp_dir() } else { folder.into() },
        }
    }
}

fn machine_memory() -> usize {
    // SAFETY: `sysconf` takes a plain number and touches no memory of ours.
    let (pages, page_size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    usize::try_from(pages).unwrap_or(usize::MAX).saturating_mul(page_size as usize)
}

fn container_memory() -> Option<usize> {
    ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .iter()
        .find_map(|path| std::fs::read_to_string(path).ok()?.trim().parse().ok())
}
