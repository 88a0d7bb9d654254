//! Which missions a change is judged by, and in which version.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::{ActiveMission, Authority, MissionSource};
use crate::finding::{Code, Result, fail};
use crate::git::{File, Oid};
use crate::law::mission::{MissionFile, MissionId, is_yaml};
use crate::law::scope::Scope;
use crate::law::{catalog, layout, sealed};
use crate::text;

impl Authority<'_> {
    /// The missions to judge by, closed ones included, in order of id. One that was asked for comes first,
    /// and brings those that it is stacked on.
    pub fn missions(&self) -> Result<Vec<ActiveMission>> {
        let mut missions = self.own_missions()?;
        if self.request.mission.is_some() {
            missions.extend(self.parents_of(&missions[0])?);
        }
        Ok(missions)
    }

    /// The open missions whose work the branch already held when `child` began.
    fn parents_of(&self, child: &ActiveMission) -> Result<Vec<ActiveMission>> {
        let mut parents = Vec::new();
        if child.closed.is_some() {
            return Ok(parents);
        }
        // If the other missions cannot be read, their files fail as changes to the law.
        for other in self.branch_missions().unwrap_or_default() {
            if other.id() == child.id() || other.closed.is_some() || self.is_unstarted(&other)? {
                continue;
            }
            let is_earlier = match (other.start(&self.timeline)?, child.start(&self.timeline)?) {
                (Some(theirs), Some(ours)) => theirs != ours && self.timeline.descendants_of(theirs)[ours],
                (theirs, _) => theirs.is_some(),
            };
            if is_earlier {
                parents.push(other);
            }
        }
        Ok(parents)
    }

    pub fn has_open_mission(&self) -> Result<bool> {
        Ok(self.missions()?.iter().any(|mission| mission.closed.is_none()))
    }

    /// The mission that was asked for, else those of the branch, closed ones included.
    pub fn own_missions(&self) -> Result<Vec<ActiveMission>> {
        if let Some(choice) = &self.request.mission {
            let file = choice.load(&self.catalog, &self.subject)?;
            return Ok(vec![self.activate(file, choice.source)?]);
        }
        self.branch_missions()
    }

    /// The mission that was asked for, else the open ones. Never empty.
    pub fn chosen_missions(&self) -> Result<Vec<ActiveMission>> {
        let mut missions = self.own_missions()?;
        missions.retain(|mission| mission.closed.is_none() || self.request.mission.is_some());
        if missions.is_empty() {
            return fail(
                Code::InvalidArgument,
                "no mission was given, none is pinned, and the commits since the base name no open one",
                "pass `--mission <id>`, or run `gantry mission pin <id>`; `gantry mission list` shows them",
            );
        }
        Ok(missions)
    }

    /// For commands that work under exactly one mission.
    pub fn sole_mission(&self) -> Result<ActiveMission> {
        let mut missions = self.chosen_missions()?;
        if missions.len() > 1 {
            let ids = text::list(missions.iter().map(|mission| mission.id().to_string()));
            let message = format!("the commits since the base name several missions: {ids}");
            return fail(Code::InvalidArgument, message, "choose one with `--mission <id>`");
        }
        Ok(missions.remove(0))
    }

    /// The missions that the commits since the base name or touch, whichever one was asked for.
    pub fn branch_missions(&self) -> Result<Vec<ActiveMission>> {
        let mut paths = BTreeSet::new();
        let mut unfound = self.named_missions.clone();
        for change in self.changes_under(layout::RUNS)?.iter().filter(|change| change.new.is_some()) {
            if !self.reverts(change)? {
                unfound.extend(layout::mission_of_run_record(&change.path));
            }
        }
        for change in self.changes_under(layout::MISSIONS)? {
            let Some(entry) = change.new.filter(|_| catalog::is_mission_path(&change.path)) else { continue };
            let path = change.path.clone();
            let id = self.catalog.id_in(&self.subject, &File { path, entry })?;
            if (id.is_some() || is_yaml(&change.path)) && !self.reverts(&change)? {
                paths.insert(change.path.clone());
                if let Some(id) = id {
                    unfound.remove(&id);
                }
            }
        }
        if !unfound.is_empty() {
            let named = |(_, id): &(String, Option<MissionId>)| id.is_some_and(|id| unfound.contains(&id));
            paths.extend(self.catalog.list(&self.subject)?.into_iter().filter(named).map(|(path, _)| path));
        }

        let mut missions = Vec::new();
        let mut open: BTreeMap<MissionId, Vec<String>> = BTreeMap::new();
        for path in paths {
            let Some(file) = self.catalog.read(&self.subject, &path)? else { continue };
            let mission = self.activate(file, MissionSource::Commits)?;
            if mission.closed.is_none() {
                open.entry(mission.id()).or_default().push(path);
            }
            missions.push(mission);
        }
        if let Some((&id, paths)) = open.iter().find(|(_, paths)| paths.len() > 1) {
            return catalog::duplicate(id, paths).stop();
        }
        missions.sort_by_key(ActiveMission::id);
        Ok(missions)
    }

    fn activate(&self, actual: MissionFile, source: MissionSource) -> Result<ActiveMission> {
        let path = &actual.path;
        let in_force = &self.legislation.in_force;
        let seen = if self.legislation.enacted.contains_key(path) { in_force } else { &self.at_merge_base };
        let as_seen = self.catalog.read(seen, path)?;
        let approved = self.catalog.read(in_force, path)?;
        let closed = if approved.is_none() && as_seen.is_some() {
            Some(format!("was withdrawn on {}", self.base.label))
        } else if self.was_finished(&actual)? {
            Some(format!("was already finished on {}", self.base.label))
        } else {
            None
        };
        let approved = approved.unwrap_or_else(|| actual.clone());
        Ok(ActiveMission {
            scope: Scope::of(&approved, &self.law)?,
            actual,
            approved,
            as_seen,
            source,
            closed,
            stamp: OnceCell::new(),
            commits: OnceCell::new(),
            quotes: OnceCell::new(),
        })
    }

    /// Whether nothing but legislation has touched or named the mission since the base. To ask for a mission
    /// is to say that its work has begun.
    pub fn is_unstarted(&self, mission: &ActiveMission) -> Result<bool> {
        let is_act = |id| self.legislation.act(id).is_some_and(|act| !act.holds_work);
        let mut naming =
            self.timeline.naming(mission.id()).iter().map(|&position| self.timeline.commit(position));
        Ok(mission.source == MissionSource::Commits
            && !mission.actual.mission.rows_are_complete()
            && naming.all(|commit| is_act(commit.id))
            && self.change_to(mission.path())?.is_some_and(|change| self.legislation.enacts(&change))
            && self.change_to(&layout::mission_log(mission.id()))?.is_none()
            && self.change_to(&layout::run_record(mission.id()))?.is_none())
    }

    /// The mission that `commit` has at `path`, where a broken one is as good as none.
    pub fn mission_at(&self, commit: Oid, path: &str) -> Result<Option<MissionFile>> {
        let files = match self.legislation.change_by(commit, path) {
            Some(change) => self.repo.empty_snapshot().patched([(path.to_owned(), change.new)]),
            None => self.repo.snapshot(commit)?,
        };
        self.catalog.read_if_valid(&files, path)
    }

    /// Where the base has the mission. That is another path than its own if either side has moved the
    /// file, as when finished missions are archived.
    pub fn path_at_base(&self, file: &MissionFile) -> Result<String> {
        let at_base = &self.timeline.at_base;
        if at_base.entry(&file.path)?.is_none() {
            for path in self.catalog.paths_of(at_base, file.id())? {
                let is_alike =
                    |theirs: MissionFile| sealed::broken_keys(&theirs.mission, &file.mission).is_empty();
                if self.subject.entry(&path)?.is_none()
                    && self.catalog.read_if_valid(at_base, &path)?.is_some_and(is_alike)
                {
                    return Ok(path);
                }
            }
        }
        Ok(file.path.clone())
    }

    /// Whether the evidence is complete at the base, and no Planner has stamped the mission since.
    fn was_finished(&self, file: &MissionFile) -> Result<bool> {
        if self.legislation.archived.contains_key(&file.path) {
            return Ok(true);
        }
        let path = self.path_at_base(file)?;
        if !catalog::is_complete(&self.timeline.at_base, &path)? {
            return Ok(false);
        }
        for (act, change) in self.legislation.versions(&file.path) {
            if !act.names.includes(file.id()) {
                continue;
            }
            let origin = self.timeline.origin_of(act.commit)?;
            let only_moves = path != file.path && origin.entry(&path)? == change.new;
            // After a squash merge the first stamp is still on the branch, but it reopens nothing.
            if !only_moves && catalog::is_complete(&origin, &path)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
