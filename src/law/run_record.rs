//! OpenGantry 4's evidence for a mission without trace rows.

use serde::{Deserialize, Serialize};

use super::digest;
use super::mission::{Mission, MissionId};
use super::scope::Scope;

pub const SCHEMA: &str = "opengantry.run-record.v1";

#[derive(Debug, Serialize, Deserialize)]
pub struct RunRecord {
    pub schema: String,
    pub kind: String,
    pub msn_id: MissionId,
    pub mission_path: String,
    pub head: String,
    pub tree: String,
    pub law_sha256: String,
    pub checks: Vec<RecordedCheck>,
    pub status: String,
    pub issued_at: String,
    /// Gantry's addition, which lets the record outlive a rebase.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<Bound>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Bound {
    pub merge_base: String,
    /// Over `head`, then the digest of the files under the roots.
    pub sha256: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RecordedCheck {
    pub name: String,
    pub command: String,
    pub exit: i32,
    pub duration_ms: u64,
    pub output_sha256: String,
}

/// The digest of what the mission was held to.
pub fn law_digest(mission: &Mission, scope: &Scope) -> String {
    digest::of(&serde_json::json!({
        "tmvc_roots": scope.limits.tmvc_roots,
        "forbidden_zones": scope.limits.forbidden_zones,
        "gate_command": mission.gate_command,
        "gate_success_substring": mission.gate_success_substring,
        "gate_adapter": mission.gate_adapter,
        "contract_sha256": mission.contract_digest(),
    }))
}
