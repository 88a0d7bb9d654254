//! A child and its descendants, as a process group.
//!
//! The crate `process-wrap` cannot stand in for this. Its wait never reports a child that has stopped, which is
//! how Ctrl-Z and a read from the terminal show.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::{fmt, io};

use nix::sys::signal::{SIGTSTP, SIGTTIN, SIGTTOU, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::Signal;

/// The child will lead a new group, which the terminal's signals for Gantry do not reach.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// It is shown as its id.
#[derive(Clone, Copy)]
pub struct ProcessGroup(pub(super) Pid);

pub enum ChildState {
    Running,
    Exited(i32),
    Killed(Signal),
    /// It has just been stopped by Ctrl-Z.
    Suspended,
    /// It has just been stopped for using a terminal that it was not lent.
    WantsTerminal,
}

impl ProcessGroup {
    /// `leader` must have been started [`in_own_group`].
    pub fn of(leader: &Child) -> Self {
        Self(Pid::from_raw(leader.id() as i32))
    }

    pub fn signal(self, signal: Signal) {
        // The group may be empty already.
        let _ = killpg(self.0, signal.0);
    }

    /// Does not wait. A leader that has ended is reaped, so it must not be asked about again.
    pub fn leader_state(self) -> io::Result<ChildState> {
        Ok(match waitpid(self.0, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED))? {
            WaitStatus::Exited(_, code) => ChildState::Exited(code),
            WaitStatus::Signaled(_, signal, _) => ChildState::Killed(Signal(signal)),
            WaitStatus::Stopped(_, SIGTSTP) => ChildState::Suspended,
            WaitStatus::Stopped(_, SIGTTIN | SIGTTOU) => ChildState::WantsTerminal,
            _ => ChildState::Running,
        })
    }
}

impl fmt::Display for ProcessGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
