//! Classes the Planners' commits since the base, oldest first: stamps, reseals, other law, and audits that change files.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::attribution::Attribution;
use super::class::{CommitClass, CommitKind};
use super::legislation::{LawCommit, Removal, log_text};
use super::planners_tests::{self, PlannerTests};
use super::taken_back::TakenBack;
use crate::finding::Result;
use crate::git::{self, Change, Commit, File, Oid, Snapshot};
use crate::law::evidence::EntryId;
use crate::law::mission::MissionId;
use crate::law::naming::NamedMissions;
use crate::law::{Law, agent_settings, approval, layout, log_lines};

/// What the commits with a Planner as their author amount to.
#[derive(Default)]
pub struct PlannerCommits {
    pub acts: Vec<LawCommit>,
    pub classes: Vec<CommitClass>,
    pub removals: Vec<Removal>,
}

impl PlannerCommits {
    /// Each change that counts, with its commit.
    pub fn changes(&self, repo: &git::Repo) -> Result<Vec<(Arc<Commit>, &Change)>> {
        let enacted = self.acts.iter().flat_map(|act| act.changes.iter().map(|change| (act.commit, change)));
        let removed = self.removals.iter().map(|removal| (removal.commit, &removal.change));
        enacted.chain(removed).map(|(id, change)| Ok((repo.commit(id)?, change))).collect()
    }
}

/// The changes of one commit.
struct ChangesByKind {
    law: Vec<Change>,
    /// Those that delete or rewrite evidence. Empty unless the commit touches only law and evidence.
    removed: Vec<Change>,
    /// Whether `removed` adds no evidence in place of what it removes.
    only_removes: bool,
    others: Vec<Change>,
}

impl ChangesByKind {
    fn is_only_law(&self) -> bool {
        self.others.is_empty() && self.only_removes
    }
}

pub struct CommitReader<'a, 'r> {
    pub attribution: Attribution<'a, 'r>,
    pub at_merge_base: &'a Snapshot<'r>,
    pub base_law: &'a Law,
}

impl CommitReader<'_, '_> {
    /// `taken_back` are the changes that no longer count. `adoption` is the commit that brought the manifest.
    pub fn read(&self, adoption: Option<Oid>, taken_back: &TakenBack) -> Result<PlannerCommits> {
        let Attribution { timeline, planners, .. } = self.attribution;
        let repo = timeline.repo;
        let mut found = PlannerCommits::default();
        let mut stamped = BTreeSet::new();
        // A commit is classed by the perimeter in force before it, never by its own.
        let mut amended: Option<Law> = None;
        for commit in &timeline.commits {
            let adopts = adoption == Some(commit.id);
            let has_planner_as_author = planners.lists_author(commit);
            if !adopts && !has_planner_as_author {
                continue;
            }
            let after = repo.snapshot(commit.id)?;
            let own = self.sort(repo.touched(commit)?, &after, amended.as_ref())?;
            let is_audit = approval::is_audit(commit);
            // An audit must hold nothing, so any change in it needs an approval.
            let mut to_approve = [&own.law[..], &own.removed[..]].concat();
            if is_audit {
                to_approve.extend(own.others.iter().cloned());
            }
            if !adopts && (to_approve.is_empty() || !planners.made(commit)?) {
                continue;
            }

            let stamps = self.stamped_by(commit, &own.law)?;
            let newly_stamps = stamps.filter(|id| !stamped.contains(id));
            let law = amended.as_ref().unwrap_or(self.base_law);
            let tests = self.tests_in(commit, stamps, &own, &after, law)?;
            let is_act = self.may_be_act(newly_stamps, &own)? || tests.is_all || adopts;
            let claims_approval = is_act || is_audit || !own.removed.is_empty();
            if claims_approval && has_planner_as_author && !to_approve.is_empty() {
                let kind = match stamps.filter(|_| is_act) {
                    _ if is_audit => CommitKind::Audit,
                    Some(_) if newly_stamps.is_some() => CommitKind::Stamp,
                    Some(_) => CommitKind::Reseal,
                    None => CommitKind::Law,
                };
                let validity = self.attribution.validity_after(taken_back, commit, &to_approve)?;
                let class = CommitClass { commit: commit.clone(), kind, validity, changes: to_approve };
                let counts = class.counts();
                found.classes.push(class);
                // Before an adoption there is no law to fall back on. Its law stands, and the law check fails.
                if !counts && !adopts {
                    continue;
                }
            }

            stamped.extend(stamps);
            let holds_work = !adopts && !own.is_only_law();
            found
                .removals
                .extend(own.removed.into_iter().map(|change| Removal { commit: commit.id, change }));
            if is_act {
                let changes = if adopts {
                    let since_base = after.changes_since(&timeline.origin_of(commit.id)?)?;
                    self.sort(since_base, &after, amended.as_ref())?.law
                } else {
                    own.law
                };
                if changes.iter().any(|change| change.path.starts_with(layout::MANIFEST)) {
                    amended = Law::read(&after).ok();
                }
                let (names, tests) = (NamedMissions::by(commit), tests.tests);
                found.acts.push(LawCommit { commit: commit.id, names, changes, holds_work, tests });
            }
        }
        Ok(found)
    }

