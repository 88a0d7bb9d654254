//! What a mission may touch and import, once skill and contract are put together.

use super::contract::{Contract, normalise_names, normalise_paths};
use super::manifest::{Skill, Tier};
use super::mission::MissionFile;
use super::paths::{self, PathSet};
use super::{Law, mistakes};
use crate::finding::{Code, Finding, Location, Result};
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// The effective limits, in OpenGantry's spelling.
    pub limits: Contract,
    pub has_contract: bool,
    /// `None` if the manifest has no such skill.
    pub tier: Option<Tier>,
    /// Ways in which the mission asks for more than the law gives, which are errors, and parts of
    /// it that have no effect, which are warnings.
    pub problems: Vec<Finding>,
    roots: PathSet,
    skill_roots: PathSet,
    zones: PathSet,
}

impl Scope {
    pub fn of(file: &MissionFile, law: &Law) -> Result<Self> {
        let mission = &file.mission;
        let contract = mission.contract.clone().unwrap_or_default();
        let mut problems = Vec::new();
        let skill = (law.manifest.skill(&mission.skill_key))
            .map_err(|unknown| problems.push(unknown.at(file.key("skill_key"))))
            .ok();
        let (skill_roots, skill_zones, skill_bans) = match skill {
            Some(skill) => (&skill.tmvc_roots[..], &skill.forbidden_zones[..], &skill.banned_imports[..]),
            None => Default::default(),
        };
        // `./` is the whole repository, but OpenGantry's spelling drops it.
        let spelt = |paths: &[&[String]]| {
            let paths = paths.iter().copied().flatten();
            let whole = |path: &String| if path.trim() == "./" { ".".to_owned() } else { path.clone() };
            normalise_paths(&paths.map(whole).collect::<Vec<_>>())
        };
        let own_roots = contract.normalised().tmvc_roots;
        let limits = Contract {
            tmvc_roots: spelt(&[if own_roots.is_empty() { skill_roots } else { &own_roots }]),
            forbidden_zones: spelt(&[
                skill_zones,
                &contract.forbidden_zones,
                &law.policy.manifest_constraints.forbidden_zones_add,
            ]),
            banned_imports: normalise_names(
                skill_bans.iter().chain(&contract.banned_imports).chain(law.policy.bans()),
            ),
            ..contract.normalised()
        };
        // `limits` keeps an empty list of roots as it is, because run records hold a digest of it.
        let skill_roots = skill.map(Skill::roots).unwrap_or_default();
        let mut scope = Self {
            roots: PathSet::new(if limits.tmvc_roots.is_empty() {
                &skill_roots
            } else {
                &limits.tmvc_roots
            })?,
            skill_roots: PathSet::new(&skill_roots)?,
            zones: PathSet::ignoring_case(&limits.forbidden_zones)?,
            limits,
            has_contract: mission.contract.is_some(),
            tier: skill.map(|skill| skill.trust_threshold),
            problems,
        };
        for root in &own_roots {
            let escape = paths::alternatives(root).iter().find_map(|path| scope.escape(root, path, file));
            scope.problems.extend(escape);
        }
        scope.problems.extend(mistakes::in_mission(file));
        Ok(scope)
    }

    /// The first problem that is more than a warning.
    pub fn first_error(&self) -> Option<Finding> {
        self.problems.iter().find(|problem| problem.is_error()).cloned()
    }

    /// What holds with no mission at all: the org policy's bans.
    pub fn of_policy(law: &Law) -> Self {
        Self {
            limits: Contract { banned_imports: normalise_names(law.policy.bans()), ..Contract::default() },
            ..Self::default()
        }
    }

    /// `path` is one of the alternatives that the contract's `root` stands for.
    fn escape(&self, root: &str, path: &str, file: &MissionFile) -> Option<Finding> {
        let reason = if let Some(zone) = self.zone_of(path) {
            format!("lies in the forbidden zone `{zone}`")
        } else if super::layout::is_under(path, "..") {
            "lies outside the repository".to_owned()
        } else if !self.skill_roots.is_empty() && !self.skill_roots.covers(path) {
            let roots = text::list(self.skill_roots.patterns());
            format!("is outside the roots of skill `{}` ({roots})", file.mission.skill_key)
        } else {
            return None;
        };
        let block = file.text.find("tmvc_roots").unwrap_or(0);
        let place = match file.text[block..].find(path) {
            Some(at) => Location::span(&file.path, &file.text, block + at..block + at + path.len()),
            None => file.key("contract"),
        };
        let hint =
            "a contract can only narrow its skill: a Planner corrects the root, or picks another skill";
        let message = format!("the contract's root `{root}` {reason}");
        Some(Finding::new(Code::ScopeEscape, message, hint).at(place))
    }

    /// True for every mission of a known skill, since a skill with no roots has the root `.`.
    pub fn has_roots(&self) -> bool {
        !self.roots.is_empty()
    }

    /// Whether `path` is under the roots. With no roots, everything is.
    pub fn in_roots(&self, path: &str) -> bool {
        [&self.roots, &self.skill_roots].iter().all(|set| set.is_empty() || set.covers(path))
    }

    /// Whether anything in `folder` could be under the roots.
    pub fn reaches_into(&self, folder: &str) -> bool {
        self.roots.is_empty() || self.roots.reaches_into(folder)
    }

    pub fn has_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    /// The forbidden zone that `path` lies in.
    pub fn zone_of(&self, path: &str) -> Option<&str> {
        self.zones.covering(path)
    }
}
