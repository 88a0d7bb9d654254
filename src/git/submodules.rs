//! Submodules in a run's work tree. They read the objects of the user's, so nothing is fetched.

use std::fs;
use std::path::Path;

use super::{EntryKind, Git, Oid, Repo, Snapshot};
use crate::finding::{Context, Result};

/// In a submodule's git directory, says that Gantry made it.
const MADE_HERE: &str = ".git/gantry-made";
/// In the work tree's git directory, names a submodule that a kill may have left half made.
const UNFINISHED: &str = "gantry-unfinished-submodule";

impl Repo {
    /// Fills each empty submodule of `files`, which this work tree holds, if `lender` has its commit.
    pub fn borrow_submodules(&self, files: &Snapshot, lender: &Repo, mark: &str) -> Result<()> {
        let root = self.root()?;
        if !root.join(".gitmodules").exists() {
            return Ok(());
        }
        let note = self.git_dir.join(UNFINISHED);
        for file in
            files.files(|_| true, |_| true)?.iter().filter(|file| file.entry.kind == EntryKind::Submodule)
        {
            let (source, target) = (lender.root()?.join(&file.path), root.join(&file.path));
            if crate::files::read_utf8(&note).is_ok_and(|path| path == file.path) {
                empty(&target)?;
            }
            let is_empty = fs::read_dir(&target).is_ok_and(|mut entries| entries.next().is_none());
            if !is_empty || !source.join(".git").exists() {
                continue;
            }
            let submodule = Repo::open(&source)?;
            let Ok(content) = submodule.snapshot(file.entry.id) else { continue };
            fs::write(&note, &file.path).trying_to("note a submodule")?;
            content.unpack(file.entry.id, &target, mark)?;
            fs::write(target.join(MADE_HERE), "")
                .and_then(|()| fs::remove_file(&note))
                .trying_to("note a submodule")?;
        }
        Ok(())
    }

    /// Moves the submodules that Gantry made to the commits that `git`'s index names. Git leaves them
    /// behind in a merge or a checkout, and the next `git add` would then undo the change.
    pub(super) fn update_borrowed_submodules(&self, git: Git) -> Result<()> {
        let root = self.root()?;
        if !root.join(".gitmodules").exists() {
            return Ok(());
        }
        for line in git.args(["ls-files", "--stage", "-z"]).text()?.split('\0') {
            let Some((id, path)) = line.strip_prefix("160000 ").and_then(|rest| rest.split_once(" 0\t"))
            else {
                continue;
            };
            let folder = root.join(path);
            if !folder.join(MADE_HERE).exists() {
                continue;
            }
            let submodule = Repo::open(&folder)?;
            if submodule.resolve("HEAD")? == id.parse::<Oid>().ok() {
                continue;
            }
            let checkout =
                submodule.git().without_hooks().args(["checkout", "--quiet", "--force", "--detach", id]);
            // The user has not fetched that commit. An empty folder stands for any.
            if checkout.answer()?.is_none() {
                empty(&folder)?;
            }
        }
        Ok(())
    }

    /// Whether a repository inside this one may have commits that are nowhere else.
    pub(super) fn has_submodule_commits(&self) -> Result<bool> {
        let root = self.root()?;
        for line in self.git().args(["ls-files", "--stage", "-z"]).text()?.split('\0') {
            let Some((_, path)) = line.strip_prefix("160000 ").and_then(|rest| rest.split_once('\t')) else {
                continue;
            };
            let folder = root.join(path);
            if !folder.join(".git").exists() {
                continue;
            }
            let log =
                Repo::open(&folder)?.git().args(["reflog", "--format=%gs"]).answer()?.unwrap_or_default();
            if !folder.join(MADE_HERE).exists() || log.lines().any(|entry| entry.starts_with("commit")) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn empty(folder: &Path) -> Result<()> {
    let _ = fs::remove_dir_all(folder);
    fs::create_dir(folder).trying_to(format_args!("empty {}", folder.display()))
}
