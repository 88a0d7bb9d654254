//! The files that steps edit, and the branch that the run commits on.
//!
//! Each method that changes them also updates the boundary or the tip in the journal's progress.

pub mod audit;
mod boundaries;
mod checkout;
mod commit;
mod copies;
mod head;
pub mod in_place;
mod linked;
mod origins;
pub(super) mod protected;
mod retirement;
mod since_kill;
mod untracked;

pub use boundaries::Boundaries;
pub use commit::NewCommit;
pub use retirement::retire;
pub use untracked::LastGates;

use std::borrow::Cow;
use std::path::Path;

use super::context::RunContext;
use super::directory::{self, Id, RunDir, RunManifest, RunProgress};
use super::event::RunEvent;
use super::journal::Journal;
use crate::finding::Result;
use crate::git::{Oid, Repo, Snapshot};
use crate::law::disk;
use crate::pattern::machine::RunPath;
use crate::{files, secrets, text};
use origins::Origins;

pub struct WorkTree<'a> {
    context: &'a RunContext<'a>,
    boundaries: Boundaries,
    origins: Origins,
}

/// Opens the run's checkout, and keeps the files that were ignored at its start out of its boundaries.
pub fn open(
    project: &Repo,
    run_dir: &RunDir,
    manifest: &RunManifest,
    progress: &mut RunProgress,
) -> Result<Boundaries> {
    let mut boundaries = checkout::open(project, run_dir, manifest, progress)?;
    boundaries.protect(protected::read(run_dir)?);
    Ok(boundaries)
}

/// The run's checkout as Gantry reads it, if there is one.
pub fn repo_of(run_dir: &RunDir, manifest: &RunManifest) -> Result<Option<Repo>> {
    let (project, root) = (Repo::open(&run_dir.project)?, run_dir.checkout(manifest));
    if manifest.in_place {
        return Ok(Some(project));
    }
    project.has_view(&run_dir.name).then(|| checkout::view(run_dir, &root)).transpose()
}

impl<'a> WorkTree<'a> {
    pub fn new(context: &'a RunContext<'a>, boundaries: Boundaries) -> Result<Self> {
        let mut origins = Origins::open(context.run_dir);
        linked::adopt_leftovers(context.run_dir, boundaries.repo(), &mut origins)?;
        Ok(Self { context, boundaries, origins })
    }

    pub fn repo(&self) -> &Repo {
        self.boundaries.repo()
    }

    /// The repositories inside the work tree that are not submodules. No boundary holds their files.
    pub fn nested_repositories(&self) -> Result<Vec<String>> {
        self.boundaries.nested_repositories()
    }

