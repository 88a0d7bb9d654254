//! Writes, made by git itself so that the user's hooks, filters and signing apply.

use std::path::Path;

use super::{Git, Oid, Repo};
use crate::finding::{Attempt, Result};

pub fn init(directory: &Path) -> Result<()> {
    let git = Git::new(directory, false);
    git.args(["init", "--quiet", "--initial-branch=main"]).bytes()?;
    Ok(())
}

impl Repo {
    /// Commits these paths as they are on disk, and leaves whatever else is staged alone.
    pub fn commit_paths(&self, paths: &[String], message: &str, sign: bool) -> Result<Oid> {
        let literal = || paths.iter().map(|path| format!(":(literal){path}"));
        self.git().args(["add", "--sparse", "--"]).args(literal()).bytes()?;
        (self.git().args(["commit", "--quiet", "--only", "--message", message]))
            .args(sign.then_some("--gpg-sign"))
            .arg("--")
            .args(literal())
            .bytes()?;
        self.head()
    }
}

/// Git's three-way merge of one file, or `None` on a conflict.
pub fn merge_text(ancestor: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Option<Vec<u8>>> {
    let directory = tempfile::tempdir().trying_to("make a temporary folder")?;
    let files = [("ours", ours), ("ancestor", ancestor), ("theirs", theirs)];
    for (name, content) in files {
        std::fs::write(directory.path().join(name), content).trying_to("write a temporary file")?;
    }
    let output = Git::new(directory.path(), false)
        .args(["merge-file", "--stdout"])
        .args(files.map(|(name, _)| name))
        .output()?;
    Ok(output.status.success().then_some(output.stdout))
}