    /// Only the first stamp of a mission that is new may hold work beside law.
    fn may_be_act(&self, newly_stamps: Option<MissionId>, own: &ChangesByKind) -> Result<bool> {
        Ok(match newly_stamps {
            _ if own.is_only_law() => !own.law.is_empty(),
            Some(id) => self.attribution.catalog.paths_of(self.at_merge_base, id)?.is_empty(),
            None => false,
        })
    }

    /// The tests that `commit` brings, if it `stamps` a mission.
    fn tests_in(
        &self,
        commit: &Commit,
        stamps: Option<MissionId>,
        own: &ChangesByKind,
        after: &Snapshot,
        law: &Law,
    ) -> Result<PlannerTests> {
        let Some(id) = stamps else { return Ok(PlannerTests::default()) };
        let (changes, planners) = ((&own.law[..], &own.others[..]), self.attribution.planners);
        planners_tests::brought_by(commit, id, changes, after, &law.manifest.test_paths, planners)
    }

    /// `after` is the commit that made `changes`, and `amended` is the law as earlier legislation left it.
    fn sort(
        &self,
        mut changes: Vec<Change>,
        after: &Snapshot,
        amended: Option<&Law>,
    ) -> Result<ChangesByKind> {
        changes.retain(|change| !layout::is_scratch(&change.path));
        let has_gitlab_job = after.entry(layout::GITLAB_JOB)?.is_some();
        let protects = |path: &str| {
            (has_gitlab_job && path == layout::GITLAB_ENTRY)
                || self.base_law.protects(path)
                || amended.is_some_and(|law| law.protects(path))
        };
        let (mut law, mut rest) = (Vec::new(), Vec::new());
        for change in changes {
            if protects(&change.path) || agent_settings::changes_entries(after.repo, &change)? {
                law.push(change);
            } else {
                rest.push(change);
            }
        }
        let mut sorted = ChangesByKind { law, removed: Vec::new(), only_removes: true, others: Vec::new() };
        if !rest.iter().all(|change| layout::is_evidence(&change.path)) {
            return Ok(ChangesByKind { others: rest, ..sorted });
        }
        for change in rest {
            let (removes, adds) = if layout::is_log(&change.path) {
                let (old, new) = (log_text(after.repo, change.old)?, log_text(after.repo, change.new)?);
                let adds = !log_lines::lost(&new, &old).is_empty();
                // Anyone may replace an entry that the branch itself has added.
                let at_base = self.at_merge_base.shared_text(&change.path)?;
                let is_replaced = |line: &&str| {
                    adds && EntryId::of_line(line).is_some_and(|entry| !at_base.contains(entry.as_str()))
                };
                (!log_lines::lost(&old, &new).iter().all(is_replaced), adds)
            } else {
                (change.old.is_some(), change.new.is_some())
            };
            if removes {
                sorted.only_removes &= !adds;
                sorted.removed.push(change);
            } else {
                sorted.others.push(change);
            }
        }
        Ok(sorted)
    }

    /// The mission that the commit both names and writes.
    fn stamped_by(&self, commit: &Commit, changes: &[Change]) -> Result<Option<MissionId>> {
        let named = NamedMissions::by(commit);
        let files = self.at_merge_base.repo.snapshot(commit.id)?;
        for change in changes.iter().filter(|_| !named.is_empty()) {
            let file = change.new.map(|entry| File { path: change.path.clone(), entry });
            if let Some(file) = file
                && let Some(id) = self.attribution.catalog.id_in(&files, &file)?
                && named.includes(id)
            {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
