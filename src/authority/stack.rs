//! A mission on which later missions are stacked is judged where its own work ended.
//!
//! That is the verdict that the missions would get if they landed one after another. So each path that has
//! changed under its roots since must be the work of a later mission, which needs evidence of its own.

use super::timeline::files_of;
use super::{ActiveMission, Authority, BranchPoint, roots_digest};
use crate::finding::Result;
use crate::git::{Change, Replayed};
use crate::law::mission::MissionId;

pub struct Parent<'a, 'r> {
    /// At the mission's last commit.
    pub at_its_end: BranchPoint<'a, 'r>,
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

    let Some(at_its_end) = BranchPoint::at(authority, authority.timeline.commit(end).id)? else {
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

fn end_of(authority: &Authority, mission: &ActiveMission) -> Result<End> {
    let subject = &authority.subject;
    if subject.uncommitted().next().is_some()
        && files_of(mission.id(), mission.path()).iter().any(|path| subject.is_uncommitted(path))
    {
        return Ok(End::WorkTree);
    }
    Ok(mission.commits(&authority.timeline)?.last().map_or(End::Unknown, |&position| End::Commit(position)))
}

/// Whether merging the base is all that has happened to the path between `then` and `now`.
fn came_from_base(then: &BranchPoint, now: &Authority, change: &Change) -> Result<bool> {
    let path = &change.path;
    let of_base = Change {
        path: path.clone(),
        old: then.at_merge_base.entry(path)?,
        new: now.at_merge_base.entry(path)?,
    };
    Ok(now.repo.replay(&[&of_base], change.old)? == Replayed::Gives(change.new))
}
