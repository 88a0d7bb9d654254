//! Signals end Gantry at once, except while it has a child to pass them on to.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use crate::os::{self, Signal};

struct Handlers {
    idle: Arc<AtomicBool>,
    caught: Arc<AtomicUsize>,
    catchers: Mutex<usize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let handlers =
        Handlers { idle: Arc::new(AtomicBool::new(true)), caught: Arc::default(), catchers: Mutex::new(0) };
    os::catch_terminating_signals(&handlers.idle, &handlers.caught);
    handlers
});

/// Holds back terminating signals while it lives.
pub struct Catcher(());

impl Catcher {
    pub fn new() -> Self {
        Self::adjust(|catchers| catchers + 1);
        Self(())
    }

    /// The signal that arrived since the last call.
    pub fn take(&self) -> Option<Signal> {
        Signal::from_number(HANDLERS.caught.swap(0, SeqCst) as i32)
    }

    fn adjust(change: impl Fn(usize) -> usize) {
        let mut catchers = HANDLERS.catchers.lock().expect("never poisoned");
        *catchers = change(*catchers);
        HANDLERS.idle.store(*catchers == 0, SeqCst);
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        Self::adjust(|catchers| catchers - 1);
    }
}
