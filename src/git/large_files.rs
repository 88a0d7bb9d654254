//! Git LFS uploads large files from a pre-push hook of its own. These calls stand in where that hook does not run.

use std::path::Path;

use super::{Oid, Repo};
use crate::files;
use crate::finding::{Context, Result};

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

    /// Copies the large files that this clone lacks from `store`, the `lfs/objects` of another.
    pub(super) fn take_large_files(&self, store: &Path) -> Result<()> {
        let own =
            self.common_dir.join(self.config("lfs.storage")?.unwrap_or("lfs".to_owned())).join("objects");
        for file in ignore::WalkBuilder::new(store).standard_filters(false).build().flatten() {
            let copy = own.join(file.path().strip_prefix(store).unwrap_or(file.path()));
            if file.file_type().is_some_and(|kind| kind.is_file()) && !copy.exists() {
                files::copy(file.path(), &copy).trying_to("copy a file of Git LFS")?;
            }
        }
        Ok(())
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
