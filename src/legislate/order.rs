//! What a Planner asks for, before it becomes a mission.

use schemars::JsonSchema;
use serde::Deserialize;

use super::answers::Answer;
use crate::finding::{Code, Result, fail};
use crate::law::allowance::Allowance;
use crate::law::contract::{Contract, normalise_names};
use crate::law::holdout::Holdout;
use crate::law::mission::{Adapter, MissionId, TraceRow};
use crate::text;

/// What the Planner asks for. What is left out comes from the manifest.
#[derive(Debug, Clone, Default)]
pub struct Order {
    pub intent: String,
    /// One trace row each.
    pub done: Vec<Criterion>,
    pub allowance: Allowance,
    pub id: Option<MissionId>,
    pub skill_key: Option<String>,
    pub gate_command: Option<String>,
    pub gate_success_substring: Option<String>,
    pub gate_adapter: Adapter,
    pub prove: bool,
    pub contract: Option<Contract>,
    pub holdout: Option<Holdout>,
    /// Paths that the work is expected to touch. They grant nothing.
    pub paths: Vec<String>,
    pub answers: Vec<Answer>,
    pub allow_duplicate: bool,
    /// From the top of the repository.
    pub out: Option<String>,
}

/// Something that must be true when the work is done.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Criterion {
    pub text: String,
    /// A shell command that shows it, and must pass besides the gate.
    pub command: Option<String>,
}

/// Text as it is sealed: with its lines, but without what an editor may add or strip unseen.
pub(super) fn tidy(text: &str) -> String {
    let text = text::with_unix_line_ends(&crate::secrets::mask(text));
    let lines = Vec::from_iter(text.lines().map(|line| text::printable(line.trim_end())));
    lines.join("\n").trim().to_owned()
}

impl Order {
    /// The whole intent on one line.
    pub fn intent_line(&self) -> Result<String> {
        match text::printable(&text::collapse_whitespace(&self.intent)) {
            line if line.is_empty() => fail(
                Code::InvalidArgument,
                "the intent is empty",
                "say what the work is, before any `--path`: `gantry legislate \"Fix the login spinner\"`",
            ),
            line => Ok(line),
        }
    }

    pub(super) fn rows(&self) -> Result<Vec<TraceRow>> {
        if self.done.is_empty() {
            return Ok(vec![TraceRow::placeholder("1")]);
        }
        let mut rows = Vec::new();
        for (criterion, number) in self.done.iter().zip(1..) {
            let text = tidy(&criterion.text);
            if text.is_empty() {
                let hint = "say what must be true: `--done \"The spinner stops after a failed login\"`";
                return fail(Code::InvalidArgument, format!("criterion {number} is empty"), hint);
            }
            let row = TraceRow::placeholder(&number.to_string());
            rows.push(TraceRow { text: Some(text), command: criterion.command.clone(), ..row });
        }
        Ok(rows)
    }

    pub fn declared_paths(&self) -> Vec<String> {
        let paths: Vec<String> = self
            .paths
            .iter()
            .map(|path| path.trim().replace('\\', "/").trim_start_matches("./").to_owned())
            .collect();
        normalise_names(&paths)
    }
}
