//! Files unpacked into a repository of their own, so that nothing run there reaches the user's.

use std::path::Path;

use super::{EntryKind, Git, Oid, OwnRepository, Repo, Snapshot};
use crate::finding::Result;

impl Snapshot<'_> {
    /// Makes the empty folder `target` a repository with `head` checked out, and then changes its files to
    /// these. `mark` is a variable by which the git processes can be found if Gantry is killed.
    pub fn unpack(&self, head: Oid, target: &Path, mark: &str) -> Result<()> {
        let repo = self.repo;
        let own = OwnRepository::at(target);
        own.borrow_from(repo)?;
        own.copy_refs(repo)?;
        own.detach_head(head)?;
        let git_dir = target.join(".git");
        // The source repository writes the files: it has the filters, and can fetch what is missing. New objects go
        // to the checkout, since the source may be read-only.
        let source = || {
            (repo.git().marked(mark).without_hooks().env("GIT_DIR", &repo.git_dir))
                .on_whole_work_tree(target)
                .env("GIT_INDEX_FILE", git_dir.join("index"))
                .env("GIT_OBJECT_DIRECTORY", git_dir.join("objects"))
                .args(["-c", "core.fsync=none"])
        };
        let tree = self.write_tree(head, &git_dir.join("objects"), &source)?.to_string();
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

    /// Stores these files as a tree in `objects`, by way of the index that `git` uses. That index is empty afterwards.
    fn write_tree(&self, head: Oid, objects: &Path, git: &dyn Fn() -> Git) -> Result<Oid> {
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
                    let id = repo.store_blob(entry, objects)?;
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
