//! The commits since the base that may change the rules, and the law that results.

use std::collections::{BTreeMap, BTreeSet};

use super::Base;
use crate::finding::{Code, Finding, Result};
use crate::git::{self, Change, Commit, Entry, File, Fork, Oid, Snapshot};
use crate::law::catalog::Catalog;
use crate::law::mission::MissionId;
use crate::law::planners::Planners;
use crate::law::{Law, layout};

/// A Planner's commit that is a mission's first stamp, or that touches nothing but law.
pub struct LawCommit {
    pub commit: Oid,
    /// The mission that its subject names.
    pub names: Option<MissionId>,
    /// Only those to law.
    pub changes: Vec<Change>,
    /// It is a first stamp that changes more than law.
    pub holds_work: bool,
}

pub struct Legislation<'r> {
    /// Oldest first.
    pub acts: Vec<LawCommit>,
    /// The law files that legislation, not the base, has the last word on.
    pub enacted: BTreeMap<String, Option<Entry>>,
    /// The base, with `enacted` laid over it.
    pub in_force: Snapshot<'r>,
    /// Whether the manifest itself is new since the base.
    pub is_adoption: bool,
}

impl Legislation<'_> {
    pub fn enacts(&self, change: &Change) -> bool {
        self.enacted.get(&change.path) == Some(&change.new)
    }

    /// The acts that changed `path`, and what each left there.
    pub fn versions(&self, path: &str) -> impl Iterator<Item = (&LawCommit, Option<Entry>)> {
        self.acts
            .iter()
            .filter_map(move |act| Some((act, act.changes.iter().find(|change| change.path == path)?.new)))
    }
}

pub(super) struct LawReader<'a, 'r> {
    pub base: &'a Base,
    pub at_base: &'a Snapshot<'r>,
    pub at_merge_base: &'a Snapshot<'r>,
    pub subject: &'a Snapshot<'r>,
    pub base_law: &'a Law,
    pub planners: &'a Planners<'r>,
    pub catalog: &'a Catalog,
}

impl<'r> LawReader<'_, 'r> {
    pub fn read(&self, fork: &Fork, adoption: Option<Oid>) -> Result<Legislation<'r>> {
        let acts = self.acts(fork, adoption)?;
        let mut last: BTreeMap<&str, (Oid, Option<Entry>)> = BTreeMap::new();
        for act in &acts {
            last.extend(act.changes.iter().map(|change| (&*change.path, (act.commit, change.new))));
        }
        let mut enacted = BTreeMap::new();
        for (path, (commit, entry)) in last {
            if let Some(entry) = self.reconcile(path, commit, entry)? {
                enacted.insert(path.to_owned(), entry);
            }
        }
        Ok(Legislation {
            in_force: self.at_base.patched(enacted.clone()),
            is_adoption: adoption.is_some(),
            enacted,
            acts,
        })
    }

    fn acts(&self, fork: &Fork, adoption: Option<Oid>) -> Result<Vec<LawCommit>> {
        let repo = self.subject.repo;
        let mut acts = Vec::new();
        let mut stamped = BTreeSet::new();
        // A commit is classed by the perimeter in force before it, never by its own.
        let mut amended: Option<Law> = None;
        for commit in &fork.commits {
            let adopts = adoption == Some(commit.id);
            if !adopts && !self.planners.lists_author(commit) {
                continue;
            }
            let after = repo.snapshot(commit.id)?;
            let mut touched = match adopts {
                true => after.changes_since(&self.base.origin_of(repo, commit.id)?)?,
                false => repo.touched(commit)?,
            };
            touched.retain(|change| !layout::is_scratch(&change.path));
            let has_gitlab_job = after.entry(layout::GITLAB_JOB)?.is_some();
            let protects = |path: &str| {
                (has_gitlab_job && path == layout::GITLAB_ENTRY)
                    || self.base_law.protects(path)
                    || amended.as_ref().is_some_and(|law| law.protects(path))
            };
            let (changes, others): (Vec<_>, Vec<_>) =
                touched.into_iter().partition(|change| protects(&change.path));
            if changes.is_empty() || !(adopts || self.planners.made(commit)?) {
                continue;
            }
            let is_first_stamp = match self.stamped_by(commit, &changes)? {
                Some(id) => {
                    stamped.insert(id)
                        && (others.is_empty() || self.catalog.paths_of(self.at_merge_base, id)?.is_empty())
                }
                None => false,
            };
            if adopts || others.is_empty() || is_first_stamp {
                if changes.iter().any(|change| change.path.starts_with(layout::MANIFEST)) {
                    amended = Law::read(&after).ok();
                }
                acts.push(LawCommit {
                    commit: commit.id,
                    names: MissionId::of_subject(&commit.subject),
                    changes,
                    holds_work: !adopts && !others.is_empty(),
                });
            }
        }
        Ok(acts)
    }

    /// The mission that the commit both names and writes.
    fn stamped_by(&self, commit: &Commit, changes: &[Change]) -> Result<Option<MissionId>> {
        let named = MissionId::of_subject(&commit.subject);
        let files = self.subject.repo.snapshot(commit.id)?;
        for change in changes.iter().filter(|_| named.is_some()) {
            let file = change.new.map(|entry| File { path: change.path.clone(), entry });
            if let Some(file) = file
                && self.catalog.id_in(&files, &file)? == named
            {
                return Ok(named);
            }
        }
        Ok(None)
    }

    /// What stands at `path`, given that `commit` legislated `entry` there. `None` is the base's.
    fn reconcile(&self, path: &str, commit: Oid, entry: Option<Entry>) -> Result<Option<Option<Entry>>> {
        let repo = self.subject.repo;
        let on_base = self.at_base.entry(path)?;
        if on_base == entry {
            return Ok(Some(entry));
        }
        let known = self.base.origin_of(repo, commit)?.entry(path)?;
        if on_base == known {
            return Ok(Some(entry));
        }
        if on_base != self.at_merge_base.entry(path)? {
            let label = &self.base.label;
            let message = format!(
                "{path} was changed both by {} and on {label}, so it is unclear which holds",
                git::short(commit)
            );
            let hint = format!("merge {label} into this branch, then verify again");
            return Finding::new(Code::LawConflict, message, hint).in_file(path).stop();
        }
        // The base has been merged in. Git's own merge of the two stands, and no other.
        let merged = self.subject.entry(path)?;
        let (Some(known), Some(ours), Some(theirs), Some(actual)) = (known, entry, on_base, merged) else {
            return Ok(None);
        };
        let expected = git::merge_text(&repo.blob(known.id)?, &repo.blob(ours.id)?, &repo.blob(theirs.id)?)?;
        let expected = expected.map(|bytes| repo.blob_id(&bytes)).transpose()?;
        Ok((expected == Some(actual.id)).then_some(merged))
    }
}
