//! A merge queue or train may squash or rebase a pull request, which drops or rewrites its stamps and audits.
//! So the files that are judged are the queue's, and the commits that approve them are the pull request's own.
//! The same goes for the push by which a platform lands a squash.

use super::job::{JobEvent, PullRequest, RunningJob};
use crate::authority::Request;
use crate::finding::Result;
use crate::git::{self, Oid, Repo};
use crate::law::layout;
use crate::text;
use crate::verify::Network;

/// Where a pull request's commits are fetched to.
const FETCHED: &str = "refs/gantry/pull-request";

/// The request for the queue's `commit`, and what the report should say about it.
pub fn with_own_commits(
    repo: &Repo,
    job: &RunningJob,
    commit: Oid,
    mut request: Request,
    network: Network,
) -> Result<(Request, Vec<String>)> {
    let JobEvent::MergeOnto(onto) = job.event else { return Ok((request, Vec::new())) };
    if !is_built_on(repo, commit, onto)? {
        return Ok((request, Vec::new()));
    }
    let named = tip_of(repo, &job.pull_request, network)?;
    if named.map_or(Ok(false), |tip| repo.contains(commit, tip))? {
        return Ok((request, Vec::new()));
    }

    let branches = repo.branches()?;
    let others = branches.iter().map(|branch| branch.id).filter(|&id| Some(id) != named);
    let candidates: Vec<Oid> = named.into_iter().chain(others).collect();
    request.squashed = match named {
        Some(tip) if gives(repo, tip, onto, commit)? => vec![tip],
        _ => sources(repo, &candidates, onto, commit)?.unwrap_or_else(|| Vec::from_iter(named)),
    };
    let note = if !request.squashed.is_empty() {
        request.merging.push(onto);
        let tips = text::list(request.squashed.iter().map(|&tip| git::short(tip)));
        Some(format!(
            "the queue rewrote the pull request, so approvals come from its own commits, up to {tips}"
        ))
    } else {
        job.pull_request.refname.as_ref().map(|refname| {
            format!(
                "the pull request's own commits were not found, so only the queue's commits can approve it; \
                if the queue squashes, run `git fetch origin {refname}:{refname}` first"
            )
        })
    };
    Ok((request, Vec::from_iter(note)))
}

/// The request for a push that moved a trusted branch from `before` to `commit`, and what the report should say
/// about it. No event names the pull request, so only commits that give exactly these files stand in for the push's.
pub fn with_merged_commits(
    repo: &Repo,
    before: Oid,
    commit: Oid,
    mut request: Request,
    network: Network,
) -> Result<(Request, Vec<String>)> {
    if !is_built_on(repo, commit, before)? {
        return Ok((request, Vec::new()));
    }
    let pushed = repo.commit(commit)?;
    let pull_request = PullRequest { tip: None, refname: merged_ref(&pushed.subject, &pushed.body) };
    let named = tip_of(repo, &pull_request, network)?;
    let branches = repo.branches()?;
    let candidates: Vec<Oid> = named.into_iter().chain(branches.iter().map(|branch| branch.id)).collect();
    let Some(tips) = sources(repo, &candidates, before, commit)? else {
        let advice = pull_request.refname.filter(|_| named.is_none()).map(|refname| {
            format!(
                "if this is a squash, its approvals are in the pull request's own commits: run `git fetch origin {refname}:{refname}` first"
            )
        });
        return Ok((request, Vec::from_iter(advice)));
    };
    let names = text::list(tips.iter().map(|&tip| git::short(tip)));
    request.squashed = tips;
    request.merging.push(before);
    Ok((
        request,
        vec![format!(
            "the push rewrote a pull request, so approvals come from its own commits, up to {names}"
        )],
    ))
}

/// False also if this clone lacks `earlier`.
fn is_built_on(repo: &Repo, commit: Oid, earlier: Oid) -> Result<bool> {
    Ok(repo.resolve(&earlier.to_string())?.is_some()
        && commit != earlier
        && repo.contains(commit, earlier)?)
}

/// GitHub ends the subject of a squash with `(#7)`, and GitLab writes `See merge request group/project!7`.
fn merged_ref(subject: &str, body: &str) -> Option<String> {
    let on_github = || subject.trim_end().strip_suffix(')')?.rsplit_once("(#")?.1.parse::<u64>().ok();
    let on_gitlab =
        |line: &str| line.trim().strip_prefix("See merge request ")?.rsplit_once('!')?.1.parse::<u64>().ok();
    let github = on_github().map(|number| format!("refs/pull/{number}/head"));
    github.or_else(|| {
        body.lines().find_map(on_gitlab).map(|number| format!("refs/merge-requests/{number}/head"))
    })
}

/// The pull request's tip, if this clone has it or can fetch it.
fn tip_of(repo: &Repo, pull_request: &PullRequest, network: Network) -> Result<Option<Oid>> {
    let find = |refname: Option<&str>| match pull_request.tip {
        Some(tip) => repo.resolve(&tip.to_string()),
        None => refname.map_or(Ok(None), |refname| repo.resolve(refname)),
    };
    let refname = pull_request.refname.as_deref();
    match (find(refname)?, refname) {
        (None, Some(refname)) if network == Network::Fetch => match repo.fetch("origin", refname, FETCHED) {
            Ok(()) => find(Some(FETCHED)),
            // A job often has no credentials. The pull request's branch may be here all the same.
            Err(_) => Ok(None),
        },
        (found, _) => Ok(found),
    }
}

/// The candidates that the queue made `commit` from: one for all that it added to `onto`, or else one for each
/// commit that it added.
fn sources(repo: &Repo, candidates: &[Oid], onto: Oid, commit: Oid) -> Result<Option<Vec<Oid>>> {
    let source = |before: Oid, after: Oid| {
        let changes = repo.snapshot(after)?.changes_since(&repo.snapshot(before)?)?;
        for &tip in candidates {
            // Merging each of a thousand branches would be slow, and nearly all of them share no file.
            let files = repo.snapshot(tip)?;
            let shares_a_file = changes.iter().any(|change| files.entry(&change.path) == Ok(change.new));
            if shares_a_file && repo.contains(tip, after) == Ok(false) && gives(repo, tip, before, after)? {
                return Ok(Some(tip));
            }
        }
        Result::Ok(None)
    };
    let mut steps = Vec::new();
    let mut next = repo.commit(commit)?;
    while !repo.contains(onto, next.id)?
        && let Some(&parent) = next.parents.first()
    {
        steps.push((parent, next.id));
        next = repo.commit(parent)?;
    }
    if let Some(tip) = source(onto, commit)? {
        // A queue that merges keeps the commits as they are.
        return Ok((!repo.contains(commit, tip)?).then(|| vec![tip]));
    }
    if steps.len() < 2 {
        return Ok(None);
    }
    steps.into_iter().map(|(before, after)| source(before, after)).collect()
}

/// Whether merging `tip` into `before` gives the files of `after`. Platforms differ in how they merge the log.
fn gives(repo: &Repo, tip: Oid, before: Oid, after: Oid) -> Result<bool> {
    let merged = repo.snapshot(repo.commit_merge(before, tip)?)?;
    Ok(merged.changes_since(&repo.snapshot(after)?)?.iter().all(|change| change.path == layout::LOG))
}
