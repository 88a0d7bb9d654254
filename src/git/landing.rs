//! Moving one of the user's branches forward, which they may have checked out.

use std::process::Command;

use super::{Oid, Repo};
use crate::finding::{Context, Result};

impl Repo {
    /// Moves `branch`, and the files of its checkout with it. Git refuses if uncommitted files are in the way, and
    /// then nothing has changed. The user's hooks see the new files, so `confine` gets the git that starts them,
    /// and the checkout. Its result is returned, along with what the hooks printed.
    pub fn fast_forward<T>(
        &self,
        branch: &str,
        (from, to): (Oid, Oid),
        confine: impl FnOnce(&mut Command, &Repo) -> Result<T>,
    ) -> Result<Option<(T, Vec<u8>)>> {
        let (refname, target) = (format!("refs/heads/{branch}"), to.to_string());
        if self.is_being_rebased(&refname) {
            return Err("a rebase of it is unfinished, and would drop the work").trying_to("move the branch");
        }
        let Some(path) = self.work_tree_on(branch)? else {
            return self
                .git()
                .args(["update-ref", &refname, &target, &from.to_string()])
                .bytes()
                .map(|_| None);
        };
        let checkout = Repo { mark: self.mark.clone(), ..Repo::open(&path)? };
        let was_staged = checkout.has_staged(from, to)?;
        let (git, confinement) = checkout.git().prepared_by(|command| confine(command, &checkout))?;
        let merge =
            git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false", "merge", "--quiet", "--ff-only"]);
        let result =
            merge.args(["--no-autostash", "--no-overwrite-ignore", "--no-squash", &target]).successful();
        // Git moves the files first, and leaves them staged if it then cannot move the branch.
        if result.is_err() && !was_staged && checkout.has_staged(from, to)? {
            checkout.carry_files(to, from)?;
        }
        Ok(Some((confinement, result?.stderr)))
    }

    /// HEAD is detached meanwhile, so no work tree seems to be on the branch.
    fn is_being_rebased(&self, refname: &str) -> bool {
        let linked = std::fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let mut notes = git_dirs
            .flat_map(|dir| ["rebase-merge", "rebase-apply"].map(|name| dir.join(name).join("head-name")));
        notes.any(|file| crate::files::read_utf8(&file).is_ok_and(|name| name.trim_end() == refname))
    }

    /// Whether the index has every change between the two commits, and HEAD does not.
    fn has_staged(&self, from: Oid, to: Oid) -> Result<bool> {
        let changes = self.snapshot(to)?.changes_since(&self.snapshot(from)?)?;
        let has_all =
            |differing: super::ExactPaths| changes.iter().all(|it| !differing.covers(it.path.as_ref()));
        Ok(has_all(self.staged_unlike(to)?) && !has_all(self.staged_unlike(self.head()?)?))
    }
}
