//! What a push, a merge or a pull request is judged against.

use super::{Base, Request, base};
use crate::finding::{Code, Result, fail};
use crate::git::{Branch, Oid, Repo};
use crate::law::Law;
use crate::law::paths::PathSet;

const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

/// The branches of the place that work is bound for: a remote, or this repository itself.
pub struct Destination<'r> {
    repo: &'r Repo,
    branches: Vec<(String, Base)>,
    /// `None` until there is a branch that could be it.
    default: Option<String>,
    /// The names that could be it, best first.
    candidates: Vec<String>,
    /// For a fork: the default branch of the remote that it follows, which is trusted too.
    upstream: Option<Base>,
}

/// A commit on its way to a ref.
pub struct RefUpdate<'a> {
    pub commit: Oid,
    /// The branch's name. `None` for a tag or any other ref.
    pub target: Option<&'a str>,
    /// The commit becomes the target's tip, as in a push, and is not merged into it.
    pub replaces: bool,
}

pub enum Plan {
    /// Why there is nothing to judge.
    Pass(String),
    Judge(Request),
}

impl<'r> Destination<'r> {
    /// A remote, as last fetched. If nothing is known of it, the default branch stands in.
    pub fn remote(repo: &'r Repo, remote: &str) -> Result<Self> {
        let (branches, head) = repo.branches_of(Some(remote))?;
        let mut destination = Self::new(repo, branches, head);
        let Some(default) = repo.default_branch()? else { return Ok(destination) };
        if default.remote.as_ref().is_some_and(|other| other != remote) {
            destination.upstream = Some(default.clone().into());
        }
        if destination.default.is_none() {
            destination.default = Some(default.name.clone());
            destination.branches.push((default.name.clone(), default.into()));
        }
        Ok(destination)
    }

    /// A repository that is being pushed to.
    pub fn server(repo: &'r Repo) -> Result<Self> {
        Ok(Self::new(repo, repo.branches_of(None)?.0, repo.current_branch()?))
    }

    /// Wherever the default branch is kept: on a remote, or else here.
    pub fn home(repo: &'r Repo) -> Result<Self> {
        let remote = repo.default_branch()?.and_then(|default| default.remote);
        let (branches, head) = repo.branches_of(remote.as_deref())?;
        Ok(Self::new(repo, branches, head))
    }

    fn new(repo: &'r Repo, branches: Vec<Branch>, head: Option<String>) -> Self {
        let candidates: Vec<String> = head.into_iter().chain(USUAL_DEFAULTS.map(str::to_owned)).collect();
        let default =
            candidates.iter().find(|&name| branches.iter().any(|branch| branch.name == *name)).cloned();
        let branches = branches.into_iter().map(|branch| (branch.name.clone(), branch.into())).collect();
        Self { repo, branches, default, candidates, upstream: None }
    }

    /// For a platform that says which branch is the default.
    pub fn name_default(&mut self, name: &str) {
        self.default = Some(name.to_owned());
    }

    /// Corrects where a branch stands. `None` means that it does not exist.
    pub fn place(&mut self, name: &str, tip: Option<Oid>) {
        self.branches.retain(|(other, _)| other != name);
        self.branches.extend(tip.map(|id| (name.to_owned(), Base { id, label: name.to_owned() })));
        if self.is_default(name) {
            self.default = Some(name.to_owned());
        }
    }

    /// Puts a local branch before the remote's copy, whose commits stay trusted.
    pub fn stand_in_for(&mut self, name: &str, id: Oid) {
        self.branches.insert(0, (name.to_owned(), Base { id, label: name.to_owned() }));
    }

    /// Whether the remote's copy of a branch is in this clone.
    pub fn has_fetched(&self, name: &str) -> bool {
        self.tip(name).is_some_and(|tip| tip.label != name)
    }

    fn tip(&self, name: &str) -> Option<&Base> {
        self.branches.iter().find(|(other, _)| other == name).map(|(_, tip)| tip)
    }

    pub fn is_default(&self, name: &str) -> bool {
        match &self.default {
            Some(default) => default == name,
            None => self.candidates.iter().any(|candidate| candidate == name),
        }
    }

    pub fn trusts(&self, name: &str) -> Result<bool> {
        Ok(self.is_default(name) || self.further_trusted()?.covers(name))
    }

    /// Only the default branch's own config can name more.
    fn further_trusted(&self) -> Result<PathSet> {
        let Some(default) = self.default.as_ref().and_then(|name| self.tip(name)) else {
            return Ok(PathSet::default());
        };
        let files = self.repo.snapshot(default.id)?;
        match Law::is_in(&files)? {
            true => PathSet::new(&Law::read(&files)?.config.trusted_branches),
            false => Ok(PathSet::default()),
        }
    }

