//! A mission on which later missions are stacked is judged where its own work ended.
//!
//! That is the verdict that the missions would get if they landed one after another. So each path that has
//! changed under its roots since must be the work of a later mission, which needs evidence of its own.

use super::{ActiveMission, Authority, Request, freshness};
use crate::finding::Result;
use crate::git::{self, Change, Oid};
use crate::law::layout;
use crate::law::mission::MissionId;
use crate::law::naming::Named;

pub struct Parent<'r> {
    /// Has the mission's last commit as its subject.
    pub at_its_end: Authority<'r>,
    /// One of the missions that are stacked on it.
    pub child: MissionId,
}

/// Where the work of a mission ends.
#[derive(Clone, Copy)]
enum End {
    Commit(Oid),
    WorkTree,
    /// No commit since the base is its own.
    Unknown,
}

/// `None` unless some of `open` are stacked on `mission`, and answer for all that has changed since.
pub fn as_parent<'r>(
    authority: &Authority<'r>,
    mission: &ActiveMission,
    open: &[&ActiveMission],
) -> Result<Option<Parent<'r>>> {
    if open.iter().all(|other| other.id() == mission.id()) {
        return Ok(None);
    }
    let End::Commit(end) = end_of(authority, mission)? else { return Ok(None) };
    let mut later = Vec::new();
    for &other in open.iter().filter(|other| other.closed.is_none()) {
        // Strictly later, so that no two missions can answer for each other.
        let is_later = match end_of(authority, other)? {
            End::Commit(its_end) => its_end != end && authority.repo.contains(its_end, end)?,
            End::WorkTree => true,
            End::Unknown => false,
        };
        if is_later {
            later.push(other);
        }
    }
    let Some(child) = later.last().map(|child| child.id()) else { return Ok(None) };

    let base = Some(authority.base.clone());
    let request = Request {
        head: Some(end),
        base,
        merging: Vec::new(),
        squashed: Vec::new(),
        ..authority.request.clone()
    };
    // The history up to there may be one that only later commits have made sound.
    let Ok(at_its_end) = Authority::open(authority.repo, request) else { return Ok(None) };
    for change in authority.subject.changes_since(&at_its_end.subject)? {
        let path = &change.path;
        let allows =
            |other: &&ActiveMission| other.scope.in_roots(path) && other.scope.zone_of(path).is_none();
        if freshness::counts(&mission.scope, path)
            && !later.iter().any(allows)
            && !came_from_base(&at_its_end, authority, &change)?
        {
            return Ok(None);
        }
    }
    Ok(Some(Parent { at_its_end, child }))
}

/// The last commit that names the mission, or changes its file or its evidence.
fn end_of(authority: &Authority, mission: &ActiveMission) -> Result<End> {
    let id = mission.id();
    let own = [mission.path().to_owned(), layout::mission_log(id), layout::run_record(id)];
    if own.iter().any(|path| authority.subject.is_uncommitted(path)) {
        return Ok(End::WorkTree);
    }
    for commit in authority.fork.commits.iter().rev() {
        let mut is_own = Named::by(commit).includes(id);
        for path in &own {
            is_own = is_own || authority.repo.touches(commit, path)?;
        }
        if is_own {
            return Ok(End::Commit(commit.id));
        }
    }
    Ok(End::Unknown)
}

/// Whether merging the base is all that has happened to the path between `then` and `now`.
fn came_from_base(then: &Authority, now: &Authority, change: &Change) -> Result<bool> {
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
