//! The work tree that a run's steps edit, and the chain of commits that remembers each of its states.
//!
//! The chain only grows: going back is one more commit, and an agent's own commits become second
//! parents. So one private ref keeps everything that was ever there.

use std::fs;
use std::path::PathBuf;

use super::{Git, Oid, Repo};
use crate::finding::{Code, Context, Result, fail};

pub struct Workspace {
    pub repo: Repo,
    /// `None` where HEAD is detached.
    branch: Option<String>,
    chain_ref: String,
    chain: Oid,
    /// An index of Gantry's own, so that nothing an agent stages, hides or locks can matter.
    index: PathBuf,
    /// That index's checksum, and the tree that it then held.
    written: Option<(Vec<u8>, Oid)>,
    /// What `.git` holds in a linked work tree.
    link: Option<Vec<u8>>,
}

/// What git keeps while a merge, rebase or the like is unfinished, and the command that forgets it.
const UNFINISHED: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

impl Workspace {
    /// The caller holds the run, and has ended its processes, so any lock here is stale.
    pub fn open(repo: Repo, branch: Option<String>, chain_ref: String, boundary: Oid) -> Result<Self> {
        let index = repo.git_dir.join("gantry-index");
        let mut workspace = Self {
            chain: repo.resolve(&chain_ref)?.unwrap_or(boundary),
            link: fs::read(repo.root()?.join(".git")).ok(),
            repo,
            branch,
            chain_ref,
            index,
            written: None,
        };
        workspace.clear_locks();
        if !workspace.repo.contains(workspace.chain, boundary)? {
            workspace.chain =
                workspace.extend(workspace.repo.commit(boundary)?.tree, Some(boundary), "Resume")?;
        }
        // A copy spares git from reading every file again.
        let _ = fs::remove_file(&workspace.index);
        let own = &workspace.repo.index;
        if let Ok(written) = fs::metadata(own).and_then(|meta| meta.modified()) {
            let copied = fs::copy(own, &workspace.index)
                .and_then(|_| fs::File::options().write(true).open(&workspace.index));
            copied.and_then(|file| file.set_modified(written)).trying_to("copy git's index")?;
        }
        workspace.git().args(["read-tree", "--reset", &boundary.to_string()]).bytes()?;
        Ok(workspace)
    }

    fn git(&self) -> Git {
        // Without its checksum, an index would not show that it has changed.
        self.repo
            .git()
            .without_hooks()
            .args(["-c", "index.skipHash=false", "-c", "core.ignoreStat=false"])
            .env("GIT_INDEX_FILE", &self.index)
    }

