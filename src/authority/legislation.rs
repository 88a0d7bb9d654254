//! The commits since the base that may change the rules, and the law that results.

use std::collections::{BTreeMap, HashMap};

use super::class::CommitClass;
use super::planners_tests::PlannerTest;
use crate::finding::Result;
use crate::git::{self, Change, Oid, Snapshot, TreeEntry};
use crate::law::naming::NamedMissions;
use crate::law::{Law, layout, log_lines};

/// A Planner's commit that is a mission's first stamp, or that touches nothing but law and, in a
/// reseal, tests. It may delete evidence too, so that a mission and its run record can go together.
pub struct LawCommit {
    pub commit: Oid,
    pub names: NamedMissions,
    /// Only those to law.
    pub changes: Vec<Change>,
    /// It is a stamp that changes more than law.
    pub holds_work: bool,
    pub tests: Vec<PlannerTest>,
}

/// Evidence that a Planner deleted or rewrote, in a commit that touches nothing but law and evidence.
pub struct Removal {
    pub(super) commit: Oid,
    pub change: Change,
}

impl Removal {
    /// The lines that the commit took out, if the file is a log.
    pub fn lost_lines(&self, repo: &git::Repo) -> Result<Vec<String>> {
        let (old, new) = (log_text(repo, self.change.old)?, log_text(repo, self.change.new)?);
        Ok(log_lines::lost(&old, &new).into_iter().map(str::to_owned).collect())
    }
}

pub(super) fn log_text(repo: &git::Repo, entry: Option<TreeEntry>) -> Result<String> {
    let files = repo.empty_snapshot().patched([(layout::LOG.to_owned(), entry)]);
    Ok(files.read_text(layout::LOG)?.unwrap_or_default())
}

pub struct Legislation<'r> {
    /// Oldest first.
    pub acts: Vec<LawCommit>,
    /// The Planners' commits that have changes to approve, oldest first. Those that count are among `acts` or
    /// `removals` too, unless they are audits.
    pub classes: Vec<CommitClass>,
    /// Oldest first.
    pub removals: Vec<Removal>,
    /// The law files that legislation, not the base, has the last word on.
    pub enacted: BTreeMap<String, Option<TreeEntry>>,
    /// The finished missions that the base has archived since they landed from this branch: by the path that the
    /// branch gave them, the one that they have now. The base's version is enacted, so a copy is no new mission.
    pub archived: BTreeMap<String, String>,
    /// The base, with `enacted` laid over it.
    pub in_force: Snapshot<'r>,
    /// Whether the manifest itself is new since the base.
    pub is_adoption: bool,
    /// The law before any of `acts`.
    pub(super) base_law: Law,
    /// Where in `classes` each commit that counts for nothing stands.
    pub(super) void: HashMap<Oid, usize>,
    /// Where in `acts` each commit stands.
    pub(super) by_commit: HashMap<Oid, usize>,
    /// For each path, where in `acts` the changes to it stand, and where in that act's changes.
    pub(super) by_path: HashMap<String, Vec<(usize, usize)>>,
}

impl Legislation<'_> {
    pub fn enacts(&self, change: &Change) -> bool {
        self.enacted.get(&change.path) == Some(&change.new)
    }

    /// Whether `change` leaves a file of evidence exactly as a Planner's removal left it.
    pub fn removes(&self, change: &Change) -> bool {
        let last = self.removals.iter().rfind(|removal| removal.change.path == change.path);
        last.is_some_and(|removal| removal.change.new == change.new)
    }

    /// The class of `commit`, if it counts for nothing although a Planner is its author.
    pub fn void_class(&self, commit: Oid) -> Option<&CommitClass> {
        self.void.get(&commit).map(|&index| &self.classes[index])
    }

    /// The acts that changed `path`, each with its change.
    pub fn versions(&self, path: &str) -> impl Iterator<Item = (&LawCommit, &Change)> {
        self.by_path
            .get(path)
            .into_iter()
            .flatten()
            .map(|&(act, change)| (&self.acts[act], &self.acts[act].changes[change]))
    }

    pub fn act(&self, commit: Oid) -> Option<&LawCommit> {
        self.by_commit.get(&commit).map(|&index| &self.acts[index])
    }

    /// What `commit` did to `path`, if it is an act that changed that file. Knowing this spares reading its tree.
    pub fn change_by(&self, commit: Oid, path: &str) -> Option<&Change> {
        // The changes of an adoption include those of the commits before it.
        let version = self.versions(path).find(|(act, _)| act.commit == commit && !self.is_adoption);
        version.map(|(_, change)| change)
    }
}
