//! Ending the processes that left a child's process group, as a daemon does.

use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::Pid;

use super::leftovers::{STEP, end_leftovers};

/// Ends them when it is dropped.
pub enum Strays {
    /// Linux makes them Gantry's own children when their parents end.
    Adopted,
    /// Elsewhere they are known by this variable, which they inherit. That misses a process that clears its
    /// environment, and macOS hides the environment of the programs that it protects.
    Marked(String),
}

impl Strays {
    /// Call it before `command` is started.
    pub fn of(command: &mut Command) -> Self {
        if cfg!(target_os = "linux") {
            set_subreaper(true);
            Self::Adopted
        } else {
            Self::mark(command)
        }
    }

    fn mark(command: &mut Command) -> Self {
        let mark = format!("GANTRY_CHILD_{:016X}", fastrand::u64(..));
        command.env(&mark, STEP);
        Self::Marked(mark)
    }
}

impl Drop for Strays {
    fn drop(&mut self) {
        match self {
            Self::Adopted => end_children(),
            Self::Marked(mark) => end_leftovers(mark),
        }
    }
}

fn end_children() {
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

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::Stdio;

    use super::*;

    #[test]
    fn a_marked_process_is_ended_and_another_is_not() {
        // Perl stands for any program whose environment can be read. It prints once it has started.
        let start = |command: &mut Command| {
            command.args(["-e", "$| = 1; print 1; <STDIN>"]).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = command.process_group(0).spawn().unwrap();
            child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
            child
        };
        let mut command = Command::new("perl");
        let strays = Strays::mark(&mut command);
        let (mut marked, mut other) = (start(&mut command), start(&mut Command::new("perl")));
        drop(strays);
        assert_eq!(marked.wait().unwrap().signal(), Some(Signal::SIGKILL as i32));
        assert!(other.wait().unwrap().success());
    }
}
