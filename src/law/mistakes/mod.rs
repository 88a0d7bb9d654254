//! Rules that were written down, and that do not do what their author meant.
//!
//! These are warnings, because a file that an earlier version opened must still open.

pub mod entries;
pub mod keys;
mod law_file;
mod misplaced;
mod near;

use schemars::JsonSchema;

use super::architecture::Architecture;
use super::config::LawConfig;
use super::manifest::Manifest;
use super::mission::{self, MissionFile};
use super::policy::{Bundle, Pointer};
use super::{Law, document, layout, markdown};
use crate::finding::{Code, Finding, Result};
use crate::git::Snapshot;
use crate::text;
use entries::{Holds, List};
use law_file::LawFile;

/// Keys of OpenGantry's formats that Gantry accepts and does not act on.
const OPENGANTRY_KEYS: &[&str] = &[
    "schema_version",
    "flight_telemetry",
    "trusted_automation",
    "receipt_signature",
    "defensive_profile",
    "break_glass.require_ledger_entry",
    "signers.kind",
    "banned_imports.scope",
];

impl Law {
    /// Keys that Gantry reads and does not act on, as sentences for a report's `unchecked` list.
    pub fn unenforced(&self) -> Vec<String> {
        let keys = [
            ("config", text::list(self.config.unchecked_keys())),
            ("org policy", text::list(self.policy.unchecked_keys())),
        ];
        keys.into_iter()
            .filter(|(_, keys)| !keys.is_empty())
            .map(|(file, keys)| format!("the {file} has keys that Gantry does not enforce: {keys}"))
            .collect()
    }
}

/// The mistakes in a mission's own text.
pub fn in_mission(file: &MissionFile) -> Vec<Finding> {
    if mission::is_markdown(&file.path) {
        return markdown::mistakes::in_file(file);
    }
    let mission = &file.mission;
    let allowances = [
        ("allow_paths", Holds::Roots, &mission.allow_paths[..]),
        ("allow_imports", Holds::Modules, &mission.allow_imports[..]),
    ];
    let source = LawFile { path: file.path.clone(), text: file.text.clone() };
    let mut found = Vec::new();
    for (key, holds, entries) in mission.contract.iter().flat_map(entries::lists_of).chain(allowances) {
        let list = List { source: &source, key, holds };
        found.extend(entries.iter().filter_map(|entry| list.check_text(entry)));
    }
    found
}

/// The zones of a mission's contract that match nothing in `files`, and are near something that is there.
pub fn missed_zones(file: &MissionFile, files: &Snapshot) -> Result<Vec<Finding>> {
    let Some(contract) = &file.mission.contract else { return Ok(Vec::new()) };
    let source = LawFile { path: file.path.clone(), text: file.text.clone() };
    let list = List { source: &source, key: "forbidden_zones", holds: Holds::Zones };
    let well_written = contract.forbidden_zones.iter().filter(|zone| list.check_text(zone).is_none());
    let checked = well_written
        .take(Review::MOST_WARNINGS)
        .map(|zone| list.check(zone.trim_end_matches(super::paths::TEST_PARTS), files));
    checked.filter_map(Result::transpose).collect()
}

/// The mistakes in the law that `files` hold. `law` is what was read from them.
pub fn in_law(files: &Snapshot, law: &Law) -> Result<Vec<Finding>> {
    let mut review = Review { files, found: misplaced::find(files)? };
    if let Some(source) = LawFile::read_pair(files, layout::MANIFEST)? {
        review.manifest(&source, &law.manifest, &law.policy)?;
    }
    if let Some(source) = LawFile::read_pair(files, layout::CONFIG)? {
        review.config(&source, &law.config)?;
    }
    if let Some(source) = LawFile::read_pair(files, layout::POLICY_POINTER)? {
        review.keys::<Pointer>(&source);
    }
    if let Some(pointer) = &law.pointer {
        review.policy(pointer, &law.policy)?;
    }
    if let Some(source) = LawFile::read(files, layout::ALLOWLIST)? {
        review.allowlist(&source)?;
    }
    // Only `enforce_layers` needs this file, so one that cannot be read must not stop the rest.
    if let Err(problem) = review.architecture() {
        review.found.push(Finding { code: Code::RuleIneffective, ..problem.into_warning() });
    }
    Ok(review.found)
}

struct Review<'a> {
    files: &'a Snapshot<'a>,
    found: Vec<Finding>,
}

