//! Files unpacked into a repository of their own, so that nothing run there reaches the user's.

use std::path::{Path, PathBuf};

use super::ignored::{paths, without_slash};
use super::{EntryKind, Git, Oid, OwnRepository, Repo, Snapshot, TreeEntry};
use crate::files;
use crate::finding::{Context, Result};

/// Says what was unpacked. The checkout's own index is a copy, which commands there may change.
const INDEX: &str = "gantry-index";

impl Snapshot<'_> {
    /// Makes the empty folder `target` a repository with `head` checked out, and then changes its files to
    /// these. `mark` is a variable by which the git processes can be found if Gantry is killed.
    pub fn unpack(&self, head: Oid, target: &Path, mark: &str) -> Result<()> {
        let own = OwnRepository::at(target);
        own.borrow_from(self.repo)?;
        own.copy_refs(self.repo)?;
        self.write_files(head, target, mark)?;
        let files = self.files(|_| true, |_| true)?;
        files.iter().try_for_each(|file| self.unpack_submodule(&file.path, file.entry, target, mark))
    }

    /// Changes a folder into which `earlier` was unpacked so that it holds these files. Only those that differ are
    /// written, be it in `earlier` or because a command has edited them since.
    pub fn unpack_over(&self, earlier: &Snapshot, head: Oid, target: &Path, mark: &str) -> Result<()> {
        let mut changes = self.changes_since(earlier)?;
        let is_submodule = |entry: Option<TreeEntry>| entry.is_some_and(|it| it.kind == EntryKind::Submodule);
        for change in changes.iter().filter(|change| is_submodule(change.old)) {
            files::make_way(target, Path::new(&change.path)).trying_to("change a temporary checkout")?;
        }
        self.write_files(head, target, mark)?;
        changes.retain(|change| is_submodule(change.new));
        let mut submodules = changes.iter().filter_map(|change| Some((&change.path, change.new?)));
        submodules.try_for_each(|(path, entry)| self.unpack_submodule(path, entry, target, mark))
    }

    /// The outermost files and folders in `target` that were not unpacked there.
    pub fn others_in(&self, target: &Path, mark: &str) -> Result<Vec<PathBuf>> {
        let list = self.git_in(target, INDEX, mark).args(["ls-files", "-z", "--others", "--directory"]);
        Ok(paths(&list.bytes()?).map(without_slash).collect())
    }

    /// The source repository writes the files: it has the filters, and can fetch what is missing. New objects go
    /// to the checkout, since the source may be read-only.
    fn git_in(&self, target: &Path, index: &str, mark: &str) -> Git {
        let git_dir = target.join(".git");
        (self.repo.git().marked(mark).without_hooks().env("GIT_DIR", &self.repo.git_dir))
            .on_whole_work_tree(target)
            .env("GIT_INDEX_FILE", git_dir.join(index))
            .env("GIT_OBJECT_DIRECTORY", git_dir.join("objects"))
            .args(["-c", "core.fsync=none", "-c", "core.splitIndex=false"])
    }

    fn write_files(&self, head: Oid, target: &Path, mark: &str) -> Result<()> {
        OwnRepository::at(target).detach_head(head)?;
        let git_dir = target.join(".git");
        let tree =
            self.write_tree(head, &git_dir.join("objects"), &|| self.git_in(target, "gantry-next", mark))?;
        let words = ["read-tree", "--reset", "-u", "--no-recurse-submodules", &tree.to_string()];
        self.git_in(target, INDEX, mark).args(words).bytes()?;
        let index = git_dir.join("index");
        let copy = files::remove(&index).and_then(|()| std::fs::copy(git_dir.join(INDEX), &index));
        copy.map(drop).trying_to("make the checkout's repository")
    }

    fn unpack_submodule(&self, path: &str, entry: TreeEntry, target: &Path, mark: &str) -> Result<()> {
        let source = self
            .repo
            .root
            .as_ref()
            .filter(|_| entry.kind == EntryKind::Submodule)
            .map(|root| root.join(path));
        let Some(source) = source.filter(|source| source.join(".git").exists()) else { return Ok(()) };
        let submodule = Repo::open(&source)?;
        let (files, head) = if entry.id.is_null() {
            submodule.work_tree_on_head()?
        } else {
            (submodule.snapshot(entry.id)?, entry.id)
        };
        files.unpack(head, &target.join(path), mark)
    }

    /// Stores these files as a tree in `objects`, by way of the index that `git` uses.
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
        git().args(["write-tree", "--missing-ok"]).id()
    }
}
