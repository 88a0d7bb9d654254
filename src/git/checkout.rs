//! Files unpacked into a repository of their own, so that nothing run there reaches the user's.

use std::fs;
use std::path::Path;

use super::{EntryKind, Git, Oid, Repo, Snapshot};
use crate::finding::{Context, Result};
use crate::os;

impl Snapshot<'_> {
    /// Makes the empty folder `target` a repository with `head` checked out, and then changes its files to
    /// these. `mark` is a variable by which the git processes can be found if Gantry is killed.
    pub fn unpack(&self, head: Oid, target: &Path, mark: &str) -> Result<()> {
        let repo = self.repo;
        repo.make_borrowing_repository(head, target)?;
        let git_dir = target.join(".git");
        // The source repository writes the files: it has the filters, and can fetch what is missing.
        let source = || {
            (repo.git().marked(mark).env("GIT_DIR", &repo.git_dir))
                .env("GIT_WORK_TREE", target)
                .env("GIT_INDEX_FILE", git_dir.join("index"))
                .args(["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"])
                .args(["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
        };
        let tree = self.write_tree(head, &source)?.to_string();
        source().args(["read-tree", "--reset", "-u", "--no-recurse-submodules", &tree]).bytes()?;

        let Some(root) = &repo.root else { return Ok(()) };
        for file in self.files(|_| true, |_| true)? {
            let source = root.join(&file.path);
            if file.entry.kind == EntryKind::Submodule && source.join(".git").exists() {
                let submodule = Repo::open(&source)?;
                let (files, head) = if file.entry.id.is_null() {
                    submodule.work_tree_on_head()?
                } else {
                    (submodule.snapshot(file.entry.id)?, file.entry.id)
                };
                files.unpack(head, &target.join(&file.path), mark)?;
            }
        }
        Ok(())
    }

    /// Stores these files as a tree, by way of the index that `git` uses. That index is empty afterwards.
    fn write_tree(&self, head: Oid, git: &dyn Fn() -> Git) -> Result<Oid> {
        let repo = self.repo;
        let changes = self.changes_since(&repo.snapshot(head)?)?;
        if changes.is_empty() {
            return Ok(repo.commit(head)?.tree);
        }
        let mut removals = String::new();
        let mut additions = String::new();
        for change in changes {
            match change.new {
                None => removals += &format!("0 {}\t{}\0", Oid::null(repo.objects.hash), change.path),
                // A submodule with edits of its own has no commit to name, and any will do here.
                Some(entry) if entry.kind == EntryKind::Submodule => {
                    let id = if entry.id.is_null() { head } else { entry.id };
                    additions += &format!("160000 {id}\t{}\0", change.path);
                }
                Some(entry) => {
                    let id = repo.store_blob(entry)?;
                    additions += &format!("{} {id}\t{}\0", entry.kind.mode(), change.path);
                }
            }
        }
        git().args(["read-tree", &head.to_string()]).bytes()?;
        git()
            .args(["update-index", "-z", "--replace", "--index-info"])
            .input(removals + &additions)
            .bytes()?;
        let tree = git().args(["write-tree", "--missing-ok"]).id()?;
        git().args(["read-tree", "--empty"]).bytes()?;
        Ok(tree)
    }
}

impl Repo {
    /// A repository at `target` that reads this one's objects, with HEAD at `head` and no files yet.
    fn make_borrowing_repository(&self, head: Oid, target: &Path) -> Result<()> {
        let there = || Git::new(target, super::Environment::Isolated);
        let format = format!("--object-format={}", self.objects.hash);
        there().args(["init", "--quiet", "--template=", &format]).bytes()?;
        let git_dir = target.join(".git");
        let objects = self.common_dir.join("objects");
        let shallow: String = self.objects.shallow.iter().map(|id| format!("{id}\n")).collect();
        fs::write(git_dir.join("objects/info/alternates"), os::bytes_of_path(&objects))
            .and_then(|()| match shallow.as_str() {
                "" => Ok(()),
                shallow => fs::write(git_dir.join("shallow"), shallow),
            })
            .trying_to("set up a temporary checkout")?;
        there().args(["update-ref", "--no-deref", "HEAD", &head.to_string()]).bytes().map(drop)
    }
}
