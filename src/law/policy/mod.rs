//! An organisation's rules, kept in a repository of their own. They only ever tighten.

mod pointer;
pub mod pull;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

pub use pointer::Pointer;

use super::config::{LawConfig, LedgerMode, Requirement};
use super::document;
use super::manifest::Tier;
use super::mission::Adapter;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bundle {
    /// The version of the format, such as `1.0.0`. Gantry reads 1.x.
    pub schema_version: String,
    /// The organisation's name.
    pub org_id: String,
    /// The policy's name.
    pub policy_id: String,
    /// The policy's own version.
    pub version: String,
    /// Who may publish the next version. A repository's pin can move only to a commit that one of them has
    /// signed. A new policy's own list is used only if no signers are pinned yet.
    #[serde(default, deserialize_with = "document::list")]
    signers: Vec<Signer>,
    /// Commands that every change must pass, besides its own gate.
    #[serde(default, deserialize_with = "document::list")]
    pub mandatory_gates: Vec<MandatoryGate>,
    /// Modules that no change may import.
    #[serde(default, deserialize_with = "document::list")]
    banned_imports: Vec<Ban>,
    /// The weakest settings that a repository may have. This changes no setting: verify fails until the
    /// repository's own config is at least as strict.
    #[serde(default)]
    config_floor: Floor,
    /// Additions to each repository's manifest.
    #[serde(default)]
    pub manifest_constraints: Constraints,
    /// OpenGantry's key. It is not enforced.
    expected_digests: Option<Value>,
    /// OpenGantry's key. It is not enforced.
    kpi_thresholds: Option<Value>,
    /// OpenGantry's key. It is not enforced.
    producers: Option<Value>,
    /// The file as it was read, which is searched for misspelt keys.
    #[serde(skip)]
    pub(super) text: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct Signer {
    /// An email address, or a key's fingerprint.
    principal: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MandatoryGate {
    /// The gate's name.
    pub id: String,
    /// The shell command that must pass.
    pub command: String,
    /// The tool whose errors Gantry picks out of a failed gate's output.
    #[serde(default)]
    pub adapter: Adapter,
    /// Text that the gate's output must contain.
    pub success_substring: Option<String>,
}

/// OpenGantry's `scope` is accepted. A ban holds under all of a mission's roots whatever it says.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct Ban {
    /// The module's name.
    specifier: String,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    /// Paths that no change may edit.
    #[serde(deserialize_with = "document::list")]
    pub forbidden_zones_add: Vec<String>,
    /// Paths, each with its lowest level of risk. Only the questions and proposals for a new mission use it.
    pub path_risks_min: IndexMap<String, Tier>,
    /// Paths that only a Planner may change.
    #[serde(deserialize_with = "document::list")]
    pub perimeter_protected_add: Vec<String>,
}

/// The weakest settings that a repository's config may have.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Floor {
    /// The weakest `planner_signature`.
    planner_signature: Requirement,
    /// The weakest `ledger.signature`.
    ledger_signature: Requirement,
    /// The weakest `ledger.mode`.
    ledger_mode: LedgerMode,
    /// Whether the config must have `require_audit: true`.
    require_audit: bool,
    /// OpenGantry's key. It is not enforced.
    receipt_signature: Option<Value>,
    /// OpenGantry's key. It is not enforced.
    flight_telemetry: Option<Value>,
    /// OpenGantry's key. It is not enforced.
    break_glass: Option<Value>,
}

impl Bundle {
    /// Whether one of `names`, which git gives for a trusted signature, is one of the policy's signers.
    fn has_signer_among(&self, names: &[String]) -> bool {
        let mut principals =
            self.signers.iter().map(|signer| &signer.principal).filter(|name| !name.is_empty());
        principals.any(|principal| {
            names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(principal) || name.contains(&format!("<{principal}>")))
        })
    }

    pub fn bans(&self) -> impl Iterator<Item = &String> {
        self.banned_imports.iter().map(|ban| &ban.specifier)
    }

    /// The settings that `config` must have at least, and has not.
    pub fn shortfalls(&self, config: &LawConfig) -> Vec<String> {
        fn least<T: Ord + std::fmt::Display>(key: &str, actual: T, floor: T) -> Option<String> {
            (actual < floor).then(|| format!("{key}: {floor}"))
        }
        let floor = &self.config_floor;
        let shortfalls = [
            least("planner_signature", config.planner_signature, floor.planner_signature),
            least("ledger.signature", config.ledger.signature, floor.ledger_signature),
            least("ledger.mode", config.ledger.mode, floor.ledger_mode),
            least("require_audit", config.require_audit, floor.require_audit),
        ];
        shortfalls.into_iter().flatten().collect()
    }

    pub fn unchecked_keys(&self) -> Vec<&'static str> {
        let floor = &self.config_floor;
        let keys = [
            ("expected_digests", &self.expected_digests),
            ("kpi_thresholds", &self.kpi_thresholds),
            ("producers", &self.producers),
            ("receipt_signature", &floor.receipt_signature),
            ("flight_telemetry", &floor.flight_telemetry),
            ("break_glass", &floor.break_glass),
        ];
        keys.into_iter().filter(|(_, value)| value.is_some()).map(|(key, _)| key).collect()
    }
}
