//! Work on several threads whose results arrive in order, so that the number of jobs changes no output.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread::{self, Builder};

/// The stack of a thread that compiles or runs shaders: enough for the deepest nesting that the limits allow.
const STACK_SIZE: usize = 256 << 20;
/// How many items each thread may run ahead of the consumer. This bounds memory.
const WINDOW: usize = 256;

pub(crate) fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on a large stack, or on this one where the system has none to give.
pub(crate) fn with_large_stack<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let work = || {
        super::platform::widen_heap();
        work()
    };
    thread::scope(|scope| match Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => work(),
    })
}

/// Gives each item to a worker made by `new_worker`, and each result to `consume` until that breaks.
pub(crate) fn in_order<T, R: Send, B, W: FnMut(T) -> R>(
    items: impl Iterator<Item = T> + Send,
    jobs: usize,
    new_worker: impl Fn() -> W + Sync,
    mut consume: impl FnMut(R) -> ControlFlow<B>,
) -> Option<B> {
    let jobs = jobs.min(items.size_hint().1.unwrap_or(jobs)).max(1);
    let (queue, promised) = sync_channel(jobs * WINDOW);
    let items = Mutex::new(items);
    thread::scope(|scope| {
        for queue in std::iter::repeat_n(queue, jobs) {
            let (items, new_worker) = (&items, &new_worker);
            // The promise is queued under the lock, so promises stand in the order of their items.
            let take = move || {
                let mut items = items.lock().ok()?;
                let (item, (result, promise)) = (items.next()?, sync_channel(1));
                queue.send(promise).ok().map(|()| (item, result))
            };
            scope.spawn(move || {
                with_large_stack(|| {
                    let mut worker = new_worker();
                    std::iter::from_fn(&take).for_each(|(item, result)| drop(result.send(worker(item))));
                });
            });
        }
        promised.into_iter().map_while(|promise| promise.recv().ok()).try_for_each(&mut consume).break_value()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_and_a_break_stops_an_endless_stream() {
        let mut seen = Vec::new();
        let consume = |square: u64| {
            seen.push(square);
            if seen.len() == 3000 { ControlFlow::Break("enough") } else { ControlFlow::Continue(()) }
        };
        assert_eq!(in_order(0.., 4, || |n: u64| n * n, consume), Some("enough"));
        assert!(seen.into_iter().eq((0..3000).map(|n| n * n)));
    }
}
