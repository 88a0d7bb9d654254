//! Limits that this process sets on itself.

use std::io;
use std::time::Duration;

use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::unistd::alarm;

/// The process dies if `work` takes longer than `seconds`.
pub fn within_seconds<T>(seconds: u32, work: impl FnOnce() -> T) -> T {
    alarm::set(seconds);
    let result = work();
    alarm::cancel();
    result
}

pub fn forbid_core_dumps() -> io::Result<()> {
    Ok(setrlimit(Resource::RLIMIT_CORE, 0, 0)?)
}

/// The process dies once it uses more than `bytes`.
pub fn limit_memory(bytes: u64) -> io::Result<()> {
    if cfg!(target_os = "linux") {
        // A lower limit may be in force already.
        let _ = setrlimit(Resource::RLIMIT_DATA, bytes, bytes);
    } else {
        // macOS refuses that limit, so a thread keeps watch.
        std::thread::Builder::new().spawn(move || {
            wait_until_past(bytes);
            std::process::exit(1)
        })?;
    }
    Ok(())
}

fn wait_until_past(bytes: u64) {
    while peak() <= bytes {
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The most bytes that the process has had in memory at once.
fn peak() -> u64 {
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_SELF).map_or(0, |usage| usage.max_rss() as u64 * unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_is_in_use_is_counted_in_bytes() {
        const USED: u64 = 32 << 20;
        let _held = std::hint::black_box(vec![1_u8; USED as usize]);
        assert!((USED..USED * 1024).contains(&peak()), "{}", peak());
        wait_until_past(USED - 1);
    }
}
