//! A squash puts a mission on the base without its commits, so a branch that was stacked on them still has them.

use std::collections::HashMap;

use crate::finding::Result;
use crate::git::{Change, Fork, Oid, Repo, TreeEntry};
use crate::law::{catalog, layout};

/// Each try starts git, and the commit to find is nearly always the first or the second.
const MOST_TRIES: usize = 10;

pub struct LandedPart {
    pub commit: Oid,
    /// The missions in it that the base has at another path.
    pub archived: Vec<String>,
}

/// The newest commit below `tips` that ends a finished mission, and whose changes the base holds in full.
/// Merging it would add nothing but copies of archived missions, so the only work that can land is what follows it.
pub fn landed_part(repo: &Repo, base: Oid, fork: &Fork, tips: &[Oid]) -> Result<Option<LandedPart>> {
    let &[merge_base] = &fork.merge_bases[..] else { return Ok(None) };
    let (at_base, origin) = (repo.snapshot(base)?, repo.snapshot(merge_base)?);
    let gained = at_base.changes_under(layout::MISSIONS, &origin)?;
    if gained.is_empty() {
        return Ok(None);
    }
    // By content, since the base may have archived the mission.
    let gained: HashMap<TreeEntry, &str> =
        gained.iter().filter_map(|change| Some((change.new?, &*change.path))).collect();
    let (mut landed, mut has_finished) = (Vec::new(), false);
    for change in repo.snapshot(tips[0])?.changes_under(layout::MISSIONS, &origin)? {
        let Some(path) = change.new.and_then(|entry| gained.get(&entry)) else { continue };
        let is_finished =
            || catalog::is_mission_path(path) && catalog::is_complete(&at_base, path) == Ok(true);
        let on_base = at_base.entry(&change.path)?;
        if on_base == change.new || (on_base.is_none() && is_finished()) {
            has_finished = has_finished || is_finished();
            landed.push(change);
        }
    }
    if !has_finished {
        return Ok(None);
    }
    let is_archived = |added: &Change| {
        added.old.is_none() && landed.iter().any(|ours| ours.path == added.path && ours.new == added.new)
    };

    let mut tries = 0;
    for commit in fork.commits.iter().rev() {
        let missions = repo.snapshot(commit.id)?.changes_under(layout::MISSIONS, &origin)?;
        if missions.is_empty() || !missions.iter().all(|change| landed.contains(change)) {
            continue;
        }
        // Platforms differ in how they merge the shared log.
        let added = repo.snapshot(repo.commit_merge(base, commit.id)?)?.changes_since(&at_base)?;
        if added.iter().all(|change| change.path == layout::LOG || is_archived(change)) {
            let archived = added.into_iter().filter(is_archived).map(|change| change.path).collect();
            // If the whole branch has landed, nothing is stacked on it.
            return Ok(
                Some(LandedPart { commit: commit.id, archived }).filter(|_| !tips.contains(&commit.id))
            );
        }
        tries += 1;
        if tries == MOST_TRIES {
            break;
        }
    }
    Ok(None)
}
