//! A mission, as its file holds it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::contract::Contract;
use super::dependency::Dependency;
use super::document::{self, FormatVersion};
use super::holdout::Holdout;
use super::{interrogation, markdown};
use crate::file_path::file_name;
use crate::finding::{Code, Finding, Location, Result};
use crate::text;

pub const PLACEHOLDER_QUOTE: &str = "REPLACE_WITH_VERBATIM_QUOTE_FROM_EXECUTOR_LOG_AFTER_EXECUTION";
/// Where a mission without the `intent` field has its intent.
const INTENT_COMMENT: &str = "# Legislated intent: ";
/// For the intent and the rows' texts and commands together. Agents get them in one environment variable,
/// and Linux allows 128 KiB for that.
const MOST_PURPOSE_BYTES: usize = 48 << 10;

/// `MSN-` and four digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
pub struct MissionId(#[schemars(with = "String", pattern(r"^MSN-[0-9]{4}$"))] pub u16);

impl MissionId {
    /// The mission that a file's name starts with.
    pub fn of_file_name(path: &str) -> Option<Self> {
        file_name(path).get(.."MSN-0000".len())?.parse().ok()
    }

    /// The mission that a subject starts with. [`super::naming::Named`] says what a whole commit names.
    pub fn of_subject(subject: &str) -> Option<Self> {
        let (id, _) = subject.strip_prefix('[')?.split_once(']')?;
        id.parse().ok()
    }
}

impl FromStr for MissionId {
    type Err = String;

    fn from_str(id: &str) -> std::result::Result<Self, String> {
        (id.strip_prefix("MSN-"))
            .filter(|digits| digits.len() == 4 && digits.bytes().all(|b| b.is_ascii_digit()))
            .and_then(|digits| Some(Self(digits.parse().ok()?)))
            .ok_or_else(|| format!("`{id}` is not a mission id, which looks like MSN-0001"))
    }
}

impl fmt::Display for MissionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MSN-{:04}", self.0)
    }
}

impl Serialize for MissionId {
    fn serialize<S: serde::Serializer>(&self, sink: S) -> std::result::Result<S::Ok, S::Error> {
        sink.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for MissionId {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        crate::keyword::parsed_string(source)
    }
}

keyword! {
    RowStatus { Pass = "PASS", Fail = "FAIL", Pending = "PENDING" }
}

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

/// One definition-of-done item, and the evidence for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceRow {
    pub dod_id: String,
    /// What must be true when the work is done. Sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A shell command that shows it, and must pass besides the gate. Sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Part of one line of EXECUTOR_LOG.md, verbatim.
    pub trace_quote: String,
    /// That line's number, or other text that stands on it.
    pub anchor: String,
    pub status: RowStatus,
}

impl TraceRow {
    pub fn placeholder(dod_id: &str) -> Self {
        Self {
            dod_id: dod_id.to_owned(),
            text: None,
            command: None,
            trace_quote: PLACEHOLDER_QUOTE.to_owned(),
            anchor: "1".to_owned(),
            status: RowStatus::Pending,
        }
    }

    /// The same item, waiting for evidence again.
    pub fn without_evidence(&self) -> Self {
        Self { text: self.text.clone(), command: self.command.clone(), ..Self::placeholder(&self.dod_id) }
    }

    /// Whether the row says what it asks for, in words or as a command.
    pub fn is_criterion(&self) -> bool {
        self.text.is_some() || self.command.is_some()
    }

    pub fn is_pending(&self) -> bool {
        self.status == RowStatus::Pending || self.trace_quote.trim() == PLACEHOLDER_QUOTE
    }
}

/// A work order. Once stamped, only the quotes, anchors and statuses of its rows may change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mission {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format_version: Option<FormatVersion>,
    #[serde(alias = "msnId")]
    pub msn_id: MissionId,
    /// What the work is for. Its first line is the mission's title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<String>,
    /// The words of the intent comment, in a mission that has no `intent`. Sealed.
    #[serde(skip)]
    pub intent_comment: Option<String>,
    /// The manifest's skill that the work belongs to.
    pub skill_key: String,
    /// The shell command that must pass.
    pub gate_command: String,
    #[serde(default, deserialize_with = "document::list")]
    pub trace_rows: Vec<TraceRow>,
    /// Text that the gate's output must contain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate_success_substring: Option<String>,
    #[serde(default, skip_serializing_if = "Adapter::is_generic")]
    pub gate_adapter: Adapter,
    /// Test files that the work may change, although the base's versions then fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub may_change_tests: Vec<String>,
    /// Whether the change's tests must fail on the base's code, and pass on the new.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prove: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub interrogation: Vec<interrogation::Row>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interrogation_sha256: Option<String>,
    /// The paths that the gap analysis was told of. They grant nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub declared_paths: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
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
    /// Another mission may have the same id. `gantry legislate --allow-duplicate` sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_duplicate: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub depends_on: Vec<Dependency>,
    /// Tests in another repository, which `gantry verify --fetch` runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holdout: Option<Holdout>,
    /// The words of a Markdown mission, which are sealed too.
    #[serde(skip_deserializing, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub prose: Vec<String>,
    /// Sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kpi_gate: Option<Value>,
    /// Sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llm_verifiers: Option<Value>,
    /// Sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub aggregators: Option<Value>,
    /// Sealed, but not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgrade_payload: Option<Value>,
    /// Sealed, but not enforced.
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

