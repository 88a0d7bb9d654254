//! "May this path change?" Every check and every hook gets its answer here. Classifying reads no file.

use std::collections::{BTreeSet, HashMap};

use super::{ActiveMission, Authority};
use crate::ecosystem;
use crate::ecosystem::FileRole;
use crate::finding::Result;
use crate::law::config::{ChangedTests, RequireMission};
use crate::law::manifest::Skill;
use crate::law::mission::MissionId;
use crate::law::paths::PathSet;
use crate::law::scope::Scope;
use crate::law::{Law, layout};
use crate::suite::Suite;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PathClass {
    /// Gantry's temporary files and the pin. They may hold anything, as long as git does not track them.
    Scratch,
    /// The shared log, or the log or run record of an open mission.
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

pub struct PathRules<'a> {
    law: &'a Law,
    /// What the base protects stays protected on a branch that legislates otherwise.
    base_law: &'a Law,
    open: Vec<OpenMission<'a>>,
    /// The files and the evidence of the open missions.
    their_files: HashMap<String, PathClass>,
    policy_zones: PathSet,
    skill_roots: PathSet,
    skill_zones: PathSet,
    /// Changed files that decide what a gate runs, though their names do not say so.
    gate_files: BTreeSet<String>,
}

impl Authority<'_> {
    /// The rules for a change that is made under the missions `open`, of which there may be none.
    pub fn rules<'a>(&'a self, open: &[&'a ActiveMission]) -> Result<PathRules<'a>> {
        let open = open.iter().map(|m| OpenMission { id: m.id(), path: m.path(), scope: &m.scope });
        let mut rules = PathRules::new(&self.law, &self.legislation.base_law, open.collect())?;
        if rules.open.is_empty() && self.law.config.changed_tests == ChangedTests::Approve {
            rules.gate_files = self.changed_gate_files()?;
        }
        Ok(rules)
    }

    /// The changed scripts of the skills' gates, and the mixed files whose settings for gates changed.
    fn changed_gate_files(&self) -> Result<BTreeSet<String>> {
        let manifest = &self.law.manifest;
        let gates = Vec::from_iter(
            manifest.skills.values().flat_map(|skill| &skill.gate_commands).map(String::as_str),
        );
        let (old, new) = (&self.at_merge_base, &self.subject);
        let suite = Suite::new(&manifest.test_paths, &gates, [old, new])?;
        let mut paths = BTreeSet::new();
        for change in self.changes_under("")? {
            let touched = suite.touched_by(&change, old, new)?;
            if touched.is_some_and(|touched| touched.role != FileRole::Test) {
                paths.insert(change.path);
            }
        }
        Ok(paths)
    }
}

impl<'a> PathRules<'a> {
    fn new(law: &'a Law, base_law: &'a Law, open: Vec<OpenMission<'a>>) -> Result<Self> {
        let (mut roots, mut zones, mut policy_zones) = (Vec::new(), Vec::new(), &[][..]);
        // A mission's scope holds its skill's limits and the policy's zones already.
        if open.is_empty() {
            roots = governed_roots(law);
            zones.extend(law.manifest.skills.values().flat_map(|skill| skill.forbidden_zones.clone()));
            policy_zones = &law.policy.manifest_constraints.forbidden_zones_add;
        }
        let mut their_files = HashMap::new();
        for mission in &open {
            their_files.entry(mission.path.to_owned()).or_insert(PathClass::MissionFile(mission.id));
            for path in layout::logs_of(mission.id).into_iter().chain([layout::run_record(mission.id)]) {
                their_files.entry(path).or_insert(PathClass::Evidence);
            }
        }
        Ok(Self {
            law,
            base_law,
            open,
            their_files,
            policy_zones: PathSet::ignoring_case(policy_zones)?,
            skill_roots: PathSet::new(&roots)?,
            skill_zones: PathSet::ignoring_case(&zones)?,
            gate_files: BTreeSet::new(),
        })
    }

    pub fn classify(&self, path: &str) -> PathClass {
        self.classify_link(path, None)
    }

