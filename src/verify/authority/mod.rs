//! What is approved: the base, the Planners, the law in force, and the missions.
//!
//! For a commit as the subject, opening this reads neither the work tree nor a whole diff.

mod attribution;
pub(super) mod base;
mod legislation;
mod missions;
mod planners_tests;
mod request;
mod reverts;
mod squashed;
pub(super) mod trusted;
mod waivers;

use std::cell::OnceCell;
use std::collections::BTreeSet;

pub use base::Base;
pub use legislation::Legislation;
pub use missions::ActiveMission;
pub use request::{Choice, Request, Source};

use crate::finding::{Code, Result, fail};
use crate::git::{self, Change, Fork, Oid, Repo, Snapshot};
use crate::law::catalog::Catalog;
use crate::law::mission::MissionId;
use crate::law::naming;
use crate::law::planners::Planners;
use crate::law::{Law, layout};
use crate::text;

pub struct Authority<'r> {
    pub repo: &'r Repo,
    pub request: Request,
    /// The files that are judged: a commit's, or the work tree's.
    pub subject: Snapshot<'r>,
    pub head: Oid,
    /// `head` or the commits that it is a squash of, and what a merge in progress is bringing in.
    pub tips: Vec<Oid>,
    pub base: Base,
    pub fork: Fork,
    pub merge_base: Oid,
    pub at_merge_base: Snapshot<'r>,
    pub planners: Planners<'r>,
    pub legislation: Legislation<'r>,
    /// The base's law, as legislation has amended it.
    pub law: Law,
    pub base_law: Law,
    pub catalog: Catalog,
    pub warnings: Vec<String>,
    /// The mission that the base was chosen for. If its stamp is the root commit, nothing later names it.
    current: Option<MissionId>,
    waivers: OnceCell<waivers::Waivers>,
}

impl<'r> Authority<'r> {
    pub fn open(repo: &'r Repo, request: Request) -> Result<Self> {
        // Both start git, so they run side by side.
        let (subject, branches) = std::thread::scope(|scope| {
            let branches = scope.spawn(|| match request.base {
                Some(_) => Ok(None),
                None => repo.branches().map(Some),
            });
            let subject = match request.head {
                Some(head) => repo.snapshot(head).map(|snapshot| (snapshot, head)),
                None => repo.work_tree_on_head(),
            };
            (subject, branches.join().expect("reading refs never panics"))
        });
        let (subject, head) = subject?;
        let mut tips = if request.squashed.is_empty() { vec![head] } else { request.squashed.clone() };
        tips.extend(&request.merging);
        if request.head.is_none() {
            tips.extend(repo.merge_heads()?);
        }

        let catalog = Catalog::default();
        let mut warnings = Vec::new();
        let (mut base, current) = match branches? {
            Some(branches) => base::infer(&branches, &subject, &tips, &request, &catalog, &mut warnings)?,
            None => (request.base.clone().expect("branches are listed unless there is a base"), None),
        };
        let mut fork = repo.fork(base.id, &tips)?;
        if let Some(landed) = squashed::landed_part(repo, base.id, &fork, &tips)? {
            let (label, name) = (&base.label, git::short(landed));
            warnings.push(format!(
                "{label} has the work up to {name} as a squash, so only what follows is judged"
            ));
            base.id = repo.write_commit(repo.commit(base.id)?.tree, &[base.id, landed], "Squash")?;
            fork = repo.fork(base.id, &tips)?;
        }
        let Some(&merge_base) = fork.merge_bases.first() else {
            let message = format!("the base, {}, shares no history with the subject", base.label);
            return fail(Code::UnknownBase, message, "name the branch that this work is for: `--base <rev>`");
        };
        tracing::debug!(id = %base.id, %merge_base, commits = fork.commits.len(), "the base is {}", base.label);
        let at_base = repo.snapshot(base.id)?;
        let at_merge_base = repo.snapshot(merge_base)?;

        let adoption = adoption(&at_base, &fork, &subject)?;
        let trusted = match adoption {
            Some(commit) => {
                let name = git::short(commit);
                warnings.push(format!(
                    "the base has no manifest yet, so the law comes from {name}, which added it"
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
        let legislation = legislation::LawReader {
            base: &base,
            at_base: &at_base,
            at_merge_base: &at_merge_base,
            subject: &subject,
            base_law: &base_law,
            planners: &planners,
            catalog: &catalog,
        }
        .read(&fork, adoption)
        .map_err(|mut error| {
            let has_rivals = base.certainty != base::Certainty::Known && !base_law.config.trusted_branches.is_empty();
            if error.code == Code::LawConflict && has_rivals {
                error.hint += "; but the base may be the wrong one: if the work is meant for another branch, name it with `--base`";
            }
            error
        })?;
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
            planners,
            legislation,
            base_law,
            catalog,
            warnings,
            current,
            waivers: OnceCell::new(),
        })
    }

    /// The missions that the commits since the base name.
    pub fn named_missions(&self) -> BTreeSet<MissionId> {
        naming::missions_named_by(&self.fork.commits).into_iter().chain(self.current).collect()
    }

    /// The net change to the files below `folder`, in order of path. An empty `folder` means all files.
    /// With several merge bases, a path counts if it differs from any of them and from the base.
    pub fn changes_under(&self, folder: &str) -> Result<Vec<Change>> {
        let at_base = self.repo.snapshot(self.base.id)?;
        let mut changes = Vec::new();
        for &merge_base in &self.fork.merge_bases {
            for change in self.subject.changes_under(folder, &self.repo.snapshot(merge_base)?)? {
                let is_settled =
                    self.fork.merge_bases.len() > 1 && at_base.entry(&change.path)? == change.new;
                if !is_settled {
                    changes.push(change);
                }
            }
        }
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        changes.dedup_by(|a, b| a.path == b.path);
        Ok(changes)
    }

    /// The net change to one file.
    pub fn change_to(&self, path: &str) -> Result<Option<Change>> {
        Ok(self.changes_under(path)?.into_iter().find(|change| change.path == path))
    }

    /// Refuses a subject that is not exactly a commit. Run records may wait to be committed.
    pub fn require_committed(&self, action: &str) -> Result<()> {
        let is_work = |path: &&str| !layout::is_scratch(path) && !layout::is_under(path, layout::RUNS);
        let paths = text::list(self.subject.uncommitted().filter(is_work));
        if paths.is_empty() {
            return Ok(());
        }
        let message = format!("only committed work can be {action}, and this is not: {paths}");
        fail(Code::InvalidArgument, message, "commit it, then run the command again")
    }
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
