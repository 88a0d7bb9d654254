//! Signals end Gantry at once, except while it has a child to pass them on to.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use nix::sys::signal::Signal;
use signal_hook::consts::TERM_SIGNALS;

struct Handlers {
    idle: Arc<AtomicBool>,
    caught: Arc<AtomicUsize>,
    catchers: Mutex<usize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let handlers =
        Handlers { idle: Arc::new(AtomicBool::new(true)), caught: Arc::default(), catchers: Mutex::new(0) };
    for &signal in TERM_SIGNALS.iter().chain(&[signal_hook::consts::SIGHUP]) {
        // Registering fails only for signals that cannot be caught, and these can.
        let _ = signal_hook::flag::register_conditional_default(signal, handlers.idle.clone());
        let _ = signal_hook::flag::register_usize(signal, handlers.caught.clone(), signal as usize);
    }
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
        Signal::try_from(HANDLERS.caught.swap(0, SeqCst) as i32).ok()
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
