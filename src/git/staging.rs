//! What is staged, and a stage of its own for a pre-commit hook to look at.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Oid, Repo};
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

    /// Returns the variables under which git sees this work tree with HEAD at `head` and the files of
    /// `staged` in the index. They lead to `folder`, so the real HEAD and index stay as they are.
    pub fn stage_aside(&self, folder: &Path, head: Oid, staged: Oid) -> Result<Vec<(&'static str, PathBuf)>> {
        let _ = fs::remove_dir_all(folder);
        // This is the layout of a linked work tree's git directory, for either way of storing refs.
        fs::create_dir_all(folder.join("reftable"))
            .and_then(|()| {
                fs::write(folder.join("commondir"), self.common_dir.as_os_str().as_encoded_bytes())
            })
            .and_then(|()| fs::write(folder.join("HEAD"), format!("{head}\n")))
            .trying_to("stage the work for the pre-commit hook")?;
        let variables = vec![
            ("GIT_DIR", folder.to_owned()),
            ("GIT_WORK_TREE", self.root()?.to_owned()),
            ("GIT_INDEX_FILE", folder.join("index")),
        ];
        let git =
            || variables.iter().fold(self.git().without_hooks(), |git, (name, path)| git.env(name, path));
        git().args(["update-ref", "--no-deref", "HEAD", &head.to_string()]).bytes()?;
        git().args(["read-tree", &staged.to_string()]).bytes()?;
        git().args(["update-index", "-q", "--refresh"]).output()?;
        Ok(variables)
    }
}