    /// Like [`PathRules::classify`], for a path that may be a symlink to `target`.
    pub fn classify_link(&self, path: &str, target: Option<&str>) -> PathClass {
        if layout::is_scratch(path) {
            return PathClass::Scratch;
        }
        if let Some(class) = self.their_files.get(path) {
            return class.clone();
        }
        if !self.open.is_empty() && layout::is_audit_note(path) {
            return PathClass::Evidence;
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

    /// The skills with no roots that make no path need a mission, although their missions may edit any.
    pub fn catch_all_skills(&self) -> Vec<&str> {
        if self.law.config.require_mission != RequireMission::Governed {
            return Vec::new();
        }
        let skills = self.law.manifest.skills.iter();
        skills.filter(|(_, skill)| skill.tmvc_roots.is_empty()).map(|(key, _)| key.as_str()).collect()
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
        let guards_gates = self.law.config.changed_tests == ChangedTests::Approve;
        let decides_a_gate =
            guards_gates && (ecosystem::decides_what_runs(path) || self.gate_files.contains(path));
        if needs_mission || decides_a_gate { PathClass::NeedsMission } else { PathClass::Free }
    }
}

/// The patterns of the paths that need a mission under `require_mission: governed`.
pub fn governed_paths(law: &Law) -> std::collections::BTreeSet<String> {
    let zones = law.manifest.skills.values().flat_map(|skill| skill.forbidden_zones.clone());
    governed_roots(law).into_iter().chain(zones).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Code;
    use crate::law::document;
    use crate::law::mission::MissionFile;

    const SKILLS: &str = "
  ui: {trust_threshold: Tier-1, tmvc_roots: [ui/, CODEOWNERS], forbidden_zones: [core/, ui/secret/, .mailmap]}
  core: {trust_threshold: Tier-1, tmvc_roots: [core/], forbidden_zones: [keys/]}";
    const ROOTLESS: &str = "
  any: {trust_threshold: Tier-1, tmvc_roots: [], forbidden_zones: []}";

    fn law(skills: &str, config: &str) -> Law {
        fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
            document::parse("law.yaml", text, Code::ParseError).unwrap()
        }
        let manifest = format!("schema_version: 0.5.0\nperimeter_protected: [CODEOWNERS]\nskills:{skills}");
        let policy = "{schema_version: 1.0.0, org_id: o, policy_id: p, version: '1', \
            manifest_constraints: {forbidden_zones_add: [vault/]}}";
        Law::of(parse(&manifest), parse(config), parse(policy), &[]).unwrap()
    }

    /// The class of each path, with one mission open for each of `skills`. `a -> b` is a symlink.
    #[track_caller]
    fn assert_classes(law: &Law, skills: &[&str], table: &[(&str, &str)]) {
        let missions = Vec::from_iter(skills.iter().zip(1..).map(|(skill, number)| {
            let text =
                format!("{{msn_id: MSN-000{number}, skill_key: {skill}, gate_command: x, trace_rows: []}}");
            let file = MissionFile::parse(&format!("{}/{skill}.yaml", layout::MISSIONS), text).unwrap();
            (Scope::of(&file, law).unwrap(), file)
        }));
        let open =
            missions.iter().map(|(scope, file)| OpenMission { id: file.id(), path: &file.path, scope });
        let rules = PathRules::new(law, law, open.collect()).unwrap();
        for &(written, expected) in table {
            let class = match written.split_once(" -> ") {
                Some((path, target)) => rules.classify_link(path, Some(target)),
                None => rules.classify(written),
            };
            let actual = match class {
                PathClass::Zone(zone) => zone.reason(),
                PathClass::Law(None) => "Law".to_owned(),
                PathClass::Law(Some(zone)) => format!("Law, and {}", zone.reason()),
                PathClass::InRoots(id) => format!("in {id}"),
                PathClass::MissionFile(id) => format!("file of {id}"),
                other => format!("{other:?}"),
            };
            assert_eq!(actual, expected, "{written}");
        }
    }

    #[test]
    fn under_one_mission() {
        let table = [
            ("ui/a.ts", "in MSN-0001"),
            ("uix/a.ts", "Outside"),
            ("UI/a.ts", "Outside"),
            ("ui/Secret/a.ts", "lies in `ui/secret/`, a forbidden zone of MSN-0001"),
            ("vault/a", "lies in `vault/`, a forbidden zone of MSN-0001"),
            ("ui/link -> core/a.ts", "links into `core/`, a forbidden zone of MSN-0001"),
            ("ui/link -> README.md", "in MSN-0001"),
            ("CODEOWNERS", "Law"),
            (".GitAgent/config.yaml", "Law"),
            (".mailmap", "Law, and lies in `.mailmap`, a forbidden zone of MSN-0001"),
            (".gitagent/missions/ui.yaml", "file of MSN-0001"),
            (".gitagent/missions/other.yaml", "Law"),
            ("EXECUTOR_LOG.md", "Evidence"),
            (".gitagent/runs/MSN-0001.json", "Evidence"),
            (".gitagent/runs/MSN-0002.json", "Outside"),
            (".gitagent/missions/.active-mission", "Scratch"),
            (".gitagent/tmp/a.js", "Scratch"),
            (".gitagent/tmpx/a.js", "Outside"),
        ];
        assert_classes(&law(SKILLS, "{}"), &["ui"], &table);
    }

    #[test]
    fn one_of_two_missions_is_enough() {
        let table = [
            ("core/a.ts", "in MSN-0002"),
            ("keys/a", "lies in `keys/`, a forbidden zone of MSN-0002"),
            ("ui/secret/a", "lies in `ui/secret/`, a forbidden zone of MSN-0001"),
            ("README.md", "Outside"),
        ];
        assert_classes(&law(SKILLS, "{}"), &["ui", "core"], &table);
    }

    #[test]
    fn with_no_mission_the_config_decides_but_not_about_policy_zones() {
        for (setting, governed, other) in [
            ("governed", "NeedsMission", "Free"),
            ("all", "NeedsMission", "NeedsMission"),
            ("none", "Free", "Free"),
        ] {
            let table = [
                ("ui/a.ts", governed),
                ("KEYS/a", governed),
                ("README.md", other),
                ("CODEOWNERS", "Law"),
                ("vault/a", "lies in `vault/`, a forbidden zone of the org policy"),
                ("link -> vault/a", "links into `vault/`, a forbidden zone of the org policy"),
            ];
            assert_classes(&law(SKILLS, &format!("require_mission: {setting}")), &[], &table);
        }
    }

    #[test]
    fn a_skill_with_no_roots_reaches_everything_but_law() {
        let alone = law(ROOTLESS, "{}");
        assert_classes(&alone, &["any"], &[("README.md", "in MSN-0001"), ("CODEOWNERS", "Law")]);
        assert_classes(&alone, &[], &[("README.md", "NeedsMission")]);
        assert_classes(&law(&[SKILLS, ROOTLESS].concat(), "{}"), &[], &[("README.md", "Free")]);
    }
}
