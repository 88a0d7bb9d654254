//! Writes, made by git itself so that the user's hooks, filters and signing apply.

use std::borrow::Cow;
use std::path::Path;

use super::command::{is_usage_error, parse_id, reason};
use super::{Commit, Environment, Git, Oid, Repo};
use crate::finding::{Context, Result};

/// A variable by which git's hooks know a commit of Gantry's own, which has had its approval already.
pub const OWN_COMMIT: &str = "GANTRY_OWN_COMMIT";

pub fn init(directory: &Path) -> Result<()> {
    let git = Git::new(directory, Environment::Isolated);
    git.args(["init", "--quiet", "--initial-branch=main"]).bytes()?;
    Ok(())
}

impl Repo {
    /// Commits these paths as they are on disk, and leaves whatever else is staged alone.
    pub fn commit_paths(&self, paths: &[String], message: &str, sign: bool) -> Result<Oid> {
        let literal = || paths.iter().map(|path| format!(":(literal){path}"));
        self.git().args(["add", "--sparse", "--"]).args(literal()).bytes()?;
        (self.git().env(OWN_COMMIT, "1").args(["commit", "--quiet", "--only", "--message", message]))
            .args(sign.then_some("--gpg-sign"))
            .arg("--")
            .args(literal())
            .bytes()?;
        self.head()
    }

    /// Removes a file that HEAD lacks, from the disk and from the index.
    pub fn discard_new_file(&self, path: &str) -> Result<()> {
        let literal = format!(":(literal){path}");
        self.git().args(["rm", "-qf", "--sparse", "--ignore-unmatch", "--", &literal]).bytes()?;
        self.git().args(["clean", "-qfx", "--", &literal]).bytes().map(drop)
    }

    /// A commit that changes nothing, whatever is staged.
    pub fn commit_nothing(&self, message: &str, sign: bool) -> Result<Oid> {
        let commit = self.git().args(["commit", "--quiet", "--only", "--allow-empty", "--message", message]);
        commit.args(sign.then_some("--gpg-sign")).bytes()?;
        self.head()
    }

    /// Moves `refname` from `parent` to a new commit of one file, unless something else moved it first.
    pub fn append_to_ref(
        &self,
        refname: &str,
        parent: Option<Oid>,
        (name, content): (&str, &str),
        message: &str,
        sign: bool,
    ) -> Result<bool> {
        let blob = self.git().args(["hash-object", "-w", "--stdin"]).input(content).id()?;
        let tree = self.git().arg("mktree").input(format!("100644 blob {blob}\t{name}\n")).id()?;
        let mut commit =
            self.commit_tree(tree, parent.as_slice(), message).args(sign.then_some("--gpg-sign"));
        if self.author()?.is_none() {
            commit = commit.by(&Identity::GANTRY);
        }
        let (new, old) = (commit.id()?.to_string(), parent.map(|id| id.to_string()).unwrap_or_default());
        Ok(self.git().args(["update-ref", refname, &new, &old]).answer()?.is_some())
    }

    /// The merge commit that `git commit` would make of the index now. No ref leads to it.
    pub fn commit_index(&self, parents: &[Oid]) -> Result<Oid> {
        let tree = self.git().arg("write-tree").id()?;
        self.commit_tree(tree, parents, "Merge").id()
    }

    /// Git's own merge of two commits, with any conflict markers left in. No ref leads to it.
    pub fn commit_merge(&self, ours: Oid, theirs: Oid) -> Result<Oid> {
        self.commit_tree(self.merged_tree(ours, theirs)?.0, &[ours, theirs], "Merge")
            .by(&Identity::GANTRY)
            .id()
    }

    /// The tree, and whether it came without a conflict.
    pub fn merged_tree(&self, ours: Oid, theirs: Oid) -> Result<(Oid, bool)> {
        let merge = self.git().synced().args([
            "merge-tree",
            "--write-tree",
            "--no-messages",
            "--allow-unrelated-histories",
        ]);
        let output = merge.args([ours, theirs].map(|id| id.to_string())).output()?;
        match parse_id(output.stdout.split(|&byte| byte == b'\n').next().unwrap_or_default()) {
            Ok(tree) => Ok((tree, output.status.success())),
            Err(_) if is_usage_error(&output) => self.merged_tree_by_old_git(ours, theirs),
            Err(_) => Err(reason(&output)).trying_to("merge two commits"),
        }
    }

