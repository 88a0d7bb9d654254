//! Noticing that an agent has edited the plan.

use super::context::{RunContext, StepInput};
use super::directory::{Id, RunProgress, Store, TreeWriter};
use crate::finding::Result;
use crate::git::{Oid, TreeEntry};
use crate::pattern::machine::RunPath;
use crate::text;

/// Stores a tree that holds just this file or folder, at its own path.
fn store_tree(context: &RunContext, store: &mut Store, place: &RunPath) -> Result<Oid> {
    let mut entry = store.put(&context.path_of(place))?;
    for name in place.path().rsplit('/').filter(|name| !name.is_empty()) {
        let children = Vec::from_iter(entry.map(|entry| (name.into(), entry)));
        entry = Some(TreeEntry::folder(store.repo().write_tree(children)?));
    }
    match entry {
        Some(entry) => Ok(entry.id),
        None => store.repo().write_tree(Vec::new()),
    }
}

/// Accepts, as they are, the files that have just become part of the plan.
pub(super) fn track(context: &RunContext, store: &mut Store, progress: &mut RunProgress) -> Result<()> {
    if context.programs.of(&progress.stage).all_steps().all(|step| step.plan_handler().is_none()) {
        return Ok(());
    }
    let watched = progress.position.plan_files();
    progress.plan.retain(|(place, _)| watched.contains(place));
    for place in watched {
        if progress.plan.iter().all(|(known, _)| known != place) {
            progress.plan.push((place.clone(), Id(store_tree(context, store, place)?)));
        }
    }
    Ok(())
}

/// Stores the plan's files again. A run that was fetched from a remote has the ids of the accepted
/// plan, but not its objects.
pub(super) fn store_accepted(context: &RunContext, store: &mut Store, progress: &RunProgress) -> Result<()> {
    for (place, _) in &progress.plan {
        store_tree(context, store, place)?;
    }
    Ok(())
}

/// Returns a digest of how the plan differs from the accepted one, if it does, and writes the patch
/// for the pattern's handler.
pub(super) fn observe(
    context: &RunContext,
    store: &mut Store,
    progress: &RunProgress,
) -> Result<Option<String>> {
    let mut patch = Vec::new();
    let mut versions = String::new();
    for (place, Id(accepted)) in &progress.plan {
        let now = store_tree(context, store, place)?;
        if now != *accepted {
            versions += &now.to_string();
            let heading = format!(
                "# {} has changed. The paths below count from {}\n",
                context.path_of(place).display(),
                context.base_of(place).display()
            );
            patch.extend(heading.bytes());
            patch.extend(store.repo().patch(*accepted, now).unwrap_or_default());
        }
    }
    if versions.is_empty() {
        return Ok(None);
    }
    context.write_step_input(StepInput::PlanDiff, &patch)?;
    Ok(Some(text::sha256(versions)))
}