/// A mission together with where it came from, so that findings can point into it.
#[derive(Debug, Clone)]
pub struct MissionFile {
    pub path: String,
    pub text: String,
    pub mission: Mission,
}

impl MissionFile {
    pub fn parse(path: &str, text: String) -> Result<Self> {
        let mission = if is_markdown(path) {
            markdown::parse(path, &text)?
        } else {
            let mut mission: Mission = document::parse_format(path, &text, Code::MissionSchemaInvalid)?;
            if mission.intent.is_none() {
                mission.intent_comment = intent_comment(&text);
            }
            mission
        };
        let file = Self { path: path.to_owned(), text, mission };
        file.require_values()?;
        Ok(file)
    }

    fn require_values(&self) -> Result<()> {
        let (path, mission) = (&self.path, &self.mission);
        let refuse = |key: &str, what: String, hint: &str| {
            Finding::new(Code::MissionSchemaInvalid, format!("{path}: {what}"), hint).at(self.key(key)).stop()
        };
        for (key, value) in [("skill_key", &mission.skill_key), ("gate_command", &mission.gate_command)] {
            if value.trim().is_empty() {
                return refuse(key, format!("`{key}` is empty"), "give it a value");
            }
        }
        let mut size = mission.intent.as_ref().map_or(0, String::len);
        for row in &mission.trace_rows {
            if row.command.as_ref().is_some_and(|command| command.trim().is_empty()) {
                let what = format!("the `command` of row {} is empty", row.dod_id);
                return refuse("trace_rows", what, "give it a value, or remove the key");
            }
            size += row.text.iter().chain(&row.command).map(String::len).sum::<usize>();
        }
        if size > MOST_PURPOSE_BYTES {
            let what = format!("the intent and the criteria are over {} KiB", MOST_PURPOSE_BYTES >> 10);
            return refuse("intent", what, "commit the details as a file, and name it in the intent");
        }
        Ok(())
    }

    pub fn id(&self) -> MissionId {
        self.mission.msn_id
    }

    /// The intent's first line, for subjects and lists. Approvals hold a digest of it.
    pub fn intent(&self) -> Option<&str> {
        if let Some(intent) = &self.mission.intent {
            return title_of(intent);
        }
        let mark = if is_markdown(&self.path) { "# " } else { INTENT_COMMENT };
        (self.text.lines()).find_map(|line| line.strip_prefix(mark))
    }

    /// The intent with all its lines.
    pub fn whole_intent(&self) -> Option<&str> {
        let mission = &self.mission;
        mission.intent.as_deref().or(mission.intent_comment.as_deref()).or_else(|| self.intent())
    }

    /// Where a top-level key stands.
    pub fn key(&self, key: &str) -> Location {
        let mut starts = self.text.match_indices(key).map(|(start, _)| start);
        let at_top = |&start: &usize| {
            (start == 0 || self.text[..start].ends_with('\n'))
                && self.text[start + key.len()..].starts_with(':')
        };
        match starts.find(at_top) {
            Some(start) => Location::span(&self.path, &self.text, start..start + key.len()),
            None => Location::file(&self.path),
        }
    }
}

/// The intent's comment, with the comment lines that continue it, however they are wrapped.
fn intent_comment(text: &str) -> Option<String> {
    let mut lines = text.lines();
    let first = lines.find_map(|line| line.strip_prefix(INTENT_COMMENT))?;
    let rest = lines.map_while(|line| line.strip_prefix('#'));
    Some(text::collapse_whitespace(&Vec::from_iter([first].into_iter().chain(rest)).join(" ")))
}

/// The first line that holds words, without the marks of a Markdown heading.
fn title_of(intent: &str) -> Option<&str> {
    let line = intent.lines().find(|line| line.contains(char::is_alphanumeric)).or(intent.lines().next())?;
    Some(line.trim().trim_start_matches('#').strip_prefix(' ').unwrap_or(line).trim())
}

pub fn is_yaml(path: &str) -> bool {
    let ending = path.rsplit('.').next().unwrap_or_default();
    ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
}

pub fn is_markdown(path: &str) -> bool {
    let path = path.to_lowercase();
    (path.ends_with(".md") || path.ends_with(".markdown")) && !path.ends_with("/readme.md")
}
