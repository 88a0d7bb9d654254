//! Which Planner has audited the work as it is now.
//!
//! An audit is a Planner's commit that adds at most a note of itself, and whose subject does not start
//! with the mission's id, so it is never taken for a stamp. Its message holds the digests of what was approved.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::{ActiveMission, Authority, BranchPoint, Flaw, freshness, stack};
use crate::finding::Result;
use crate::git::{Change, Commit, Snapshot, TreeEntry};
use crate::law::approval::{self, AUDIT_TRAILER};
use crate::law::sign_off::SignOff;
use crate::law::{digest, layout};
use crate::text;

/// The Planner whose audit approves the mission's present content.
pub fn auditor(authority: &Authority, mission: &ActiveMission) -> Result<Option<String>> {
    auditor_of(&BranchPoint::at_end(authority), mission)
}

/// Like [`auditor`]. If another of the `open` missions is stacked on this one, an audit of its own work counts.
pub fn auditor_among(
    authority: &Authority,
    mission: &ActiveMission,
    open: &[&ActiveMission],
) -> Result<Option<String>> {
    if !authority.timeline.commits.iter().any(|commit| approval::is_audit(commit)) {
        return Ok(None);
    }
    if let Some(name) = auditor(authority, mission)? {
        return Ok(Some(name));
    }
    match stack::as_parent(authority, mission, open)? {
        Some(parent) => auditor_of(&parent.at_its_end, mission),
        None => Ok(None),
    }
}

/// The Planner who audited `mission`, if every open mission is audited. An audit covers one mission's roots,
/// and the tests may lie under another's.
pub fn auditor_of_all(
    authority: &Authority,
    open: &[&ActiveMission],
    mission: &ActiveMission,
) -> Result<Option<String>> {
    for other in open.iter().filter(|other| other.id() != mission.id()) {
        if auditor_among(authority, other, open)?.is_none() {
            return Ok(None);
        }
    }
    auditor_among(authority, mission, open)
}

/// The Planner who audited `changes`, which have no mission.
pub fn auditor_of_change(authority: &Authority, changes: &[Change]) -> Result<Option<String>> {
    let ours = LazyCell::new(|| digest_of_change(changes));
    for commit in authority.timeline.commits.iter().rev() {
        if approval::audited_change(commit).is_some_and(|theirs| theirs == *ours)
            && authority.counts(commit)?
            && !was_taken_back(authority, commit, changes)?
        {
            return Ok(Some(commit.email(&authority.planners.mailmap)));
        }
    }
    Ok(None)
}

/// It names each file before and after, so it outlasts a rebase over changes to other files.
pub fn digest_of_change(changes: &[Change]) -> String {
    let version = |entry: Option<TreeEntry>| entry.map(|entry| format!("{} {}", entry.kind.mode(), entry.id));
    digest::of(&Vec::from_iter(changes.iter().map(|it| (&it.path, version(it.old), version(it.new)))))
}

/// Who audited the files of `content`, in any commit of the branch.
fn auditor_of(content: &BranchPoint, mission: &ActiveMission) -> Result<Option<String>> {
    let authority = content.authority;
    let id = mission.id().to_string();
    for commit in authority.timeline.commits.iter().rev().filter(|commit| approval::is_audit(commit)) {
        // A trailer may go on over several lines.
        for words in Vec::from_iter(commit.body.split_whitespace()).windows(9) {
            let [AUDIT_TRAILER, "v1", named, "base", base, "roots", roots, "evidence", evidence] = words[..]
            else {
                continue;
            };
            let then = || base.parse().map_or(Ok(None), |base| freshness::recorded_base(authority, base));
            if named != id || !authority.counts(commit)? {
                continue;
            }
            // The auditor's base may lie ahead of ours, as when a branch with no remote is verified.
            let is_shown = |origin: &Snapshot| {
                evidence_digest(&content.files, mission, origin).map(|ours| ours == evidence)
            };
            if (is_shown(&content.at_merge_base)? || then()?.map_or(Ok(false), |origin| is_shown(&origin))?)
                && freshness::still_holds(content, &mission.scope, |digest| digest == roots, then)?
                && !base
                    .parse()
                    .map_or(Ok(false), |base| freshness::undoes_the_base(content, &mission.scope, base))?
                && !was_taken_back(authority, commit, &[recording(authority, commit, mission)?])?
            {
                return Ok(Some(commit.email(&authority.planners.mailmap)));
            }
        }
    }
    Ok(None)
}

/// Whether one of `changes` has landed since `audit` was written, and the base has reverted it.
fn was_taken_back(authority: &Authority, audit: &Arc<Commit>, changes: &[Change]) -> Result<bool> {
    Ok(match authority.attribution().brought_back(audit, changes)? {
        Some(Flaw::TakenBack { landing, .. }) => {
            authority.repo.commit(landing)?.committed_at() >= audit.written_at()
        }
        _ => false,
    })
}

/// The mission's file holds its evidence, so it lands with the work and is reverted with it.
fn recording(authority: &Authority, audit: &Commit, mission: &ActiveMission) -> Result<Change> {
    let new = authority.repo.snapshot(audit.id)?.entry(mission.path())?;
    Ok(Change { path: mission.path().to_owned(), old: None, new })
}

/// The lines that the branch has added to the logs of `origin`.
pub fn new_evidence(authority: &Authority, origin: &Snapshot) -> Result<Vec<String>> {
    let mut lines = new_lines(&authority.subject, origin, layout::LOG)?;
    for change in authority.subject.changes_under(layout::MISSION_LOGS, origin)? {
        lines.extend(new_lines(&authority.subject, origin, &change.path)?);
    }
    Ok(lines)
}

/// Sign-offs are for history, and no evidence.
fn new_lines(files: &Snapshot, origin: &Snapshot, log: &str) -> Result<Vec<String>> {
    let mut lines = added_lines(files, origin, log)?;
    lines.retain(|line| SignOff::of_line(line).is_none());
    Ok(lines)
}

fn added_lines(files: &Snapshot, origin: &Snapshot, log: &str) -> Result<Vec<String>> {
    let before = origin.shared_text(log)?;
    let after = files.shared_text(log)?;
    let inherited: HashSet<&str> = before.lines().map(str::trim).collect();
    let is_new = |line: &&str| !line.trim().is_empty() && !inherited.contains(line.trim());
    Ok(after.lines().filter(is_new).map(str::to_owned).collect())
}

pub fn evidence_digest(files: &Snapshot, mission: &ActiveMission, origin: &Snapshot) -> Result<String> {
    let mut lines = BTreeSet::new();
    for log in layout::logs_of(mission.id()) {
        lines.extend(new_lines(files, origin, &log)?.iter().map(|line| text::collapse_whitespace(line)));
    }
    Ok(digest::of(&(&mission.actual.mission, lines)))
}
