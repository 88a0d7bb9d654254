//! Which branches are trusted, and which of them is nearest to some work. Verify, the hooks, CI and runs
//! all ask here when nothing names a trusted target.

use std::collections::HashSet;
use std::sync::Arc;

use super::Base;
use crate::finding::{Code, Result};
use crate::git::{Branch, Branches, Commit, Oid, Repo};
use crate::law::config::LawConfig;
use crate::law::{Law, document, layout};

/// What a fork usually calls the remote of the project itself.
const UPSTREAM: &str = "upstream";

/// Where a branch stands.
pub struct Tip {
    /// Without the remote.
    pub name: String,
    pub base: Base,
}

impl Tip {
    pub fn at(name: &str, id: Oid) -> Self {
        Self { name: name.to_owned(), base: Base::labelled(id, name) }
    }
}

impl From<&Branch> for Tip {
    fn from(branch: &Branch) -> Self {
        Self { name: branch.name.clone(), base: branch.into() }
    }
}

pub fn config_at(repo: &Repo, commit: Oid) -> Result<LawConfig> {
    let files = repo.snapshot(commit)?;
    let config = if Law::is_in(&files)? { document::read_pair(&files, layout::CONFIG)? } else { None };
    Ok(config.unwrap_or_default())
}

/// The trusted branches of this clone. In a fork, those of the project itself come first. Each remote's
/// default branch comes before the others that its config names.
pub fn at_home<'b>(repo: &Repo, branches: &'b Branches) -> Result<Vec<&'b Branch>> {
    let Some(default) = branches.default() else { return Ok(Vec::new()) };
    let mut trusted = Vec::new();
    for default in upstream_default(repo, branches, default)?.into_iter().chain([default]) {
        trusted.push(default);
        let config = config_at(repo, default.id)?;
        let is_named = config.branch_matcher();
        let others = branches.of(default.remote.as_deref());
        trusted.extend(others.filter(|other| other.name != default.name && is_named(&other.name)));
    }
    Ok(trusted)
}

/// For a fork: the default branch of the remote that the local default branch pulls from, else of `upstream`.
fn upstream_default<'b>(repo: &Repo, branches: &'b Branches, own: &Branch) -> Result<Option<&'b Branch>> {
    let local = branches.of(None).find(|branch| branch.name == own.name);
    let pulled_from = local.and_then(|branch| branch.tracks.as_ref()).map(|(remote, _)| remote.as_str());
    let remotes = pulled_from.into_iter().chain([UPSTREAM]);
    let mut others = remotes.filter(|&remote| Some(remote) != own.remote.as_deref());
    let Some(theirs) = others.find_map(|remote| branches.default_of(remote)) else { return Ok(None) };
    // Where only the fork has adopted Gantry, the other remote has no law to judge by.
    let has_law = |branch: &Branch| Law::is_in(&repo.snapshot(branch.id)?);
    Ok((has_law(theirs)? || !has_law(own)?).then_some(theirs))
}

/// The nearest of [`at_home`], or the first if none shares history with `work`.
pub fn nearest_at_home<'b>(repo: &Repo, branches: &'b Branches, work: &[Oid]) -> Result<Option<&'b Branch>> {
    let trusted = at_home(repo, branches)?;
    if trusted.len() < 2 {
        return Ok(trusted.first().copied());
    }
    let tips: Vec<Tip> = trusted.iter().map(|&branch| branch.into()).collect();
    let index = nearest(repo, branches, &Vec::from_iter(&tips), work)?;
    Ok(Some(trusted[index.unwrap_or(0)]))
}

/// How far a trusted branch is from some work. The fields decide in this order, and the least is nearest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    /// The commits of the work that the branch lacks.
    own_commits: usize,
    /// The work's branch does not pull from this one.
    is_untracked: bool,
    /// The work was cherry-picked from this branch, so it is meant for another.
    is_source: bool,
    /// Its place in the list of trusted branches.
    index: usize,
}

