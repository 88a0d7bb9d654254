//! What is judged: the subject, its base, the change between them, and the law in force.

mod base;
mod landing;
mod legislation;
mod mandate;

use std::collections::BTreeSet;

pub use base::Base;
pub use landing::{Destination, Plan, RefUpdate};
pub use legislation::Legislation;
pub use mandate::ActiveMission;

use crate::finding::{Code, Result, fail};
use crate::git::{Change, Fork, Oid, Repo, Snapshot};
use crate::law::catalog::Catalog;
use crate::law::mission::{MissionFile, MissionId};
use crate::law::planners::Planners;
use crate::law::{Law, layout};
use crate::text;

/// How a mission came to be verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Flag,
    Env,
    Pin,
    Commits,
}

#[derive(Debug, Clone)]
pub struct Choice {
    /// An id, or a path from the top of the repository.
    pub name: String,
    pub source: Source,
}

#[derive(Debug, Clone)]
pub struct Request {
    /// `None` takes every mission that the commits since the base name or touch.
    pub mission: Option<Choice>,
    /// `None` takes the default branch.
    pub base: Option<Base>,
    /// `None` takes the work tree.
    pub head: Option<Oid>,
    /// Commits to count as merged into the subject, whatever its own history says.
    pub merging: Vec<Oid>,
    pub scan_depth: usize,
    pub planner_emails: Option<String>,
}

impl Choice {
    pub fn load(&self, catalog: &Catalog, files: &Snapshot) -> Result<MissionFile> {
        catalog.load(files, &self.name).map_err(|mut error| {
            if error.location.is_none() {
                error.hint += match self.source {
                    Source::Pin => "; this one is pinned, and `gantry mission unpin` clears that",
                    Source::Env => "; this one is named by GANTRY_MISSION",
                    Source::Flag | Source::Commits => "",
                };
            }
            error
        })
    }
}

impl Request {
    pub const SCAN_DEPTH: usize = 200;
}

pub struct ChangeContext<'r> {
    pub repo: &'r Repo,
    pub request: Request,
    pub subject: Snapshot<'r>,
    pub head: Oid,
    /// `head`, and what a merge in progress is bringing in.
    pub tips: Vec<Oid>,
    pub base: Base,
    pub fork: Fork,
    pub merge_base: Oid,
    /// The files at the merge base.
    pub at_merge_base: Snapshot<'r>,
    pub changes: Vec<Change>,
    pub planners: Planners<'r>,
    pub legislation: Legislation<'r>,
    /// The base's law, as legislation has amended it.
    pub law: Law,
    pub base_law: Law,
    pub catalog: Catalog,
    pub warnings: Vec<String>,
    /// The mission that the base was chosen for. If its stamp is the root commit, nothing later names it.
    current: Option<MissionId>,
}

impl<'r> ChangeContext<'r> {
    pub fn open(repo: &'r Repo, request: Request) -> Result<Self> {
        let (subject, default_branch) = std::thread::scope(|scope| {
            let default = scope.spawn(|| match request.base {
                Some(_) => Ok(None),
                None => repo.default_branch(),
            });
            let subject = match request.head {
                Some(head) => repo.snapshot(head).map(|snapshot| (snapshot, head)),
                None => repo.work_tree_on_head(),
            };
            (subject, default.join().expect("reading refs never panics"))
        });
        let (subject, head) = subject?;
        let mut tips = vec![head];
        tips.extend(&request.merging);
        if request.head.is_none() {
            tips.extend(repo.merge_heads()?);
        }

        let catalog = Catalog::default();
        let mut warnings = Vec::new();
        let (base, current) = match &request.base {
            Some(base) => (base.clone(), None),
            None => base::infer(default_branch?, &subject, head, &request, &catalog, &mut warnings)?,
        };
        let fork = repo.fork(base.id, &tips)?;
        let Some(&merge_base) = fork.merge_bases.first() else {
            let message = format!("the base, {}, shares no history with the subject", base.label);
            return fail(Code::UnknownBase, message, "name the branch that this work is for: `--base <rev>`");
        };
        let at_base = repo.snapshot(base.id)?;
        let changes = net_change(&subject, &fork, &at_base)?;

        let adoption = adoption(&at_base, &fork, &subject)?;
        let trusted = match adoption {
            Some(commit) => {
                let commit_name = crate::git::short(commit);
                warnings.push(format!(
                    "the base has no manifest yet, so the law comes from {commit_name}, which added it"
                ));
                repo.snapshot(commit)?
            }
            None => at_base.clone(),
        };
        let base_law = Law::read(&trusted)?;
        let signature = base_law.config.planner_signature;
        let planners = Planners::read(&trusted, signature, request.planner_emails.as_deref())?;
        if let Some(source) = planners.untracked_source {
            warnings.push(format!("the base tracks no Planner allowlist, so the list comes from {source}"));
        }
        let at_merge_base = repo.snapshot(merge_base)?;
        let is_changed =
            |path: &str| changes.binary_search_by(|change| change.path.as_str().cmp(path)).is_ok();
        let undone: Vec<&str> =
            subject.uncommitted().filter(|path| !is_changed(path) && !layout::is_scratch(path)).collect();
        if tips.len() == 1 && !undone.is_empty() {
            warnings.push(format!(
                "the commits still change {}; commit the undoing before you push",
                text::list(undone)
            ));
        }
        let legislation = legislation::LawReader {
            base: &base,
            at_base: &at_base,
            at_merge_base: &at_merge_base,
            subject: &subject,
            base_law: &base_law,
            planners: &planners,
            catalog: &catalog,
        }
        .read(&fork, adoption)?;
        Ok(Self {
            law: Law::read(&legislation.in_force)?,
            repo,
            request,
            subject,
            head,
            tips,
            base,
            fork,
            merge_base,
            at_merge_base,
            changes,
            planners,
            legislation,
            base_law,
            catalog,
            warnings,
            current,
        })
    }

