//! Approved changes that have landed on the base, and that the base has taken back since.
//!
//! A squash lands a Planner's change without its commit. If the base then reverts it, the base's files look as
//! if it had never landed, and the commit is still on the old branch. Only the base's history tells the two apart.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Timeline;
use super::class::Flaw;
use crate::finding::{Code, Result};
use crate::git::{Change, Commit, Oid, Replayed, TreeEntry};
use crate::law::catalog::{self, Catalog};
use crate::law::mission::MissionFile;
use crate::law::planners::Planners;
use crate::law::{layout, sealed};

#[derive(Default)]
pub struct TakenBack {
    /// For each path, the commits of the base that held a change which the base no longer holds.
    landings: HashMap<String, Vec<Arc<Commit>>>,
    /// By a commit and the path at which it wrote a mission: where the base has moved that mission since it landed.
    moved: HashMap<(Oid, String), String>,
}

impl TakenBack {
    pub fn is_empty(&self) -> bool {
        self.landings.is_empty()
    }

    /// A mission that the base has only moved is not taken back.
    pub fn moved_to(&self, commit: Oid, path: &str) -> Option<&str> {
        self.moved.get(&(commit, path.to_owned())).map(String::as_str)
    }
}

/// A version of a file, and the commit by which the base gained it.
struct Gain {
    commit: Arc<Commit>,
    entry: Option<TreeEntry>,
}

pub struct BaseHistory<'a, 'r> {
    pub timeline: &'a Timeline<'r>,
    pub planners: &'a Planners<'r>,
    pub catalog: &'a Catalog,
}

impl BaseHistory<'_, '_> {
    /// `approved` are changes that count only because of who made their commit.
    pub fn taken_back(&self, approved: &[(Arc<Commit>, &Change)]) -> Result<TakenBack> {
        let mut found = TakenBack::default();
        let commits = self.commits_after(approved)?;
        if commits.is_empty() {
            return Ok(found);
        }
        let gains = self.gains(&commits, approved.iter().map(|(_, change)| &*change.path))?;
        for (commit, own) in approved {
            let Some(gains) = gains.get(&own.path) else { continue };
            // A squash lands all that the branch has done to the file, in one step.
            let old = self.timeline.origin_of(commit.id)?.entry(&own.path)?;
            let change = Change { old, ..(*own).clone() };
            let on_base = self.timeline.at_base.entry(&change.path)?;
            let mut gone = Vec::new();
            for gain in gains.iter().filter(|gain| gain.entry != on_base && gain.entry != old) {
                if self.is_later(&gain.commit, commit)? {
                    gone.push(gain);
                }
            }
            if gone.is_empty() {
                continue;
            }
            if let Some(path) = self.moved_to(&change)? {
                found.moved.insert((commit.id, change.path), path);
                continue;
            }
            // A conflict with the base lets nothing through anyway.
            if !self.timeline.repo.replay(&[&change], on_base)?.differs_from(on_base) {
                continue;
            }
            for gain in gone {
                if self.holds(gain.entry, &change)? {
                    found.landings.entry(change.path.clone()).or_default().push(gain.commit.clone());
                }
            }
        }
        Ok(found)
    }

    /// The flaw of `commit` if one of its `changes` would bring back what had landed. That goes for
    /// every commit to the file from before the landing, since each builds on the others.
    pub fn brought_back(
        &self,
        taken_back: &TakenBack,
        commit: &Commit,
        changes: &[Change],
    ) -> Result<Option<Flaw>> {
        for change in changes {
            for landing in taken_back.landings.get(&change.path).into_iter().flatten() {
                if self.is_later(landing, commit)? {
                    return Ok(Some(Flaw::TakenBack { path: change.path.clone(), landing: landing.id }));
                }
            }
        }
        Ok(None)
    }

