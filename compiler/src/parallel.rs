//! Shares the functions of a large module among threads.

use std::cmp::Reverse;
use std::num::NonZero;
use std::sync::{LazyLock, Mutex};
use std::thread;

/// The size of work, in IR values, that repays starting a thread.
const SHARE: usize = 2000;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// What `work` gives for each of `items`, in their order. Small work stays on this thread.
pub fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    size: impl Fn(&T) -> usize,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    let sizes = || items.iter().map(&size);
    let shares = (sizes().sum::<usize>() - sizes().max().unwrap_or(0)) / SHARE;
    if shares == 0 || *CORES == 1 {
        return items.into_iter().map(work).collect();
    }

    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let mut jobs: Vec<_> = items.into_iter().zip(&mut results).collect();
    // A long job must not start last. Others keep their order, which is that of their memory.
    jobs.sort_by_key(|(item, _)| Reverse(size(item) / SHARE));
    let jobs = Mutex::new(jobs.into_iter());
    let next_job = || jobs.lock().expect("taking a job does not panic").next();
    let worker = || {
        while let Some((item, result)) = next_job() {
            *result = Some(work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 0..shares.min(*CORES - 1) {
            // If the system refuses a thread, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    drop(jobs);
    results.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_keep_the_order_of_their_items() {
        let doubled = super::map(0..1000, |&item| 10 * item, |item| 2 * item);
        assert!(doubled.into_iter().eq((0..2000).step_by(2)));
    }
}
