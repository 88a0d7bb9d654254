//! Lays the Planners' acts over the base, which may have changed the same law meanwhile.

use std::collections::{BTreeMap, HashMap};

use super::attribution::Attribution;
use super::base::Base;
use super::class::CommitClass;
use super::legislation::Legislation;
use super::planner_commits::{CommitReader, PlannerCommits};
use super::taken_back::TakenBack;
use super::timeline::Timeline;
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Change, Oid, Replayed, Snapshot, TreeEntry};
use crate::law::Law;
use crate::law::catalog::{self, Catalog};
use crate::law::planners::Planners;

pub struct LawReader<'a, 'r> {
    pub base: &'a Base,
    pub timeline: &'a Timeline<'r>,
    pub at_merge_base: &'a Snapshot<'r>,
    pub subject: &'a Snapshot<'r>,
    pub planners: &'a Planners<'r>,
    pub catalog: &'a Catalog,
}

/// Which version of a law file is in force.
enum InForce {
    OfBase,
    /// `None` if the file is deleted.
    Enacted(Option<TreeEntry>),
}

impl<'r> LawReader<'_, 'r> {
    pub fn read(&self, base_law: Law, adoption: Option<Oid>) -> Result<Legislation<'r>> {
        let &Self { timeline, at_merge_base, planners, catalog, .. } = self;
        let attribution =
            Attribution { timeline, planners, catalog, foreign_stamps: base_law.config.foreign_stamps };
        let reader = CommitReader { attribution, at_merge_base, base_law: &base_law };
        let mut found = reader.read(adoption, &TakenBack::default())?;
        let taken_back = reader.attribution.base_history().taken_back(&found.changes(timeline.repo)?)?;
        if !taken_back.is_empty() {
            // What a commit amounts to depends on which of those before it count.
            found = reader.read(adoption, &taken_back)?;
        }
        let PlannerCommits { acts, classes, removals } = found;
        classes.iter().for_each(CommitClass::log);
        let void = classes.iter().enumerate().filter(|(_, class)| !class.counts());
        let mut last: BTreeMap<&str, (Oid, Option<TreeEntry>)> = BTreeMap::new();
        let mut by_path: HashMap<String, Vec<_>> = HashMap::new();
        for (index, act) in acts.iter().enumerate() {
            for (place, change) in act.changes.iter().enumerate() {
                last.insert(&change.path, (act.commit, change.new));
                by_path.entry(change.path.clone()).or_default().push((index, place));
            }
        }
        let (mut enacted, mut archived) = (BTreeMap::new(), BTreeMap::new());
        for (path, (commit, entry)) in last {
            if let Some(moved) = taken_back.moved_to(commit, path)
                && self.timeline.origin_of(commit)?.entry(path)?.is_none()
                && catalog::is_complete(&self.timeline.at_base, moved)?
            {
                enacted.insert(path.to_owned(), self.timeline.at_base.entry(moved)?);
                archived.insert(path.to_owned(), moved.to_owned());
            } else if let InForce::Enacted(entry) = self.reconcile(path, commit, entry)? {
                enacted.insert(path.to_owned(), entry);
            }
        }
        Ok(Legislation {
            in_force: self.timeline.at_base.patched(enacted.clone()),
            is_adoption: adoption.is_some(),
            by_commit: acts.iter().enumerate().map(|(index, act)| (act.commit, index)).collect(),
            by_path,
            void: void.map(|(index, class)| (class.commit.id, index)).collect(),
            base_law,
            enacted,
            archived,
            acts,
            classes,
            removals,
        })
    }

    /// A merge would conflict in a mission that has landed from another version of this branch's commits.
    fn conflict_hint(&self, path: &str) -> Result<String> {
        let label = &self.base.label;
        if catalog::is_mission_path(path)
            && let Some(ours) = self.catalog.read_if_valid(self.subject, path)?
            && let Some(theirs) = self.catalog.read_if_valid(&self.timeline.at_base, path)?
            && theirs.id() == ours.id()
            && catalog::has_evidence(&self.timeline.at_base, &theirs)?
            && let Some(top) = self.timeline.top_of(ours.id(), path)?
        {
            let (id, rebase) = (ours.id(), self.base.rebase_command(top));
            return Ok(format!(
                "{id} is finished on {label}, so keep only the commits that follow it: run `{rebase}`"
            ));
        }
        Ok(format!("merge {label} into this branch, then verify again"))
    }

    /// What stands at `path`, given that `commit` legislated `entry` there.
    fn reconcile(&self, path: &str, commit: Oid, entry: Option<TreeEntry>) -> Result<InForce> {
        let on_base = self.timeline.at_base.entry(path)?;
        if on_base == entry {
            return Ok(InForce::Enacted(entry));
        }
        let known = self.timeline.origin_of(commit)?.entry(path)?;
        if on_base == known {
            return Ok(InForce::Enacted(entry));
        }
        if on_base != self.at_merge_base.entry(path)? {
            let label = &self.base.label;
            let message = format!(
                "{path} was changed both by {} and on {label}, so it is unclear which holds",
                git::short(commit)
            );
            let hint = self.conflict_hint(path)?;
            return Finding::new(Code::LawConflict, message, hint).in_file(path).stop();
        }
        // The base has been merged in. Git's own merge of the two stands, and no other.
        let merged = self.subject.entry(path)?;
        let expected = self
            .timeline
            .repo
            .replay(&[&Change { path: path.to_owned(), old: known, new: entry }], on_base)?;
        Ok(if expected == Replayed::Gives(merged) { InForce::Enacted(merged) } else { InForce::OfBase })
    }
}
