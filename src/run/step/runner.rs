//! What the kinds of step share: the runner's state between steps, and how a step ended.

use super::gate_choice::Owner;
use super::idleness::Idleness;
use super::supervisor::Supervisor;
use crate::gate::GateRun;
use crate::process::Catcher;
use crate::run::context::RunContext;
use crate::run::event::TokenUsage;

pub(in crate::run) struct StepRunner<'a> {
    pub(super) context: &'a RunContext<'a>,
    pub(super) supervisor: Supervisor<'a>,
    /// Kept in memory, where no step can forge one. A resumed run starts with none.
    pub(super) last_pass: Option<StepPass>,
    pub(super) idleness: Idleness,
}

impl<'a> StepRunner<'a> {
    pub fn new(context: &'a RunContext<'a>, signals: Catcher) -> Self {
        Self {
            context,
            supervisor: Supervisor::new(context, signals),
            last_pass: None,
            idleness: Idleness::default(),
        }
    }
}

/// A gate step's green result, which stands in for the same gate on the same files.
pub(super) struct StepPass {
    pub owner: Owner,
    pub files: String,
    pub run: GateRun,
}

/// How a step's process ended. What it wrote is judged afterwards.
#[derive(Default)]
pub(super) struct StepResult {
    pub(super) failure: Option<String>,
    /// The harness refused one of the agent's tools.
    pub(super) refusal: Option<String>,
    pub(super) usage: Option<TokenUsage>,
}

impl StepResult {
    pub fn from_failure(failure: Option<String>) -> Self {
        Self { failure, ..Self::default() }
    }
}
