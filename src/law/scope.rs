//! What a mission may touch and import, once its skill, its contract and its allowances are put together.

use super::allowance::{self, AllowedPaths};
use super::contract::{Contract, normalise_names, normalise_paths};
use super::manifest::{Skill, Tier};
use super::mission::{Mission, MissionFile};
use super::paths::{self, PathSet};
use super::{Law, mistakes, module_entry};
use crate::file_path::is_under;
use crate::finding::{Code, Finding, Location, Result};
use crate::text;

#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// The effective limits, in OpenGantry's spelling.
    pub limits: Contract,
    pub has_contract: bool,
    /// The contract's allowlist, without what a Planner allowed later.
    pub first_allowed_imports: Vec<String>,
    /// `None` if the manifest has no such skill.
    pub tier: Option<Tier>,
    /// Ways in which the mission asks for more than the law gives, which are errors, and parts of
    /// it that have no effect, which are warnings.
    pub problems: Vec<Finding>,
    roots: PathSet,
    skill_roots: PathSet,
    zones: PathSet,
    /// The zones of the skill and the org policy, which no allowance opens.
    standing_zones: PathSet,
    allowed: AllowedPaths,
    /// Roots of the contract that its skill does not have, and that therefore allow nothing.
    void_roots: Vec<String>,
}

impl Scope {
    pub fn of(file: &MissionFile, law: &Law) -> Result<Self> {
        let mission = &file.mission;
        let contract = mission.contract.clone().unwrap_or_default();
        let mut problems = Vec::new();
        let skill = (law.manifest.skill(&mission.skill_key))
            .map_err(|unknown| problems.push(unknown.at(file.key("skill_key"))))
            .ok();
        let (skill_roots, skill_zones) = match skill {
            Some(skill) => (&skill.tmvc_roots[..], &skill.forbidden_zones[..]),
            None => Default::default(),
        };
        // `./` is the whole repository, but OpenGantry's spelling drops it.
        let spelt = |paths: &[&[String]]| {
            let paths = paths.iter().copied().flatten();
            let whole = |path: &String| if path.trim() == "./" { ".".to_owned() } else { path.clone() };
            normalise_paths(&paths.map(whole).collect::<Vec<_>>())
        };
        let own_roots = contract.normalised().tmvc_roots;
        let standing_zones = spelt(&[skill_zones, &law.policy.manifest_constraints.forbidden_zones_add]);
        let limits = Contract {
            tmvc_roots: spelt(&[if own_roots.is_empty() { skill_roots } else { &own_roots }]),
            forbidden_zones: spelt(&[
                skill_zones,
                &contract.forbidden_zones,
                &law.policy.manifest_constraints.forbidden_zones_add,
            ]),
            banned_imports: Self::bans(mission, law),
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
            standing_zones: PathSet::ignoring_case(&standing_zones)?,
            allowed: AllowedPaths::default(),
            void_roots: Vec::new(),
            first_allowed_imports: limits.allowed_imports.clone(),
            limits,
            has_contract: mission.contract.is_some(),
            tier: skill.map(|skill| skill.trust_threshold),
            problems,
        };
        scope.allow_paths(file, law, &spelt(&[&contract.forbidden_zones]))?;
        for root in &own_roots {
            let escape = paths::alternatives(root).iter().find_map(|path| scope.escape(root, path, file));
            if escape.is_some() && !root.contains('{') {
                scope.void_roots.push(root.clone());
            }
            scope.problems.extend(escape);
        }
        // An empty list allows every package already.
        if !scope.limits.allowed_imports.is_empty() {
            scope.limits.allowed_imports =
                normalise_names(scope.limits.allowed_imports.iter().chain(&mission.allow_imports));
        }
        PathSet::new(&mission.may_change_tests)?;
        scope.problems.extend(mistakes::in_mission(file));
        Ok(scope)
    }

    /// The bans of the skill, the org policy and the contract. `allow_imports` lifts only the contract's.
    pub fn bans(mission: &Mission, law: &Law) -> Vec<String> {
        let of_skill =
            law.manifest.skills.get(&mission.skill_key).into_iter().flat_map(|s| &s.banned_imports);
        let of_contract = (mission.contract.iter().flat_map(|contract| &contract.banned_imports))
            .filter(|ban| !mission.allow_imports.iter().any(|name| module_entry::is_same(name, ban)));
        normalise_names(of_skill.chain(of_contract).chain(law.policy.bans()))
    }

    fn allow_paths(&mut self, file: &MissionFile, law: &Law, contract_zones: &[String]) -> Result<()> {
        let mut entries = Vec::new();
        for entry in &file.mission.allow_paths {
            let Some(reason) = self.obstacle_to_allowing(entry, law) else {
                entries.push(entry.clone());
                continue;
            };
            let message = format!("`{entry}` cannot be allowed: it {reason}");
            let hint = "leave it out; a Planner changes law in a commit of their own, and picks another skill for work in a zone";
            self.problems.push(Finding::new(Code::ScopeEscape, message, hint).at(file.key("allow_paths")));
        }
        self.allowed = AllowedPaths::new(&entries, contract_zones)?;
        let (opened, standing) = (self.allowed.opened_zones(), self.standing_zones.patterns());
        self.limits.forbidden_zones.retain(|zone| !opened.contains(zone) || standing.contains(zone));
        // An empty list allows every path already.
        if !self.limits.tmvc_roots.is_empty() {
            entries.retain(|entry| {
                self.limits.tmvc_roots.iter().all(|root| paths::clean(root) != paths::clean(entry))
            });
            self.limits.tmvc_roots.extend(entries);
        }
        Ok(())
    }

    /// Why `allow_paths` cannot give `entry` to this mission, as the end of a sentence about it.
    pub fn obstacle_to_allowing(&self, entry: &str, law: &Law) -> Option<String> {
        allowance::obstacle(entry, law, &self.standing_zones)
    }

    /// The roots to name to someone who asks where the mission may edit.
    pub fn usable_roots(&self) -> impl Iterator<Item = &String> {
        self.limits.tmvc_roots.iter().filter(|root| !self.void_roots.contains(root))
    }

    /// Scopes with the same identity allow the same paths and imports.
    pub fn identity(&self) -> String {
        format!("{self:?}")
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
        } else if is_under(path, "..") {
            "lies outside the repository".to_owned()
        } else if !self.skill_roots.is_empty() && !self.skill_roots.covers(path) && !self.allowed.covers(path)
        {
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
        let hint = "a contract can only narrow its skill: a Planner corrects the root, widens the mission, or picks another skill";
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
            || self.allowed.covers(path)
    }

    /// Whether anything in `folder` could be under the roots.
    pub fn reaches_into(&self, folder: &str) -> bool {
        self.roots.is_empty() || self.roots.reaches_into(folder) || self.allowed.reaches_into(folder)
    }

    pub fn has_zones(&self) -> bool {
        !self.zones.is_empty()
    }

    /// The forbidden zone that `path` lies in.
    pub fn zone_of(&self, path: &str) -> Option<&str> {
        if self.allowed.covers(path) {
            self.standing_zones.covering(path).or_else(|| self.allowed.closed_zone(path))
        } else {
            self.zones.covering(path)
        }
    }
}
