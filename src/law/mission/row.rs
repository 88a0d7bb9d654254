//! The rows of a mission's trace table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const PLACEHOLDER_QUOTE: &str = "REPLACE_WITH_VERBATIM_QUOTE_FROM_EXECUTOR_LOG_AFTER_EXECUTION";

keyword! {
    RowStatus { Pass = "PASS", Fail = "FAIL", Pending = "PENDING" }
}

/// One definition-of-done item, and the evidence for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceRow {
    /// The row's number.
    pub dod_id: String,
    /// What must be true when the work is done. It is sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A shell command that shows it, and must pass besides the gate. It is sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Part of one line of the evidence log, word for word. Recording the evidence fills it in.
    pub trace_quote: String,
    /// That line's number, or other text that stands on it.
    pub anchor: String,
    /// `PENDING` until the evidence is recorded. Only `PASS` passes.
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