    /// Whether only a Planner may change `path`.
    pub fn protects(&self, path: &str) -> bool {
        self.law.protects(path) || self.base_law.protects(path)
    }

    /// The missions that the subjects of the commits since the base start with.
    pub fn named_missions(&self) -> BTreeSet<MissionId> {
        let subjects = self.fork.commits.iter().map(|commit| &commit.subject);
        subjects.filter_map(|subject| MissionId::of_subject(subject)).chain(self.current).collect()
    }

    /// Whether `change` needs no mission: a Planner made it, or `gantry init` did.
    pub fn is_housekeeping(&self, change: &Change) -> Result<bool> {
        Ok(match change.path.as_str() {
            layout::LOG => change.old.is_none() && self.legislation.is_adoption,
            layout::ATTRIBUTES if !self.protects(&change.path) => {
                let read = |snapshot: &Snapshot| {
                    snapshot.read_text(layout::ATTRIBUTES).map(Option::unwrap_or_default)
                };
                layout::adds_only_union_attribute(&read(&self.at_merge_base)?, &read(&self.subject)?)
            }
            _ => self.legislation.enacts(change),
        })
    }

    pub fn is_only_legislation(&self) -> Result<bool> {
        for change in &self.changes {
            if !self.is_housekeeping(change)? {
                return Ok(false);
            }
        }
        Ok(self.changes.iter().any(|change| self.legislation.enacts(change)))
    }

    /// Refuses a subject that is not exactly a commit. Run records may wait to be committed.
    pub fn require_committed(&self, action: &str) -> Result<()> {
        let is_work = |path: &&str| !layout::is_scratch(path) && !layout::is_under(path, layout::RUNS);
        match text::list(self.subject.uncommitted().filter(is_work)) {
            paths if paths.is_empty() => Ok(()),
            paths => fail(
                Code::InvalidArgument,
                format!("only committed work can be {action}, and this is not: {paths}"),
                "commit it, then run the command again",
            ),
        }
    }

    /// For commands that work under exactly one mission.
    pub fn sole_mandate(&self) -> Result<ActiveMission> {
        let mut mandates = self.chosen_mandates()?;
        if mandates.len() > 1 {
            let ids = text::list(mandates.iter().map(|mandate| mandate.id().to_string()));
            let message = format!("the commits since the base name several missions: {ids}");
            return fail(Code::InvalidArgument, message, "choose one with `--mission <id>`");
        }
        Ok(mandates.remove(0))
    }

    /// The mission that was asked for, else the open ones. Never empty.
    pub fn chosen_mandates(&self) -> Result<Vec<ActiveMission>> {
        let mut mandates = self.mandates()?;
        mandates.retain(|mandate| mandate.closed.is_none() || self.request.mission.is_some());
        if mandates.is_empty() {
            return fail(
                Code::InvalidArgument,
                "no mission was given, none is pinned, and the commits since the base name no open one",
                "pass `--mission <id>`, or run `gantry mission pin <id>`; `gantry mission list` shows them",
            );
        }
        Ok(mandates)
    }
}

/// With several merge bases, a path counts if it differs from any of them and from the base.
fn net_change(subject: &Snapshot, fork: &Fork, at_base: &Snapshot) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for &merge_base in &fork.merge_bases {
        for change in subject.changes_since(&subject.repo.snapshot(merge_base)?)? {
            let settled = fork.merge_bases.len() > 1 && at_base.entry(&change.path)? == change.new;
            if !settled && !layout::is_scratch(&change.path) {
                changes.push(change);
            }
        }
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup_by(|a, b| a.path == b.path);
    Ok(changes)
}

/// The commit that brought the manifest, if the base has none.
fn adoption(at_base: &Snapshot, fork: &Fork, subject: &Snapshot) -> Result<Option<Oid>> {
    if Law::is_in(at_base)? {
        return Ok(None);
    }
    for commit in &fork.commits {
        if Law::is_in(&at_base.repo.snapshot(commit.id)?)? {
            return Ok(Some(commit.id));
        }
    }
    if Law::is_in(subject)? {
        return fail(
            Code::NotGoverned,
            "the manifest is not committed, and only committed law counts",
            "commit the files that `gantry init` wrote",
        );
    }
    Ok(None)
}
