//! The operator's answers, as a mission stores them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::mission::PLACEHOLDER_QUOTE;
use super::{digest, document};

keyword! {
    /// What a gap finding is about.
    GapKind {
        RiskEscalation = "risk_escalation",
        ForbiddenZone = "forbidden_zone",
        UndefinedBoundary = "undefined_boundary",
        AdrConflict = "adr_conflict",
        MissingTestCriteria = "missing_test_criteria",
    }
}

/// One gap finding and what the operator answered.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Row {
    /// The question's id, as `gantry interrogate` prints it.
    pub finding_id: String,
    /// What the question is about.
    pub kind: GapKind,
    /// The question as it was asked.
    pub question: String,
    /// The answer that Gantry expected.
    pub hypothesis: String,
    /// The answer that was given, word for word.
    pub operator_answer: String,
    /// The architecture decision records that the answer cites, such as `ADR-0045`.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "document::list")]
    pub adr_refs: Vec<String>,
}

pub fn digest(rows: &[Row]) -> String {
    let mut rows = rows.to_vec();
    for row in &mut rows {
        row.adr_refs.sort_by(|a, b| digest::utf16_order(a, b));
    }
    digest::of(&rows)
}

pub fn is_placeholder(answer: &str) -> bool {
    let words = answer.trim_matches(|c: char| !c.is_alphanumeric());
    [
        "",
        "TODO",
        "TBD",
        "TBC",
        "FIXME",
        "XXX",
        "PLACEHOLDER",
        "PENDING_OPERATOR_RESPONSE",
        "REPLACE_WITH_OPERATOR_ANSWER",
        PLACEHOLDER_QUOTE,
    ]
    .iter()
    .any(|placeholder| words.eq_ignore_ascii_case(placeholder))
}
