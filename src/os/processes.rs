//! Finding and ending processes that are in no group of Gantry's.

use std::num::NonZeroU32;

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, getpgid, getpgrp};

/// Asks another process to end, if it is still there.
pub fn terminate(pid: NonZeroU32) {
    let _ = i32::try_from(pid.get()).map(|pid| kill(Pid::from_raw(pid), Signal::SIGTERM));
}

/// A process that was running a moment ago.
pub struct Process(Pid);

impl Process {
    /// Kills its group too, unless Gantry is in that.
    pub fn kill_with_group(&self) {
        // It may have ended meanwhile.
        let _ = getpgid(Some(self.0))
            .ok()
            .filter(|group| *group != getpgrp())
            .map(|group| killpg(group, Signal::SIGKILL));
        let _ = kill(self.0, Signal::SIGKILL);
    }
}

/// The other processes whose environment has `setting`, which is written `NAME=value`.
pub fn with_variable(setting: &str) -> Vec<Process> {
    let mut pids = Vec::new();
    if cfg!(target_os = "linux") {
        for process in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(pid) = process.file_name().to_str().and_then(|name| name.parse::<i32>().ok()) else {
                continue;
            };
            let environment = std::fs::read(process.path().join("environ")).unwrap_or_default();
            pids.extend(
                environment.split(|&byte| byte == 0).any(|entry| entry == setting.as_bytes()).then_some(pid),
            );
        }
    } else if let Ok(listing) =
        std::process::Command::new("/bin/ps").args(["-AEww", "-o", "pid=,command="]).output()
    {
        let listing = String::from_utf8_lossy(&listing.stdout);
        let lines = listing.lines().filter(|line| line.split_whitespace().any(|word| word == setting));
        pids.extend(lines.filter_map(|line| line.split_whitespace().next()?.parse::<i32>().ok()));
    }
    pids.into_iter().map(Pid::from_raw).filter(|pid| *pid != Pid::this()).map(Process).collect()
}

/// While this lives, a descendant whose parent ends becomes Gantry's own child. Dropping it kills all of
/// Gantry's children.
pub struct Adoption(());

impl Adoption {
    /// `None` where the system cannot do that. Only Linux can.
    pub fn begin() -> Option<Self> {
        cfg!(target_os = "linux").then(|| {
            set_subreaper(true);
            Self(())
        })
    }
}

impl Drop for Adoption {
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
