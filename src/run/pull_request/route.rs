//! Which branch a pull request goes to, and which of the starting branch's commits it brings along.

use std::sync::Arc;

use crate::authority::trusted;
use crate::finding::{Code, Result, fail};
use crate::gate;
use crate::git::{Branch, Commit, Oid, Repo};
use crate::law::Law;
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::run::RunSettings;
use crate::run::directory::{Id, PullRequestTarget};
use crate::text;

/// What a run is started on.
pub struct Work<'a> {
    pub head: Oid,
    pub branch: Option<&'a str>,
    pub mission: Option<MissionId>,
}

pub struct Route {
    pub target: PullRequestTarget,
    /// The commit to start from.
    pub start: Oid,
    pub warning: Option<String>,
}

/// The name of the remote that gets the branch.
pub(super) fn remote(repo: &Repo, settings: &RunSettings) -> Result<String> {
    let names = repo.remote_names()?;
    let only = names.first().filter(|_| names.len() == 1);
    let wanted = [settings.push.as_deref(), Some("origin"), only.map(String::as_str)];
    match wanted.into_iter().flatten().find(|name| names.iter().any(|known| known == name)) {
        Some(name) => Ok(name.to_owned()),
        None => fail(
            Code::InvalidArgument,
            "`--pr` needs a remote, and this repository has none called origin",
            "add one with `git remote add origin <url>`, or name another with `--push`",
        ),
    }
}

/// `can_start_at` says whether the run could begin at a commit other than `work.head`.
pub fn route(
    repo: &Repo,
    work: &Work,
    settings: &RunSettings,
    can_start_at: &dyn Fn(Oid) -> bool,
) -> Result<Route> {
    let (remote, branches) = (remote(repo, settings)?, repo.branches()?);
    let on_remote = |name: &str| branches.of(Some(&remote)).find(|branch| branch.name == name);
    let nearest = trusted::nearest_at_home(repo, &branches, &[work.head])?;
    let Some(trusted) = nearest.and_then(|branch| on_remote(&branch.name)).or(branches.default_of(&remote))
    else {
        let message = format!("this clone knows no default branch of {remote} for the pull request to go to");
        return fail(Code::UnknownBase, message, format!("push it, or run `git fetch {remote}`"));
    };
    let as_it_is = |target: &Branch| Route {
        target: PullRequestTarget { branch: target.name.clone(), apart_from: None },
        start: work.head,
        warning: None,
    };
    let pushed = work.branch.and_then(on_remote).filter(|branch| branch.name != trusted.name);
    if let (None, Some(branch)) = (work.mission, pushed) {
        return Ok(as_it_is(branch));
    }
    let own = OwnCommits::of(repo, work, &trusted.name, trusted.id)?;
    if own.left_out.is_empty() {
        return Ok(as_it_is(trusted));
    }

    let has_law = |commit| Law::is_in(&repo.snapshot(commit)?);
    let mut start = None;
    if let Some(tip) = own.tip
        && has_law(tip)? == has_law(work.head)?
        && can_start_at(tip)
    {
        start = Some(tip);
    }
    let files = |commit| gate::fingerprint(&repo.snapshot(commit)?);
    // The run may need the other work that lies beneath it, so it is stacked on that where it can be.
    if let Some(branch) = pushed
        && repo.contains(branch.id, work.head)?
        && start.map(files).transpose()? != Some(files(work.head)?)
    {
        return Ok(as_it_is(branch));
    }
    let (from, label) = (work.branch.unwrap_or("HEAD"), &trusted.label);
    let subjects =
        text::list(own.left_out.iter().map(|commit| format!("\"{}\"", text::shorten(&commit.subject, 60))));
    let Some(start) = start else {
        let message = format!(
            "the pull request would hold commits of {from} that are no part of this work: {subjects}"
        );
        return fail(Code::InvalidArgument, message, format!("push {from} first, or start from {label}"));
    };
    let warning = format!(
        "the pull request is to hold this work alone, so the run does without commits that {label} lacks: {subjects}; \
        if it needs them, push {from} first"
    );
    // Another mission's stamp is nothing that the work could need.
    let warning = (files(start)? != files(work.head)?).then_some(warning);
    Ok(Route {
        target: PullRequestTarget { branch: trusted.name.clone(), apart_from: Some(Id(own.base)) },
        start,
        warning,
    })
}

/// The starting branch as the run is to see it, once that has moved to `work.head`. `None` on a conflict.
pub fn own_part(
    repo: &Repo,
    work: &Work,
    target: &PullRequestTarget,
    settings: &RunSettings,
) -> Result<Option<Oid>> {
    let theirs = || repo.resolve(&format!("refs/remotes/{}/{}", remote(repo, settings)?, target.branch));
    // Copies keep their ids only as long as they are made on the same commit.
    match target.apart_from.map_or_else(theirs, |base| Ok(Some(base.0)))? {
        Some(base) => Ok(OwnCommits::of(repo, work, &target.branch, base)?.tip),
        None => Ok(Some(work.head)),
    }
}

struct OwnCommits {
    /// The newest commit that the target has too.
    base: Oid,
    /// The work's own commits on top of that. `None` if they conflict without the others.
    tip: Option<Oid>,
    left_out: Vec<Arc<Commit>>,
}

impl OwnCommits {
    /// A branch for work is all about that work, but for its other missions. On the target itself, only the commits
    /// that name the mission are.
    fn of(repo: &Repo, work: &Work, target: &str, target_tip: Oid) -> Result<Self> {
        let fork = repo.fork(target_tip, &[work.head])?;
        let Some(&base) = fork.merge_bases.first() else {
            let message = format!("the work shares no history with {target}");
            return fail(Code::UnknownBase, message, "fetch the whole history, or start from that branch");
        };
        let is_own = |commit: &Arc<Commit>| {
            let named = NamedMissions::by(commit);
            let is_the_branchs = work.branch != Some(target) && (named.is_empty() || work.mission.is_none());
            is_the_branchs || work.mission.is_some_and(|id| named.includes(id))
        };
        let commits = fork.commits.into_iter().filter(|commit| commit.parents.len() < 2);
        let (own, left_out): (Vec<_>, Vec<_>) = commits.partition(is_own);
        if left_out.is_empty() {
            return Ok(Self { base, tip: Some(work.head), left_out });
        }
        let mut tip = Some(base);
        for commit in &own {
            tip = tip.map(|onto| repo.copy_onto(commit, onto)).transpose()?.flatten();
        }
        Ok(Self { base, tip, left_out })
    }
}
