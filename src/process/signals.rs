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
    for &signal in TERM_SIGNALS.iter().chain((!ignores_hangup()).then_some(&signal_hook::consts::SIGHUP)) {
        // Registering fails only for signals that cannot be caught, and these can.
        let _ = signal_hook::flag::register_conditional_default(signal, handlers.idle.clone());
        let _ = signal_hook::flag::register_usize(signal, handlers.caught.clone(), signal as usize);
    }
    handlers
});

/// As under `nohup`, which a handler would undo. Only Linux tells.
fn ignores_hangup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored =
        status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 != 0)
}

/// Asks another process to end, if it is still there.
pub fn terminate(pid: std::num::NonZeroU32) {
    let _ = i32::try_from(pid.get())
        .map(|pid| nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), Signal::SIGTERM));
}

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
