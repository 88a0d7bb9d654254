//! What happens in a run, as the journal keeps it and as `--json` prints it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::pattern::machine::{StepLocation, Stop};
use crate::pattern::syntax::{StepKind, StopClass};
use crate::text;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum RunEvent {
    Started {
        resumed: bool,
    },
    /// Shown, but not kept.
    StepStarted {
        #[serde(flatten)]
        at: StepLocation,
        kind: StepKind,
    },
    StepFinished {
        #[serde(flatten)]
        at: StepLocation,
        kind: StepKind,
        outcome: StepOutcome,
        reason: Option<String>,
        values: indexmap::IndexMap<String, String>,
        duration_ms: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        usage: Option<TokenUsage>,
        /// A path from the run directory.
        log: Option<String>,
    },
    TaskFinished {
        position: String,
        task: String,
        failure: Option<String>,
        commit: Option<String>,
    },
    /// Work that has left the work tree, and the commit in the project that keeps it.
    Kept {
        why: String,
        commit: String,
    },
    Hook {
        pattern: String,
        stop: Stop,
    },
    Note {
        message: String,
    },
    /// An agent has ended as blocked.
    Asked {
        question: String,
    },
    Answered {
        answer: String,
    },
    Ended {
        status: RunStatus,
        stop: Option<Stop>,
    },
}

keyword! {
    RunStatus { Running = "running", Paused = "paused", Stopped = "stopped", Aborted = "aborted", Complete = "complete" }
}

impl RunStatus {
    /// Whether the run has ended for good.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Complete | Self::Aborted)
    }

    /// Whether the run waits to be resumed.
    pub fn is_halted(self) -> bool {
        matches!(self, Self::Paused | Self::Stopped)
    }
}

keyword! {
    StepOutcome { Done = "done", Failed = "failed", Green = "green", Red = "red" }
}

impl StepOutcome {
    pub fn of(kind: StepKind, failure: Option<&str>) -> Self {
        match (kind, failure) {
            (StepKind::Gate, None) => Self::Green,
            (StepKind::Gate, Some(_)) => Self::Red,
            (StepKind::Agent | StepKind::Command, None) => Self::Done,
            (StepKind::Agent | StepKind::Command, Some(_)) => Self::Failed,
        }
    }
}

/// Whoever shows a run.
pub trait Watcher {
    fn event(&mut self, event: &RunEvent);
    /// The next piece of the output of the step at hand.
    fn output(&mut self, chunk: &[u8]);
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct TokenUsage {
    /// Cached ones included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` unless a harness has reported money, or has prices.
    pub cost_usd: Option<f64>,
}

impl std::ops::AddAssign for TokenUsage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b);
    }
}

impl fmt::Display for TokenUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens in, {} out", self.input_tokens, self.output_tokens)?;
        self.cost_usd.map_or(Ok(()), |cost| {
            write!(f, ", ${cost:.precision$}", precision = if cost < 1.0 { 4 } else { 2 })
        })
    }
}

/// How the note of a stop begins when only an audit is missing. Journals hold these words, so they must not change.
pub(super) const AWAITING_AUDIT: &str = "the work passes verify, and";
/// What the note of a stop says when the run can go on only under a mission.
pub(super) const NEEDS_MISSION: &str = "this work needs a mission";

impl Stop {
    pub fn awaits_audit(&self) -> bool {
        self.class == Some(StopClass::Merge) && self.note.starts_with(AWAITING_AUDIT)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let class = self.class.map(|class| format!(" ({class})")).unwrap_or_default();
        write!(f, "at {}{class}: {}", self.at, self.note)
    }
}

impl fmt::Display for RunEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let after = |separator: &str, part: Option<String>| {
            part.map(|part| format!("{separator}{part}")).unwrap_or_default()
        };
        match self {
            RunEvent::Started { resumed } => f.write_str(if *resumed { "resumed" } else { "started" }),
            RunEvent::StepStarted { at, kind } => write!(f, "{at} ({kind}) …"),
            RunEvent::StepFinished { at, outcome, reason, values, duration_ms, usage, .. } => {
                let values: String =
                    values.iter().map(|(name, value)| format!(", {name} = {value}")).collect();
                write!(
                    f,
                    "{at} {outcome} in {:.1}s{values}{}{}",
                    *duration_ms as f64 / 1000.0,
                    after(", ", usage.map(|usage| usage.to_string())),
                    after(": ", reason.clone())
                )
            }
            RunEvent::TaskFinished { position, task, failure: Some(failure), .. } => {
                write!(f, "[{position} {task}] task failed: {failure}")
            }
            RunEvent::TaskFinished { position, task, commit, .. } => write!(
                f,
                "[{position} {task}] task finished{}",
                after(" as ", commit.as_ref().map(|id| text::shorten(id, 10).replace('…', "")))
            ),
            RunEvent::Kept { why, commit } => write!(f, "kept {why}: git show {commit}"),
            RunEvent::Hook { pattern, stop } => write!(f, "the hook `{pattern}` runs for the stop {stop}"),
            RunEvent::Note { message } => f.write_str(message),
            RunEvent::Asked { question } => {
                write!(f, "the agent asks: {}", text::collapse_whitespace(question))
            }
            RunEvent::Answered { answer } => {
                write!(f, "the agents are told: {}", text::collapse_whitespace(answer))
            }
            RunEvent::Ended { stop: Some(stop), .. } if stop.awaits_audit() => {
                write!(f, "waiting for an audit: {}", stop.note)
            }
            RunEvent::Ended { status, stop } => {
                write!(f, "{status}{}", after(" ", stop.as_ref().map(Stop::to_string)))
            }
        }
    }
}
