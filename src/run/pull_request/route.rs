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
    /// Its id, and the path of its file.
    pub mission: Option<(MissionId, &'a str)>,
}

pub struct Route {
    pub target: PullRequestTarget,
    /// The commit to start from.
    pub start: Oid,
    pub warnings: Vec<String>,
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
    let Some(trusted) = nearest.filter(|branch| branch.remote.is_some()) else {
        let message = format!("this clone knows no default branch of {remote} for the pull request to go to");
        return fail(Code::UnknownBase, message, format!("push it, or run `git fetch {remote}`"));
    };
    let trusted = &fetched(repo, trusted)?;
    refuse_outdated_mission(repo, work, trusted)?;
    let target = |branch: &Branch, apart_from: Option<Oid>| PullRequestTarget {
        branch: branch.name.clone(),
        upstream: branch.remote.clone().filter(|theirs| *theirs != remote),
        apart_from: apart_from.map(Id),
    };
    let as_it_is =
        |branch: &Branch| Route { target: target(branch, None), start: work.head, warnings: Vec::new() };
    // A request within a fork would reach nobody.
    let pushed = work
        .branch
        .and_then(on_remote)
        .filter(|branch| branch.name != trusted.name && branch.remote == trusted.remote);
    if let (None, Some(branch)) = (&work.mission, pushed) {
        return Ok(as_it_is(branch));
    }
    let own = OwnCommits::of(repo, work, &trusted.name, trusted.id)?;
    let (from, label) = (work.branch.unwrap_or("HEAD"), &trusted.label);
    let mut warnings = Vec::from_iter((from == trusted.name && own.tip.is_some_and(|tip| tip != own.base)).then(|| {
        format!("the mission's stamp is on {from}, and not on {label}; push it, or drop it from {from} before you pull the merged work")
    }));
    if own.left_out.is_empty() {
        return Ok(Route { warnings, ..as_it_is(trusted) });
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
    warnings.extend((files(start)? != files(work.head)?).then_some(warning));
    Ok(Route { target: target(trusted, Some(own.base)), start, warnings })
}

/// A remote's branch as it is now.
fn fetched(repo: &Repo, branch: &Branch) -> Result<Branch> {
    let now = repo.fetch_own_branch(branch.remote.as_deref().unwrap_or_default(), &branch.name)?;
    Ok(Branch { id: now.unwrap_or(branch.id), ..branch.clone() })
}

/// The request will be judged by the mission as its target has it, where it may have been resealed or finished.
fn refuse_outdated_mission(repo: &Repo, work: &Work, target: &Branch) -> Result<()> {
    let Some((id, path)) = work.mission else { return Ok(()) };
    let Some(&base) = repo.fork(target.id, &[work.head])?.merge_bases.first() else { return Ok(()) };
    let version = |commit| repo.snapshot(commit)?.entry(path);
    if version(target.id)? != version(base)? && version(target.id)? != version(work.head)? {
        let message = format!("{id} has changed on {}, and this checkout has not caught up", target.label);
        return fail(Code::InvalidArgument, message, format!("merge {}, and start again", target.label));
    }
    Ok(())
}

/// The starting branch as the run is to see it, once that has moved to `work.head`. `None` on a conflict.
pub fn own_part(
    repo: &Repo,
    work: &Work,
    target: &PullRequestTarget,
    settings: &RunSettings,
) -> Result<Option<Oid>> {
    let remote = target.upstream.clone().map_or_else(|| remote(repo, settings), Ok)?;
    let theirs = || repo.resolve(&format!("refs/remotes/{remote}/{}", target.branch));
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
    /// The commits that name the mission are its own. So are those on a branch for work that follow its stamp and name no
    /// other. Without a mission, all of such a branch is the work.
    fn of(repo: &Repo, work: &Work, target: &str, target_tip: Oid) -> Result<Self> {
        let fork = repo.fork(target_tip, &[work.head])?;
        let Some(&base) = fork.merge_bases.first() else {
            let message = format!("the work shares no history with {target}");
            return fail(Code::UnknownBase, message, "fetch the whole history, or start from that branch");
        };
        let (is_for_work, mut is_stamped) = (work.branch != Some(target), false);
        let is_own = |commit: &Arc<Commit>| {
            let Some((id, _)) = work.mission else { return is_for_work };
            let named = NamedMissions::by(commit);
            is_stamped |= named.includes(id);
            named.includes(id) || (is_for_work && is_stamped && named.is_empty())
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
