//! Waiting for another process, which gives no notice when it is done.

use std::time::{Duration, Instant};

/// Asks again and again until `condition` holds. Returns false if `timeout` passes first.
pub(super) fn wait_until(timeout: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() >= timeout {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}
