//! Moves leftovers out of the work tree while a command runs, and back afterwards.
//!
//! They are renamed and never copied, so after a kill each is whole in one of the two places.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Leftovers, Maker, Paths, listing};
use crate::finding::{Context, Result};
use crate::git::{self, Oid};
use crate::run::context::RunContext;
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;
use crate::{files, gate, text};

/// On the work tree's file system, and where no test runner collects files.
fn folder(context: &RunContext) -> PathBuf {
    if context.manifest.in_place {
        git::git_dir_of(&context.root).join(format!("gantry-{}.set-aside", context.run_dir.name))
    } else {
        context.root.with_added_extension("set-aside")
    }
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
    let mut paths: Vec<PathBuf> = paths.into_iter().map(|path| path.trim_end_matches('/').into()).collect();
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

#[derive(Default)]
pub struct SetAside {
    pub moved: Vec<PathBuf>,
    /// What could not be moved, such as a folder on another file system.
    pub stuck: Vec<PathBuf>,
    /// Some of it was there already when the last gate began, so that gate's pass may have needed it.
    pub was_seen_by_last_gate: bool,
}

fn set_aside(
    context: &RunContext,
    journal: &Journal,
    work_tree: &WorkTree,
    record: &Leftovers,
    files: &Paths,
) -> Result<SetAside> {
    let (boundary, aside) = (journal.progress().boundary()?, folder(context));
    let mut result = SetAside::default();
    for path in movable(work_tree, boundary, files)? {
        let has_moved = rename(&context.root.join(&path), &aside.join(&path)).is_ok();
        if has_moved { &mut result.moved } else { &mut result.stuck }.push(path);
    }
    // Inner folders come first. One that still holds something stays.
    for path in movable(work_tree, boundary, &record.bare_folders)?.into_iter().rev() {
        fs::create_dir_all(aside.join(&path)).trying_to("set an empty folder aside")?;
        if fs::remove_dir(context.root.join(&path)).is_ok() {
            result.moved.push(path);
        }
    }
    let is_new: HashSet<&Path> = record.by_last_gate.iter().map(Path::new).collect();
    result.was_seen_by_last_gate = result.moved.iter().any(|path| !is_new.contains(path.as_path()));
    Ok(result)
}

/// With the leftovers out of the way, what `setup` makes is known to be its own, even under the same name.
pub fn set_aside_for_setup(context: &RunContext, journal: &Journal, work_tree: &WorkTree) -> Result<()> {
    let mut record = Leftovers::read(context);
    record.settle(&listing(work_tree)?);
    record.write(context)?;
    set_aside(context, journal, work_tree, &record, &(&record.by_agents | &record.by_gates)).map(drop)
}

/// Sets aside what gates have made, and empty folders, so that the last gates can still run in the work tree.
/// An agent's files may be all that there is of its work, so a gate that must not see them runs elsewhere.
pub fn set_aside_for_last_gates(
    context: &RunContext,
    journal: &Journal,
    work_tree: &WorkTree,
) -> Result<SetAside> {
    super::before_step(context, work_tree, Maker::Gate)?;
    let record = Leftovers::read(context);
    set_aside(context, journal, work_tree, &record, &record.by_gates)
}

/// Puts back what is set aside, also after a kill, unless it has been made anew.
pub fn put_back(context: &RunContext, journal: &mut Journal) -> Result<()> {
    let aside = folder(context);
    if !exists(&aside) {
        return Ok(());
    }
    let mut record = Leftovers::read(context);
    let is_aside = |path: &&String| exists(&aside.join(path));
    let files = record.by_agents.iter().chain(&record.by_gates).filter(is_aside);
    let is_made_anew = |path: &&String| exists(&context.root.join(path));
    let (mut made_anew, missing): (Vec<_>, Vec<_>) = files.partition(is_made_anew);
    let (folders_made_anew, missing_folders): (Vec<_>, Vec<_>) =
        record.bare_folders.iter().filter(is_aside).partition(is_made_anew);
    for path in missing {
        rename(&aside.join(path), &context.root.join(path)).trying_to(format_args!("put back {path}"))?;
    }
    for path in missing_folders {
        // A file may have taken its name, and an empty folder is no loss.
        let _ = fs::create_dir_all(context.root.join(path));
    }
    let of_agents = Vec::from_iter(made_anew.iter().filter(|path| record.by_agents.contains(**path)));
    if of_agents.is_empty() {
        files::remove(&aside).trying_to(format_args!("remove {}", aside.display()))?;
    } else {
        let kept = aside.with_extension(format!("replaced-{:08x}", fastrand::u32(..)));
        fs::rename(&aside, &kept).trying_to("keep the files that `setup` has replaced")?;
        let names = text::list(of_agents);
        journal
            .note(format!("`setup` has replaced {names}; what an agent had made is in {}", kept.display()));
    }
    // With no gate in flight, it is `setup` that has made them.
    if record.before.is_none() {
        made_anew.extend(folders_made_anew);
        let of_setup: Paths = made_anew.into_iter().cloned().collect();
        record.retain(|path| !of_setup.contains(path));
    }
    record.write(context)
}