    /// The files as the last finished action left them.
    pub fn files(&self, progress: &RunProgress) -> Result<Snapshot<'_>> {
        self.repo().snapshot(progress.boundary()?)
    }

    fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.repo().commit(commit)?.tree)
    }

    /// Makes the files as they are the boundary, and takes the branch back if a step has moved it.
    pub fn capture(&mut self, journal: &mut Journal, message: &str) -> Result<()> {
        self.reclaim_branch(journal)?;
        self.protect_gates_secrets(journal)?;
        journal.progress_mut().set_boundary(self.boundaries.capture(message)?);
        self.stop_watching()
    }

    /// Like `capture`, for what has changed while the run was halted.
    pub fn capture_operators_changes(&mut self, journal: &mut Journal) -> Result<()> {
        self.reclaim_branch(journal)?;
        journal.progress_mut().set_boundary(self.boundaries.capture_operators_changes()?);
        self.boundaries.renew_refs()
    }

    /// Keeps what git ignores now out of all that the run saves, even if a step changes the ignore rules.
    pub fn protect_ignored(&mut self, journal: &mut Journal) -> Result<()> {
        let paths = protected::update(self.context, self.repo(), journal.progress())?;
        journal.leave_out(paths.iter().map(|path| self.context.root.join(path)).collect());
        self.boundaries.protect(paths);
        Ok(())
    }

    /// Boundaries are pushed, so none may hold a new file into which a gate has written a secret, as into a log.
    fn protect_gates_secrets(&mut self, journal: &mut Journal) -> Result<()> {
        if !self.origins.is_watching_a_gate() {
            return Ok(());
        }
        let holds_a_secret = |path: &&Path| {
            let file = self.context.root.join(path);
            let content = if file.is_file() { files::read(&file).unwrap_or_default() } else { Vec::new() };
            matches!(secrets::mask_part(&content, 0..content.len()), Cow::Owned(_))
        };
        let new = self.boundaries.new_files()?;
        let paths = Vec::from_iter(new.iter().filter(holds_a_secret).map(Path::to_owned));
        if !paths.is_empty() {
            let names = text::list_paths(&paths);
            journal.note(format!(
                "a gate has written a secret to {names}, so that is not saved; have git ignore it"
            ));
            self.boundaries.protect(protected::add(self.context.run_dir, paths)?);
        }
        Ok(())
    }

    fn reclaim_branch(&mut self, journal: &mut Journal) -> Result<()> {
        let progress = journal.progress();
        if let Some(stray) = self.boundaries.reclaim_branch(progress.tip.0, progress.stage.merging())? {
            let why = "commits that were not Gantry's, off the branch".to_owned();
            journal.record(RunEvent::Kept { why, commit: stray.to_string() });
        }
        Ok(())
    }

    /// Makes the files those of `tree`. Returns a commit of what they were, if they differed.
    fn put_back(&mut self, journal: &mut Journal, tree: Oid) -> Result<Option<Oid>> {
        if tree != self.tree_of(journal.progress().boundary()?)? {
            self.keep_what_is_in_the_way(journal, tree)?;
        }
        self.protect_gates_secrets(journal)?;
        let result = self.boundaries.put_back(tree)?;
        journal.progress_mut().set_boundary(result.boundary);
        Ok(result.set_aside)
    }

    /// Like `put_back`, and tells the operator where the work that `what` describes is kept.
    fn set_aside(&mut self, journal: &mut Journal, tree: Oid, what: &str) -> Result<()> {
        if let Some(kept) = self.put_back(journal, tree)? {
            let patch = self.repo().patch(journal.progress().boundary()?, kept)?;
            disk::write(&self.context.run_dir.folder, &format!("kept/{kept}.patch"), patch)?;
            journal.record(RunEvent::Kept { why: what.to_owned(), commit: kept.to_string() });
        }
        Ok(())
    }

    /// Undoes what the last gates have done to the committed files. In the operator's own checkout that stays,
    /// since it cannot be told from what they have saved meanwhile.
    pub fn undo_last_gates(&mut self, journal: &mut Journal) -> Result<()> {
        if self.context.manifest.in_place {
            return Ok(());
        }
        self.reclaim_branch(journal)?;
        self.set_aside(journal, self.tree_of(journal.progress().tip.0)?, "what the last gates left")
    }

    /// Undoes the action in flight, in the work tree and in `state/`.
    pub fn roll_back(&mut self, journal: &mut Journal) -> Result<()> {
        let tree = self.tree_of(journal.progress().boundary()?)?;
        self.reclaim_branch(journal)?;
        self.set_aside(journal, tree, "the unfinished step's work")?;
        self.boundaries.renew_own_repository()?;
        self.stop_watching()?;
        journal.restore_state()
    }

    /// Goes back to an earlier boundary. `what` describes the work that this sets aside.
    pub fn restore(&mut self, journal: &mut Journal, boundary: &str, what: &str) -> Result<()> {
        let earlier = directory::commit_of(boundary)?;
        let merged = journal.progress().merged.0;
        // What the run has merged from its starting branch since, such as a new stamp, stays.
        let tree = if self.repo().contains(earlier, merged)? {
            self.tree_of(earlier)?
        } else {
            self.repo().merged_tree(earlier, merged)?.0
        };
        // In the operator's own checkout, what they did during a halt is not the run's to discard.
        let tree = if self.context.manifest.in_place {
            self.boundaries.with_operators_changes(tree, earlier)?
        } else {
            tree
        };
        journal.progress_mut().plan.retain(|(place, _)| matches!(place, RunPath::State(_)));
        self.set_aside(journal, tree, what)
    }

    /// Commits the boundary's files on the run's branch, unless that would change and merge nothing.
    pub fn commit(&mut self, journal: &mut Journal, commit: &NewCommit) -> Result<Option<Oid>> {
        let tree = self.tree_of(journal.progress().boundary()?)?;
        if commit.merges.is_none() && tree == self.tree_of(journal.progress().tip.0)? {
            return Ok(None);
        }
        self.commit_tree(journal, tree, commit).map(Some)
    }

    fn commit_tree(&mut self, journal: &mut Journal, tree: Oid, commit: &NewCommit) -> Result<Oid> {
        let id = commit.write(self.context, tree, journal.progress().tip.0)?;
        self.boundaries.move_branch(id)?;
        let progress = journal.progress_mut();
        progress.tip = Id(id);
        if let Some(theirs) = commit.merges {
            progress.merged = Id(theirs);
        }
        Ok(id)
    }

    /// Starts a real merge, so that whoever resolves it finds what they expect. Returns the conflicts.
    pub fn begin_merge(&mut self, journal: &mut Journal, theirs: Oid) -> Result<Vec<String>> {
        self.boundaries.move_branch(journal.progress().tip.0)?;
        self.keep_what_is_in_the_way(journal, self.tree_of(theirs)?)?;
        let conflicts = self.repo().begin_merge(theirs)?;
        self.boundaries.renew_own_repository()?;
        journal.progress_mut().set_boundary(self.boundaries.capture("Merge")?);
        Ok(conflicts)
    }

    pub fn abandon_merge(&mut self, journal: &mut Journal) -> Result<()> {
        let tip = journal.progress().tip.0;
        self.boundaries.move_branch(tip)?;
        self.set_aside(journal, self.tree_of(tip)?, "an unfinished merge")
    }

    /// Makes the merge `commit` of `theirs` on the branch, and merges `theirs` into the files too, so
    /// that uncommitted work stays uncommitted. On a conflict, changes nothing and returns `None`.
    pub fn merge_under_uncommitted_work(
        &mut self,
        journal: &mut Journal,
        theirs: Oid,
        commit: &NewCommit,
    ) -> Result<Option<Oid>> {
        let project = self.context.project;
        let (committed, branch_is_clean) = project.merged_tree(journal.progress().tip.0, theirs)?;
        let (files, files_are_clean) = project.merged_tree(journal.progress().boundary()?, theirs)?;
        if !branch_is_clean || !files_are_clean {
            return Ok(None);
        }
        self.put_back(journal, files)?;
        let id = self.commit_tree(journal, committed, commit)?;
        journal.progress_mut().set_boundary(self.boundaries.keep(theirs)?);
        Ok(Some(id))
    }
}