    /// The default branch first.
    fn trusted_tips(&self) -> Result<Vec<&Base>> {
        let further = self.further_trusted()?;
        let (default, others): (Vec<_>, Vec<_>) =
            self.branches.iter().partition(|(name, _)| self.is_default(name));
        let others = others.into_iter().filter(|(name, _)| further.covers(name));
        let upstream = self.upstream.iter().filter(|_| !default.is_empty());
        Ok(default.iter().copied().chain(others).map(|(_, tip)| tip).chain(upstream).collect())
    }

    /// The trusted branch that already has `commit`.
    pub fn holder_of(&self, commit: Oid) -> Result<Option<&Base>> {
        for tip in self.trusted_tips()? {
            if self.repo.contains(tip.id, commit)? {
                return Ok(Some(tip));
            }
        }
        Ok(None)
    }

    /// Deleting the default branch would let the next push create it, unjudged.
    pub fn allow_deletion(&self, name: &str) -> Result<bool> {
        match self.tip(name) {
            Some(tip) if self.is_default(name) => Ok(!self.is_governed(tip.id)?),
            _ => Ok(true),
        }
    }

    fn is_governed(&self, commit: Oid) -> Result<bool> {
        Law::is_in(&self.repo.snapshot(commit)?)
    }

    /// Fills in the base of `request`, unless there is nothing to judge.
    pub fn plan(&self, landing: &RefUpdate, request: Request) -> Result<Plan> {
        let pass = |reason: &str| Ok(Plan::Pass(reason.to_owned()));
        let (repo, commit) = (self.repo, landing.commit);
        let tips = self.trusted_tips()?;
        let Some(default) = tips.first() else {
            let is_first = self.default.is_none() && self.branches.is_empty();
            let creates = is_first || landing.target.is_some_and(|name| self.is_default(name));
            return if creates && landing.replaces {
                pass("this creates the default branch, so there is nothing to compare with")
            } else if !self.is_governed(commit)? {
                pass("it is not under Gantry")
            } else {
                base::no_default_branch(repo)
            };
        };
        let target = landing.target.map(|name| self.trusts(name).map(|yes| yes.then_some(name)));
        let target = target.transpose()?.flatten();
        let own = target.and_then(|name| self.tip(name));
        let follows = own.map_or(Ok(true), |own| repo.contains(commit, own.id))?;
        let rewrites = landing.replaces && !follows;
        if let Some(holder) = self.holder_of(commit)?.filter(|_| !rewrites) {
            return pass(&format!("{} has it already", holder.label));
        }

        let (base, merging) = match own {
            Some(own) if follows || rewrites => {
                // Measured from the old tip, a force push answers for what it drops, too.
                let base = self.with_merged_trust(own, commit, &tips)?;
                let tip = base.id;
                (base, vec![tip])
            }
            Some(own) => (own.clone(), Vec::new()),
            None => match self.nearest(commit, &tips)? {
                None if target.is_none() && landing.replaces => {
                    return pass("it shares no history with a trusted branch");
                }
                nearest => (nearest.unwrap_or(default).clone(), Vec::new()),
            },
        };
        if !self.is_governed(base.id)? && !self.is_governed(commit)? {
            return pass("it is not under Gantry");
        }
        Ok(Plan::Judge(Request { base: Some(base), merging, ..request }))
    }

    /// `own`, together with what `commit` has merged in from other trusted branches.
    fn with_merged_trust(&self, own: &Base, commit: Oid, tips: &[&Base]) -> Result<Base> {
        let mut base = own.clone();
        for other in tips.iter().filter(|other| other.id != own.id) {
            for shared in self.repo.fork(other.id, &[commit])?.merge_bases {
                if !self.repo.contains(base.id, shared)? {
                    base.id = self.repo.commit_merge(base.id, shared)?;
                    base.label = format!("{} and {}", base.label, other.label);
                }
            }
        }
        Ok(base)
    }

    /// The trusted branch that leaves `commit` the fewest commits of its own.
    fn nearest<'b>(&self, commit: Oid, tips: &[&'b Base]) -> Result<Option<&'b Base>> {
        let mut related = Vec::new();
        for &tip in tips {
            let fork = self.repo.fork(tip.id, &[commit])?;
            related.extend(fork.merge_bases.first().map(|_| (fork.commits.len(), tip)));
        }
        Ok(related.into_iter().min_by_key(|(own, _)| *own).map(|(_, tip)| tip))
    }

    /// Where git or a platform says that a branch stands, which this clone must have.
    pub fn place_at(&mut self, name: &str, id: Option<Oid>) -> Result<()> {
        let known = id.map(|id| self.repo.resolve(&id.to_string())).transpose()?;
        match known {
            Some(None) if self.trusts(name)? => {
                let id = id.map(|id| id.to_string()).unwrap_or_default();
                let message = format!("{name} stands at {id}, which this clone does not have");
                match self.repo.is_shallow() {
                    true => crate::git::too_shallow(),
                    false => fail(
                        Code::UnknownBase,
                        message,
                        format!("run `git fetch origin {id}`, then try again"),
                    ),
                }
            }
            Some(None) => Ok(()),
            known => {
                self.place(name, known.flatten());
                Ok(())
            }
        }
    }
}
