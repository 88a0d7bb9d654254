//! The oldest git that Gantry works with.

use crate::finding::{Code, Result, fail};

/// The first with `git add --sparse` and SSH signatures.
const OLDEST: (u32, u32) = (2, 34);

/// `said` is what `git --version` printed. A version that cannot be read is given the benefit of the doubt.
pub(super) fn check(said: &str) -> Result<()> {
    if release_in(said).is_none_or(|release| release >= OLDEST) {
        return Ok(());
    }
    let (major, minor) = OLDEST;
    fail(
        Code::SystemError,
        format!("Gantry needs git {major}.{minor} or newer, and PATH leads to {said}"),
        "install a newer git, and put it first on PATH",
    )
}

fn release_in(said: &str) -> Option<(u32, u32)> {
    let mut numbers = said.strip_prefix("git version ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}

#[cfg(test)]
#[test]
fn the_release_is_read_from_what_vendors_print() {
    assert_eq!(release_in("git version 2.9.5"), Some((2, 9)));
    assert_eq!(release_in("git version 2.39.5 (Apple Git-154)"), Some((2, 39)));
    assert_eq!(release_in("git version 2.48.0.rc1.vfs.0"), Some((2, 48)));
    assert_eq!(release_in("a wrapper"), None);
}
