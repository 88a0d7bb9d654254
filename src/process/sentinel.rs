//! A process that outlives Gantry by a moment, to end the step in flight and record when that was.

use std::io::{self, Write};
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::os::{self, ProcessGroup};

/// Each line is the process group that is running, or is empty. The input ends when Gantry does, however
/// that happens. Only built-in commands are used, so that nothing delays the record. It runs in the
/// background because Gantry ends all of its own children after each step.
const SCRIPT: &str = r#"exec 3<&0
{
  while read -r line; do group=$line; done
  [ -z "$group" ] || kill -s TERM -- "-$group"
  echo > "$0"
} <&3 &"#;

/// The sentinel's standard input, while there is a sentinel.
static INPUT: Mutex<Option<ChildStdin>> = Mutex::new(None);

fn input() -> MutexGuard<'static, Option<ChildStdin>> {
    INPUT.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Sentinel {
    /// Nothing is written to this. It closes when the sentinel has ended.
    output: Option<ChildStdout>,
}

impl Sentinel {
    /// `record` is written when this value is dropped, or when the process is killed.
    pub fn start(record: &Path) -> io::Result<Self> {
        let mut shell = super::shell(SCRIPT, Path::new("/"));
        shell.arg(record).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = os::in_own_group(&mut shell).spawn()?;
        *input() = child.stdin.take();
        child.wait()?;
        Ok(Self { output: child.stdout.take() })
    }
}

impl Drop for Sentinel {
    fn drop(&mut self) {
        *input() = None;
        if let Some(output) = &mut self.output {
            let _ = io::copy(output, &mut io::sink());
        }
    }
}

/// Tells the sentinel, if there is one, which process group to end.
pub(super) fn watch(group: Option<ProcessGroup>) {
    if let Some(input) = input().as_mut() {
        let line = group.map(|group| group.to_string()).unwrap_or_default() + "\n";
        // If the sentinel is gone there will be no record, which its reader must expect anyway.
        let _ = input.write_all(line.as_bytes());
    }
}
