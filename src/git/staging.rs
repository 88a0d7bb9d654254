//! What is staged, and what differs from it on disk.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::{ExactPaths, Oid, Repo, places};
use crate::files;
use crate::finding::{Context, Result};

impl Repo {
    /// Whether some file has a staged change, and is different again on disk.
    pub fn has_partly_staged_files(&self) -> Result<bool> {
        let changed = |flag: Option<&str>| {
            let diff = self.git().args(["--no-optional-locks", "diff", "--name-only", "--no-renames", "-z"]);
            let listing = diff.args(flag).bytes()?;
            let paths = listing.split(|&byte| byte == 0).filter(|path| !path.is_empty());
            Result::Ok(paths.map(<[u8]>::to_vec).collect::<HashSet<_>>())
        };
        let staged = changed(Some("--cached"))?;
        Ok(!staged.is_empty() && !staged.is_disjoint(&changed(None)?))
    }

    pub fn staged_paths(&self) -> Result<Vec<String>> {
        self.git()
            .args(["--no-optional-locks", "diff", "--cached", "--name-only", "--no-renames", "-z"])
            .paths()
    }

    /// The paths at which the work tree may differ from `commit`, without those that git ignores.
    pub fn paths_changed_since(&self, commit: Oid) -> Result<ExactPaths> {
        let diff = self.git().without_hooks().args([
            "diff",
            "--name-only",
            "--no-renames",
            "--ignore-submodules=all",
            "-z",
        ]);
        let tracked = diff.args([&commit.to_string(), "--"]).bytes()?;
        let untracked = self.git().args(["ls-files", "-z", "--others", "--exclude-standard"]).bytes()?;
        Ok(ExactPaths::from_listing(&[tracked, untracked].concat()))
    }

    /// Has git take these files for unchanged, or overlook them if they are untracked.
    pub fn overlook(&self, paths: &ExactPaths) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let tracked = ExactPaths::from_listing(&self.git().args(["ls-files", "-z"]).bytes()?);
        let tracked: ExactPaths = tracked.iter().filter(|path| paths.covers(path)).map(Into::into).collect();
        let update = self.git().args(["update-index", "--assume-unchanged", "-z", "--stdin"]);
        update.input(tracked.to_listing()).bytes()?;
        let rule = |path: &Path| format!("\n{}\n", places::rule_for(&path.to_string_lossy()));
        let file = self.common_dir.join("info/exclude");
        let mut rules = files::empty_if_missing(files::read(&file)).trying_to("read git's info/exclude")?;
        rules.extend(paths.iter().map(rule).collect::<String>().bytes());
        fs::create_dir_all(self.common_dir.join("info"))
            .and_then(|()| fs::write(file, rules))
            .trying_to("add to git's info/exclude")
    }
}