/// The index of the nearest of `tips`. `None` if none shares history with `work`.
pub fn nearest(repo: &Repo, branches: &Branches, tips: &[&Tip], work: &[Oid]) -> Result<Option<usize>> {
    let tracked = branches.local_at(work[0]).and_then(|branch| branch.tracks.as_ref()).map(|(_, name)| name);
    let mut best: Option<(Distance, Vec<Arc<Commit>>)> = None;
    for (index, tip) in tips.iter().enumerate() {
        let is_untracked = Some(&tip.name) != tracked;
        let measure = || {
            // An old release branch can lie years of history away, so it is measured only if it could win.
            if let Some((distance, own)) = &best
                && is_untracked
                && !distance.is_source
                && !has_any(repo, tip.base.id, own)?
            {
                return Ok(None);
            }
            let fork = repo.fork(tip.base.id, work)?;
            if fork.merge_bases.is_empty() {
                return Ok(None);
            }
            let is_source = match &best {
                // A fork's stale copy of a branch is not another line of releases.
                Some((distance, _)) if tips[distance.index].name == tip.name => distance.is_source,
                _ => tips.len() > 1 && has_originals(repo, tip.base.id, &fork.commits)?,
            };
            let distance = Distance { own_commits: fork.commits.len(), is_untracked, is_source, index };
            Result::Ok(Some((distance, fork.commits)))
        };
        let measured = match measure() {
            // Where this one parts from the work has been cut off, so it parts earlier than `best` does.
            Err(error) if error.code == Code::ShallowHistory && best.is_some() => None,
            measured => measured?,
        };
        best = best.into_iter().chain(measured).min_by_key(|(distance, _)| *distance);
    }
    Ok(best.map(|(distance, _)| distance.index))
}

/// The commits of `tip` that are no older than the oldest of `commits`.
fn contemporaries(repo: &Repo, tip: Oid, commits: &[Arc<Commit>]) -> Result<Vec<Arc<Commit>>> {
    match commits.iter().map(|commit| commit.author_time).min() {
        Some(oldest) => repo.log_since(tip, oldest),
        None => Ok(Vec::new()),
    }
}

fn has_any(repo: &Repo, tip: Oid, commits: &[Arc<Commit>]) -> Result<bool> {
    let ids: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
    Ok(contemporaries(repo, tip, commits)?.iter().any(|commit| ids.contains(&commit.id)))
}

fn has_originals(repo: &Repo, tip: Oid, commits: &[Arc<Commit>]) -> Result<bool> {
    let theirs = match contemporaries(repo, tip, commits) {
        Err(error) if error.code == Code::ShallowHistory => return Ok(false),
        theirs => theirs?,
    };
    Ok(commits.iter().any(|commit| theirs.iter().any(|original| commit.is_copy_of(original))))
}

#[cfg(test)]
mod tests {
    use super::Distance;

    #[test]
    fn the_nearer_branch_wins() {
        let main = Distance { own_commits: 2, is_untracked: true, is_source: false, index: 0 };
        let other = Distance { index: 1, ..main };
        let tracked = |distance| Distance { is_untracked: false, ..distance };
        let source = Distance { is_source: true, ..main };
        let table = [
            ("work on develop", Distance { own_commits: 9, ..main }, other, 1),
            ("work on main, beside an old release", main, Distance { own_commits: 9, ..other }, 0),
            ("a release that was cut where the work began", main, other, 0),
            ("a fix that tracks that release", main, tracked(other), 1),
            ("a backport to that release", source, other, 1),
            ("a copy that tracks main", tracked(source), other, 0),
            (
                "tracking a branch that is further away",
                main,
                Distance { own_commits: 3, ..tracked(other) },
                0,
            ),
            ("a copy on top of a newer main", source, Distance { own_commits: 3, ..other }, 0),
        ];
        for (situation, first, second, index) in table {
            assert_eq!(first.min(second).index, index, "{situation}");
        }
    }
}
