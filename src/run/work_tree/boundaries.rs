//! The chain of commits that remembers each state of a run's work tree. Each one is a boundary.
//!
//! The chain only grows: going back is one more commit, and an agent's own commits become second
//! parents. So one private ref keeps everything that was ever there.

use std::fs;

use crate::finding::{Code, Result, fail};
use crate::git::{Oid, PrivateIndex, Repo};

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
        let tree = self.index.record_files(&self.repo)?;
        if tree == self.repo.commit(self.latest)?.tree {
            return Ok(self.latest);
        }
        self.extend(tree, None, message)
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
            if !self.repo.contains(tip, head)? && !self.repo.contains(self.latest, head)? {
                self.keep(head)?;
                stray = Some(head);
            }
        }
        self.move_branch(tip)?;
        Ok(stray)
    }

    /// Moves the branch, HEAD and git's own index to `tip`.
    pub fn move_branch(&self, tip: Oid) -> Result<()> {
        self.repo.reset_head(self.refname().as_deref(), tip)
    }
}
