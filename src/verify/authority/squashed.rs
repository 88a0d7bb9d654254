//! A squash puts a mission on the base without its commits, so a branch that was stacked on them still has them.

use crate::finding::Result;
use crate::git::{Fork, Oid, Repo};
use crate::law::{catalog, layout};

/// Each try starts git, and the commit to find is nearly always the first or the second.
const MOST_TRIES: usize = 10;

/// The newest commit below `tips` that ends a finished mission, and whose changes the base holds in full.
/// Merging it would change nothing, so all that can land is what follows it.
pub fn landed_part(repo: &Repo, base: Oid, fork: &Fork, tips: &[Oid]) -> Result<Option<Oid>> {
    let &[merge_base] = &fork.merge_bases[..] else { return Ok(None) };
    let (at_base, origin) = (repo.snapshot(base)?, repo.snapshot(merge_base)?);
    let mut landed = Vec::new();
    for change in at_base.changes_under(layout::MISSIONS, &origin)? {
        if change.new.is_some() && repo.snapshot(tips[0])?.entry(&change.path)? == change.new {
            landed.push(change);
        }
    }
    let is_finished =
        |path: &str| catalog::is_mission_path(path) && catalog::is_complete(&at_base, path) == Ok(true);
    if !landed.iter().any(|change| is_finished(&change.path)) {
        return Ok(None);
    }

    let mut tries = 0;
    for commit in fork.commits.iter().rev() {
        let missions = repo.snapshot(commit.id)?.changes_under(layout::MISSIONS, &origin)?;
        if missions.is_empty() || !missions.iter().all(|change| landed.contains(change)) {
            continue;
        }
        // Platforms differ in how they merge the shared log.
        let added = repo.snapshot(repo.commit_merge(base, commit.id)?)?.changes_since(&at_base)?;
        if added.iter().all(|change| change.path == layout::LOG) {
            // If the whole branch has landed, nothing is stacked on it.
            return Ok(Some(commit.id).filter(|id| !tips.contains(id)));
        }
        tries += 1;
        if tries == MOST_TRIES {
            break;
        }
    }
    Ok(None)
}
