//! Finding commits by the paths that they change. Git does this, since it has the commit graph's filters.

use super::command::parse_id;
use super::{Commit, Oid, Repo};
use crate::finding::Result;

impl Repo {
    /// The commits of `tips`, other than merges, that change something in `folder`. Oldest first.
    pub fn commits_changing(&self, tips: &[Oid], folder: &str) -> Result<Vec<Oid>> {
        self.list_commits(tips, &["--full-history", "--no-merges", "--date-order"], &[folder])
    }

    /// The commits by which `tip` itself gained a change in one of `folders`: a merge stands for all that
    /// it brought. Oldest first.
    pub fn first_parents_changing(&self, tip: Oid, folders: &[&str]) -> Result<Vec<Oid>> {
        self.list_commits(&[tip], &["--first-parent"], folders)
    }

    fn list_commits(&self, tips: &[Oid], options: &[&str], folders: &[&str]) -> Result<Vec<Oid>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let tips: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        let git = self.git().args(["rev-list", "--reverse"]).args(options).args(["--stdin", "--"]);
        git.args(folders).input(tips).text()?.lines().map(|line| parse_id(line.as_bytes())).collect()
    }

    /// The path of each file that any branch has ever added to `folder`.
    pub fn paths_ever_in(&self, folder: &str) -> Result<Vec<String>> {
        let log = (self.git().args(["log", "--branches", "--remotes", "--no-show-signature", "--no-follow"]))
            .args(["--full-history", "--no-renames", "--diff-filter=A", "--name-only", "--format=", "-z"])
            .args(["--", folder])
            .text()?;
        Ok(log.split(['\0', '\n']).filter(|path| !path.is_empty()).map(str::to_owned).collect())
    }
}

impl Commit {
    /// When it was written, which a rebase keeps.
    pub fn written_at(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_second(self.author_time).unwrap_or_default()
    }

    pub fn committed_at(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_second(self.time).unwrap_or_default()
    }
}
