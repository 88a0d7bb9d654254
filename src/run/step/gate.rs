//! The gate step: the mission's checks that only read, and then the gate's command.

use std::process::Command;
use std::time::Duration;

use super::StepResult;
use super::supervisor::Supervisor;
use crate::finding::Finding;
use crate::gate::{Checkout, Gate};
use crate::law::disk;
use crate::pattern::machine::Value;
use crate::pattern::syntax::{ParameterKind, StopClass, ValueSlot};
use crate::report::text as render;
use crate::run::config;
use crate::run::context::{RunContext, StepInput};
use crate::run::directory::Progress;
use crate::run::governance::{Governance, MissionTerms};
use crate::run::interrupt::{Halt, Interruptible};
use crate::run::journal::Journal;
use crate::run::work_tree::WorkTree;
use crate::text;
use crate::verify::Guard;

/// `own_command` if it is not empty, else the mission's gate, else the project's.
pub fn in_force(context: &RunContext, mission: Option<&MissionTerms>, own_command: &str) -> Option<Gate> {
    if !own_command.trim().is_empty() {
        return Some(Gate::plain("gate", own_command));
    }
    match mission {
        Some(mission) => Some(mission.gate.clone()),
        None => context.config.gate.as_ref().map(|command| Gate::plain("gate", command)),
    }
}

/// The gate of a step whose `command` is `slot`. A run that has none is blocked.
pub fn choose(
    context: &RunContext,
    progress: &Progress,
    mission: Option<&MissionTerms>,
    slot: Option<&ValueSlot>,
) -> Result<Gate, Halt> {
    let blocked = |note| Halt::Blocked(StopClass::Gate, note);
    let (scope, invocation) = progress.position.scope();
    let value =
        slot.map(|slot| scope.slot(slot, ParameterKind::Command, invocation)).transpose().map_err(blocked)?;
    let own_command = match value {
        Some(Value::Text(command)) => command,
        _ => String::new(),
    };
    in_force(context, mission, &own_command).ok_or_else(|| {
        blocked(format!(
            "the gate step has no command, and cannot run: set `gate = \"<your tests>\"` in {}",
            config::PATH
        ))
    })
}

pub struct GateStep<'a> {
    context: &'a RunContext<'a>,
    /// It is never started. The gate gets its variables.
    shell: Command,
    gate: Gate,
    timeout: Duration,
}

impl<'a> GateStep<'a> {
    pub fn new(context: &'a RunContext<'a>, shell: Command, gate: Gate, timeout: Duration) -> Self {
        Self { context, shell, gate, timeout }
    }

    pub fn run(
        self,
        supervisor: &Supervisor,
        journal: &mut Journal,
        work_tree: &WorkTree,
        governance: &Governance,
    ) -> Interruptible<StepResult> {
        let Self { context, shell, gate, timeout } = self;
        let mut findings = match governance.guard(work_tree.repo(), journal.progress())? {
            Guard::Refused(errors) => errors,
            Guard::Approved(mut errors) => {
                let checkout =
                    Checkout::in_place(&work_tree.repo().snapshot(journal.progress().boundary()?)?)?;
                errors.extend(supervisor.run_gate(journal, &gate, &checkout, &shell, timeout)?.findings());
                errors
            }
        };
        findings.retain(Finding::is_error);
        let shown = text::without_colour(&render::findings(&findings));
        context.write_step_input(StepInput::Findings, shown.as_bytes())?;
        if !findings.is_empty() {
            let copy = format!("{}/{}", journal.step_folder(), StepInput::Findings.file_name());
            disk::write(&context.run_dir.folder, &copy, &shown)?;
        }
        Ok(StepResult::from_failure(summary(&findings)))
    }
}

/// One line that names the first error and counts the others.
fn summary(errors: &[Finding]) -> Option<String> {
    let (first, others) = errors.split_first()?;
    let place = match &first.location {
        Some(at) if at.line > 0 => format!("{}:{}: ", at.path, at.line),
        _ => String::new(),
    };
    let more = if others.is_empty() { String::new() } else { format!(", and {} more", others.len()) };
    Some(format!("{place}{} ({}){more}", first.message, first.code.name()))
}
