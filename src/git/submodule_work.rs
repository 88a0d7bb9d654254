//! What a work tree's submodules hold that a commit of the work tree would not carry to anyone else.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::ignored::without_slash;
use super::{ExactPaths, Oid, Repo};
use crate::finding::Result;

/// A file or folder that is not as its submodule's commit has it.
pub struct SubmoduleFile {
    pub submodule: PathBuf,
    /// From the top of the outer work tree.
    pub path: PathBuf,
    pub is_ignored: bool,
}

impl Repo {
    /// The edited, new and ignored files of each submodule, and of those inside it.
    pub fn uncommitted_in_submodules(&self) -> Result<Vec<SubmoduleFile>> {
        let mut files = Vec::new();
        for submodule in self.submodule_folders()?.iter() {
            let folder = self.root()?.join(submodule);
            let mut add = |path: &Path, is_ignored| {
                files.push(SubmoduleFile {
                    submodule: submodule.into(),
                    path: submodule.join(path),
                    is_ignored,
                });
            };
            if !folder.join(".git").exists() {
                // Git overlooks whatever is put in the folder of a submodule that is not checked out.
                for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                    add(entry.file_name().as_ref(), false);
                }
                continue;
            }
            let inner = Repo::open(&folder)?;
            let status =
                inner.git().args(["--no-optional-locks", "status", "-z", "--porcelain", "--no-renames"]);
            let listing = status
                .args(["--ignored=matching", "--untracked-files=all", "--ignore-submodules=dirty"])
                .bytes()?;
            for (state, path) in listing.split(|&byte| byte == 0).filter_map(|line| line.split_at_checked(3))
            {
                add(&without_slash(path), state == b"!! ");
            }
            for file in inner.uncommitted_in_submodules()? {
                add(&file.path, file.is_ignored);
            }
        }
        Ok(files)
    }

    /// Those in the index, and those that have been cloned and so far are only in `.gitmodules`.
    fn submodule_folders(&self) -> Result<ExactPaths> {
        let root = self.root()?;
        if !root.join(".gitmodules").exists() {
            return Ok(ExactPaths::default());
        }
        let config = self.git().args(["config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$"]);
        let declared = config.answer()?.unwrap_or_default();
        let cloned = (declared.split('\0').filter_map(|entry| Some(Path::new(entry.split_once('\n')?.1))))
            .filter(|path| path.components().all(|part| matches!(part, Component::Normal(_))))
            .filter(|path| path.file_name().is_some() && root.join(path).join(".git").exists());
        let index = self.git().args(["ls-files", "--stage", "-z"]).text()?;
        let recorded = index
            .split('\0')
            .filter_map(|line| Some(Path::new(line.strip_prefix("160000 ")?.split_once('\t')?.1)));
        Ok(cloned.chain(recorded).filter(|path| !root.join(path).is_symlink()).map(Into::into).collect())
    }

    /// Whether the submodule at `path` has the commit `id`, and nothing shows that a remote has it too, or the
    /// same submodule of `other`.
    pub fn is_only_in_submodule(&self, path: &str, id: Oid, other: &Repo) -> Result<bool> {
        let holder = |repo: &Repo| {
            let folder = repo.root()?.join(path);
            let submodule = folder.join(".git").exists().then(|| Repo::open(&folder)).transpose()?;
            Result::Ok(submodule.filter(|submodule| submodule.commit(id).is_ok()))
        };
        let Some(submodule) = holder(self)? else { return Ok(false) };
        if other.root != self.root && holder(other)?.is_some() {
            return Ok(false);
        }
        // A tag or a single commit that was fetched is on no remote branch.
        let fetched = crate::files::read_utf8(&submodule.git_dir.join("FETCH_HEAD")).unwrap_or_default();
        let fetched = fetched.lines().filter_map(|line| line.split('\t').next());
        let unshared = submodule.git().args(["rev-list", "--max-count=1", "--ignore-missing", "--stdin"]);
        let input = fetched.fold(format!("{id}\n"), |input, other| input + "^" + other + "\n");
        Ok(!unshared.args(["--not", "--remotes"]).input(input).bytes()?.is_empty())
    }
}
