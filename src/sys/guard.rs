//! Catches the code under test going wrong: a panic here and now, a hang or an abort with a worker process's help.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, OnceLock};

/// Told the name of each pass as it starts, and `None` as it ends.
pub(crate) type Observer = Box<dyn Fn(Option<&str>) + Send + Sync>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Sets this process's one observer.
pub(crate) fn observe(observer: Observer) {
    let _ = OBSERVER.set(observer);
}

/// Runs `work`. A panic is returned as its place and message, and is not printed.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match (CATCHING.get(), info.location()) {
            (true, Some(at)) => {
                let message = info.payload_as_str().unwrap_or("no message");
                LAST_PANIC.set(format!("panicked at {}:{}: {message}", at.file(), at.line()));
            }
            _ => usual(info),
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| LAST_PANIC.take())
}

/// As [`catch`]. If `work` hangs or kills a worker process, the finding names `pass`.
pub(crate) fn blame<T>(pass: &str, work: impl FnOnce() -> T) -> Result<T, String> {
    let tell = |pass| OBSERVER.get().into_iter().for_each(|observer| observer(pass));
    tell(Some(pass));
    let result = catch(work);
    tell(None);
    result
}
