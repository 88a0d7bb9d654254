//! Copies of untracked files that are about to be replaced or removed. They lie in the run directory's `kept`, which is
//! never pushed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::WorkTree;
use super::origins::{Record, Seen};
use crate::finding::{Context, Result};
use crate::gate::origin::{Origin, Surroundings};
use crate::git::{ExactPaths, Oid};
use crate::run::directory::RunDir;
use crate::run::journal::Journal;
use crate::{files, text};

impl WorkTree<'_> {
    /// Before `setup` runs again, copies the files of agents and of the operator, which it may replace. Large ones are
    /// left out, since `setup` runs after each merge.
    pub fn copy_before_setup(&self, journal: &Journal) -> Result<Vec<(PathBuf, Seen)>> {
        let (root, record) = (&self.context.root, self.origins.record());
        let is_copied = |path: &&PathBuf| {
            root.join(path).metadata().is_ok_and(|meta| meta.len() <= files::LARGEST_READ)
                && Surroundings::of(root, path) == Surroundings::Plain
        };
        let paths = Vec::from_iter(record.files(|origin| !origin.is_made_again()).filter(is_copied));
        paths.iter().try_for_each(|path| self.keep_copy(journal, path))?;
        Ok(paths.into_iter().map(|path| (path.clone(), record.paths[path])).collect())
    }

    /// Removes the copies of those files that `setup` has left alone, and names the others.
    pub fn report_replaced(&self, journal: &mut Journal, copied: Vec<(PathBuf, Seen)>) -> Result<()> {
        let folder = kept_folder(self, journal);
        let is_whole = |(path, seen): &(PathBuf, Seen)| self.origins.record().paths.get(path) == Some(seen);
        let (whole, replaced): (Vec<_>, Vec<_>) = copied.into_iter().partition(is_whole);
        for (path, _) in whole {
            files::remove(&folder.join(&path)).trying_to("remove a copy")?;
            // This ends at the first folder that holds something.
            let _ = path.ancestors().skip(1).try_for_each(|outer| fs::remove_dir(folder.join(outer)));
        }
        if !replaced.is_empty() {
            let names = text::list_paths(replaced.iter().map(|(path, _)| path));
            journal.note(format!("`setup` has replaced {names}; what was there is in {}", folder.display()));
        }
        Ok(())
    }

    /// Git overwrites an ignored file without asking. This keeps those that the files of `tree` are about to replace.
    pub(super) fn keep_what_is_in_the_way(&mut self, journal: &mut Journal, tree: Oid) -> Result<()> {
        let repo = self.repo();
        let now = repo.snapshot(journal.progress().boundary()?)?;
        let changes = repo.snapshot_of_tree(tree).changes_since(&now)?;
        let added: ExactPaths =
            changes.into_iter().filter(|it| it.old.is_none()).map(|it| it.path.into()).collect();
        drop(now);
        if added.is_empty() {
            return Ok(());
        }
        self.watch(Origin::Operator)?;
        let folders: BTreeSet<&Path> = added.iter().flat_map(Path::ancestors).collect();
        let at_risk = self.origins.record().files(|origin| !origin.is_made_again());
        let at_risk =
            Vec::from_iter(at_risk.filter(|path| added.covers(path) || folders.contains(path.as_path())));
        if !at_risk.is_empty() {
            at_risk.iter().try_for_each(|path| self.keep_copy(journal, path))?;
            let names = text::list_paths(&at_risk);
            let folder = kept_folder(self, journal);
            journal.note(format!(
                "tracked files take the place of {names}; what was there is in {}",
                folder.display()
            ));
        }
        Ok(())
    }

    fn keep_copy(&self, journal: &Journal, path: &Path) -> Result<()> {
        let (original, copy) = (self.context.root.join(path), kept_folder(self, journal).join(path));
        if original.symlink_metadata().is_ok_and(|meta| meta.is_file()) {
            let keep = || files::copy(&original, &copy).and_then(|()| files::sync(&copy));
            keep().trying_to(format_args!("keep a copy of {}", path.display()))?;
        }
        Ok(())
    }
}

fn kept_folder(work_tree: &WorkTree, journal: &Journal) -> PathBuf {
    work_tree.context.run_dir.folder.join(format!("kept/files-{}", journal.line_number()))
}

/// A file that the operator saves in the run's checkout while a gate runs looks like the gate's. So before what
/// gates have made at `place` is removed, it is copied, unless it is as large as a build. The copies get an ending
/// of their own, so that no test runner collects them.
pub(super) fn keep_small_files(run_dir: &RunDir, root: &Path, record: &Record, place: &Path) -> Result<()> {
    const MOST_FILES: usize = 20;
    const LARGEST: u64 = 1 << 20;
    let inside = record.at_or_below(place);
    let paths = Vec::from_iter(inside.filter(|(_, seen)| seen.0 == Origin::Gate && !seen.is_folder()));
    let is_small = |path: &Path| {
        root.join(path).symlink_metadata().is_ok_and(|meta| meta.is_file() && meta.len() <= LARGEST)
    };
    for (path, _) in paths.iter().filter(|(path, _)| paths.len() <= MOST_FILES && is_small(path)) {
        let copy = run_dir.folder.join("kept/from-gates").join(path.with_added_extension("kept"));
        files::copy(&root.join(path), &copy).trying_to(format_args!("keep a copy of {}", path.display()))?;
    }
    Ok(())
}
