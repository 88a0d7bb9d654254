//! Signals end Gantry at once, except while it has a child to pass them on to.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex};

use nix::libc;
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

/// As under `nohup`, which a handler would undo.
fn ignores_hangup() -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: given no new action, `sigaction` only writes the current one, and all zeros is a valid one too.
    let action = unsafe {
        libc::sigaction(libc::SIGHUP, std::ptr::null(), action.as_mut_ptr());
        action.assume_init()
    };
    action.sa_sigaction == libc::SIG_IGN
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
