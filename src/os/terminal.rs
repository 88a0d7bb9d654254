//! Lending the terminal to a worker, which runs in a process group of its own.

use std::io::stdin;

use nix::sys::signal::{SigSet, Signal, killpg};
use nix::unistd::{getpgrp, tcgetpgrp, tcsetpgrp};

use super::ProcessGroup;

/// A group that is not in the foreground is stopped when it reads the terminal.
pub struct Terminal(());

impl Terminal {
    pub fn lend(ProcessGroup(group): ProcessGroup) -> Option<Self> {
        tcgetpgrp(stdin()).ok().filter(|owner| *owner == getpgrp())?;
        tcsetpgrp(stdin(), group).ok()?;
        // It may have tried to read already.
        let _ = killpg(group, Signal::SIGCONT);
        Some(Self(()))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Taking the terminal back from the background would stop Gantry.
        let stop = SigSet::from(Signal::SIGTTOU);
        let _ = stop.thread_block();
        let _ = tcsetpgrp(stdin(), getpgrp());
        let _ = stop.thread_unblock();
    }
}
