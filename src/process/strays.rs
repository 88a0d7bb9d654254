//! Ending the processes that left a child's process group, as a daemon does.

use std::process::Command;

use super::leftovers::{STEP, end_leftovers};
use crate::os::processes::Adoption;

/// Ends them when it is dropped.
pub enum Strays {
    /// Linux makes them Gantry's own children when their parents end.
    Adopted { _until_dropped: Adoption },
    /// Elsewhere they are known by this variable, which they inherit. That misses a process that clears its
    /// environment, and macOS hides the environment of the programs that it protects.
    Marked(String),
}

impl Strays {
    /// Call it before `command` is started.
    pub fn of(command: &mut Command) -> Self {
        match Adoption::begin() {
            Some(adoption) => Self::Adopted { _until_dropped: adoption },
            None => Self::mark(command),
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
        if let Self::Marked(mark) = self {
            end_leftovers(mark);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;
    use crate::os::{self, Signal};

    #[test]
    fn a_marked_process_is_ended_and_another_is_not() {
        // Perl stands for any program whose environment can be read. It prints once it has started.
        let start = |command: &mut Command| {
            command.args(["-e", "$| = 1; print 1; <STDIN>"]).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = os::in_own_group(command).spawn().unwrap();
            child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
            child
        };
        let mut command = Command::new("perl");
        let strays = Strays::mark(&mut command);
        let (mut marked, mut other) = (start(&mut command), start(&mut Command::new("perl")));
        drop(strays);
        let ending = marked.wait().unwrap().to_string();
        assert_eq!(ending, format!("signal: {} (SIGKILL)", Signal::KILL.number()));
        assert!(other.wait().unwrap().success());
    }
}