impl Review<'_> {
    /// Placing a warning reads the whole file, which thousands of mistakes would make slow.
    const MOST_WARNINGS: usize = 200;

    fn is_full(&self) -> bool {
        self.found.len() >= Self::MOST_WARNINGS
    }

    fn keys<T: JsonSchema>(&mut self, source: &LawFile) {
        let mut unknown = document::unknown_keys::<T>(&source.text);
        unknown.retain(|key| !OPENGANTRY_KEYS.contains(&key.path.as_str()));
        self.name_keys(source, &unknown);
    }

    fn name_keys(&mut self, source: &LawFile, unknown: &[keys::UnknownKey]) {
        for key in unknown.iter().take(Self::MOST_WARNINGS) {
            let message = format!("`{}` is not a key that Gantry reads, so it has no effect", key.path);
            self.found.push(source.warning(&key.name, &message, &key.hint()));
        }
    }

    fn list(
        &mut self,
        source: &LawFile,
        key: &str,
        holds: Holds,
        entries: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<()> {
        let list = List { source, key, holds };
        for entry in entries {
            if !self.is_full() {
                self.found.extend(list.check(entry.as_ref(), self.files)?);
            }
        }
        Ok(())
    }

    fn manifest(&mut self, source: &LawFile, manifest: &Manifest, policy: &Bundle) -> Result<()> {
        self.keys::<Manifest>(source);
        for (name, skill) in &manifest.skills {
            let key = |key: &str| format!("skills.{name}.{key}");
            self.list(source, &key("tmvc_roots"), Holds::Roots, &skill.tmvc_roots)?;
            self.list(source, &key("forbidden_zones"), Holds::Zones, &skill.forbidden_zones)?;
            self.list(source, &key("banned_imports"), Holds::Modules, &skill.banned_imports)?;
        }
        // Reading the law has added the policy's entries to the manifest's.
        let is_own = |path: &&String| !policy.manifest_constraints.path_risks_min.contains_key(*path);
        self.list(source, "path_risks", Holds::Roots, manifest.path_risks.keys().filter(is_own))?;
        self.list(source, "risk_keywords", Holds::Words, &manifest.risk_keywords)?;
        self.list(source, "test_paths", Holds::Roots, &manifest.test_paths)?;
        self.list(source, "perimeter_protected", Holds::Zones, &manifest.perimeter_protected)
    }

    fn config(&mut self, source: &LawFile, config: &LawConfig) -> Result<()> {
        self.keys::<LawConfig>(source);
        for exemption in &config.exempt {
            self.list(source, "exempt.authors", Holds::Emails, &exemption.authors)?;
            self.list(source, "exempt.paths", Holds::Roots, &exemption.paths)?;
        }
        if config.exempt.contains(&Default::default()) {
            let message = "an entry of `exempt` has neither authors nor paths, so it exempts nothing";
            self.found.push(source.warning("exempt", message, "give it one of them, or remove it"));
        }
        self.list(source, "break_glass", Holds::Emails, config.break_glass_authors())?;
        self.list(source, "trusted_branches", Holds::Branches, &config.trusted_branches)
    }

    fn policy(&mut self, pointer: &Pointer, policy: &Bundle) -> Result<()> {
        let source = &LawFile { path: pointer.bundle_path.clone(), text: policy.text.clone() };
        let first = self.found.len();
        self.keys::<Bundle>(source);
        let constraints = &policy.manifest_constraints;
        self.list(source, "banned_imports", Holds::Modules, policy.bans())?;
        // One policy serves many repositories, so its paths are not compared with this one's files.
        let paths = [
            ("forbidden_zones_add", Holds::Zones, Vec::from_iter(&constraints.forbidden_zones_add)),
            ("perimeter_protected_add", Holds::Zones, Vec::from_iter(&constraints.perimeter_protected_add)),
            ("path_risks_min", Holds::Roots, Vec::from_iter(constraints.path_risks_min.keys())),
        ];
        for (key, holds, entries) in paths {
            let list = List { source, key, holds };
            self.found.extend(entries.into_iter().filter_map(|entry| list.check_text(entry)));
        }
        for gate in policy.mandatory_gates.iter().filter(|gate| gate.command.trim().is_empty()) {
            let message = format!("the gate `{}` has no command, so it always passes", gate.id);
            self.found.push(source.warning(&gate.id, &message, "give it a command"));
        }
        // The policy is a file of another repository, so a report cannot point into it.
        for finding in &mut self.found[first..] {
            finding.location = None;
        }
        Ok(())
    }

    /// A line may hold several addresses, and names beside them.
    fn allowlist(&mut self, source: &LawFile) -> Result<()> {
        for line in source.text.split(['\n', '\r']) {
            let line = line.split('#').next().unwrap_or_default().trim();
            let mut entries = Vec::from_iter(super::config::addresses_in(line));
            if entries.is_empty() && !line.is_empty() {
                entries.push(line);
            }
            self.list(source, "the list of Planners", Holds::Emails, entries)?;
        }
        Ok(())
    }

    fn architecture(&mut self) -> Result<()> {
        let Some(source) = &LawFile::read(self.files, layout::ARCHITECTURE)? else {
            return Ok(());
        };
        // OpenGantry's versions of this file have many keys that Gantry has no use for.
        let mut misspelt = document::unknown_keys::<Architecture>(&source.text);
        misspelt
            .retain(|key| key.near().is_some() && !Architecture::UNREAD_KEYS.contains(&key.name.as_str()));
        self.name_keys(source, &misspelt);
        let architecture: Architecture = document::parse(&source.path, &source.text, Code::ParseError)?;
        self.list(source, "scan_roots", Holds::Roots, &architecture.scan_roots)?;
        self.list(source, "layers.globs", Holds::Roots, architecture.globs())?;
        self.list(source, "rules.forbid_specifier_substring", Holds::Modules, architecture.bans())?;
        let applies_to = architecture.rules.iter().flat_map(|rule| rule.applies_to());
        self.list(source, "rules.applies_to", Holds::Roots, applies_to)?;
        for layer in architecture.missing_layers() {
            let message = format!("a rule names the layer `{layer}`, and there is no such layer");
            self.found.push(source.warning(layer, &message, "use the `id` of one of the `layers`"));
        }
        Ok(())
    }
}
