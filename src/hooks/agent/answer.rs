//! What a hook says to an agent's program.

use crate::finding::Finding;
use crate::{report, text};

#[derive(Debug, PartialEq, Eq)]
pub enum HookAnswer {
    Silence,
    /// For the model.
    Context(String),
    Refuse(String),
    /// Only the person may allow it.
    Ask(String),
    /// The turn must go on.
    SendBack(String),
    /// The turn goes on, since an agent can be told nothing at its end in any other way. The person is told too.
    TellBoth {
        agent: String,
        person: String,
    },
    /// For the person. The agent goes on.
    Warn(String),
}

/// What to print. The exit code is always 0, since the programs disagree on what the others mean.
#[derive(Default)]
pub struct HookOutput {
    pub json: Option<serde_json::Value>,
    pub warning: Option<String>,
}

/// Findings for a model, within what every program passes on whole.
pub fn describe(findings: &[Finding]) -> String {
    const MOST_CHARACTERS: usize = 8000;
    text::shorten(report::text::plain_findings(findings).trim_end(), MOST_CHARACTERS)
}
