//! A mission on which later missions are stacked is judged where its own work ended.
//!
//! That is the verdict that the missions would get if they landed one after another. So each path that has
//! changed under its roots since must be the work of a later mission, which needs evidence of its own.

use std::collections::{BTreeSet, HashSet};

use super::authority::timeline::files_of;
use super::{ActiveMission, Authority, Standpoint, roots_digest};
use crate::finding::Result;
use crate::git::{self, Change};
use crate::law::mission::MissionId;

pub struct Parent<'a, 'r> {
    /// At the mission's last commit.
    pub at_its_end: Standpoint<'a, 'r>,
    /// One of the missions that are stacked on it.
    pub child: MissionId,
}

/// Where the work of a mission ends.
#[derive(Clone, Copy)]
enum End {
    /// At this position in the timeline.
    Commit(usize),
    WorkTree,
    /// No commit since the base is its own.
    Unknown,
}

/// `None` unless some of `open` are stacked on `mission`, and answer for all that has changed since.
pub fn as_parent<'a, 'r>(
    authority: &'a Authority<'r>,
    mission: &ActiveMission,
    open: &[&ActiveMission],
) -> Result<Option<Parent<'a, 'r>>> {
    if open.iter().all(|other| other.id() == mission.id()) {
        return Ok(None);
    }
    let End::Commit(end) = end_of(authority, mission)? else { return Ok(None) };
    let descends = authority.timeline.descendants_of(end);
    let mut later = Vec::new();
    for &other in open.iter().filter(|other| other.closed.is_none()) {
        // Strictly later, so that no two missions can answer for each other.
        let is_later = match end_of(authority, other)? {
            End::Commit(its_end) => its_end != end && descends[its_end],
            End::WorkTree => true,
            End::Unknown => false,
        };
        if is_later {
            later.push(other);
        }
    }
    let Some(child) = later.last().map(|child| child.id()) else { return Ok(None) };

    let Some(at_its_end) = Standpoint::at(authority, authority.timeline.commit(end).id)? else {
        return Ok(None);
    };
    for change in authority.subject.changes_since(&at_its_end.files)? {
        let path = &change.path;
        let allows =
            |other: &&ActiveMission| other.scope.in_roots(path) && other.scope.zone_of(path).is_none();
        if roots_digest::counts(&mission.scope, path)
            && !later.iter().any(allows)
            && !came_from_base(&at_its_end, authority, &change)?
        {
            return Ok(None);
        }
    }
    Ok(Some(Parent { at_its_end, child }))
}

/// The open missions whose work the branch already held when `child` began.
pub fn parents_of(authority: &Authority, child: &ActiveMission) -> Result<Vec<ActiveMission>> {
    let mut parents = Vec::new();
    if child.closed.is_some() {
        return Ok(parents);
    }
    // If the other missions cannot be read, their files fail as changes to the law.
    for other in authority.branch_missions().unwrap_or_default() {
        if other.id() == child.id() || other.closed.is_some() || authority.is_unstarted(&other)? {
            continue;
        }
        let is_earlier = match (start_of(authority, &other)?, start_of(authority, child)?) {
            (Some(theirs), Some(ours)) => theirs != ours && authority.timeline.descendants_of(theirs)[ours],
            (theirs, _) => theirs.is_some(),
        };
        if is_earlier {
            parents.push(other);
        }
    }
    Ok(parents)
}

/// The paths that have been changed since `child` began, other than by a merge or a commit of one of `parents`.
pub fn own_paths(
    authority: &Authority,
    child: &ActiveMission,
    parents: &[&ActiveMission],
) -> Result<HashSet<String>> {
    let mut paths = HashSet::new();
    // During a merge, what is uncommitted has come from the other side.
    if authority.tips.len() == 1 {
        paths.extend(authority.subject.uncommitted().map(str::to_owned));
    }
    let Some(start) = start_of(authority, child)? else { return Ok(paths) };
    let mut is_childs = authority.timeline.descendants_of(start);
    for parent in parents {
        for &position in commits_of(authority, parent)? {
            is_childs[position] = false;
        }
    }
    for (commit, is_childs) in authority.fork.commits.iter().zip(is_childs) {
        if is_childs && commit.parents.len() == 1 {
            paths.extend(authority.repo.touched(commit)?.into_iter().map(|change| change.path));
        }
    }
    Ok(paths)
}

/// The positions of the commits that name the mission, or change its file or its evidence.
fn commits_of<'m>(authority: &Authority, mission: &'m ActiveMission) -> Result<&'m BTreeSet<usize>> {
    if let Some(known) = mission.commits.get() {
        return Ok(known);
    }
    let positions = authority.timeline.commits_of(mission.id(), mission.path())?;
    Ok(mission.commits.get_or_init(|| positions))
}

fn start_of(authority: &Authority, mission: &ActiveMission) -> Result<Option<usize>> {
    Ok(commits_of(authority, mission)?.first().copied())
}

fn end_of(authority: &Authority, mission: &ActiveMission) -> Result<End> {
    let subject = &authority.subject;
    if subject.uncommitted().next().is_some()
        && files_of(mission.id(), mission.path()).iter().any(|path| subject.is_uncommitted(path))
    {
        return Ok(End::WorkTree);
    }
    Ok(commits_of(authority, mission)?.last().map_or(End::Unknown, |&position| End::Commit(position)))
}

/// Whether merging the base is all that has happened to the path between `then` and `now`.
fn came_from_base(then: &Standpoint, now: &Authority, change: &Change) -> Result<bool> {
    let (ancestor, theirs) =
        (then.at_merge_base.entry(&change.path)?, now.at_merge_base.entry(&change.path)?);
    if change.old == ancestor {
        return Ok(change.new == theirs);
    }
    let (Some(ancestor), Some(ours), Some(theirs), Some(result)) = (ancestor, change.old, theirs, change.new)
    else {
        return Ok(false);
    };
    if ![ancestor, ours, theirs, result].iter().all(|entry| entry.is_regular()) || ours.kind != result.kind {
        return Ok(false);
    }
    let repo = now.repo;
    let merged = git::merge_text(&repo.blob(ancestor.id)?, &repo.blob(ours.id)?, &repo.blob(theirs.id)?)?;
    Ok(merged.map(|bytes| repo.blob_id(&bytes)).transpose()? == Some(result.id))
}
