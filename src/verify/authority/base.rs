//! The trusted commit that a change is measured from.

use super::{Request, trusted};
use crate::finding::{Code, Result, fail};
use crate::git::{self, Branch, Branches, Oid, Repo, Snapshot};
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionId;
use crate::law::naming::Named;
use crate::law::{Law, layout};
use crate::text;

#[derive(Debug, Clone)]
pub struct Base {
    pub id: Oid,
    /// What to call it in messages.
    pub label: String,
    pub certainty: Certainty,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Certainty {
    /// A person or a platform named it, or nothing else could be it.
    Known,
    /// It is the nearest trusted branch. The work itself is on the branch `work`, if that is known.
    Nearest { work: Option<String> },
}

impl Base {
    pub fn named(repo: &Repo, revision: &str) -> Result<Self> {
        match repo.resolve(revision)? {
            Some(id) => Ok(Self::labelled(id, revision)),
            None => missing(repo, format!("the base `{revision}` is not a commit in this repository")),
        }
    }

    /// For a run: the nearest trusted branch. A run that started on that branch, or on the default one,
    /// trusts `start` instead, which is the commit of it that the run has merged.
    pub fn of_run(repo: &Repo, start_branch: Option<&str>, start: Oid) -> Result<Self> {
        let branches = repo.branches()?;
        let is_elsewhere = |branch: &&Branch| Some(&*branch.name) != start_branch;
        if branches.default().filter(is_elsewhere).is_none() {
            return Ok(Self::at(start));
        }
        let nearest = trusted::nearest_at_home(repo, &branches, &[start])?;
        Ok(Self::at(nearest.filter(is_elsewhere).map_or(start, |branch| branch.id)))
    }

    /// The command that moves the commits after `commit` onto the base.
    pub fn rebase_command(&self, commit: Oid) -> String {
        let onto = if self.label.contains(' ') { git::short(self.id) } else { text::shell_word(&self.label) };
        format!("git rebase --onto {onto} {}", git::short(commit))
    }

    pub fn at(id: Oid) -> Self {
        Self::labelled(id, git::short(id))
    }

    pub fn labelled(id: Oid, label: impl Into<String>) -> Self {
        Self { id, label: label.into(), certainty: Certainty::Known }
    }
}

impl From<&Branch> for Base {
    fn from(branch: &Branch) -> Self {
        Self::labelled(branch.id, &branch.label)
    }
}

fn missing<T>(repo: &Repo, message: String) -> Result<T> {
    const REFSPEC: &str = "origin '+refs/heads/*:refs/remotes/origin/*'";
    if repo.is_shallow() {
        let hint = format!("this clone is shallow: run `git fetch --unshallow {REFSPEC}`");
        return fail(Code::ShallowHistory, message, hint);
    }
    let hint = format!("name an existing commit with `--base <rev>`, or fetch it: `git fetch {REFSPEC}`");
    fail(Code::UnknownBase, message, hint)
}

pub fn no_default_branch<T>(repo: &Repo) -> Result<T> {
    let message = "there is no default branch to compare with: no origin/HEAD, main or master";
    missing(repo, message.to_owned()).map_err(|mut error| {
        if error.code == Code::UnknownBase {
            error.hint = format!(
                "if it has another name, run `git remote set-head origin <name>`; else {}",
                error.hint
            );
        }
        error
    })
}

/// The base, and the mission that it was chosen for, if any.
pub(super) fn infer(
    branches: &Branches,
    subject: &Snapshot,
    tips: &[Oid],
    request: &Request,
    catalog: &Catalog,
    warnings: &mut Vec<String>,
) -> Result<(Base, Option<MissionId>)> {
    let (repo, head) = (subject.repo, tips[0]);
    let Some(nearest) = trusted::nearest_at_home(repo, branches, tips)? else {
        return no_default_branch(repo);
    };
    let is_on_another =
        request.head.is_none() && !nearest.is_checked_out && branches.iter().any(|it| it.is_checked_out);
    let is_on_it = nearest.remote.is_none()
        && !is_on_another
        && repo.contains(nearest.id, head)?
        && (nearest.is_checked_out || request.head.is_some() || repo.current_branch()?.is_none());
    if !is_on_it {
        tracing::debug!("no base was given, so the nearest trusted branch, {}, is the base", nearest.label);
        let work = branches.local_at(head).map(|branch| branch.name.clone());
        return Ok((Base { certainty: Certainty::Nearest { work }, ..nearest.into() }, None));
    }

    // Nothing here is more trusted than the subject itself, so go back to where the work began.
    let missions = recent_missions(subject, head, request, catalog)?;
    for (id, path) in missions.iter().skip(1) {
        if !catalog::is_complete(subject, path)? {
            warnings.push(format!(
                "{id} is unfinished too; `gantry verify --mission {id}` judges from its stamp"
            ));
        }
    }
    let base = match missions.first() {
        Some((id, path)) => Base::labelled(
            before_first_stamp(repo, head, *id, path, request.scan_depth)?,
            format!("the commit before the first stamp of {id}"),
        ),
        None => Base::labelled(first_governed(repo, head)?, "the commit that added the manifest"),
    };
    warnings.push(format!("{} has no remote copy to trust, so the base is {}", nearest.name, base.label));
    Ok((base, missions.first().map(|(id, _)| *id)))
}

/// The mission that was asked for, else those that the last commits name, newest first.
fn recent_missions(
    subject: &Snapshot,
    head: Oid,
    request: &Request,
    catalog: &Catalog,
) -> Result<Vec<(MissionId, String)>> {
    if let Some(choice) = &request.mission {
        let file = choice.load(catalog, subject)?;
        return Ok(vec![(file.id(), file.path)]);
    }
    let mut unnamed = catalog.list(subject)?;
    let mut named = Vec::new();
    for commit in subject.repo.log(&[head]).take(request.scan_depth.max(Request::SCAN_DEPTH)) {
        for id in Named::by(&*commit?).missions() {
            if let Some(index) = unnamed.iter().rposition(|(_, other)| *other == Some(id)) {
                named.push((id, unnamed.remove(index).0));
            }
        }
    }
    Ok(named)
}

/// Any author will do: a false stamp can only move the base further back, which judges more, never less.
fn before_first_stamp(repo: &Repo, head: Oid, id: MissionId, path: &str, depth: usize) -> Result<Oid> {
    let mut base = head;
    for (index, commit) in repo.log(&[head]).enumerate() {
        let commit = commit?;
        if index >= depth && repo.snapshot(commit.id)?.entry(path)?.is_none() {
            break;
        }
        if Named::by(&commit).includes(id) && repo.touches(&commit, layout::MISSIONS)? {
            base = commit.parents.first().copied().unwrap_or(commit.id);
        }
    }
    Ok(base)
}

fn first_governed(repo: &Repo, head: Oid) -> Result<Oid> {
    let mut commit = repo.commit(head)?;
    while Law::is_in(&repo.before(&commit)?)? {
        commit = repo.commit(commit.parents[0])?;
    }
    Ok(commit.id)
}
