//! What must not outlive this process: the programs that it has started, and its temporary folders.
//!
//! Each is registered for as long as it exists, so that Ctrl-C can end them all from another thread.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::{About, Error, Result};

const SIGNALS: [i32; 2] = [SIGINT, SIGTERM];
const POLL: Duration = Duration::from_millis(25);

type Action = Box<dyn FnOnce() + Send>;

struct Pending {
    actions: BTreeMap<u64, Action>,
    next: u64,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { actions: BTreeMap::new(), next: 0 });
static STOPPED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// The command ends by itself once it is stopped.
static WINDS_DOWN: AtomicBool = AtomicBool::new(false);

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Disposes of something when it is dropped, or when the process is stopped.
pub(crate) struct Cleanup(u64);

impl Cleanup {
    /// Makes something that has to be disposed of, unless the process has been stopped.
    pub fn of<T, F: FnOnce() + Send + 'static>(make: impl FnOnce() -> Result<(T, F)>) -> Result<(T, Self)> {
        let mut pending = lock(&PENDING);
        ensure_running()?;
        let (made, dispose) = make()?;
        let number = pending.next;
        pending.next += 1;
        pending.actions.insert(number, Box::new(dispose));
        Ok((made, Self(number)))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Under the lock, so that the process cannot end halfway through.
        let mut pending = lock(&PENDING);
        if let Some(dispose) = pending.actions.remove(&self.0) {
            dispose();
        }
    }
}

/// Fails once the process has been stopped. What a program left behind after that says nothing about it.
pub(crate) fn ensure_running() -> Result<()> {
    if STOPPED.load(Ordering::SeqCst) { Err(Error::system("interrupted")) } else { Ok(()) }
}

/// Disposes of everything, the newest first. No other thread gets past a [`Cleanup`] until the result is dropped.
fn stop() -> impl Sized {
    let mut pending = lock(&PENDING);
    STOPPED.store(true, Ordering::SeqCst);
    while let Some((_, dispose)) = pending.actions.pop_last() {
        dispose();
    }
    pending
}

/// Ends the process, and leaves nothing behind.
pub(crate) fn exit(code: i32) -> ! {
    let _frozen = stop();
    std::process::exit(code)
}

/// From now on, Ctrl-C or a request to terminate leaves nothing behind.
pub(crate) fn watch_signals() -> Result<()> {
    let received = Arc::new(AtomicUsize::new(0));
    for signal in SIGNALS {
        flag::register_usize(signal, received.clone(), signal as usize).about("cannot catch Ctrl-C")?;
    }
    let watch = move || {
        while received.load(Ordering::SeqCst) == 0 {
            std::thread::sleep(POLL);
        }
        let _frozen = stop();
        if !WINDS_DOWN.load(Ordering::SeqCst) {
            let _ = signal_hook::low_level::emulate_default_handler(received.load(Ordering::SeqCst) as i32);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop).about("cannot catch Ctrl-C")
}

/// Makes those signals set the returned flag, and leave it to the command to end. A second one ends it at once.
pub(crate) fn wind_down_on_signals() -> Result<Arc<AtomicBool>> {
    WINDS_DOWN.store(true, Ordering::SeqCst);
    for signal in SIGNALS {
        flag::register_conditional_shutdown(signal, 128 + signal, STOPPED.clone())
            .and_then(|_| flag::register(signal, STOPPED.clone()))
            .about("cannot catch Ctrl-C")?;
    }
    Ok(STOPPED.clone())
}
