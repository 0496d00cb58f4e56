//! Stacks that are deep enough for any accepted input, within what the system lets this process reserve.

use rustix::process::{Resource, getrlimit};

/// Enough for the deepest plan or rule that the limits allow. Only the part that is used takes memory.
const WANTED: u64 = if cfg!(debug_assertions) { 256 << 20 } else { 128 << 20 };
/// Stacks take no more than one part in this many of a limit that `ulimit -v` or `ulimit -d` has set.
const SHARE_OF_LIMIT: u64 = 4;

/// For all stacks together.
fn allowance() -> u64 {
    let limits = [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current);
    limits.min().unwrap_or(u64::MAX) / SHARE_OF_LIMIT
}

fn stack_bytes() -> usize {
    WANTED.min(allowance()) as usize
}

/// Runs recursive work on a deep stack.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(stack_bytes() / 2, stack_bytes(), work)
}

/// Threads with deep stacks: one for each core, or as many as there is room for.
pub fn deep_threads() -> Result<rayon::ThreadPool, rayon::ThreadPoolBuildError> {
    let room = (allowance() / stack_bytes().max(1) as u64) as usize;
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok()).filter(|count| *count > 0);
    let cores = asked.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    rayon::ThreadPoolBuilder::new().stack_size(stack_bytes()).num_threads(cores.min(room)).build()
}
