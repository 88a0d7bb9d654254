//! The repository's settings.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::commit_subject::{self, CommitSubject};
use super::document::{self, FormatVersion};
use super::evidence::EvidenceLog;
use super::mission::MissionId;

keyword! {
    #[derive(Default)]
    Requirement { #[default] Off = "off", Warn = "warn", Require = "require" }
}

keyword! {
    #[derive(Default)]
    StampRule { #[default] Strict = "strict", Relaxed = "relaxed" }
}

keyword! {
    #[derive(Default)]
    RequireMission { #[default] Governed = "governed", All = "all", None = "none" }
}

keyword! {
    #[derive(Default)]
    ForeignStamps { Warn = "warn", #[default] Website = "website", Refuse = "refuse" }
}

keyword! {
    #[derive(Default)]
    ChangedTests { Off = "off", #[default] Warn = "warn", Approve = "approve" }
}

keyword! {
    #[derive(Default)]
    EvidenceLogs { #[default] Shared = "shared", PerMission = "per_mission" }
}

keyword! {
    #[derive(Default)]
    StaleEvidence { #[default] Fail = "fail", Warn = "warn" }
}

/// Changes that need no mission. Where both keys are given, both must hold.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exemption {
    /// The email addresses of the commits' authors.
    #[serde(deserialize_with = "document::list")]
    pub authors: Vec<String>,
    /// The paths that may change.
    #[serde(deserialize_with = "document::list")]
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum BreakGlass {
    Authors(Vec<String>),
    Author(String),
    /// OpenGantry keeps settings of its own under this key. They allow nobody anything.
    Other(serde_json::Value),
}

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verifier {
    /// A name for who reviews, such as the maker of a model.
    pub provider: String,
    /// A shell command that exits with 0 if it approves of the change.
    pub command: String,
}

keyword! {
    #[derive(Default)]
    LedgerMode { #[default] Off = "off", Local = "local" }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Ledger {
    /// It is only compared with the org policy's `config_floor`. `gantry verify --record` adds a receipt
    /// under either value.
    pub mode: LedgerMode,
    /// With any value but `off`, `gantry verify --record` signs the receipts that it adds.
    pub signature: Requirement,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Config")]
pub struct LawConfig {
    pub format_version: Option<FormatVersion>,
    /// With `require`, a Planner's commit counts only if it is signed with a key that the base has. With
    /// `warn`, an unsigned one gets a warning.
    pub planner_signature: Requirement,
    /// `relaxed` is for teams that squash. The stamp is then the newest commit by a Planner that touches the
    /// mission, and a mission that the base already has counts as approved.
    pub stamp_rule: StampRule,
    /// Whether a Planner's commit counts when someone else has committed it, and no digest shows that its
    /// content is the same. With `website` it counts only if GitHub or GitLab committed it, with `warn`
    /// always, and with `refuse` never.
    pub foreign_stamps: ForeignStamps,
    /// Which changes need a mission. `governed` means those under a skill's roots or zones.
    pub require_mission: RequireMission,
    /// Changes that need no mission, such as those of a person or of a dependency bot. Where an entry has
    /// both keys, both must hold.
    #[serde(deserialize_with = "document::list")]
    pub exempt: Vec<Exemption>,
    /// The email addresses of those who may commit an emergency fix without a mission, with a `Break-Glass:
    /// <reason>` trailer.
    pub break_glass: Option<BreakGlass>,
    /// Branches that can be a base, besides the default branch. `release/*` covers `release/1`; only
    /// `release/**` also covers `release/1/x`.
    #[serde(deserialize_with = "document::list")]
    pub trusted_branches: Vec<String>,
    /// Where Gantry writes evidence: to `EXECUTOR_LOG.md`, or with `per_mission` to a short log for each
    /// mission in `.gitagent/evidence/`. Verify reads both under either value.
    pub evidence: EvidenceLogs,
    /// Whether evidence that is older than the last change under the roots fails, or gives a warning.
    pub stale_evidence: StaleEvidence,
    /// The subject of the commits that Gantry makes, with `{text}` for its own words, as in `"chore:
    /// {text}"`.
    pub commit_subject: Option<CommitSubject>,
    /// The gate of every change that has no mission. Without this key, such a change runs its skill's gate,
    /// and only if it touches test files.
    pub gate_command: Option<String>,
    /// How long a gate may run, such as `90s` or `1h 30m`. A bare number means seconds. The default is `30m`.
    pub gate_timeout: Option<TimeLimit>,
    /// With `approve`, code that fails the base's tests and new suppressions fail until a Planner approves
    /// them. With `warn` they give a warning. `off` checks neither, and lets silenced and disarmed tests
    /// through too.
    pub changed_tests: ChangedTests,
    /// Whether every change must keep to the layers of `TARGET_ARCHITECTURE.yaml`, with or without a mission.
    pub enforce_layers: bool,
    /// Whether a Tier 2 or Tier 3 mission fails until a Planner has run `gantry audit`.
    pub require_audit: bool,
    /// Commands that review a Tier 3 mission. If those of two different providers pass, they stand in for its
    /// audit.
    #[serde(deserialize_with = "document::list")]
    pub verifiers: Vec<Verifier>,
    /// The settings of the ledger, from which other repositories learn which missions have passed.
    pub ledger: Ledger,
    /// Keys that Gantry does not act on. Reports name them.
    #[serde(flatten)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub unchecked: BTreeMap<String, serde_json::Value>,
}

impl LawConfig {
    /// The log to which Gantry writes the mission's evidence.
    pub fn log_of(&self, mission: MissionId) -> EvidenceLog {
        match self.evidence {
            EvidenceLogs::Shared => EvidenceLog::Shared,
            EvidenceLogs::PerMission => EvidenceLog::Of(mission),
        }
    }

    /// The message with which Gantry commits, given the one that it would use without `commit_subject`.
    pub fn commit_message(&self, plain: &str) -> String {
        commit_subject::shape(self.commit_subject.as_ref(), plain)
    }

    /// `email` is in lower case. An entry may be a bare address, or `Name <address>`.
    pub fn may_break_glass(&self, email: &str) -> bool {
        self.break_glass_authors().iter().any(|entry| parse_emails(entry).contains(email))
    }

    pub fn break_glass_authors(&self) -> &[String] {
        match &self.break_glass {
            Some(BreakGlass::Authors(authors)) => authors,
            Some(BreakGlass::Author(author)) => std::slice::from_ref(author),
            Some(BreakGlass::Other(_)) | None => &[],
        }
    }

    /// The keys that Gantry does not act on.
    pub fn unchecked_keys(&self) -> Vec<&str> {
        let mut keys: Vec<&str> = self.unchecked.keys().map(String::as_str).collect();
        if matches!(self.break_glass, Some(BreakGlass::Other(_))) {
            keys.insert(0, "break_glass");
        }
        keys
    }

    /// Whether `trusted_branches` covers the branch `name`, which is given without `refs/heads/`.
    pub fn trusts_branch(&self, name: &str) -> bool {
        self.branch_matcher()(name)
    }

    /// Like [`LawConfig::trusts_branch`], for many names.
    pub fn branch_matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let globs = self.trusted_branches.iter().filter_map(|pattern| branch_glob(pattern).ok());
        let matchers: Vec<_> = globs.map(|glob| glob.compile_matcher()).collect();
        move |name| matchers.iter().any(|matcher| matcher.is_match(name))
    }
}

/// An entry of `trusted_branches`. Unlike a path pattern, it does not cover what lies below a match,
/// unless it ends in `/`.
pub(super) fn branch_glob(pattern: &str) -> Result<globset::Glob, globset::Error> {
    let pattern = pattern.trim();
    let pattern = pattern.strip_prefix("refs/heads/").unwrap_or(pattern);
    let below = if pattern.ends_with('/') { "**" } else { "" };
    globset::GlobBuilder::new(&format!("{pattern}{below}")).literal_separator(true).build()
}

/// A length of time, such as `90s`, `30m` or `1h 30m`. A bare number means seconds.
#[derive(Debug, Clone, Copy, PartialEq, JsonSchema)]
pub struct TimeLimit(#[schemars(with = "String")] pub Duration);

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = text.parse().map(jiff::SignedDuration::from_secs);
        (seconds.ok().or_else(|| text.parse().ok()))
            .filter(jiff::SignedDuration::is_positive)
            .map(|duration| Self(duration.unsigned_abs()))
            .ok_or_else(|| format!("`{text}` is not a length of time, such as 90s or 30m"))
    }
}

impl<'de> Deserialize<'de> for TimeLimit {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        crate::keyword::parsed_string(source)
    }
}

/// Addresses separated by lines or commas, bare or as `Name <address>`, with `#` comments.
pub(super) fn addresses_in(list: &str) -> impl Iterator<Item = &str> {
    (list.split(['\n', '\r']))
        .flat_map(|line| line.split('#').next().unwrap_or("").split([',', ' ', '\t', '<', '>']))
        .filter(|word| word.contains('@'))
}

pub(super) fn parse_emails(list: &str) -> BTreeSet<String> {
    addresses_in(list).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branch_patterns_are_plain_globs() {
        for (pattern, branch, is_trusted) in [
            ("develop", "develop", true),
            ("develop", "develop/x", false),
            ("refs/heads/develop", "develop", true),
            ("release/*", "release/1", true),
            ("release/*", "release/1/x", false),
            ("release/**", "release/1/x", true),
            ("release/", "release/1", true),
            ("{next,beta}", "beta", true),
            ("", "main", false),
        ] {
            let config = LawConfig { trusted_branches: vec![pattern.to_owned()], ..LawConfig::default() };
            assert_eq!(config.trusts_branch(branch), is_trusted, "{pattern} and {branch}");
        }
    }
}
