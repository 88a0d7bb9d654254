//! The chain of commits that remembers each state of a run's work tree. Each one is a boundary.
//!
//! The chain only grows: going back is one more commit, and an agent's own commits become second
//! parents. So one private ref keeps everything that was ever there.

use std::fs;

use crate::finding::{Code, Result, fail};
use crate::git::{ExactPaths, Oid, PrivateIndex, Repo};
use crate::process::Sentinel;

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
    /// What the `.git` file holds in a linked work tree.
    git_link: Option<Vec<u8>>,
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
    pub fn open(repo: Repo, branch: Option<String>, chain_ref: String, boundary: Oid) -> Result<Self> {
        let mut this = Self {
            latest: repo.resolve(&chain_ref)?.unwrap_or(boundary),
            git_link: fs::read(repo.root()?.join(".git")).ok(),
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
        this.index.reset(&this.repo, boundary)?;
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

    /// Without its `.git`, git would take a linked work tree for a folder of the operator's checkout.
    fn check_git_link(&self) -> Result<()> {
        let link = self.repo.root()?.join(".git");
        if link.exists() && fs::read(&link).ok() == self.git_link {
            return Ok(());
        }
        fail(
            Code::SystemError,
            format!("a step has removed or replaced {}", link.display()),
            "resume the run",
        )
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
        self.check_git_link()?;
        let tree = self.index.record_files(&self.repo, &self.protected)?;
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
        scratch.apply(&self.repo, tree, &newest_first)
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
        self.check_git_link()?;
        let left_unfinished = merging.is_none() && self.repo.has_unfinished_operation();
        if self.repo.is_index_locked() {
            self.remove_stale_locks();
        }
        let refname = self.refname();
        if !left_unfinished && self.repo.head_is_known_to_be(refname.as_deref(), tip) {
            return Ok(None);
        }
        let heads = [self.repo.resolve("HEAD")?, self.repo.resolve(refname.as_deref().unwrap_or("HEAD"))?];
        if !left_unfinished && heads == [Some(tip); 2] && self.repo.current_branch()? == self.branch {
            return Ok(None);
        }
        self.remove_stale_locks();
        let mut stray = None;
        for head in heads.into_iter().flatten() {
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
        self.repo.reset_head(self.refname().as_deref(), tip)
    }
}