    pub fn set_ref(&self, refname: &str, commit: Oid) -> Result<()> {
        self.objects.sync_names()?;
        self.git().without_hooks().synced().args(["update-ref", refname, &commit.to_string()]).bytes()?;
        // With reftable there is no such folder, and git has synced its table.
        let _ = crate::files::sync(&self.common_dir.join(refname).with_file_name(""));
        Ok(())
    }

    /// Does nothing unless the ref is at `commit`.
    pub fn delete_ref(&self, refname: &str, commit: Oid) -> Result<()> {
        self.git().without_hooks().args(["update-ref", "-d", refname, &commit.to_string()]).output().map(drop)
    }

    /// Like a cherry-pick, and `None` on a conflict. The same two commits always give the same copy.
    pub fn copy_onto(&self, commit: &Commit, onto: Oid) -> Result<Option<Oid>> {
        if commit.parents == [onto] {
            return Ok(Some(commit.id));
        }
        // With this stand-in, the commit's own parent is the base of the merge.
        let ours = self.write_commit(self.commit(onto)?.tree, &commit.parents, "Copy")?;
        let (tree, true) = self.merged_tree(ours, commit.id)? else { return Ok(None) };
        let copy = self
            .commit_tree(tree, &[onto], &self.message(commit)?)
            .arg("--no-gpg-sign")
            .by(&Identity::GANTRY);
        let copy =
            copy.env("GIT_AUTHOR_NAME", &commit.author_name).env("GIT_AUTHOR_EMAIL", &commit.author_email);
        let date = |seconds: i64| format!("@{seconds} +0000");
        copy.env("GIT_AUTHOR_DATE", date(commit.author_time))
            .env("GIT_COMMITTER_DATE", date(commit.time))
            .id()
            .map(Some)
    }

    /// A commit for a branch, which no ref leads to yet.
    pub fn commit_as(
        &self,
        author: &Identity,
        tree: Oid,
        parents: &[Oid],
        message: &str,
        sign: bool,
    ) -> Result<Oid> {
        self.commit_tree(tree, parents, &format!("{message}\n"))
            .args(sign.then_some("--gpg-sign"))
            .by(author)
            .id()
    }

    pub(super) fn commit_tree(&self, tree: Oid, parents: &[Oid], message: &str) -> Git {
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        self.git().synced().args(["commit-tree", &tree.to_string()]).args(parents).input(message)
    }
}

#[derive(Debug, Clone)]
pub struct Identity {
    pub name: Cow<'static, str>,
    pub email: Cow<'static, str>,
}

impl Identity {
    /// For commits that are nobody's work.
    pub const GANTRY: Self =
        Self { name: Cow::Borrowed("Gantry"), email: Cow::Borrowed("gantry@gantry.invalid") };
}

impl Git {
    pub(super) fn by(self, identity: &Identity) -> Self {
        ["AUTHOR", "COMMITTER"].into_iter().fold(self, |git, role| {
            git.env(&format!("GIT_{role}_NAME"), &*identity.name)
                .env(&format!("GIT_{role}_EMAIL"), &*identity.email)
        })
    }
}

/// Git's three-way merge of one file, or `None` on a conflict.
pub fn merge_text(ancestor: &[u8], ours: &[u8], theirs: &[u8]) -> Result<Option<Vec<u8>>> {
    let directory = tempfile::tempdir().trying_to("make a temporary folder")?;
    let files = [("ours", ours), ("ancestor", ancestor), ("theirs", theirs)];
    for (name, content) in files {
        std::fs::write(directory.path().join(name), content).trying_to("write a temporary file")?;
    }
    let output = Git::new(directory.path(), Environment::Isolated)
        .args(["merge-file", "--stdout"])
        .args(files.map(|(name, _)| name))
        .output()?;
    Ok(output.status.success().then_some(output.stdout))
}
