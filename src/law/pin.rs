//! The mission that a checkout defaults to. It is one person's choice, so it never travels with git.

use super::{disk, layout};
use crate::finding::{Code, Finding, Result};
use crate::git::{Repo, Snapshot};

/// The pinned mission's path, unless [`check`] refuses the pin.
pub fn read(repo: &Repo) -> Option<String> {
    let file = repo.root().ok()?.join(layout::PIN);
    if !file.is_file() {
        return None;
    }
    if let Err(reason) = check(repo) {
        tracing::debug!("the pin is not used: {}", reason.message);
        return None;
    }
    let pin = disk::read_small(&file).ok()?;
    Some(pin.trim().to_owned()).filter(|pin| !pin.is_empty())
}

/// Like [`read`], for a caller that cannot wait for git's index. Only a pin in `committed` counts as tracked.
pub fn read_beside(committed: &Snapshot) -> Option<String> {
    let root = committed.repo.root().ok()?;
    let is_own = disk::refuse_links(root, layout::PIN).is_ok() && committed.entry(layout::PIN) == Ok(None);
    let file = Some(root.join(layout::PIN)).filter(|file| is_own && file.is_file())?;
    Some(disk::read_small(&file).ok()?.trim().to_owned())
}

/// Refuses a pin that someone else may have chosen: one behind a link, or one that git tracks.
pub fn check(repo: &Repo) -> Result<()> {
    disk::refuse_links(repo.root()?, layout::PIN)?;
    if repo.tracks(layout::PIN)? {
        let message = "git tracks the pin, so Gantry ignores it: it would choose the mission in every clone";
        let hint = format!("run `git rm --cached -- {}`, and commit that", layout::PIN);
        return Finding::new(Code::InvalidArgument, message, hint).in_file(layout::PIN).stop();
    }
    Ok(())
}

pub fn write(repo: &Repo, mission_path: &str) -> Result<()> {
    check(repo)?;
    if !repo.ignores(layout::PIN)? {
        repo.exclude(layout::PIN)?;
    }
    disk::write(repo.root()?, layout::PIN, format!("{mission_path}\n"))
}
