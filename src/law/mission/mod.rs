//! A mission, as its file holds it.

mod file;
mod id;
mod row;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::contract::Contract;
use super::dependency::Dependency;
use super::document::{self, FormatVersion};
use super::holdout::Holdout;
use super::interrogation;
pub use file::{MissionFile, is_markdown, is_yaml, title_of};
pub use id::MissionId;
pub use row::{PLACEHOLDER_QUOTE, RowStatus, TraceRow};

keyword! {
    /// How a failed gate's output is turned into findings.
    #[derive(Default)]
    Adapter { #[default] Generic = "generic", Eslint = "eslint", Tsc = "tsc" }
}

impl Adapter {
    pub fn is_generic(&self) -> bool {
        *self == Adapter::Generic
    }
}

/// A work order. Once stamped, only the quotes, anchors and statuses of its rows may change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mission {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format_version: Option<FormatVersion>,
    /// The mission's id: `MSN-` and four digits.
    #[serde(alias = "msnId")]
    pub msn_id: MissionId,
    /// What the work is for. Its first line is the mission's title. Without this key, the intent is the
    /// comment that starts with `# Legislated intent:`, with the comment lines that directly follow it. That
    /// comment may be wrapped differently after the stamp, but its words may not change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    /// The words of the intent comment, in a mission that has no `intent`. Sealed.
    #[serde(skip)]
    pub intent_comment: Option<String>,
    /// The skill of the manifest that the work belongs to.
    pub skill_key: String,
    /// The shell command that must pass.
    pub gate_command: String,
    /// The things that must be true when the work is done, each with its evidence. An Executor may add a row,
    /// but not one with a `text` or a `command`.
    #[serde(default, deserialize_with = "document::list")]
    pub trace_rows: Vec<TraceRow>,
    /// Text that the gate's output must contain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate_success_substring: Option<String>,
    /// The tool whose errors Gantry picks out of a failed gate's output. The default is `generic`.
    #[serde(default, skip_serializing_if = "Adapter::is_generic")]
    pub gate_adapter: Adapter,
    /// Test files or folders whose old versions the work need not pass.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub may_change_tests: Vec<String>,
    /// Whether the work must bring a test that fails on the base's code, and passes on the new.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prove: bool,
    /// The questions that `gantry legislate` asked, and their answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub interrogation: Vec<interrogation::Row>,
    /// The digest of `interrogation`, which `gantry legislate` writes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrogation_sha256: Option<String>,
    /// The paths that were given to `gantry legislate` with `--path`. They allow nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub declared_paths: Vec<String>,
    /// Narrows what the skill and the org policy allow.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
    /// The digest of `contract`. After an edit, `gantry legislate --reseal` writes it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract_sha256: Option<String>,
    /// Paths that this mission may edit besides its roots. Never law, evidence, or a zone of the skill or
    /// the org policy.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub allow_paths: Vec<String>,
    /// Packages that this mission may import although its contract does not allow them. Never one that the
    /// skill or the org policy bans.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub allow_imports: Vec<String>,
    /// Whether another mission may have the same id. `gantry legislate --allow-duplicate` sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_duplicate: bool,
    /// Missions in other repositories that must have passed first.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub depends_on: Vec<Dependency>,
    /// Held-out tests, which lie in another repository. `gantry verify --fetch` runs them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout: Option<Holdout>,
    /// The words of a Markdown mission, which are sealed too.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub prose: Vec<String>,
    /// OpenGantry's key. It is sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kpi_gate: Option<Value>,
    /// OpenGantry's key. It is sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llm_verifiers: Option<Value>,
    /// OpenGantry's key. It is sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregators: Option<Value>,
    /// OpenGantry's key. It is sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgrade_payload: Option<Value>,
    /// OpenGantry's key. It is sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub virtual_capture: Option<Value>,
}

impl Mission {
    pub fn new(msn_id: MissionId, skill_key: String, gate_command: String) -> Self {
        Self {
            format_version: None,
            msn_id,
            intent: None,
            intent_comment: None,
            skill_key,
            gate_command,
            trace_rows: Vec::new(),
            gate_success_substring: None,
            gate_adapter: Adapter::Generic,
            may_change_tests: Vec::new(),
            prove: false,
            interrogation: Vec::new(),
            interrogation_sha256: None,
            declared_paths: Vec::new(),
            contract: None,
            contract_sha256: None,
            allow_paths: Vec::new(),
            allow_imports: Vec::new(),
            allow_duplicate: false,
            depends_on: Vec::new(),
            holdout: None,
            prose: Vec::new(),
            kpi_gate: None,
            llm_verifiers: None,
            aggregators: None,
            upgrade_payload: None,
            virtual_capture: None,
        }
    }

    /// The keys that this mission has and Gantry does not act on.
    pub fn unchecked_keys(&self) -> Vec<&'static str> {
        let keys = [
            ("kpi_gate", &self.kpi_gate),
            ("llm_verifiers", &self.llm_verifiers),
            ("aggregators", &self.aggregators),
            ("upgrade_payload", &self.upgrade_payload),
            ("virtual_capture", &self.virtual_capture),
        ];
        let present = keys.into_iter().filter(|(_, value)| value.is_some());
        present.map(|(key, _)| key).collect()
    }

    /// Whether there are rows, and all claim a pass.
    pub fn rows_are_complete(&self) -> bool {
        let passed = |row: &TraceRow| row.status == RowStatus::Pass && !row.is_pending();
        !self.trace_rows.is_empty() && self.trace_rows.iter().all(passed)
    }

    /// The rows that say what they ask for, without their evidence. Approvals hold a digest of this.
    pub fn criteria(&self) -> Vec<Value> {
        let data = |row: &TraceRow| json!({"dod_id": row.dod_id, "text": row.text, "command": row.command});
        self.trace_rows.iter().filter(|row| row.is_criterion()).map(data).collect()
    }

    /// The gate's command, then those of the rows.
    pub fn commands(&self) -> impl Iterator<Item = &str> {
        let of_rows = self.trace_rows.iter().filter_map(|row| row.command.as_deref());
        [self.gate_command.as_str()].into_iter().chain(of_rows)
    }

    pub fn contract_digest(&self) -> Option<String> {
        self.contract.as_ref().map(Contract::digest)
    }

    pub fn interrogation_digest(&self) -> Option<String> {
        (!self.interrogation.is_empty()).then(|| interrogation::digest(&self.interrogation))
    }
}
