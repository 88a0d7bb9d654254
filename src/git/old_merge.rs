//! Merging two commits with a git older than 2.38, which has no `merge-tree --write-tree`.

use std::fs;

use super::command::reason;
use super::{Oid, Repo};
use crate::finding::{Context, Result};

impl Repo {
    /// Like [`Repo::merged_tree`]. The merge gets an index and an empty work tree of its own, in which git
    /// writes only the files that it changes.
    pub(super) fn merged_tree_by_old_git(&self, ours: Oid, theirs: Oid) -> Result<(Oid, bool)> {
        let scratch = tempfile::tempdir().trying_to("make a temporary folder")?;
        let (index, files) = (scratch.path().join("index"), scratch.path().join("files"));
        fs::create_dir(&files).trying_to("make a temporary folder")?;
        let git = || {
            self.git()
                .without_hooks()
                .on_whole_work_tree(&files)
                .arg("-C")
                .arg(&files)
                .env("GIT_DIR", &self.git_dir)
                .env("GIT_INDEX_FILE", &index)
        };
        let [ours, theirs] = [ours, theirs].map(|id| id.to_string());
        git().args(["read-tree", &ours]).bytes()?;
        let merge = git().args(["merge-recursive", "--", &ours, &theirs]).output()?;
        match merge.status.code() {
            Some(0) => return Ok((git().arg("write-tree").id()?, true)),
            Some(1) => {}
            _ => return Err(reason(&merge)).trying_to("merge two commits"),
        }
        let conflicts = git().args(["diff-files", "--name-only", "--diff-filter=U", "-z"]).bytes()?;
        // Where git kept our version, it wrote nothing. This fills those in, and fails for the others.
        git().args(["checkout-index", "-q", "--stage=2", "-z", "--stdin"]).input(&*conflicts).output()?;
        let record = git().args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        record.input(conflicts).bytes()?;
        Ok((git().arg("write-tree").id()?, false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process;

    /// Newer gits still have the old way, so the two can be compared.
    #[test]
    fn it_gives_the_tree_that_merge_tree_gives() {
        for (ours, theirs, is_clean) in [
            ("sed -i.bak s/^1$/one/ a", "sed -i.bak s/^9$/nine/ a", true),
            ("git mv a moved", "echo 10 >> a && chmod +x b && ln -s b link", true),
            ("echo x >> log", "echo y >> log && git rm -q b", true),
            ("echo x >> a", "echo y >> a && echo new > c", false),
            ("echo x >> a", "git rm -q a", false),
            ("git rm -q a", "echo y >> a", false),
            ("echo x > c", "echo y > c", false),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let script = format!(
                "save() {{ rm -f *.bak && git add -A && git -c user.name=A -c user.email=a@example.com commit -qm x; }}
                git init -q && seq 9 > a && echo b > b && echo log > log && echo 'log merge=union' > .gitattributes
                save && git switch -qc ours && {ours} && save && git switch -qc theirs HEAD~ && {theirs} && save"
            );
            let mut shell = process::shell(&script, folder.path());
            assert!(shell.env("GIT_CONFIG_GLOBAL", "/dev/null").status().unwrap().success());
            let repo = Repo::open(folder.path()).unwrap();
            let [our_id, their_id] = ["ours", "theirs"].map(|name| repo.resolve(name).unwrap().unwrap());
            let (tree, _) = repo.merged_tree(our_id, their_id).unwrap();
            assert_eq!(
                repo.merged_tree_by_old_git(our_id, their_id).unwrap(),
                (tree, is_clean),
                "{ours}; {theirs}"
            );
            assert_eq!(repo.git().args(["status", "--porcelain"]).text().unwrap(), "");
        }
    }
}
