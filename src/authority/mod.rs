//! What is approved: the base, the Planners, the law in force, and the missions.
//!
//! A commit since the base whose changes rest on who made it gets a [`CommitClass`]. Those that may change the
//! law get it when the authority is opened, and reverts and break-glass commits when they are first asked for.
//!
//! For a commit as the subject, opening this reads neither the work tree nor a whole diff.

mod active_mission;
mod approvals;
mod attribution;
pub mod audits;
pub mod base;
mod base_tests;
mod branch_point;
mod class;
mod classify;
pub mod emergencies;
mod enactment;
pub mod exemptions;
pub mod freshness;
pub mod handover;
mod inferred_base;
mod legislation;
mod missions;
mod planner_commits;
mod planners_tests;
mod request;
mod reverts;
pub mod roots_digest;
pub mod seal;
pub mod squashed;
pub mod stack;
mod stamp;
mod stamp_history;
mod taken_back;
mod timeline;
pub mod trusted;
mod waivers;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

pub use active_mission::ActiveMission;
pub use base::Base;
pub use branch_point::BranchPoint;
pub use class::{CommitClass, CommitKind, Flaw, Validity, Waivers};
pub use classify::{PathClass, PathRules, governed_paths};
use legislation::Legislation;
pub use request::{MissionChoice, MissionSource, Request, WithoutLaw};
use roots_digest::Digests;
use squashed::LandedPart;
pub use stamp::{FoundStamp, NoStamp, StampSearch};
use timeline::Timeline;

use crate::file_path::is_under;
use crate::finding::{Code, Result, fail};
use crate::git::{self, Branches, Change, Oid, Repo, Snapshot};
use crate::law::catalog::Catalog;
use crate::law::mission::MissionId;
use crate::law::naming;
use crate::law::planners::Planners;
use crate::law::scope::Scope;
use crate::law::{Law, layout};
use crate::text;

pub struct Authority<'r> {
    pub repo: &'r Repo,
    pub request: Request,
    /// The files that are judged: a commit's, or the work tree's.
    pub subject: Snapshot<'r>,
    pub head: Oid,
    pub base: Base,
    pub timeline: Timeline<'r>,
    pub merge_base: Oid,
    pub at_merge_base: Snapshot<'r>,
    pub planners: Planners<'r>,
    pub legislation: Legislation<'r>,
    /// The base's law, as legislation has amended it.
    pub law: Law,
    /// If Gantry is not set up, `law` holds the defaults.
    pub is_governed: bool,
    pub catalog: Rc<Catalog>,
    pub warnings: Vec<String>,
    /// The missions that the commits since the base name, and the one that the base was chosen for. If its stamp
    /// is the root commit, nothing later names it.
    pub named_missions: BTreeSet<MissionId>,
    found: FoundOnDemand,
}

/// What is worked out when it is first asked for, and then kept.
#[derive(Default)]
struct FoundOnDemand {
    digests: Digests,
    waivers: OnceCell<Waivers>,
    possibly_reverted: OnceCell<HashSet<String>>,
    start_of_history: OnceCell<stamp_history::Start>,
}

impl<'r> Authority<'r> {
    pub fn open(repo: &'r Repo, request: Request) -> Result<Self> {
        Self::open_and_meanwhile(repo, request, |_, _| {})
    }

