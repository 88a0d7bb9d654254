//! Secrets that are no part of the work, and that a push still takes along: one that a commit adds and a later one
//! removes, and one that someone has pasted into a log.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::{Input, audit};
use crate::authority::Authority;
use crate::ecosystem::text_of;
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Commit};
use crate::law::{approval, catalog, layout};
use crate::review::secrets::{self, AddedSecret};
use crate::verify::{Check, CommittedSecrets, GateMode, Outcome};

pub fn check(input: &Input) -> Result<Option<Outcome>> {
    if input.mission.is_some() {
        return Ok(None);
    }
    let Authority { repo, subject, at_merge_base, timeline, law, .. } = input.authority;
    let (known, test_paths) = ([subject, at_merge_base], &law.manifest.test_paths);
    let added_by = |commit: &Arc<Commit>| {
        // What a merge brings is in the commits of its sides.
        let [parent] = commit.parents[..] else { return Ok(Vec::new()) };
        let (old, new) = (repo.snapshot(parent)?, repo.snapshot(commit.id)?);
        let mut changes = new.changes_since(&old)?;
        // Each version of a log repeats the last, so to read them all would cost the square of the missions.
        changes.retain(|change| !catalog::is_record(&change.path));
        secrets::added_by(&changes, [&old, &new], &known, test_paths)
    };
    let start = Instant::now();
    let by_commit: Vec<_> = timeline.commits.par_iter().map(added_by).collect::<Result<_>>()?;
    tracing::debug!(microseconds = start.elapsed().as_micros(), "searched the commits for secrets");
    let (mut findings, mut reported) = (in_logs(input)?, HashSet::new());
    for (position, secrets) in by_commit.iter().enumerate() {
        for secret in secrets {
            let key = (position, &secret.place.path, &secret.name);
            if !reported.contains(&key)
                && !is_in_change(input, &secret.value)
                && !is_audited(input.authority, position)?
            {
                reported.insert(key);
                findings.push(finding(input, position, secret)?);
            }
        }
    }
    Ok((!findings.is_empty()).then(|| Outcome::of(Check::Review, findings)))
}

/// Gantry masks what it writes to a log, but an agent may write there too.
fn in_logs(input: &Input) -> Result<Vec<Finding>> {
    let Authority { subject, at_merge_base, is_governed, .. } = input.authority;
    // Without missions, a file of that name is work like any other.
    let logs = input.change.changes.iter().filter(|change| *is_governed && layout::is_log(&change.path));
    let added = secrets::added_by(&Vec::from_iter(logs.cloned()), [at_merge_base, subject], &[], &[])?;
    Ok(added.into_iter().map(AddedSecret::into_finding).collect())
}

/// Such a secret has only moved. The review of the change judges it, or the base had it already.
fn is_in_change(input: &Input, value: &str) -> bool {
    let sides = [&input.authority.subject, &input.authority.at_merge_base];
    let has_it = |path| sides.iter().any(|side| text_of(side, path).is_ok_and(|text| text.contains(value)));
    input.change.changes.iter().any(|change| has_it(&change.path))
}

/// An audit's digests name only the files, so it answers for the commits below it, and for no later one.
fn is_audited(authority: &Authority, position: usize) -> Result<bool> {
    let Authority { repo, timeline, planners, legislation, .. } = authority;
    for audit in timeline.commits[position + 1..].iter().filter(|commit| approval::is_audit(commit)) {
        let is_void = legislation.classes.iter().any(|it| it.commit.id == audit.id && !it.counts());
        if !is_void && repo.contains(audit.id, timeline.commit(position).id)? && planners.made(audit)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn finding(input: &Input, position: usize, secret: &AddedSecret) -> Result<Finding> {
    let (authority, path) = (input.authority, &secret.place.path);
    let commit = authority.timeline.commit(position);
    let id = git::short(commit.id);
    let message = format!("commit {id} adds {} to {path}, and the history keeps it", secret.name);
    let finding = |hint: String| Finding::new(Code::SecretCommitted, &message, hint).in_file(path);
    // On a server, the local branches are the published ones.
    let is_on_server = input.options.gates == GateMode::Server;
    if input.options.committed_secrets == CommittedSecrets::Warn
        || authority.repo.branches_with(&[commit.id])?.iter().any(|it| it.remote.is_some() || is_on_server)
    {
        let hint = "revoke it, since rewriting a commit that has been pushed takes nothing back";
        return Ok(finding(hint.to_owned()).into_warning());
    }
    // To squash a merge, an approval or someone else's commit would lose it.
    let is_plain = |later: &Arc<Commit>| {
        later.parents.len() == 1
            && later.author_email == commit.author_email
            && authority.legislation.acts.iter().all(|act| act.commit != later.id)
    };
    let rewrite = match authority.timeline.commits[position..].iter().all(is_plain) {
        true => format!("squash the commits from there on with `git reset --soft {id}^` and `git commit -a`"),
        false => format!("take it out of that commit with `git rebase -i --rebase-merges {id}^`"),
    };
    let approve = audit::way_to_approve(input, path);
    Ok(finding(format!("{rewrite}, and revoke it; if it is no secret, {approve}")))
}