    /// Without its `.git`, git would take a linked work tree for a folder of the operator's checkout.
    fn check_link(&self) -> Result<()> {
        let link = self.repo.root()?.join(".git");
        if link.exists() && fs::read(&link).ok() == self.link {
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

    fn clear_locks(&self) {
        let refs = self
            .refname()
            .into_iter()
            .chain([self.chain_ref.clone()])
            .map(|name| self.repo.common_dir.join(name));
        for file in refs
            .chain([self.index.clone(), self.repo.index.clone()])
            .chain(["HEAD", "ORIG_HEAD"].map(|name| self.repo.git_dir.join(name)))
        {
            let _ = fs::remove_file(file.with_added_extension("lock"));
        }
    }

    fn checksum(&self) -> Option<Vec<u8>> {
        use std::os::unix::fs::FileExt;
        let (file, mut tail) = (fs::File::open(&self.index).ok()?, vec![0; 20]);
        file.read_exact_at(&mut tail, file.metadata().ok()?.len().checked_sub(20)?).ok().map(|()| tail)
    }

    /// The files as they are now.
    fn tree(&mut self) -> Result<Oid> {
        self.check_link()?;
        self.git().args(["add", "--all", "--sparse", "--no-warn-embedded-repo"]).bytes()?;
        if let Some((_, tree)) =
            self.written.as_ref().filter(|(checksum, _)| Some(checksum) == self.checksum().as_ref())
        {
            return Ok(*tree);
        }
        let tree = self.git().arg("write-tree").id()?;
        self.written = self.checksum().map(|checksum| (checksum, tree));
        Ok(tree)
    }

    fn extend(&mut self, tree: Oid, also: Option<Oid>, message: &str) -> Result<Oid> {
        let parents: Vec<Oid> = [self.chain].into_iter().chain(also).collect();
        let commit = self.repo.write_commit(tree, &parents, message)?;
        self.git().args(["update-ref", &self.chain_ref, &commit.to_string()]).bytes()?;
        self.chain = commit;
        Ok(commit)
    }

    /// A commit of the files as they are now.
    pub fn capture(&mut self, message: &str) -> Result<Oid> {
        let tree = self.tree()?;
        if tree == self.repo.commit(self.chain)?.tree {
            Ok(self.chain)
        } else {
            self.extend(tree, None, message)
        }
    }

    /// Makes the files those of `tree`. Returns a commit of that, and one of what they were, if they differed.
    pub fn put_back(&mut self, tree: Oid) -> Result<(Oid, Option<Oid>)> {
        /// Putting back a `.gitignore` brings more files into view, which may bring more.
        const MOST_ROUNDS: usize = 5;
        let mut kept = None;
        for _ in 0..MOST_ROUNDS {
            let now = self.capture("Set aside")?;
            if self.repo.commit(now)?.tree == tree {
                return Ok((now, kept));
            }
            kept.get_or_insert(now);
            self.git()
                .args(["read-tree", "--reset", "-u", "--no-recurse-submodules", &tree.to_string()])
                .bytes()?;
        }
        // What is left is a repository inside this one, which git never deletes.
        Ok((self.chain, kept))
    }

    /// Has the chain keep `commit`, and remember that the files now include it.
    pub fn keep(&mut self, commit: Oid) -> Result<Oid> {
        self.extend(self.repo.commit(self.chain)?.tree, Some(commit), "Keep")
    }

    /// Whether HEAD is on the branch at `tip`, as far as can be told without starting git.
    fn looks_settled(&self, tip: Oid) -> bool {
        let says = |file: PathBuf, text: String| {
            fs::read_to_string(file).is_ok_and(|content| content.trim_end() == text)
        };
        let head = self.repo.git_dir.join("HEAD");
        match self.refname() {
            Some(name) => {
                says(head, format!("ref: {name}")) && says(self.repo.common_dir.join(name), tip.to_string())
            }
            None => says(head, tip.to_string()),
        }
    }

    /// Puts HEAD back on the branch at `tip` if a step has moved it, and leaves the files alone.
    /// Returns the commit that the step made, if it made one.
    pub fn reclaim(&mut self, tip: Oid, is_merging: bool) -> Result<Option<Oid>> {
        self.check_link()?;
        let is_busy = !is_merging && UNFINISHED.iter().any(|(file, _)| self.repo.git_dir.join(file).exists());
        if self.repo.index.with_added_extension("lock").exists() {
            self.clear_locks();
        }
        if !is_busy && self.looks_settled(tip) {
            return Ok(None);
        }
        let heads =
            [self.repo.resolve("HEAD")?, self.repo.resolve(&self.refname().unwrap_or("HEAD".to_owned()))?];
        if !is_busy && heads == [Some(tip); 2] && self.repo.current_branch()? == self.branch {
            return Ok(None);
        }
        self.clear_locks();
        let mut stray = None;
        for head in heads.into_iter().flatten() {
            if !self.repo.contains(tip, head)? && !self.repo.contains(self.chain, head)? {
                self.keep(head)?;
                stray = Some(head);
            }
        }
        self.settle(tip)?;
        Ok(stray)
    }

    /// Moves the branch, HEAD and git's own index to `tip`.
    pub fn settle(&self, tip: Oid) -> Result<()> {
        let (git, tip) = (|| self.repo.git().without_hooks(), tip.to_string());
        match self.refname() {
            Some(name) => git().args(["symbolic-ref", "HEAD", &name]).bytes()?,
            None => git().args(["update-ref", "--no-deref", "HEAD", &tip]).bytes()?,
        };
        git().args(["reset", "--quiet", &tip, "--"]).bytes()?;
        // Last, since these files tell `reclaim` after a kill that this is still to do.
        for (_, command) in UNFINISHED.iter().filter(|(file, _)| self.repo.git_dir.join(file).exists()) {
            git().args([command, "--quit"]).output()?;
        }
        Ok(())
    }

    /// Starts a real merge, so that whoever resolves it finds what they expect. Returns the conflicts.
    pub fn begin_merge(&self, tip: Oid, theirs: Oid) -> Result<Vec<String>> {
        self.settle(tip)?;
        let git = || self.repo.git().without_hooks().by(&super::Identity::GANTRY);
        git().args(["update-index", "-q", "--refresh"]).output()?;
        let merge = git()
            .args([
                "-c",
                "rerere.enabled=false",
                "merge",
                "--no-commit",
                "--no-ff",
                "--no-autostash",
                "--no-verify-signatures",
            ])
            .arg(theirs.to_string())
            .output()?;
        let listing = git().args(["diff", "--name-only", "--diff-filter=U", "-z"]).bytes()?;
        if (listing.is_empty() && !merge.status.success()) || self.repo.merge_heads()? != [theirs] {
            return Err(super::command::reason(&merge)).trying_to("merge");
        }
        Ok(listing.split(|&byte| byte == 0).filter(|path| !path.is_empty()).map(super::path_text).collect())
    }
}
