//! The trusted commit that a change is measured from.

use crate::finding::{Code, Result, fail};
use crate::git::{self, Branch, Oid, Repo};
use crate::text;

#[derive(Debug, Clone)]
pub struct Base {
    pub id: Oid,
    /// What to call it in messages.
    pub label: String,
    pub certainty: Certainty,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Certainty {
    /// A person or a platform named it, or nothing else could be it.
    Known,
    /// It is the nearest trusted branch. The work itself is on the branch `work`, if that is known.
    Nearest { work: Option<String> },
}

impl Base {
    pub fn named(repo: &Repo, revision: &str) -> Result<Self> {
        match repo.resolve(revision)? {
            Some(id) => Ok(Self::labelled(id, revision)),
            None => missing(repo, format!("the base `{revision}` is not a commit in this repository")),
        }
    }

    /// The command that moves the commits after `commit` onto the base.
    pub fn rebase_command(&self, commit: Oid) -> String {
        let onto = if self.label.contains(' ') { git::short(self.id) } else { text::shell_word(&self.label) };
        format!("git rebase --onto {onto} {}", git::short(commit))
    }

    pub fn at(id: Oid) -> Self {
        Self::labelled(id, git::short(id))
    }

    pub fn labelled(id: Oid, label: impl Into<String>) -> Self {
        Self { id, label: label.into(), certainty: Certainty::Known }
    }
}

impl From<&Branch> for Base {
    fn from(branch: &Branch) -> Self {
        Self::labelled(branch.id, &branch.label)
    }
}

fn missing<T>(repo: &Repo, message: String) -> Result<T> {
    const REFSPEC: &str = "origin '+refs/heads/*:refs/remotes/origin/*'";
    if repo.is_shallow() {
        let hint = format!("this clone is shallow: run `git fetch --unshallow {REFSPEC}`");
        return fail(Code::ShallowHistory, message, hint);
    }
    let hint = format!("name an existing commit with `--base <rev>`, or fetch it: `git fetch {REFSPEC}`");
    fail(Code::UnknownBase, message, hint)
}

pub fn no_default_branch<T>(repo: &Repo) -> Result<T> {
    let message = "there is no default branch to compare with: no origin/HEAD, main or master";
    missing(repo, message.to_owned()).map_err(|mut error| {
        if error.code == Code::UnknownBase {
            error.hint = format!(
                "if it has another name, run `git remote set-head origin <name>`; else {}",
                error.hint
            );
        }
        error
    })
}
