//! Which missions a change is judged by, and in which version.

use std::collections::{BTreeMap, BTreeSet};

use super::{ChangeContext, Source};
use crate::finding::{Code, Finding, Result};
use crate::git::File;
use crate::law::mission::{MissionFile, MissionId, is_yaml};
use crate::law::scope::Scope;
use crate::law::{catalog, layout};
use crate::text;

pub struct ActiveMission {
    /// The mission as the subject has it. Only its evidence is believed.
    pub actual: MissionFile,
    /// As the law in force has it; failing that, as the subject has it.
    pub approved: MissionFile,
    /// The last approved version that the branch has seen. The base may have moved on.
    pub as_seen: Option<MissionFile>,
    pub scope: Scope,
    pub source: Source,
    /// Why the mission allows nothing any more.
    pub closed: Option<String>,
}

impl ActiveMission {
    pub fn id(&self) -> MissionId {
        self.actual.id()
    }

    pub fn path(&self) -> &str {
        &self.actual.path
    }

    pub fn closed_finding(&self) -> Option<Finding> {
        let message = format!("{} {}, so it allows no more changes", self.id(), self.closed.as_ref()?);
        let unpin = if self.source == Source::Pin { "run `gantry mission unpin`, or " } else { "" };
        let path = text::shell_word(self.path());
        let hint = format!(
            "{unpin}ask a Planner for a new mission, or to reopen this one: `gantry legislate --reseal {path} --commit`"
        );
        Some(Finding::new(Code::MissionClosed, message, hint).in_file(self.path()))
    }
}

impl ChangeContext<'_> {
    /// The missions to judge by, closed ones included, in order of id.
    pub fn mandates(&self) -> Result<Vec<ActiveMission>> {
        if let Some(choice) = &self.request.mission {
            let file = choice.load(&self.catalog, &self.subject)?;
            return Ok(vec![self.mandate(file, choice.source)?]);
        }
        self.branch_mandates()
    }

    /// The missions that the commits since the base name or touch, whichever one was asked for.
    pub fn branch_mandates(&self) -> Result<Vec<ActiveMission>> {
        let mut paths = BTreeSet::new();
        let mut unfound = self.named_missions();
        for change in self.changes.iter().filter(|change| catalog::is_mission_path(&change.path)) {
            let Some(entry) = change.new else { continue };
            let path = change.path.clone();
            let id = self.catalog.id_in(&self.subject, &File { path, entry })?;
            if id.is_some() || is_yaml(&change.path) {
                paths.insert(change.path.clone());
                unfound.retain(|named| Some(*named) != id);
            }
        }
        if !unfound.is_empty() {
            let named = |(_, id): &(String, Option<MissionId>)| id.is_some_and(|id| unfound.contains(&id));
            paths.extend(self.catalog.list(&self.subject)?.into_iter().filter(named).map(|(path, _)| path));
        }

        let mut mandates = Vec::new();
        let mut open: BTreeMap<MissionId, Vec<String>> = BTreeMap::new();
        for path in paths {
            let Some(file) = catalog::read(&self.subject, &path)? else { continue };
            let mandate = self.mandate(file, Source::Commits)?;
            if mandate.closed.is_none() {
                open.entry(mandate.id()).or_default().push(path);
            }
            mandates.push(mandate);
        }
        if let Some((&id, paths)) = open.iter().find(|(_, paths)| paths.len() > 1) {
            return catalog::duplicate(id, paths).stop();
        }
        mandates.sort_by_key(ActiveMission::id);
        Ok(mandates)
    }

    fn mandate(&self, actual: MissionFile, source: Source) -> Result<ActiveMission> {
        let path = &actual.path;
        let in_force = &self.legislation.in_force;
        let seen = match self.legislation.enacted.contains_key(path) {
            true => in_force,
            false => &self.at_merge_base,
        };
        let as_seen = catalog::read(seen, path)?;
        let approved = catalog::read(in_force, path)?;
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
        })
    }

    /// Whether nothing but legislation has touched or named the mission since the base.
    pub fn is_unstarted(&self, mandate: &ActiveMission) -> bool {
        let is_act = |id| self.legislation.acts.iter().any(|act| act.commit == id && !act.holds_work);
        let mut naming = self
            .fork
            .commits
            .iter()
            .filter(|commit| MissionId::of_subject(&commit.subject) == Some(mandate.id()));
        !mandate.actual.mission.rows_are_complete()
            && self
                .changes
                .iter()
                .any(|change| change.path == mandate.path() && self.legislation.enacts(change))
            && self.changes.iter().all(|change| change.path != layout::run_record(mandate.id()))
            && naming.all(|commit| is_act(commit.id))
    }

    /// Whether the evidence is complete at the base, and no Planner has stamped the mission since.
    fn was_finished(&self, file: &MissionFile) -> Result<bool> {
        if !catalog::is_complete(&self.repo.snapshot(self.base.id)?, &file.path)? {
            return Ok(false);
        }
        for (act, _) in self.legislation.versions(&file.path) {
            // After a squash merge the first stamp is still on the branch, but it reopens nothing.
            if act.names == Some(file.id())
                && catalog::is_complete(&self.base.origin_of(self.repo, act.commit)?, &file.path)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
