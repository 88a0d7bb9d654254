//! Telling what the operator has made in their checkout since a kill from what the unfinished step left.
//!
//! Both are differences from the last boundary, so only their times tell them apart. Where the time
//! of the kill is unknown, as after a reboot, every difference may be the operator's.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::protected;
use crate::finding::{Code, Context, Result, fail};
use crate::git::{Oid, Repo, Snapshot};
use crate::law::layout;
use crate::law::naming::RUN_TRAILER;
use crate::process::Sentinel;
use crate::run::directory::{RunDir, RunProgress};
use crate::{os, text};

/// A file in the run directory, last written when the run's process ended.
const END_RECORD: &str = ".git/ended";

/// Has the end of this process recorded, even if it is killed.
pub(super) fn record_the_end(run_dir: &RunDir) -> Result<Sentinel> {
    Sentinel::start(&run_dir.folder.join(END_RECORD)).trying_to("start a shell")
}

/// By the clock of the file system.
struct KillTime(Option<SystemTime>);

impl KillTime {
    fn read(run_dir: &RunDir) -> Self {
        let record = fs::metadata(run_dir.folder.join(END_RECORD)).ok();
        Self(record.and_then(|record| record.modified().ok()))
    }

    /// This reads the time of the last status change, which `cp -p`, `mv` and `tar` cannot set back.
    fn may_precede_change_of(&self, path: &Path) -> bool {
        match (self.0, path.symlink_metadata()) {
            (Some(kill), Ok(file)) => os::changed_at(&file) >= kill,
            _ => true,
        }
    }
}

/// Refuses to go on if undoing the action in flight could take away something of the operator's.
pub(super) fn check(
    repo: &Repo,
    run_dir: &RunDir,
    branch: Option<&str>,
    progress: &RunProgress,
) -> Result<()> {
    let kill = KillTime::read(run_dir);
    let name = &run_dir.name;
    let keep = format!("`gantry resume {name} --keep-changes`");
    let when = if kill.0.is_some() { "after" } else { "either before or after" };
    let refuse = |what: String, hint: String| {
        let message = format!("{what} {when} run {name} was killed, and resuming would undo that");
        fail(Code::InvalidArgument, message, hint)
    };
    let head_files = repo.files_of_head(branch)?;
    if head_files.iter().any(|file| kill.may_precede_change_of(file)) {
        super::head::check_head(repo, run_dir, branch)?;
        let head = repo.head()?;
        if head != progress.tip.0 && !is_unrecorded_commit(repo, run_dir, progress, head)? {
            return refuse(
                format!("{} was moved to {}", branch.unwrap_or("HEAD"), crate::git::short(head)),
                format!(
                    "{keep} goes on from the commits and files as they are, and `gantry abort {name}` ends the run and leaves them alone"
                ),
            );
        }
    }
    let files = files_changed_since(&kill, repo, run_dir, progress)?;
    if files.is_empty() {
        return Ok(());
    }
    refuse(
        format!("{} changed", text::list(files)),
        format!(
            "{keep} makes the files as they are part of the run's work; to keep yours out of it, run `git stash --include-untracked` first, and resume without that flag"
        ),
    )
}

/// Whether the run itself made `commit`, and was killed before it could write that in the journal.
fn is_unrecorded_commit(repo: &Repo, run_dir: &RunDir, progress: &RunProgress, commit: Oid) -> Result<bool> {
    let commit = repo.commit(commit)?;
    let trailer = format!("{RUN_TRAILER} {}", run_dir.name);
    Ok(commit.parents == [progress.tip.0]
        && commit.tree == repo.commit(progress.boundary()?)?.tree
        && repo.message(&commit)?.lines().any(|line| line == trailer))
}

/// The files that are newer than the kill, and whose content going back to the boundary would remove.
fn files_changed_since(
    kill: &KillTime,
    repo: &Repo,
    run_dir: &RunDir,
    progress: &RunProgress,
) -> Result<Vec<String>> {
    let boundary = repo.snapshot(progress.boundary()?)?;
    let (files, _) = repo.work_tree_on_head()?;
    let committed = repo.snapshot(progress.tip.0)?;
    let mut at_risk = Vec::new();
    for change in files.changes_since(&boundary)? {
        // A loss of power leaves empty files, and they hold nothing of the operator's.
        let is_emptied = change.old.is_some()
            && repo.root()?.join(&change.path).metadata().is_ok_and(|meta| meta.len() == 0);
        if change.new.is_some() && !is_emptied && change.new != committed.entry(&change.path)? {
            at_risk.push(PathBuf::from(change.path));
        }
    }
    // What only the unfinished step's own ignore rules hide is removed along with those rules.
    let ignored = repo.ignored()?;
    let stays_ignored = boundary.ignores(&ignored)?;
    at_risk.extend(
        ignored.into_iter().filter(|path| !stays_ignored.contains(path) && !ignores_itself(repo, path)),
    );

    let protected = protected::read(run_dir)?;
    let mut changed = Vec::new();
    for path in at_risk {
        let shown = path.to_string_lossy().into_owned();
        if !protected.covers(&path) && !layout::is_scratch(&shown) && is_newer(kill, &boundary, &path)? {
            changed.push(shown);
        }
    }
    Ok(changed)
}

/// Whether `path` is in a folder whose own `.gitignore` hides everything, as in `.venv` and `.pytest_cache`.
fn ignores_itself(repo: &Repo, path: &Path) -> bool {
    let Ok(root) = repo.root() else { return false };
    let rules = crate::files::read(&root.join(path).with_file_name(".gitignore")).unwrap_or_default();
    text::decode(&rules).lines().any(|line| line == "*")
}

/// A file keeps its time when the folder around it is moved here, so new folders count too.
fn is_newer(kill: &KillTime, boundary: &Snapshot, path: &Path) -> Result<bool> {
    let root = boundary.repo.root()?;
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if !boundary.has_directory(&folder.to_string_lossy())?
            && kill.may_precede_change_of(&root.join(folder))
        {
            return Ok(true);
        }
    }
    Ok(kill.may_precede_change_of(&root.join(path)))
}
