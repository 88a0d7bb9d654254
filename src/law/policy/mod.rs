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
    pub schema_version: String,
    pub org_id: String,
    pub policy_id: String,
    pub version: String,
    /// If there are any, one of them must sign the next commit that is pinned, and the first.
    #[serde(default, deserialize_with = "document::list")]
    signers: Vec<Signer>,
    /// Run besides each mission's own gate.
    #[serde(default, deserialize_with = "document::list")]
    pub mandatory_gates: Vec<MandatoryGate>,
    #[serde(default, deserialize_with = "document::list")]
    banned_imports: Vec<Ban>,
    #[serde(default)]
    config_floor: Floor,
    #[serde(default)]
    pub manifest_constraints: Constraints,
    /// Not enforced.
    expected_digests: Option<Value>,
    /// Not enforced.
    kpi_thresholds: Option<Value>,
    /// Not enforced.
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
    pub id: String,
    pub command: String,
    #[serde(default)]
    pub adapter: Adapter,
    pub success_substring: Option<String>,
}

/// OpenGantry's `scope` is accepted. A ban holds under all of a mission's roots whatever it says.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct Ban {
    specifier: String,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Constraints {
    #[serde(deserialize_with = "document::list")]
    pub forbidden_zones_add: Vec<String>,
    pub path_risks_min: IndexMap<String, Tier>,
    #[serde(deserialize_with = "document::list")]
    pub perimeter_protected_add: Vec<String>,
}

/// The weakest settings that a repository's config may have.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Floor {
    planner_signature: Requirement,
    ledger_signature: Requirement,
    ledger_mode: LedgerMode,
    require_audit: bool,
    /// Not enforced.
    receipt_signature: Option<Value>,
    /// Not enforced.
    flight_telemetry: Option<Value>,
    /// Not enforced.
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