    /// While `git status` looks at the work tree, this opens HEAD instead, since the two seldom differ in what
    /// is approved. `meanwhile` gets that authority, and a function that says when the wait is over.
    pub fn open_and_meanwhile(
        repo: &'r Repo,
        request: Request,
        meanwhile: impl FnOnce(&Self, &(dyn Fn() -> bool + Sync)),
    ) -> Result<Self> {
        let list_branches = || request.base.is_none().then(|| repo.branches()).transpose();
        let catalog = Rc::default();
        let open = |subject, head, branches: Option<&Branches>| {
            Self::of(subject, head, request.clone(), branches, Rc::clone(&catalog))
        };
        if let Some(head) = request.head {
            return open(repo.snapshot(head)?, head, list_branches()?.as_ref());
        }
        std::thread::scope(|scope| {
            let status = scope.spawn(|| repo.work_tree_on_head());
            let branches = list_branches();
            let early = repo.probable_head().and_then(|head| {
                open(repo.snapshot(head).ok()?, head, branches.as_ref().ok()?.as_ref()).ok()
            });
            if let Some(early) = &early {
                meanwhile(early, &|| status.is_finished());
            }
            let (subject, head) = status.join().expect("reading the work tree never panics")?;
            match early {
                Some(early)
                    if early.head == head && !subject.uncommitted().any(|path| early.depends_on(path)) =>
                {
                    Ok(Self { subject, ..early })
                }
                _ => open(subject, head, branches?.as_ref()),
            }
        })
    }

    /// Whether [`Authority::of`] may have read `path` from the subject.
    fn depends_on(&self, path: &str) -> bool {
        is_under(path, layout::OWN_FOLDER) || self.legislation.versions(path).next().is_some()
    }

    /// What was approved at `commit`, measured from the same base.
    pub fn at(&self, commit: Oid) -> Result<Self> {
        let request = Request {
            head: Some(commit),
            base: Some(self.base.clone()),
            merging: Vec::new(),
            squashed: Vec::new(),
            ..self.request.clone()
        };
        Self::of(self.repo.snapshot(commit)?, commit, request, None, self.catalog.clone())
    }

    /// `branches` are listed unless the request has a base.
    fn of(
        subject: Snapshot<'r>,
        head: Oid,
        request: Request,
        branches: Option<&Branches>,
        catalog: Rc<Catalog>,
    ) -> Result<Self> {
        let repo = subject.repo;
        let mut tips = if request.squashed.is_empty() { vec![head] } else { request.squashed.clone() };
        tips.extend(&request.merging);
        if request.head.is_none() {
            tips.extend(repo.merge_heads()?);
        }

        let mut warnings = Vec::new();
        let (mut base, current) = match branches {
            Some(branches) => {
                inferred_base::infer(branches, &subject, &tips, &request, &catalog, &mut warnings)?
            }
            None => (request.base.clone().expect("branches are listed unless there is a base"), None),
        };
        let mut fork = repo.fork(base.id, &tips)?;
        if let Some(LandedPart { commit: landed, archived }) =
            squashed::landed_part(repo, base.id, &fork, &tips)?
        {
            let (label, name) = (&base.label, git::short(landed));
            warnings.push(format!(
                "{label} has the work up to {name} as a squash, so only what follows is judged"
            ));
            warnings
                .extend(archived.iter().map(|path| copy_warning(&base, path, &base.rebase_command(landed))));
            base.id = repo.write_commit(repo.commit(base.id)?.tree, &[base.id, landed], "Squash")?;
            fork = repo.fork(base.id, &tips)?;
        }
        let Some(&merge_base) = fork.merge_bases.first() else {
            let message = format!("the base, {}, shares no history with the subject", base.label);
            return fail(Code::UnknownBase, message, "name the branch that this work is for: `--base <rev>`");
        };
        tracing::debug!(id = %base.id, %merge_base, commits = fork.commits.len(), "the base is {}", base.label);
        let at_merge_base = repo.snapshot(merge_base)?;

        let timeline = Timeline::new(repo, base.id, tips, fork)?;

        let adoption = adoption(&timeline, &subject)?;
        let trusted = match adoption {
            Some(commit) => {
                let name = git::short(commit);
                warnings.push(format!(
                    "the base has no manifest yet, so the law comes from {name}, which added it"
                ));
                repo.snapshot(commit)?
            }
            None => timeline.at_base.clone(),
        };
        let is_governed = request.needs_law() || Law::is_in(&trusted)?;
        let read_law = if is_governed { Law::read } else { Law::read_or_default };
        let base_law = read_law(&trusted)?;
        let planners = if is_governed {
            Planners::read(&trusted, base_law.config.planner_signature, request.planner_emails.as_deref())?
        } else {
            Planners::only_the_user(&trusted)?
        };
        if let Some(source) = planners.untracked_source {
            warnings.push(format!("the base tracks no Planner allowlist, so the list comes from {source}"));
        }
        let has_rivals =
            base.certainty != base::Certainty::Known && !base_law.config.trusted_branches.is_empty();
        let legislation = enactment::LawReader {
            base: &base,
            timeline: &timeline,
            at_merge_base: &at_merge_base,
            subject: &subject,
            planners: &planners,
            catalog: &catalog,
        }
        .read(base_law, adoption)
        .map_err(|mut error| {
            if error.code == Code::LawConflict && has_rivals {
                error.hint += "; but the base may be the wrong one: if the work is meant for another branch, name it with `--base`";
            }
            error
        })?;
        for (path, moved) in &legislation.archived {
            if subject.entry(path)?.is_some() && at_merge_base.entry(moved)?.is_some() {
                warnings.push(copy_warning(&base, path, &format!("git rm {}", text::shell_word(path))));
            }
        }
        Ok(Self {
            law: read_law(&legislation.in_force)?,
            is_governed,
            named_missions: naming::missions_named_by(&timeline.commits).into_iter().chain(current).collect(),
            repo,
            request,
            subject,
            head,
            base,
            timeline,
            merge_base,
            at_merge_base,
            planners,
            legislation,
            catalog,
            warnings,
            found: FoundOnDemand::default(),
        })
    }

