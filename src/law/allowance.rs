//! What a Planner gives one mission beyond its skill and its contract: `allow_paths`, `allow_imports` and
//! `may_change_tests`.

use super::contract::normalise_paths;
use super::mission::{Mission, MissionId};
use super::paths::{self, PathSet};
use super::{Law, layout};
use crate::file_path::is_under;
use crate::finding::{ResealCommand, Result};
use crate::text;

/// Paths, imports and tests to give to a mission.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Allowance {
    pub paths: Vec<String>,
    pub imports: Vec<String>,
    /// Tests whose old versions the work need not pass.
    pub tests: Vec<String>,
}

impl Allowance {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.imports.is_empty() && self.tests.is_empty()
    }

    /// Adds what the mission does not have yet, after what it has.
    pub fn give_to(&self, mission: &mut Mission) {
        for path in self.paths.iter().map(|path| spell(path)) {
            if !mission.allow_paths.iter().any(|known| paths::clean(known) == paths::clean(&path)) {
                mission.allow_paths.push(path);
            }
        }
        for name in self.imports.iter().map(|name| name.trim().to_owned()) {
            if !mission.allow_imports.contains(&name) {
                mission.allow_imports.push(name);
            }
        }
        for path in &self.tests {
            if !mission.may_change_tests.contains(path) {
                mission.may_change_tests.push(path.clone());
            }
        }
    }

    /// The command that gives this to a stamped mission.
    pub fn command(&self, id: MissionId) -> ResealCommand {
        let flag = |name: &str, value: &String| {
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            format!("--{name}{joint}{}", text::shell_word(value))
        };
        let paths = self.paths.iter().map(|path| flag("allow", path));
        let imports = self.imports.iter().map(|name| flag("allow-import", name));
        let tests = self.tests.iter().map(|path| flag("may-change-tests", path));
        ResealCommand { mission: id.to_string(), flags: paths.chain(imports).chain(tests).collect() }
    }

    pub fn of_path(path: &str) -> Self {
        Self { paths: vec![path.to_owned()], ..Self::default() }
    }

    pub fn of_import(name: &str) -> Self {
        Self { imports: vec![name.to_owned()], ..Self::default() }
    }
}

/// A path as it is stored: from the top of the repository, and with a final `/` if it was typed with one.
fn spell(typed: &str) -> String {
    match paths::clean(typed) {
        _ if typed.trim().is_empty() => String::new(),
        path if path.is_empty() => ".".to_owned(),
        path if typed.trim_end().ends_with(['/', '\\']) => format!("{path}/"),
        path => path,
    }
}

/// Why no mission can be given `entry`, as the end of a sentence about it. `standing_zones` are those of the
/// skill and the org policy. An entry may hold such places, as `src/` holds `src/core/`: they stay closed.
pub fn obstacle(entry: &str, law: &Law, standing_zones: &PathSet) -> Option<String> {
    if entry.trim().is_empty() {
        return Some("is empty".to_owned());
    }
    paths::alternatives(entry).iter().find_map(|path| {
        let lower = path.to_lowercase();
        if is_under(path, "..") || is_under(&lower, ".git") {
            Some("lies outside the repository's files".to_owned())
        } else if law.protects(path) {
            Some("is law, which only a Planner's own commit changes".to_owned())
        } else if belongs_to_gantry(path) {
            Some("is where Gantry keeps its evidence and other records".to_owned())
        } else {
            let zone = standing_zones.covering(path)?;
            Some(format!("lies in `{zone}`, a forbidden zone of the skill or the org policy"))
        }
    })
}

/// Decision records are the one thing under `.gitagent/` that people write and that is not law.
fn belongs_to_gantry(path: &str) -> bool {
    path.eq_ignore_ascii_case(layout::LOG)
        || (is_under(&path.to_lowercase(), ".gitagent") && !is_under(path, layout::ADR_HINTS))
}

/// A mission's `allow_paths`, ready to be asked.
#[derive(Debug, Clone, Default)]
pub(super) struct AllowedPaths {
    all: PathSet,
    /// Each zone of the contract, and the entries that lie in it. Only those open it: to allow `src/` says
    /// nothing about a zone `src/generated/`.
    contract_zones: Vec<(PathSet, PathSet)>,
}

impl AllowedPaths {
    pub fn new(entries: &[String], contract_zones: &[String]) -> Result<Self> {
        let mut allowed = Self { all: PathSet::new(entries)?, contract_zones: Vec::new() };
        if entries.is_empty() {
            return Ok(allowed);
        }
        for zone in contract_zones {
            let zone = PathSet::ignoring_case(std::slice::from_ref(zone))?;
            let inside = Vec::from_iter(entries.iter().filter(|entry| zone.covers_pattern(entry)).cloned());
            allowed.contract_zones.push((zone, PathSet::new(&inside)?));
        }
        Ok(allowed)
    }

    pub fn covers(&self, path: &str) -> bool {
        self.all.covers(path) && !belongs_to_gantry(path)
    }

    pub fn reaches_into(&self, folder: &str) -> bool {
        self.all.reaches_into(folder)
    }

    /// The zone of the contract that holds `path`, and that no entry opens for it.
    pub fn closed_zone(&self, path: &str) -> Option<&str> {
        let closed = self.contract_zones.iter().filter(|(_, opened)| !opened.covers(path));
        closed.filter_map(|(zone, _)| zone.covering(path)).next()
    }

    /// The zones of the contract that are open as a whole, in the spelling of a scope's limits.
    pub fn opened_zones(&self) -> Vec<String> {
        let is_open = |(zone, opened): &&(PathSet, PathSet)| {
            zone.patterns().iter().all(|pattern| opened.covers_pattern(pattern))
        };
        normalise_paths(self.contract_zones.iter().filter(is_open).flat_map(|(zone, _)| zone.patterns()))
    }
}
