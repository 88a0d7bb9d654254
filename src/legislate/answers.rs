//! An operator's answers, as a file or a tool call gives them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::finding::{Code, Result};
use crate::law::document;
use crate::law::interrogation::GapKind;

/// Any other key, such as the question, is ignored: the wording is always Gantry's own.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Answer {
    pub finding_id: String,
    pub kind: Option<GapKind>,
    /// What the operator said, word for word.
    pub operator_answer: Option<String>,
    /// Ids such as ADR-0007.
    #[serde(default, deserialize_with = "document::list")]
    pub adr_refs: Vec<String>,
}

/// A list of answers, bare or as `gantry interrogate --json` prints it.
pub fn parse(path: &str, text: &str) -> Result<Vec<Answer>> {
    #[derive(Deserialize)]
    struct Wrapped {
        interrogation: Vec<Answer>,
    }
    match document::parse::<Value>(path, text, Code::ParseError)? {
        Value::Null => Ok(Vec::new()),
        Value::Object(_) => Ok(document::parse::<Wrapped>(path, text, Code::ParseError)?.interrogation),
        _ => document::parse(path, text, Code::ParseError),
    }
}
