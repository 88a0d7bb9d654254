//! Searching the whole history. Git does this, since it can read the commit graph instead of the commits.

use super::command::parse_id;
use super::{Commit, Oid, Repo};
use crate::finding::Result;

pub struct ListedCommit {
    pub id: Oid,
    pub tree: Oid,
    /// None at the edge of a shallow clone.
    pub parents: Vec<Oid>,
}

impl Repo {
    /// The commits of `tips`, newest first, and children before parents.
    pub fn list_commits(&self, tips: &[Oid]) -> Result<Vec<ListedCommit>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let tips: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        let git = self.git().args(["rev-list", "--date-order", "--no-commit-header", "--format=%H %T %P"]);
        let parse = |line: &str| {
            let mut ids = line.split_ascii_whitespace().map(|word| parse_id(word.as_bytes()));
            let mut next = || ids.next().unwrap_or_else(|| parse_id(b""));
            Ok(ListedCommit { id: next()?, tree: next()?, parents: ids.collect::<Result<_>>()? })
        };
        git.args(["--stdin", "--"]).input(tips).text()?.lines().map(parse).collect()
    }

    /// Whether a file of one of `commits` holds a line of `text` as whole words. It may be a secret, so it is no argument.
    pub fn any_file_holds(&self, commits: &[Oid], text: &str) -> Result<bool> {
        let grep = self.git().args([
            "grep",
            "--quiet",
            "--fixed-strings",
            "--word-regexp",
            "--no-recurse-submodules",
            "-f",
            "-",
        ]);
        Ok(grep.args(commits.iter().map(Oid::to_string)).arg("--").input(text.to_owned()).answer()?.is_some())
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
