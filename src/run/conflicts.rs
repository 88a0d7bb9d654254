//! Judging what the merge pattern made of a conflict.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::finding::Result;
use crate::git::{Oid, Repo};
use crate::run::directory::RunProgress;

/// Only the start of each line is kept, so the file may have any size.
pub(super) fn has_markers(file: &Path) -> bool {
    let search = || -> io::Result<bool> {
        let (mut reader, mut start) = (BufReader::new(File::open(file)?), Vec::new());
        while reader.by_ref().take(8).read_until(b'\n', &mut start)? > 0 {
            if start == b"<<<<<<< " || start == b">>>>>>> " {
                return Ok(true);
            }
            if !start.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            start.clear();
        }
        Ok(false)
    };
    search().unwrap_or(false)
}

/// Notices `git merge --abort`, after which a merge commit would silently revert the other branch.
/// Returns the paths that merged cleanly if every one of them is as the run had it before, else none.
pub(super) fn undone_by_resolution(
    repo: &Repo,
    progress: &RunProgress,
    theirs: Oid,
    conflicts: &[String],
) -> Result<Vec<String>> {
    let ours = repo.snapshot(progress.tip.0)?;
    let resolved = repo.snapshot(progress.boundary()?)?;
    let merged = repo.snapshot(repo.commit_merge(progress.tip.0, theirs)?)?;
    let theirs = repo.snapshot(theirs)?;
    let mut undone = Vec::new();
    for change in merged.changes_since(&ours)? {
        // Git makes up a name for a file that a folder is in the way of.
        let is_made_up = change.old.is_none() && theirs.entry(&change.path)?.is_none();
        if is_made_up || conflicts.contains(&change.path) {
            continue;
        }
        if resolved.entry(&change.path)? != change.old {
            return Ok(Vec::new());
        }
        undone.push(change.path);
    }
    Ok(undone)
}
