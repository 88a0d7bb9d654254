//! Git LFS uploads large files from a pre-push hook of its own. These calls stand in where that hook does not run.

use super::{Oid, Repo};
use crate::finding::Result;

impl Repo {
    /// Whether Git LFS is set up, and has stored something for this clone.
    pub fn has_large_files(&self) -> Result<bool> {
        let has_store = self.common_dir.join("lfs/objects").exists() || self.config("lfs.storage")?.is_some();
        Ok(has_store && self.config("filter.lfs.clean")?.is_some())
    }

    /// Does what the hook of Git LFS does, given the arguments and the input that git gave a pre-push hook.
    pub fn upload_large_files_of_push(&self, remote: &str, url: &str, updates: &str) -> Result<()> {
        self.git().args(["lfs", "pre-push", "--", remote, url]).input(updates).bytes().map(drop)
    }

    /// For Gantry's own pushes, which run no hook.
    pub(super) fn push_large_files(&self, url: &str, refs: &[(Oid, String)]) -> Result<()> {
        if !self.has_large_files()? {
            return Ok(());
        }
        // It takes a path only as a URL.
        let remote = match self.root()?.join(url).canonicalize() {
            Ok(path) if self.git().args(["remote", "get-url", "--", url]).answer()?.is_none() => {
                format!("file://{}", path.display())
            }
            _ => url.to_owned(),
        };
        let commits = refs.iter().map(|(commit, _)| commit.to_string());
        self.online().args(["lfs", "push", "--", &remote]).args(commits).bytes().map(drop)
    }
}