    /// The net change to the files below `folder`, in order of path. An empty `folder` means all files.
    /// With several merge bases, a path counts if it differs from any of them and from the base.
    pub fn changes_under(&self, folder: &str) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for &merge_base in &self.timeline.merge_bases {
            for change in self.subject.changes_under(folder, &self.repo.snapshot(merge_base)?)? {
                if !self.is_settled(&self.timeline.merge_bases, &change)? {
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
        self.change_between(&self.timeline.merge_bases, &self.subject, path)
    }

    fn change_between(&self, merge_bases: &[Oid], files: &Snapshot, path: &str) -> Result<Option<Change>> {
        let new = files.entry(path)?;
        for &merge_base in merge_bases {
            let change =
                Change { path: path.to_owned(), old: self.repo.snapshot(merge_base)?.entry(path)?, new };
            if change.old != new && !self.is_settled(merge_bases, &change)? {
                return Ok(Some(change));
            }
        }
        Ok(None)
    }

    fn is_settled(&self, merge_bases: &[Oid], change: &Change) -> Result<bool> {
        Ok(merge_bases.len() > 1 && self.timeline.at_base.entry(&change.path)? == change.new)
    }

    /// The digest of `files` under the roots of `scope`. Asking again for the same costs nothing.
    pub fn roots_digest(&self, files: &Snapshot, scope: &Scope) -> Result<String> {
        self.found.digests.of(files, scope)
    }

    /// Refuses a subject that is not exactly a commit. Run records and `excused` may wait to be committed.
    pub fn require_committed(&self, action: &str, excused: &[String]) -> Result<()> {
        let is_work = |path: &&str| {
            !layout::is_scratch(path) && !is_under(path, layout::RUNS) && !excused.iter().any(|it| it == path)
        };
        let paths = text::list(self.subject.uncommitted().filter(is_work));
        if paths.is_empty() {
            return Ok(());
        }
        let message = format!("only committed work can be {action}, and this is not: {paths}");
        fail(Code::InvalidArgument, message, "commit it, then run the command again")
    }
}

fn copy_warning(base: &Base, path: &str, command: &str) -> String {
    format!(
        "{} has archived {path}, and this branch would add a copy of it; `{command}` avoids that",
        base.label
    )
}

/// The commit that brought the manifest, if the base has none.
fn adoption(timeline: &Timeline, subject: &Snapshot) -> Result<Option<Oid>> {
    if Law::is_in(&timeline.at_base)? {
        return Ok(None);
    }
    for commit in &timeline.commits {
        if Law::is_in(&timeline.repo.snapshot(commit.id)?)? {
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
