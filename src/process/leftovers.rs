//! Finding what a killed Gantry left running. Process ids get reused, so children are known by a
//! variable that they inherit.

use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid, getpgrp};

/// The values of the variable.
pub const STEP: &str = "step";
pub const GIT: &str = "git";

/// Ends the processes that have `mark`, and their groups. Git gets time to finish what it is writing.
pub fn end_leftovers(mark: &str) {
    const PATIENCE: Duration = Duration::from_secs(30);
    let started = Instant::now();
    loop {
        let (mut doomed, gits) = (marked(&format!("{mark}={STEP}")), marked(&format!("{mark}={GIT}")));
        if (doomed.is_empty() && gits.is_empty()) || started.elapsed() > 2 * PATIENCE {
            return;
        }
        doomed.extend(gits.into_iter().filter(|_| started.elapsed() > PATIENCE));
        for pid in doomed {
            // Any of them may have ended meanwhile.
            let _ = getpgid(Some(pid))
                .ok()
                .filter(|group| *group != getpgrp())
                .map(|group| killpg(group, Signal::SIGKILL));
            let _ = kill(pid, Signal::SIGKILL);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn marked(setting: &str) -> Vec<Pid> {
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
    pids.into_iter().map(Pid::from_raw).filter(|pid| *pid != Pid::this()).collect()
}
