//! Moving HEAD, and the merges, rebases and locks that can be left unfinished around it.

use std::fs;
use std::path::PathBuf;

use super::{ExactPaths, Identity, Oid, Repo};
use crate::finding::{Context, Result};

/// What git keeps while a merge, rebase or the like is unfinished, and the command that forgets it.
pub(super) const UNFINISHED: [(&str, &str); 5] = [
    ("MERGE_HEAD", "merge"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

impl Repo {
    pub fn has_unfinished_operation(&self) -> bool {
        UNFINISHED.iter().any(|(file, _)| self.git_dir.join(file).exists())
    }

    /// The files of which git writes one whenever it moves HEAD or `branch`, or begins a merge or the like.
    pub fn files_of_head(&self, branch: Option<&str>) -> Result<Vec<PathBuf>> {
        let current = self.current_branch()?;
        let refs = branch.into_iter().chain(current.as_deref()).map(|name| format!("refs/heads/{name}"));
        let shared = refs.chain(["packed-refs", "reftable"].map(String::from));
        let own = UNFINISHED.iter().map(|(file, _)| *file).chain(["HEAD", "reftable"]);
        let files =
            shared.map(|file| self.common_dir.join(file)).chain(own.map(|file| self.git_dir.join(file)));
        Ok(files.filter(|file| file.exists()).collect())
    }

    /// Every path that a commit adds which `head` contains and none of `known` does.
    pub fn paths_added_by(&self, head: Oid, known: &[Oid]) -> Result<ExactPaths> {
        let commits = self.git().args(["rev-list", &head.to_string(), "--not"]);
        let commits = commits.args(known.iter().map(Oid::to_string)).bytes()?;
        let diff = self.git().args(["diff-tree", "--stdin", "-r", "-m", "-z", "--root", "--no-commit-id"]);
        Ok(ExactPaths::from_listing(&diff.args(["--name-only", "--diff-filter=A"]).input(commits).bytes()?))
    }

    pub fn is_index_locked(&self) -> bool {
        self.index.with_added_extension("lock").exists()
    }

    /// Unlocks the index, HEAD and these refs. The caller must know that no git process holds them.
    pub fn remove_stale_locks<'r>(&self, refnames: impl IntoIterator<Item = &'r str>) {
        let refs = refnames.into_iter().map(|name| self.common_dir.join(name));
        let own = [self.index.clone(), self.git_dir.join("HEAD"), self.git_dir.join("ORIG_HEAD")];
        for file in refs.chain(own) {
            let _ = fs::remove_file(file.with_added_extension("lock"));
        }
    }

    /// Whether HEAD is at `commit` and on `refname` (or detached, for `None`), as far as can be told
    /// without starting git. The answer is false where refs are not plain files.
    pub fn head_is_known_to_be(&self, refname: Option<&str>, commit: Oid) -> bool {
        let holds = |file: PathBuf, text: String| {
            crate::files::read_utf8(&file).is_ok_and(|content| content.trim_end() == text)
        };
        let head = self.git_dir.join("HEAD");
        match refname {
            Some(name) => {
                holds(head, format!("ref: {name}")) && holds(self.common_dir.join(name), commit.to_string())
            }
            None => holds(head, commit.to_string()),
        }
    }

    /// Git does not sync a symbolic ref, and an empty HEAD after a loss of power makes a repository none. So git
    /// writes it only with reftable, where it is no file.
    pub(super) fn put_head_on(&self, refname: &str) -> Result<()> {
        if self.common_dir.join("reftable").is_dir() {
            return self.git().without_hooks().args(["symbolic-ref", "HEAD", refname]).bytes().map(drop);
        }
        let (file, content) = (self.git_dir.join("HEAD"), format!("ref: {refname}\n"));
        if crate::files::read_utf8(&file).is_ok_and(|now| now == content) {
            return Ok(());
        }
        crate::atomic::write(&file, content.as_bytes()).trying_to("write git's HEAD")
    }

    /// Puts HEAD on `refname` (or detaches it), moves it and the index to `commit`, and forgets any
    /// unfinished operation. The files stay as they are.
    pub fn reset_head(&self, refname: Option<&str>, commit: Oid) -> Result<()> {
        let git = || self.git().without_hooks();
        let commit = commit.to_string();
        self.objects.sync_names()?;
        match refname {
            Some(name) => self.put_head_on(name)?,
            None => _ = git().args(["update-ref", "--no-deref", "HEAD", &commit]).bytes()?,
        };
        git().args(["reset", "--quiet", &commit, "--"]).bytes()?;
        // This comes last, so that after a kill these files still show that the reset is unfinished.
        for (file, command) in UNFINISHED {
            if self.git_dir.join(file).exists() {
                git().args([command, "--quit"]).output()?;
            }
        }
        Ok(())
    }

    /// Merges `theirs` into the work tree without committing. Returns the paths that conflict.
    pub fn begin_merge(&self, theirs: Oid) -> Result<Vec<String>> {
        let git = || self.git().without_hooks().by(&Identity::GANTRY);
        git().args(["update-index", "-q", "--refresh"]).output()?;
        let merge = git()
            .args(["-c", "rerere.enabled=false", "merge"])
            .args(["--no-commit", "--no-ff", "--no-autostash", "--no-verify-signatures"])
            .arg(theirs.to_string())
            .output()?;
        let conflicts = git().args(["diff", "--name-only", "--diff-filter=U", "-z"]).paths()?;
        if (conflicts.is_empty() && !merge.status.success()) || self.merge_heads()? != [theirs] {
            return Err(super::command::reason(&merge)).trying_to("merge");
        }
        self.update_borrowed_submodules(self.git())?;
        Ok(conflicts)
    }
}
