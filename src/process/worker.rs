//! What a worker needs beyond a process group.

use std::io::stdin;

use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};

/// A group that is not in the foreground is stopped when it reads the terminal.
pub struct Terminal(());

impl Terminal {
    pub fn lend(group: Pid) -> Option<Self> {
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

/// Processes that left the worker's group. Only Linux can find them.
pub struct Strays(());

impl Strays {
    pub fn adopt() -> Self {
        set_subreaper(true);
        Self(())
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        // Each death hands its children to Gantry, so go on until there are none to end.
        while waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok() {
            let mut ended = children();
            ended.retain(|&pid| kill(pid, Signal::SIGKILL).is_ok() && waitpid(pid, None).is_ok());
            if ended.is_empty() {
                break;
            }
        }
        set_subreaper(false);
    }
}

fn set_subreaper(_on: bool) {
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(_on);
}

fn children() -> Vec<Pid> {
    let own = std::process::id().to_string();
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let child = |process: std::fs::DirEntry| {
        let pid = process.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read_to_string(process.path().join("stat")).ok()?;
        // After the name in brackets come the state and the parent.
        let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        (parent == own).then_some(Pid::from_raw(pid))
    };
    processes.filter_map(child).collect()
}
