//! Finding what a killed Gantry left running. Process ids get reused, so children are known by a
//! variable that they inherit.

use std::time::{Duration, Instant};

use crate::os::processes::{Process, with_variable};

/// The values of the variable.
pub const STEP: &str = "step";
pub const GIT: &str = "git";

/// Ends the processes that have `mark`, and their groups. Git gets time to finish what it is writing.
pub fn end_leftovers(mark: &str) {
    const PATIENCE: Duration = Duration::from_secs(30);
    let started = Instant::now();
    loop {
        let (mut doomed, gits) =
            (with_variable(&format!("{mark}={STEP}")), with_variable(&format!("{mark}={GIT}")));
        if (doomed.is_empty() && gits.is_empty()) || started.elapsed() > 2 * PATIENCE {
            return;
        }
        doomed.extend(gits.into_iter().filter(|_| started.elapsed() > PATIENCE));
        doomed.iter().for_each(Process::kill_with_group);
        std::thread::sleep(Duration::from_millis(10));
    }
}
