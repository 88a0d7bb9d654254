//! What a push, a merge or a pull request is judged against.

use super::base_rule::{self, BaseRule, Motion, Relation, Target};
use crate::finding::{Code, Result, fail};
use crate::git::{Branch, Oid, Repo};
use crate::law::Law;
use crate::law::config::LawConfig;
use crate::verify::authority::base;
use crate::verify::{Base, Request};

const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

/// The branches of the place that work is bound for: a remote, or this repository itself.
pub struct Destination<'r> {
    pub(super) repo: &'r Repo,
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
    pub motion: Motion,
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

    /// Uses the local tip of a branch as the base. The remote's tip still counts as verified.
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
        Ok(self.is_default(name) || self.default_config()?.trusts_branch(name))
    }

    /// Like [`Destination::trusts`], for a ref that may be no branch.
    pub fn is_trusted(&self, branch: Option<&str>) -> Result<bool> {
        branch.map_or(Ok(false), |name| self.trusts(name))
    }

    /// Only the default branch's own config can name more trusted branches.
    fn default_config(&self) -> Result<LawConfig> {
        let Some(default) = self.default.as_ref().and_then(|name| self.tip(name)) else {
            return Ok(LawConfig::default());
        };
        let files = self.repo.snapshot(default.id)?;
        Ok(if Law::is_in(&files)? { Law::read(&files)?.config } else { LawConfig::default() })
    }

    /// The default branch first.
    fn trusted_tips(&self) -> Result<Vec<&Base>> {
        let config = self.default_config()?;
        let (default, others): (Vec<_>, Vec<_>) =
            self.branches.iter().partition(|(name, _)| self.is_default(name));
        let others = others.into_iter().filter(|(name, _)| config.trusts_branch(name));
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
    pub fn plan(&self, update: &RefUpdate, request: Request) -> Result<Plan> {
        const NOT_GOVERNED: &str = "it is not under Gantry";
        let pass = |reason: &str| Ok(Plan::Pass(reason.to_owned()));
        let commit = update.commit;
        let tips = self.trusted_tips()?;
        let (target, own) = self.target_of(update)?;
        let (relation, related) = self.relation(commit, own, &tips)?;
        let rule = base_rule::choose(update.motion, target, relation);
        tracing::debug!(%commit, branch = update.target, motion = ?update.motion, ?target, ?relation, ?rule, "choosing the base");

        let mut merging = Vec::new();
        let base = match (rule, own.or(related).or(tips.first().copied())) {
            (BaseRule::FirstPush, _) => {
                return pass("this creates the default branch, so there is nothing to compare with");
            }
            (BaseRule::NoDefault, _) | (_, None) => {
                return if self.is_governed(commit)? {
                    base::no_default_branch(self.repo)
                } else {
                    pass(NOT_GOVERNED)
                };
            }
            (BaseRule::AlreadyTrusted, Some(tip)) => {
                return pass(&format!("{} has it already", related.unwrap_or(tip).label));
            }
            (BaseRule::Foreign, _) => return pass("it shares no history with a trusted branch"),
            (BaseRule::ReplacedTip, Some(tip)) => {
                let base = self.with_merged_trust(tip, commit, &tips)?;
                merging.push(base.id);
                base
            }
            (BaseRule::TargetTip | BaseRule::Nearest, Some(tip)) => tip.clone(),
        };
        if !self.is_governed(base.id)? && !self.is_governed(commit)? {
            return pass(NOT_GOVERNED);
        }
        Ok(Plan::Judge(Request { base: Some(base), merging, ..request }))
    }

    /// What kind of ref the update is for, and its tip if it is a trusted branch.
    fn target_of(&self, update: &RefUpdate) -> Result<(Target, Option<&Base>)> {
        // Whatever is pushed to an empty repository becomes its default branch.
        if self.default.is_none() && self.branches.is_empty() {
            return Ok((Target::New, None));
        }
        if !self.is_trusted(update.target)? {
            return Ok((Target::Untrusted, None));
        }
        Ok(match update.target.and_then(|name| self.tip(name)) {
            None => (Target::New, None),
            Some(tip) if self.repo.contains(update.commit, tip.id)? => (Target::Behind, Some(tip)),
            Some(tip) => (Target::Diverged, Some(tip)),
        })
    }

    /// Also gives the trusted branch that has the commit, or else the nearest. With a target of its `own`,
    /// the nearest makes no difference, and is not looked for.
    fn relation<'b>(
        &'b self,
        commit: Oid,
        own: Option<&'b Base>,
        tips: &[&'b Base],
    ) -> Result<(Relation, Option<&'b Base>)> {
        if tips.is_empty() {
            return Ok((Relation::NoneExists, None));
        }
        if let Some(holder) = self.holder_of(commit)? {
            return Ok((Relation::Held, Some(holder)));
        }
        let nearest = if own.is_some() { own } else { self.nearest(commit, tips)? };
        Ok((if nearest.is_some() { Relation::SharesHistory } else { Relation::Unrelated }, nearest))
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
                if self.repo.is_shallow() {
                    return crate::git::too_shallow();
                }
                fail(Code::UnknownBase, message, format!("run `git fetch origin {id}`, then try again"))
            }
            Some(None) => Ok(()),
            known => {
                self.place(name, known.flatten());
                Ok(())
            }
        }
    }
}
