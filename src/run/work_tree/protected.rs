//! The files that git ignored when the run began, such as `.env`. They are the operator's, whatever a
//! step does to the ignore rules later, so no boundary holds them.
//!
//! The list lies in the run directory's `.git`, which is never pushed.

use std::{fs, io};

use crate::finding::{Context, Result};
use crate::git::{PathSet, Repo};
use crate::run::directory::{Progress, RunDir, RunManifest};

const FILE: &str = ".git/protected";

pub(super) fn read(run_dir: &RunDir) -> Result<PathSet> {
    match fs::read(run_dir.folder.join(FILE)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(PathSet::default()),
        listing => Ok(PathSet::from_listing(&listing.trying_to("read the list of ignored files")?)),
    }
}

/// Adds what is ignored now, and returns the whole list. Once a step has run, only the rules of the
/// starting commit count, so that a file which an agent has hidden can still be brought back.
pub(super) fn update(
    repo: &Repo,
    run_dir: &RunDir,
    manifest: &RunManifest,
    progress: &Progress,
) -> Result<PathSet> {
    let mut protected = read(run_dir)?;
    let mut new = repo.ignored()?;
    new.retain(|path| !protected.covers(path));
    if progress.tally.steps > 0 {
        new = repo.snapshot(manifest.start_commit.0)?.ignores(&new)?.into_iter().collect();
    }
    if !new.is_empty() {
        protected.extend(new);
        crate::atomic::write(&run_dir.folder.join(FILE), &protected.to_listing())
            .trying_to("write the list of ignored files")?;
    }
    Ok(protected)
}
