//! Signals, and catching those that ask a process to end.

use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::{fmt, io};

use nix::libc;
use nix::sys::signal::{self, raise};
use signal_hook::consts::{SIGHUP, TERM_SIGNALS};

/// It is shown by its name, such as SIGINT.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal(pub(super) signal::Signal);

impl Signal {
    pub const TERMINATE: Self = Self(signal::SIGTERM);
    pub const KILL: Self = Self(signal::SIGKILL);
    pub const CONTINUE: Self = Self(signal::SIGCONT);

    pub fn from_number(number: i32) -> Option<Self> {
        number.try_into().ok().map(Self)
    }

    pub fn number(self) -> i32 {
        self.0 as i32
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// From now on, a signal that asks this process to end does so only while `is_fatal` is set. Otherwise its
/// number is put in `caught`.
pub fn catch_terminating_signals(is_fatal: &Arc<AtomicBool>, caught: &Arc<AtomicUsize>) {
    for &signal in TERM_SIGNALS.iter().chain((!ignores_hangup()).then_some(&SIGHUP)) {
        // Registering fails only for signals that cannot be caught, and these can.
        let _ = signal_hook::flag::register_conditional_default(signal, is_fatal.clone());
        let _ = signal_hook::flag::register_usize(signal, caught.clone(), signal as usize);
    }
}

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

/// Stops this process as Ctrl-Z does, and returns when it is continued.
pub fn suspend_self() -> io::Result<()> {
    Ok(raise(signal::SIGTSTP)?)
}
