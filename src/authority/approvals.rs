//! "Is this a Planner's approval?" Checks, hooks and evidence all ask here.

use super::stamp::{FoundStamp, NoStamp, StampSearch};
use super::stamp_history::{StampHistory, Start};
use super::{ActiveMission, Authority};
use crate::finding::Result;
use crate::git::Commit;
use crate::law::config::{Requirement, StampRule};
use crate::law::naming::NamedMissions;
use crate::law::sign_off::{Act, SignOff};
use crate::law::{approval, layout};

/// What to make of a Planner's commit that holds work, and names the mission by a trailer only. It never
/// displaces a stamp, but where there is no other, it is one if it modifies the mission's file.
#[derive(Clone, Copy, PartialEq)]
enum WorkWithTrailer {
    IsPassedOver,
    MayStamp,
}

impl Authority<'_> {
    /// Whether `commit` is a stamp, an audit or other legislation, so that amending it would void an approval.
    pub fn is_approval(&self, commit: &Commit) -> Result<bool> {
        if approval::is_audit(commit) || self.legislation.act(commit.id).is_some() {
            return Ok(true);
        }
        // A stamp that the base already has is no act of this branch.
        if !self.planners.lists_author(commit) || NamedMissions::by(commit).is_empty() {
            return Ok(false);
        }
        let changes = self.repo.touched(commit)?;
        Ok(!changes.is_empty() && changes.iter().all(|change| self.law.protects(&change.path)))
    }

    /// Whether a Planner made `commit`, and nothing has voided it. It may check a signature, so ask it last.
    pub(super) fn counts(&self, commit: &Commit) -> Result<bool> {
        Ok(self.planners.made(commit)? && self.legislation.void_class(commit.id).is_none())
    }

    /// Whether a Planner's commit shows what `sign_off` tells. `open` are the missions that are judged.
    pub fn shows(&self, sign_off: &SignOff, open: &[&ActiveMission]) -> Result<bool> {
        let id = sign_off.mission;
        for commit in &self.timeline.commits {
            let is_that_act = match sign_off.act {
                Act::Stamp => {
                    NamedMissions::by(commit).includes(id) || self.legislation.act(commit.id).is_some()
                }
                Act::Audit => approval::missions_audited_in(commit).contains(&id),
            };
            if is_that_act
                && commit.email(&self.planners.mailmap) == sign_off.email
                && self.planners.made(commit)?
            {
                return Ok(true);
            }
        }
        // The stamp may have landed ahead of the work.
        match open.iter().find(|mission| mission.id() == id && sign_off.act == Act::Stamp) {
            Some(mission) => {
                Ok(self.stamp_of(mission)?.found().is_some_and(|stamp| stamp.author == sign_off.email))
            }
            None => Ok(false),
        }
    }

    /// A stamp is a Planner's commit that names the mission and modifies its file. It may lie on the base.
    pub fn stamp_of<'m>(&self, mission: &'m ActiveMission) -> Result<&'m StampSearch> {
        if let Some(known) = mission.stamp.get() {
            return Ok(known);
        }
        let mut found = self.search(mission, WorkWithTrailer::IsPassedOver)?;
        if matches!(found, StampSearch::Missing { .. }) {
            found = self.search(mission, WorkWithTrailer::MayStamp)?;
        }
        Ok(mission.stamp.get_or_init(|| found))
    }

    fn search(&self, mission: &ActiveMission, work: WorkWithTrailer) -> Result<StampSearch> {
        let (id, path, planners) = (mission.id(), mission.path(), &self.planners);
        let (rule, depth) = (self.law.config.stamp_rule, self.request.scan_depth);
        let relaxed = rule == StampRule::Relaxed;
        let start = self.found.start_of_history.get_or_init(|| Start::read(&self.timeline, depth));
        let mut history = StampHistory::new(&self.timeline, start, rule, mission);

        let (mut refusal, mut void, mut stranger, mut named_by_work) = (None, None, None, None);
        while let Some(commit) = history.next_commit()? {
            let named = NamedMissions::by(&commit);
            let names_mission = named.includes(id);
            if !planners.lists_author(&commit) {
                stranger = stranger.or(names_mission.then_some(NoStamp::NotByPlanner(commit)));
                continue;
            }
            if !names_mission && !relaxed {
                continue;
            }
            if let Some(class) = self.legislation.void_class(commit.id) {
                void = void.or_else(|| names_mission.then(|| NoStamp::Void(class.clone())));
                continue;
            }
            let modifies_file = self.modifies(&commit, path, names_mission)?;
            let has_only_trailer = names_mission && named.in_subject != Some(id);
            if has_only_trailer
                && (!modifies_file || (work == WorkWithTrailer::IsPassedOver && self.is_work(&commit)?))
            {
                named_by_work = Some(NoStamp::NamedOnlyByWork);
                continue;
            }
            if modifies_file {
                let signed = planners.signed(&commit)?;
                if signed || planners.signature != Requirement::Require {
                    let author = commit.email(&planners.mailmap);
                    return Ok(StampSearch::Found(FoundStamp { commit, author, signed }));
                }
                refusal = Some(NoStamp::Unsigned(commit.id));
            } else if names_mission {
                refusal.get_or_insert(NoStamp::FileNotModified(commit.id));
            }
            if !relaxed {
                break;
            }
        }
        if relaxed && self.at_merge_base.entry(path)?.is_some() {
            return Ok(StampSearch::NotNeeded);
        }
        let why = refusal.or(void).or(stranger).or(named_by_work).unwrap_or(NoStamp::NeverNamed);
        Ok(StampSearch::Missing { why, was_cut_short: history.was_cut_short() })
    }

    /// A merge that names the mission and brings its file in has modified that file, for its branch.
    fn modifies(&self, commit: &Commit, path: &str, names_mission: bool) -> Result<bool> {
        let repo = self.repo;
        Ok(self.legislation.change_by(commit.id, path).is_some()
            || (names_mission
                && repo.before(commit)?.entry(path)? != repo.snapshot(commit.id)?.entry(path)?)
            || repo.touches(commit, path)?)
    }

    fn is_work(&self, commit: &Commit) -> Result<bool> {
        if self.legislation.act(commit.id).is_some() {
            return Ok(false);
        }
        let is_law = |path: &str| self.law.protects(path) || layout::is_scratch(path);
        Ok(!self.repo.touched(commit)?.iter().all(|change| is_law(&change.path)))
    }
}
