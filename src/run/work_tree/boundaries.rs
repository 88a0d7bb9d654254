//! The chain of commits that remembers each state of a run's work tree. Each one is a boundary.
//!
//! The chain only grows: going back is one more commit, and an agent's own commits become second
//! parents. So one private ref keeps everything that was ever there.

use super::{head, untracked};
use crate::finding::{Code, Result, fail};
use crate::git::{ExactPaths, Oid, OwnRepository, PrivateIndex, Repo};
use crate::process::Sentinel;
use crate::run::directory::RunProgress;

/// The subject of a boundary that holds what was changed while the run was halted.
const OPERATORS_CHANGES: &str = "The operator's changes";

pub struct Boundaries {
    repo: Repo,
    /// `None` where HEAD is detached.
    branch: Option<String>,
    chain_ref: String,
    /// The newest commit of the chain.
    latest: Oid,
    index: PrivateIndex,
    /// The repository that steps find in the run's own checkout. It follows `repo`, which is a view of that checkout.
    own: Option<OwnRepository>,
    /// Untracked files that no boundary may hold.
    protected: ExactPaths,
    /// In the operator's own checkout, this records when the run stopped changing the files.
    sentinel: Option<Sentinel>,
}

/// The result of putting the files back.
pub struct PutBack {
    /// A commit of the files as they are now.
    pub boundary: Oid,
    /// A commit of the files as they were, if they differed.
    pub set_aside: Option<Oid>,
}

