//! Says when a failure may come from a wrong guess at the base, so that nobody undoes other people's work.

use std::collections::HashSet;

use crate::authority::base::Certainty;
use crate::authority::{Authority, trusted};
use crate::finding::{Code, Finding, Result};
use crate::git::{Branch, Oid, Snapshot};
use crate::text;
use crate::verify::Report;

/// The findings whose hints take a changed path for this branch's own work.
const ABOUT_A_CHANGE: [Code; 6] = [
    Code::OutOfScope,
    Code::ForbiddenZone,
    Code::MissionRequired,
    Code::LawTampered,
    Code::EvidenceRemoved,
    Code::ScratchTracked,
];
/// Each branch costs a walk through history.
const MOST_COMPARED: usize = 50;

/// Rewrites the hints of a failed report. It changes no verdict.
pub fn explain(authority: &Authority, report: &mut Report) -> Result<()> {
    let Certainty::Nearest { work } = &authority.base.certainty else { return Ok(()) };
    let is_affected = |finding: &&mut Finding| {
        finding.is_error() && (ABOUT_A_CHANGE.contains(&finding.code) || finding.code == Code::MissionClosed)
    };
    let findings: Vec<&mut Finding> = report.findings_mut().filter(is_affected).collect();
    if findings.is_empty() {
        return Ok(());
    }
    let base = &authority.base.label;
    let sources = sources(authority, work.as_deref())?;
    let rivals = equally_near(authority)?;
    for finding in findings {
        let path =
            finding.location.as_ref().filter(|_| finding.code != Code::MissionClosed).map(|at| &*at.path);
        if let Some(path) = path
            && let Some(Branch { label, .. }) = source_of(authority, &sources, path)?
        {
            finding.hint = format!(
                "the base, {base}, may be the wrong one: this change came with {label}, and may be other people's \
                work. If {base} is out of date, fetch it. If your work is meant for {label}, pass `--base {}`, and \
                ask a Planner to list that branch under `trusted_branches`",
                text::shell_word(label)
            );
        } else if let Some(rival) = rivals.first() {
            finding.hint += &format!(
                "; but the base, {base}, may be the wrong one: if the work is meant for {rival}, which is as near, \
                pass `--base {}`",
                text::shell_word(rival)
            );
        }
    }
    Ok(())
}

/// The other branches that have some of the change's commits, each with the files at which the work left it.
/// The work's own copies, and branches that are built on all of it, are left out.
fn sources<'r>(authority: &Authority<'r>, work: Option<&str>) -> Result<Vec<(Branch, Snapshot<'r>)>> {
    let repo = authority.repo;
    let commits = &authority.timeline.commits;
    let own: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
    let oldest = commits.iter().filter(|commit| !commit.parents.iter().any(|parent| own.contains(parent)));
    let oldest: Vec<Oid> = oldest.map(|commit| commit.id).take(MOST_COMPARED).collect();
    if oldest.is_empty() {
        return Ok(Vec::new());
    }
    let default = repo.default_branch()?;
    // Where there is a remote, other people's work is on it, or in the local copy of the default branch.
    let may_be_shared = |branch: &Branch| match &default {
        Some(default) if default.remote.is_some() => branch.remote.is_some() || branch.name == default.name,
        _ => true,
    };
    let branches = repo.branches_with(&oldest)?;
    let mut others: Vec<&Branch> =
        branches.iter().filter(|branch| Some(&*branch.name) != work && may_be_shared(branch)).collect();
    // Long-lived branches have short names, and work branches that were made from them have longer ones.
    others.sort_by_key(|branch| branch.name.len());
    let mut sources = Vec::new();
    for branch in others.into_iter().take(MOST_COMPARED) {
        if let Ok(fork) = repo.fork(branch.id, &authority.timeline.tips)
            && let Some(&merge_base) = fork.merge_bases.first()
            && (!fork.commits.is_empty() || authority.subject.uncommitted().next().is_some())
        {
            sources.push((branch.clone(), repo.snapshot(merge_base)?));
        }
    }
    Ok(sources)
}

fn source_of<'s>(
    authority: &Authority,
    sources: &'s [(Branch, Snapshot)],
    path: &str,
) -> Result<Option<&'s Branch>> {
    for (branch, files) in sources {
        if files.entry(path)? == authority.subject.entry(path)? {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}

/// The other trusted branches that the work left at the same commit.
fn equally_near(authority: &Authority) -> Result<Vec<String>> {
    let repo = authority.repo;
    let branches = repo.branches()?;
    let mut labels = Vec::new();
    for branch in trusted::at_home(repo, &branches)?.into_iter().take(MOST_COMPARED) {
        if branch.id != authority.base.id
            && let Ok(fork) = repo.fork(branch.id, &authority.timeline.tips)
            && fork.merge_bases == authority.timeline.merge_bases
        {
            labels.push(branch.label.clone());
        }
    }
    Ok(labels)
}
