//! Moves leftovers out of the work tree while a command runs, and back afterwards.
//!
//! They are renamed and never copied, so after a kill each is whole in one of the two places.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Record, listing};
use crate::finding::{Context, Result};
use crate::git::Oid;
use crate::run::context::RunContext;
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;
use crate::{files, gate};

/// On the work tree's file system, and where no test runner collects files.
fn folder(context: &RunContext) -> PathBuf {
    context.root.with_added_extension("set-aside")
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to.parent().unwrap_or(to)).and_then(|()| fs::rename(from, to))
}

/// Those of `paths` that a gate can do without: no installed packages, no caches, and nothing that git tracks.
fn movable<'p>(
    work_tree: &WorkTree,
    boundary: Oid,
    paths: impl IntoIterator<Item = &'p String>,
) -> Result<Vec<PathBuf>> {
    let (repo, root) = (work_tree.repo(), work_tree.repo().root()?);
    let mut paths: Vec<PathBuf> = paths.into_iter().map(PathBuf::from).collect();
    paths.retain(|path| !gate::is_replaceable(root, path));
    if paths.is_empty() {
        return Ok(paths);
    }
    let in_submodules = repo.uncommitted_in_submodules()?.into_iter();
    let edits: HashSet<PathBuf> =
        in_submodules.filter(|file| !file.is_ignored).map(|file| file.path).collect();
    paths.retain(|path| !edits.contains(path));
    gate::hidden_among(&repo.snapshot(boundary)?, &paths)
}

/// With the leftovers out of the way, what `setup` makes is known to be its own, even under the same name.
pub fn set_aside_for_setup(context: &RunContext, journal: &Journal, work_tree: &WorkTree) -> Result<()> {
    let mut record = Record::read(context);
    if record.before.is_none() && record.by_agents.is_empty() {
        return Ok(());
    }
    record.settle(&listing(work_tree)?);
    record.write(context)?;
    for path in movable(work_tree, journal.progress().boundary()?, &record.by_agents)? {
        // What cannot be moved stays a leftover.
        let _ = rename(&context.root.join(&path), &folder(context).join(&path));
    }
    Ok(())
}

/// Puts back what is set aside, also after a kill. An agent's file that has been made anew is kept elsewhere.
pub fn put_back(context: &RunContext, journal: &mut Journal) -> Result<()> {
    let folder = folder(context);
    if !exists(&folder) {
        return Ok(());
    }
    let mut record = Record::read(context);
    let mut displaced = Vec::new();
    for path in record.by_agents.iter().filter(|path| exists(&folder.join(path))) {
        if exists(&context.root.join(path)) {
            displaced.push(path.clone());
        } else {
            rename(&folder.join(path), &context.root.join(path))
                .trying_to(format_args!("put back {path}"))?;
        }
    }
    if displaced.is_empty() {
        return files::remove(&folder).trying_to(format_args!("remove {}", folder.display()));
    }
    let kept = folder.with_extension(format!("replaced-{:08x}", fastrand::u32(..)));
    fs::rename(&folder, &kept).trying_to("keep the files that `setup` has replaced")?;
    displaced.iter().for_each(|path| _ = record.by_agents.remove(path));
    let displaced = crate::text::list(displaced);
    journal
        .note(format!("`setup` has replaced {displaced}; what an agent had made is in {}", kept.display()));
    record.write(context)
}