    /// Whether the Planner made `commit` without having seen `landing`. Anyone can copy a commit to the tip of
    /// the base, so for someone else's copy the time of writing decides.
    fn is_later(&self, landing: &Commit, commit: &Commit) -> Result<bool> {
        if landing.committed_at() >= commit.written_at() && !self.planners.vouch_for(commit)? {
            return Ok(true);
        }
        for origin in self.timeline.merge_bases_of(commit.id)? {
            if self.timeline.repo.contains(origin, landing.id)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The commits of the base that may be [later](Self::is_later) than one of `approved`.
    fn commits_after(&self, approved: &[(Arc<Commit>, &Change)]) -> Result<Vec<Arc<Commit>>> {
        let (mut origins, mut copied_since) = (BTreeSet::new(), None);
        for (commit, _) in approved {
            origins.extend(self.timeline.merge_bases_of(commit.id)?.first());
            let is_oldest = copied_since.is_none_or(|time| commit.author_time < time);
            if is_oldest && !self.planners.vouch_for(commit)? {
                copied_since = Some(commit.author_time);
            }
        }
        let mut commits = Vec::new();
        for origin in origins.into_iter().filter(|&origin| origin != self.timeline.base) {
            match self.timeline.repo.fork(origin, &[self.timeline.base]) {
                // A side branch of the base may be cut off at a point that is older than all of this branch.
                Err(error) if error.code == Code::ShallowHistory => {
                    let times = approved.iter().map(|(commit, _)| commit.author_time);
                    copied_since = times.min();
                }
                fork => commits.extend(fork?.commits),
            }
        }
        if let Some(time) = copied_since {
            commits.extend(self.timeline.repo.log_since(self.timeline.base, time)?);
        }
        let mut seen = HashSet::new();
        commits.retain(|commit| seen.insert(commit.id));
        Ok(commits)
    }

    /// What `commits` put at `paths`. There may be thousands of missions, so their folder is compared as a whole.
    fn gains<'p>(
        &self,
        commits: &[Arc<Commit>],
        paths: impl Iterator<Item = &'p str>,
    ) -> Result<HashMap<String, Vec<Gain>>> {
        let (missions, others): (HashSet<&str>, HashSet<&str>) =
            paths.partition(|path| catalog::is_mission_path(path));
        let mut gains: HashMap<String, Vec<Gain>> = HashMap::new();
        for commit in commits {
            let before = match self.timeline.repo.before(commit) {
                Err(error) if error.code == Code::ShallowHistory => self.timeline.repo.empty_snapshot(),
                before => before?,
            };
            let after = self.timeline.repo.snapshot(commit.id)?;
            let mut add = |path: &str, entry| {
                gains.entry(path.to_owned()).or_default().push(Gain { commit: commit.clone(), entry });
            };
            if !missions.is_empty() {
                for change in after.changes_under(layout::MISSIONS, &before)? {
                    if missions.contains(&*change.path) {
                        add(&change.path, change.new);
                    }
                }
            }
            for &path in &others {
                let entry = after.entry(path)?;
                if entry != before.entry(path)? {
                    add(path, entry);
                }
            }
        }
        Ok(gains)
    }

    /// Where the base has the mission that `change` writes, if that is at another path.
    fn moved_to(&self, change: &Change) -> Result<Option<String>> {
        if self.timeline.at_base.entry(&change.path)?.is_none()
            && let Some(ours) = self.mission(&change.path, change.new)?
        {
            for path in self.catalog.paths_of(&self.timeline.at_base, ours.id())? {
                let theirs = self.catalog.read_if_valid(&self.timeline.at_base, &path)?;
                if theirs.is_some_and(|theirs| catalog::is_same_mission(&ours, &theirs)) {
                    return Ok(Some(path));
                }
            }
        }
        Ok(None)
    }

    /// Whether the version `entry` has `change` in it. It may have other edits too, and a mission its evidence.
    fn holds(&self, entry: Option<TreeEntry>, change: &Change) -> Result<bool> {
        let (ours, theirs) = (self.mission(&change.path, change.new)?, self.mission(&change.path, entry)?);
        if let (Some(ours), Some(theirs)) = (ours, theirs)
            && ours.id() == theirs.id()
            && (change.old.is_none() || sealed::broken_keys(&ours.mission, &theirs.mission).is_empty())
        {
            return Ok(true);
        }
        Ok(self.timeline.repo.replay(&[change], entry)? == Replayed::Gives(entry))
    }

    fn mission(&self, path: &str, entry: Option<TreeEntry>) -> Result<Option<MissionFile>> {
        if !catalog::is_mission_path(path) || !entry.is_some_and(TreeEntry::is_regular) {
            return Ok(None);
        }
        self.catalog
            .read_if_valid(&self.timeline.repo.empty_snapshot().patched([(path.to_owned(), entry)]), path)
    }
}
