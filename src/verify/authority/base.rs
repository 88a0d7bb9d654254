//! The trusted commit that a change is measured from.

use super::Request;
use crate::finding::{Code, Result, fail};
use crate::git::{Branch, Oid, Repo, Snapshot};
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionId;
use crate::law::naming::Named;
use crate::law::{Law, layout};

#[derive(Debug, Clone)]
pub struct Base {
    pub id: Oid,
    /// What to call it in messages.
    pub label: String,
}

impl Base {
    pub fn named(repo: &Repo, revision: &str) -> Result<Self> {
        match repo.resolve(revision)? {
            Some(id) => Ok(Self { id, label: revision.to_owned() }),
            None => missing(repo, format!("the base `{revision}` is not a commit in this repository")),
        }
    }

    /// For a run: the tip of the default branch. A run that started on that branch trusts `start`
    /// instead, which is the commit of it that the run has merged.
    pub fn of_run(repo: &Repo, start_branch: Option<&str>, start: Oid) -> Result<Self> {
        let default = repo.default_branch()?.filter(|default| Some(&*default.name) != start_branch);
        Ok(Self::at(default.map_or(start, |default| default.id)))
    }

    pub fn at(id: Oid) -> Self {
        Self { id, label: crate::git::short(id) }
    }

    /// The files at the point where `commit` left this base.
    pub fn origin_of<'r>(&self, repo: &'r Repo, commit: Oid) -> Result<Snapshot<'r>> {
        match repo.fork(self.id, &[commit])?.merge_bases.first() {
            Some(&merge_base) => repo.snapshot(merge_base),
            None => Ok(repo.empty_snapshot()),
        }
    }
}

impl From<Branch> for Base {
    fn from(branch: Branch) -> Self {
        Self { id: branch.id, label: branch.label }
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
    default: Option<Branch>,
    subject: &Snapshot,
    head: Oid,
    request: &Request,
    catalog: &Catalog,
    warnings: &mut Vec<String>,
) -> Result<(Base, Option<MissionId>)> {
    let repo = subject.repo;
    let Some(default) = default else {
        return no_default_branch(repo);
    };
    let on_default = default.remote.is_none()
        && repo.contains(default.id, head)?
        && (default.is_checked_out || request.head.is_some() || repo.current_branch()?.is_none());
    if !on_default {
        tracing::debug!("no base was given, so the default branch, {}, is the base", default.label);
        return Ok((default.into(), None));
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
        Some((id, path)) => Base {
            id: before_first_stamp(repo, head, *id, path, request.scan_depth)?,
            label: format!("the commit before the first stamp of {id}"),
        },
        None => {
            Base { id: first_governed(repo, head)?, label: "the commit that added the manifest".to_owned() }
        }
    };
    warnings.push(format!("{} has no remote copy to trust, so the base is {}", default.name, base.label));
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