impl Boundaries {
    /// The caller has locked the run and ended its processes, so any lock of git's here is stale.
    pub fn open(
        repo: Repo,
        own: Option<OwnRepository>,
        branch: Option<String>,
        chain_ref: String,
        progress: &RunProgress,
    ) -> Result<Self> {
        let boundary = progress.boundary()?;
        let mut this = Self {
            latest: repo.resolve(&chain_ref)?.unwrap_or(boundary),
            own,
            index: PrivateIndex::new(&repo, "gantry-index"),
            repo,
            branch,
            chain_ref,
            protected: ExactPaths::default(),
            sentinel: None,
        };
        this.remove_stale_locks();
        if !this.repo.contains(this.latest, boundary)? {
            this.extend(this.repo.commit(boundary)?.tree, Some(boundary), "Resume")?;
        }
        if progress.in_flight && this.own.is_some() {
            // After a loss of power, a file may have its old size and times, and not its old content.
            this.index.reset_unread(&this.repo, boundary)?;
        } else {
            this.index.reset(&this.repo, boundary)?;
        }
        Ok(this)
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn protected(&self) -> &ExactPaths {
        &self.protected
    }

    pub fn protect(&mut self, paths: ExactPaths) {
        self.protected = paths;
    }

    pub fn hold(&mut self, sentinel: Sentinel) {
        self.sentinel = Some(sentinel);
    }

    /// Has the next boundary hold what the operator has added between two commits, even if it was ignored.
    pub fn track_added(&self, from: Oid, to: Oid) -> Result<()> {
        let changes = self.repo.snapshot(to)?.changes_since(&self.repo.snapshot(from)?)?;
        let added = changes.into_iter().filter(|change| change.old.is_none());
        let root = self.repo.root()?;
        let files = added.map(|change| change.path.into()).filter(|path| root.join(path).is_file());
        self.index.track(&self.repo, &files.collect())
    }

    /// Without its repository, a checkout has also lost what it borrowed.
    fn check_own_repository(&self) -> Result<()> {
        if self.own.as_ref().is_none_or(|own| own.owner().is_some()) {
            return Ok(());
        }
        let message = format!("a step has removed or replaced {}", self.repo.root()?.join(".git").display());
        fail(Code::SystemError, message, "resume the run")
    }

    /// Gives the checkout's own repository the user's branches and tags as they are now.
    pub fn renew_refs(&self) -> Result<()> {
        self.own.iter().try_for_each(|own| own.copy_refs(&self.repo))
    }

    /// Makes the checkout's own repository as the run has left it, whatever has happened to it since.
    pub fn renew_own_repository(&self) -> Result<()> {
        self.own.iter().zip(self.refname()).try_for_each(|(own, refname)| own.follow(&self.repo, &refname))
    }

    fn refname(&self) -> Option<String> {
        self.branch.as_ref().map(|branch| format!("refs/heads/{branch}"))
    }

    fn remove_stale_locks(&self) {
        self.repo.remove_stale_locks(self.refname().as_deref().into_iter().chain([self.chain_ref.as_str()]));
        self.index.remove_stale_lock();
    }

    fn extend(&mut self, tree: Oid, second_parent: Option<Oid>, message: &str) -> Result<Oid> {
        let parents: Vec<Oid> = [self.latest].into_iter().chain(second_parent).collect();
        let commit = self.repo.write_commit(tree, &parents, message)?;
        self.repo.set_ref(&self.chain_ref, commit)?;
        self.latest = commit;
        Ok(commit)
    }

    /// Returns a commit of the files as they are now.
    pub fn capture(&mut self, message: &str) -> Result<Oid> {
        self.check_own_repository()?;
        let tree = self
            .index
            .record_files(&self.repo, &self.protected, |files| untracked::ignore_caches(&self.repo, files))?;
        if tree == self.repo.commit(self.latest)?.tree {
            return Ok(self.latest);
        }
        self.extend(tree, None, message)
    }

    /// Like [`Boundaries::capture`], after the run was halted.
    pub fn capture_operators_changes(&mut self) -> Result<Oid> {
        self.capture(OPERATORS_CHANGES)
    }

    /// Returns `tree`, with each file that the operator has changed since the boundary `earlier` as they left it.
    pub fn with_operators_changes(&self, tree: Oid, earlier: Oid) -> Result<Oid> {
        let mut newest_first = Vec::new();
        let mut commit = self.repo.commit(self.latest)?;
        // The chain begins at the run's starting commit, which no boundary is older than.
        while commit.id != earlier
            && let Some(&parent) = commit.parents.first()
        {
            if commit.subject == OPERATORS_CHANGES {
                newest_first
                    .extend(self.repo.snapshot(commit.id)?.changes_since(&self.repo.snapshot(parent)?)?);
            }
            commit = self.repo.commit(parent)?;
        }
        if newest_first.is_empty() {
            return Ok(tree);
        }
        newest_first.reverse();
        let scratch = PrivateIndex::new(&self.repo, "gantry-scratch-index");
        scratch.remove_stale_lock();
        let tree = scratch.apply(&self.repo, tree, &newest_first);
        scratch.remove();
        tree
    }

    /// The files that the next boundary would be the first to hold.
    pub fn new_files(&self) -> Result<ExactPaths> {
        let untracked = self.index.untracked(&self.repo)?;
        Ok(untracked.iter().filter(|path| !self.protected.covers(path)).map(Into::into).collect())
    }

    pub fn nested_repositories(&self) -> Result<Vec<String>> {
        self.index.nested_repositories(&self.repo, &self.protected)
    }

    /// Makes the files those of `tree`.
    pub fn put_back(&mut self, tree: Oid) -> Result<PutBack> {
        /// Putting back a `.gitignore` brings more files into view, which may bring more.
        const MOST_ROUNDS: usize = 5;
        let mut set_aside = None;
        for _ in 0..MOST_ROUNDS {
            let now = self.capture("Set aside")?;
            if self.repo.commit(now)?.tree == tree {
                break;
            }
            set_aside.get_or_insert(now);
            self.index.check_out(&self.repo, tree)?;
        }
        // If the rounds ran out, what is left is a repository inside this one, which git never deletes.
        Ok(PutBack { boundary: self.latest, set_aside })
    }

    /// Has the chain keep `commit`, and remember that the files now include it.
    pub fn keep(&mut self, commit: Oid) -> Result<Oid> {
        self.extend(self.repo.commit(self.latest)?.tree, Some(commit), "Keep")
    }

    /// Puts HEAD back on the branch at `tip` if a step has moved it, and leaves the files alone.
    /// `merging` is the commit that the run itself is merging in, whose unfinished merge must stay.
    /// Returns the commit that the step made, if it made one.
    pub fn reclaim_branch(&mut self, tip: Oid, merging: Option<Oid>) -> Result<Option<Oid>> {
        self.check_own_repository()?;
        let is_unfinished = self.repo.has_unfinished_operation()
            || self.own.as_ref().is_some_and(OwnRepository::has_unfinished_operation);
        let mut is_disturbed = merging.is_none() && is_unfinished;
        if self.repo.is_index_locked() {
            self.remove_stale_locks();
        }
        let refname = self.refname();
        let mut own_heads = Vec::new();
        if let Some((own, refname)) = self.own.as_ref().zip(refname.as_deref()) {
            if !own.is_at(&self.repo, refname, tip) {
                is_disturbed = true;
                own_heads.extend([own.head(&self.repo), own.tip(&self.repo, refname)].into_iter().flatten());
                // A loss of power may have damaged a step's commit, whose files are in the work tree all the same.
                own_heads.retain(|&head| own.hand_over(&self.repo, head, tip).is_ok());
            } else if own.is_index_locked() {
                own.follow(&self.repo, refname)?;
            }
        }
        if !is_disturbed && self.repo.head_is_known_to_be(refname.as_deref(), tip) {
            return Ok(None);
        }
        let heads = [self.repo.resolve("HEAD")?, self.repo.resolve(refname.as_deref().unwrap_or("HEAD"))?];
        if !is_disturbed && heads == [Some(tip); 2] && self.repo.current_branch()? == self.branch {
            return Ok(None);
        }
        self.remove_stale_locks();
        let mut stray = None;
        for head in heads.into_iter().flatten().chain(own_heads) {
            let is_new = !self.repo.contains(tip, head)? && !self.repo.contains(self.latest, head)?;
            if is_new && !self.adds_protected_file(head, tip)? {
                self.keep(head)?;
                stray = Some(head);
            }
        }
        self.move_branch(tip)?;
        Ok(stray)
    }

    /// The chain is pushed, so it must not lead to a step's commit that holds such a file.
    fn adds_protected_file(&self, head: Oid, tip: Oid) -> Result<bool> {
        if self.protected.is_empty() {
            return Ok(false);
        }
        let added = self.repo.paths_added_by(head, &[tip, self.latest])?;
        Ok(added.iter().any(|path| self.protected.covers(path)))
    }

    /// Moves the branch, HEAD and git's own index to `tip`.
    pub fn move_branch(&self, tip: Oid) -> Result<()> {
        if let (Some(_), Some(branch)) = (&self.own, &self.branch) {
            head::check_branch_is_free(&self.repo, branch)?;
        }
        self.repo.reset_head(self.refname().as_deref(), tip)?;
        self.renew_own_repository()
    }
}

impl Drop for Boundaries {
    fn drop(&mut self) {
        self.index.remove();
    }
}
