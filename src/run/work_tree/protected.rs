//! The files that git ignored when the run began, such as `.env`. They are the operator's, whatever a
//! step does to the ignore rules later, so no boundary holds them.
//!
//! The list lies in the run directory's `.git`, which is never pushed.

use crate::files;
use crate::finding::{Context, Result};
use crate::git::{ExactPaths, Repo, is_env_file};
use crate::run::context::RunContext;
use crate::run::directory::{RunDir, RunProgress};

const FILE: &str = ".git/protected";

pub(super) fn read(run_dir: &RunDir) -> Result<ExactPaths> {
    let listing = files::empty_if_missing(files::read_at_most(&run_dir.folder.join(FILE), 1 << 30));
    Ok(ExactPaths::from_listing(&listing.trying_to("read the list of ignored files")?))
}

/// Adds what is ignored now, and returns the whole list. The operator's checkout counts too, since a step
/// may copy a file from there. Once a step has run, only the rules of the starting commit count, so that a
/// file which an agent has hidden can still be brought back.
pub(super) fn update(context: &RunContext, repo: &Repo, progress: &RunProgress) -> Result<ExactPaths> {
    let RunContext { project, run_dir, manifest, .. } = context;
    let before = read(run_dir)?;
    let mut protected = before.clone();
    let operators = (!manifest.in_place).then_some(*project);
    for checkout in [repo].into_iter().chain(operators) {
        let mut new = checkout.ignored()?;
        new.retain(|path| !protected.covers(path));
        if progress.tally.steps > 0 {
            new = checkout.snapshot(manifest.start_commit.0)?.ignores(&new)?.into_iter().collect();
        }
        protected.extend(new);
    }
    if let Some(operators) = operators {
        // A `.env` file that nobody has told git to ignore is as private as any other.
        let (files, start) = (operators.work_tree()?.0, operators.snapshot(manifest.start_commit.0)?);
        for path in files.uncommitted().filter(|path| is_env_file(path.as_bytes())) {
            protected.extend(start.entry(path)?.is_none().then(|| path.into()));
        }
    }
    if protected != before {
        write(run_dir, &protected)?;
    }
    Ok(protected)
}

/// Adds `paths`, and returns the whole list.
pub(super) fn add(run_dir: &RunDir, paths: Vec<std::path::PathBuf>) -> Result<ExactPaths> {
    let mut protected = read(run_dir)?;
    protected.extend(paths);
    write(run_dir, &protected).map(|()| protected)
}

fn write(run_dir: &RunDir, protected: &ExactPaths) -> Result<()> {
    crate::atomic::write(&run_dir.folder.join(FILE), &protected.to_listing())
        .trying_to("write the list of ignored files")
}
