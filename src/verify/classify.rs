//! "May this path change?" Every check and every hook gets its answer here. Nothing here reads a file.

use super::{ActiveMission, Authority};
use crate::finding::Result;
use crate::law::config::RequireMission;
use crate::law::manifest::Skill;
use crate::law::mission::MissionId;
use crate::law::paths::PathSet;
use crate::law::scope::Scope;
use crate::law::{Law, layout};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathClass {
    /// Gantry's temporary files and the pin. They may hold anything, as long as git does not track them.
    Scratch,
    /// The log, or the run record of an open mission.
    Evidence,
    /// The file of an open mission, in which only the evidence may change.
    MissionFile(MissionId),
    /// Only a Planner may change it. It may lie in a forbidden zone as well.
    Law(Option<Zone>),
    Zone(Zone),
    InRoots(MissionId),
    /// Missions are open, and none has it under its roots.
    Outside,
    /// No mission is open, and the config asks for one.
    NeedsMission,
    /// No mission is open, and none is needed.
    Free,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Zone {
    pub pattern: String,
    /// `None` for a zone of the org policy, which holds without a mission.
    pub mission: Option<MissionId>,
    /// The path itself lies elsewhere, and is a symlink into the zone.
    pub is_linked: bool,
}

impl Zone {
    /// Completes a sentence about a path.
    pub fn reason(&self) -> String {
        let relation = if self.is_linked { "links into" } else { "lies in" };
        let owner = self.mission.map_or("the org policy".to_owned(), |id| id.to_string());
        format!("{relation} `{}`, a forbidden zone of {owner}", self.pattern)
    }
}

struct OpenMission<'a> {
    id: MissionId,
    path: &'a str,
    scope: &'a Scope,
}

pub struct Rules<'a> {
    law: &'a Law,
    /// What the base protects stays protected on a branch that legislates otherwise.
    base_law: &'a Law,
    open: Vec<OpenMission<'a>>,
    policy_zones: PathSet,
    skill_roots: PathSet,
    skill_zones: PathSet,
}

impl Authority<'_> {
    /// The rules for a change that is made under the missions `open`, of which there may be none.
    pub fn rules<'a>(&'a self, open: &[&'a ActiveMission]) -> Result<Rules<'a>> {
        let open = open.iter().map(|m| OpenMission { id: m.id(), path: m.path(), scope: &m.scope });
        Rules::new(&self.law, &self.base_law, open.collect())
    }
}

impl<'a> Rules<'a> {
    fn new(law: &'a Law, base_law: &'a Law, open: Vec<OpenMission<'a>>) -> Result<Self> {
        let (mut roots, mut zones, mut policy_zones) = (Vec::new(), Vec::new(), &[][..]);
        // A mission's scope holds its skill's limits and the policy's zones already.
        if open.is_empty() {
            roots = governed_roots(law);
            zones.extend(law.manifest.skills.values().flat_map(|skill| skill.forbidden_zones.clone()));
            policy_zones = &law.policy.manifest_constraints.forbidden_zones_add;
        }
        Ok(Self {
            law,
            base_law,
            open,
            policy_zones: PathSet::ignoring_case(policy_zones)?,
            skill_roots: PathSet::new(&roots)?,
            skill_zones: PathSet::ignoring_case(&zones)?,
        })
    }

    pub fn classify(&self, path: &str) -> PathClass {
        self.classify_link(path, None)
    }

    /// Like [`Rules::classify`], for a path that may be a symlink to `target`.
    pub fn classify_link(&self, path: &str, target: Option<&str>) -> PathClass {
        if layout::is_scratch(path) {
            return PathClass::Scratch;
        }
        for mission in &self.open {
            if path == mission.path {
                return PathClass::MissionFile(mission.id);
            }
            if path == layout::LOG || path == layout::run_record(mission.id) {
                return PathClass::Evidence;
            }
        }
        let class = if self.open.is_empty() {
            self.without_mission(path, target)
        } else {
            self.under_missions(path, target)
        };
        if !self.law.protects(path) && !self.base_law.protects(path) {
            return class;
        }
        match class {
            PathClass::Zone(zone) => PathClass::Law(Some(zone)),
            _ => PathClass::Law(None),
        }
    }

    /// One mission that allows the path is enough, even if another forbids it.
    fn under_missions(&self, path: &str, target: Option<&str>) -> PathClass {
        let mut first_zone = None;
        for mission in &self.open {
            match find_zone(path, target, Some(mission.id), |path| mission.scope.zone_of(path)) {
                None if mission.scope.in_roots(path) => return PathClass::InRoots(mission.id),
                zone => first_zone = first_zone.or(zone),
            }
        }
        first_zone.map_or(PathClass::Outside, PathClass::Zone)
    }

    fn without_mission(&self, path: &str, target: Option<&str>) -> PathClass {
        if let Some(zone) = find_zone(path, target, None, |path| self.policy_zones.covering(path)) {
            return PathClass::Zone(zone);
        }
        let needs_mission = match self.law.config.require_mission {
            RequireMission::Governed => self.skill_roots.covers(path) || self.skill_zones.covers(path),
            RequireMission::All => true,
            RequireMission::None => false,
        };
        if needs_mission { PathClass::NeedsMission } else { PathClass::Free }
    }
}

/// A skill with no roots reaches everywhere. If there is no other kind, everything needs a mission. Beside
/// skills that name their roots it is the catch-all, as in OpenGantry's own manifests, and adds nothing.
fn governed_roots(law: &Law) -> Vec<String> {
    let skills = law.manifest.skills.values();
    let named: Vec<String> = skills.clone().flat_map(|skill| skill.tmvc_roots.clone()).collect();
    if named.iter().all(|root| root.trim().is_empty()) {
        skills.flat_map(Skill::roots).collect()
    } else {
        named
    }
}

fn find_zone<'z>(
    path: &str,
    target: Option<&str>,
    mission: Option<MissionId>,
    zone_of: impl Fn(&str) -> Option<&'z str>,
) -> Option<Zone> {
    let own = zone_of(path);
    let pattern = own.or_else(|| zone_of(target?))?;
    Some(Zone { pattern: pattern.to_owned(), mission, is_linked: own.is_none() })
}
