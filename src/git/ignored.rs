//! Which files git ignores, now and under the rules of another commit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Environment, Git, Repo, Snapshot};
use crate::finding::{Context, Result};
use crate::os;

pub(super) fn paths(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|path| !path.is_empty())
}

pub(super) fn without_slash(path: &[u8]) -> PathBuf {
    os::path_of_bytes(path.strip_suffix(b"/").unwrap_or(path)).into()
}

impl Repo {
    /// The untracked files and folders that an ignore rule matches. What lies in such a folder is not listed.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let status = self.git().args(["--no-optional-locks", "status", "-z", "--porcelain", "--no-renames"]);
        let listing = status
            .args(["--ignored=matching", "--untracked-files=all", "--ignore-submodules=all"])
            .bytes()?;
        Ok(paths(&listing).filter_map(|line| line.strip_prefix(b"!! ")).map(without_slash).collect())
    }
}

impl Snapshot<'_> {
    /// What the work tree ignores. A snapshot of the work tree knows that without asking git again.
    pub fn ignored_beside(&self) -> Result<Vec<PathBuf>> {
        if self.unpacked.is_some() { Ok(self.ignored.to_vec()) } else { self.repo.ignored() }
    }

    /// Those of the work tree's `candidates` that git would ignore if its `.gitignore` files were this snapshot's.
    pub fn ignores(&self, candidates: &[PathBuf]) -> Result<HashSet<PathBuf>> {
        if candidates.is_empty() {
            return Ok(HashSet::new());
        }
        let root = self.repo.root()?;
        let rules = tempfile::tempdir().trying_to("make a temporary folder")?;
        let folders: HashSet<&Path> = candidates.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        for folder in folders {
            let file = folder.join(".gitignore");
            if let Some(content) = self.read(&file.to_string_lossy())? {
                std::fs::create_dir_all(rules.path().join(folder))
                    .and_then(|()| std::fs::write(rules.path().join(file), content))
                    .trying_to("copy the ignore rules")?;
            }
        }
        let mut input = Vec::new();
        for path in candidates {
            // A rule that ends in a slash matches only what git finds to be a folder.
            if root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_dir()) {
                std::fs::create_dir_all(rules.path().join(path)).trying_to("copy the ignore rules")?;
            }
            // The leading `./` keeps a name that starts with a colon from being read as pathspec magic.
            input.extend([b"./", os::bytes_of_path(path), b"\0"].concat());
        }
        let git = Git::new(rules.path(), Environment::Isolated)
            .env("GIT_DIR", &self.repo.git_dir)
            .env("GIT_WORK_TREE", rules.path());
        let output = git.args(["check-ignore", "--no-index", "--stdin", "-z"]).input(input).output()?;
        Ok(paths(&output.stdout)
            .map(|path| without_slash(path.strip_prefix(b"./").unwrap_or(path)))
            .collect())
    }
}
